// Counts words, with an R function to find them.
#include <string>
#include <string_view>

#include "bindings/convert.h"
#include "core/text/words.h"

using namespace nbayes;

namespace {

// The bytes of each string, with none for NA, until the call returns to R.
// Latin-1 is converted to UTF-8, and so is native text if it is `legacy`.
std::vector<std::string_view> as_views(SEXP strings, bool legacy = false) {
  require(TYPEOF(strings) == STRSXP, "The column does not hold text.");
  std::vector<std::string_view> views(Rf_xlength(strings));
  Rcpp::unwindProtect([&] {
    const SEXP* string = STRING_PTR_RO(strings);
    for (Index i = 0; i < length(views); ++i) {
      if (string[i] == NA_STRING) continue;
      const cetype_t encoding = Rf_getCharCE(string[i]);
      const auto size = static_cast<std::size_t>(LENGTH(string[i]));
      views[i] = encoding == CE_LATIN1 || (legacy && encoding == CE_NATIVE)
                     ? std::string_view(Rf_translateCharUTF8(string[i]))
                     : std::string_view(CHAR(string[i]), size);
    }
    return R_NilValue;
  });
  return views;
}

// stringi drops a byte order mark from the start of a text when it lowers the
// case, and another when it finds the words.
void drop_marks(std::string_view& text) {
  for (int i = 0; i < 2 && text.substr(0, 3) == "\xEF\xBB\xBF"; ++i) {
    text.remove_prefix(3);
  }
}

SEXP new_string(std::string_view text) {
  return Rf_mkCharLenCE(text.data(), static_cast<int>(text.size()), CE_UTF8);
}

Rcpp::RObject term_names(const WordCounts& counts,
                         const std::vector<int>& order,
                         std::string_view prefix) {
  constexpr Index kBatch = 4096;
  Rcpp::RObject names = new_vector(STRSXP, length(order));
  std::vector<std::string> batch(std::min(kBatch, length(order)));
  for (Index first = 0; first < length(order); first += kBatch) {
    const Index count = std::min(kBatch, length(order) - first);
    for (Index i = 0; i < count; ++i) {
      batch[i] = prefix;
      append_term(counts, order[first + i], batch[i]);
      require(length(batch[i]) <= INT_MAX, "A term is too long.");
    }
    Rcpp::unwindProtect([&] {
      for (Index i = 0; i < count; ++i) {
        SET_STRING_ELT(names, first + i, new_string(batch[i]));
      }
      return R_NilValue;
    });
    Rcpp::checkUserInterrupt();
  }
  return names;
}

}  // namespace

// list(terms, p, i, x), or an empty list if there are too many terms. See
// locate_words() for `locate`.
SEXP core_count_words(SEXP text, SEXP settings, SEXP locate, SEXP threading) {
  const bool legacy = is_set(settings, "legacy");
  std::vector<std::string_view> documents = as_views(text, legacy);
  for (std::string_view& document : documents) drop_marks(document);
  WordSettings chosen;
  chosen.ngrams = as_count(field(settings, "ngrams"));
  chosen.binary = is_set(settings, "binary");
  chosen.stopwords = as_views(field(settings, "stopwords"));
  SEXP phrases = field(settings, "phrases");
  require(TYPEOF(phrases) == VECSXP, "The phrases must be a list.");
  for (Index i = 0; i < Rf_xlength(phrases); ++i) {
    chosen.stop_phrases.push_back(as_views(VECTOR_ELT(phrases, i)));
  }
  chosen.most_terms = Rf_asReal(field(settings, "most_terms"));

  Rcpp::RObject found;
  const auto find = [&](std::string_view lines) -> FoundWords {
    require(length(lines) <= INT_MAX, "A document is too long.");
    found = Rcpp::unwindProtect([&] {
      SEXP argument = PROTECT(Rf_ScalarString(new_string(lines)));
      SEXP result = Rf_eval(PROTECT(Rf_lang2(locate, argument)), R_BaseEnv);
      UNPROTECT(2);
      return result;
    });
    const auto positions = as_integers(field(found, "positions"));
    const Index count = positions.size / 2;
    return {as_views(field(found, "text")).at(0),
            {positions.data, count},
            {positions.data + count, count}};
  };
  Workers workers = as_workers(threading);
  const WordCounts counts = count_words(documents, chosen, find, workers);
  if (counts.too_many_terms) return Rcpp::List();

  const std::vector<int> order = sorted_terms(counts);
  const Index entries = length(counts.entries);
  const Rcpp::RObject start = new_vector(INTSXP, length(order) + 1);
  const Rcpp::RObject row = new_vector(INTSXP, entries);
  const Rcpp::RObject value = new_vector(REALSXP, entries);
  write_counts(counts, order, {INTEGER(start), length(order) + 1},
               {INTEGER(row), entries}, {REAL(value), entries}, workers);
  const std::string_view prefix =
      as_views(field(settings, "prefix"), legacy).at(0);
  return Rcpp::List::create(
      Rcpp::Named("terms") = term_names(counts, order, prefix),
      Rcpp::Named("p") = start, Rcpp::Named("i") = row,
      Rcpp::Named("x") = value);
}
