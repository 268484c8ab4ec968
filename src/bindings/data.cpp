// Passes over columns that would be slow as R loops.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "bindings/convert.h"
#include "core/data/dictionary.h"

using namespace nbayes;

namespace {

// In the order of `column_kinds` in R/column-read.R.
enum ColumnKind : std::uint8_t {
  kOther = 1,
  kDouble,
  kInteger,
  kLogical,
  kFactor,
  kText
};

ColumnKind kind_of(SEXP column, Index rows) {
  if (Rf_xlength(column) != rows ||
      Rf_isNull(Rf_getAttrib(column, R_DimSymbol)) == FALSE) {
    return kOther;
  }
  if (Rf_isFactor(column) == TRUE) return kFactor;
  if (Rf_isObject(column) == TRUE) return kOther;
  switch (TYPEOF(column)) {
    case REALSXP:
      return kDouble;
    case INTSXP:
      return kInteger;
    case LGLSXP:
      return kLogical;
    case STRSXP:
      return kText;
    default:
      return kOther;
  }
}

// Saved models hold fingerprints, so none of this may change its result.
constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

void mix(std::uint64_t& hash, std::uint64_t bits) {
  hash = (hash ^ bits) * kGoldenRatio;
  hash ^= hash >> 32U;
}

void mix_value(std::uint64_t& hash, SEXP values, Index i) {
  const int type = TYPEOF(values);
  if (type == REALSXP) {
    // Platforms differ in the bits of NaN.
    const double number = REAL_ELT(values, i);
    mix(hash, std::isnan(number) ? 1 : bits_of(number));
  } else if (type == INTSXP) {
    mix(hash, static_cast<std::uint32_t>(INTEGER_ELT(values, i)));
  } else if (type == LGLSXP) {
    mix(hash, static_cast<std::uint32_t>(LOGICAL_ELT(values, i)));
  } else if (type == STRSXP) {
    // Loading a model may re-encode its text, so only ASCII counts.
    for (const char letter : std::string_view(CHAR(STRING_ELT(values, i)))) {
      const auto byte = static_cast<unsigned char>(letter);
      if (byte < 0x80) mix(hash, byte);
    }
    mix(hash, 0);
  }
}

// Takes a vector, or lists of them. Of one that has over `most` values, it
// reads evenly spread runs.
void mix_values(std::uint64_t& hash, SEXP values, Index most) {
  constexpr Index kRun = 16;     // Neighbours cost no further cache miss.
  constexpr Index kRunCost = 8;  // A run far from the last is slower.
  const Index size = Rf_isVector(values) == TRUE ? Rf_xlength(values) : 0;
  if (TYPEOF(values) == VECSXP) {
    for (Index j = 0; j < size; ++j)
      mix_values(hash, VECTOR_ELT(values, j), most / size);
    return;
  }
  const Index runs = std::max<Index>(most / kRun / kRunCost, 1);
  const Index stride = size <= most ? kRun : std::max(size / runs, kRun);
  for (Index begin = 0; begin < size; begin += stride) {
    const Index end = std::min(begin + kRun, size);
    for (Index i = begin; i < end; ++i) mix_value(hash, values, i);
  }
}

}  // namespace

SEXP core_column_kinds(SEXP columns, SEXP rows) {
  require(TYPEOF(columns) == VECSXP, "The columns are not a list.");
  const Index count = as_count(rows);
  Rcpp::IntegerVector kinds(Rf_xlength(columns));
  for (Index j = 0; j < kinds.size(); ++j) {
    kinds[j] = kind_of(VECTOR_ELT(columns, j), count);
  }
  return kinds;
}

// Whether each column is a factor with the very strings of its `levels`, in
// order.
SEXP core_same_levels(SEXP columns, SEXP levels) {
  require(TYPEOF(columns) == VECSXP && TYPEOF(levels) == VECSXP &&
              Rf_xlength(columns) == Rf_xlength(levels),
          "The model is damaged: its levels do not match its features.");
  Rcpp::LogicalVector same(Rf_xlength(columns));
  for (Index j = 0; j < same.size(); ++j) {
    SEXP column = VECTOR_ELT(columns, j);
    SEXP given = Rf_getAttrib(column, R_LevelsSymbol);
    SEXP wanted = VECTOR_ELT(levels, j);
    const Index count = Rf_xlength(wanted);
    bool equal = Rf_isFactor(column) == TRUE && TYPEOF(given) == STRSXP &&
                 TYPEOF(wanted) == STRSXP && Rf_xlength(given) == count;
    for (Index i = 0; equal && i < count; ++i) {
      equal = STRING_ELT(given, i) == STRING_ELT(wanted, i);
    }
    same[j] = static_cast<int>(equal);
  }
  return same;
}

// A factor whose levels are in order of appearance. One label in two encodings
// makes two levels, which R's match() joins later.
SEXP core_encode_text(SEXP text) {
  require(TYPEOF(text) == STRSXP, "The column does not hold text.");
  const Index count = Rf_xlength(text);
  const SEXP* strings = STRING_PTR_RO(text);
  Rcpp::IntegerVector codes(Rcpp::no_init(count));
  // Strings are told by their address, since R stores each distinct one once.
  KeyTable table;
  table.add(reinterpret_cast<std::uintptr_t>(NA_STRING), 0, NA_INTEGER);
  std::vector<SEXP> distinct;
  std::transform(strings, strings + count, codes.begin(), [&](SEXP string) {
    const auto address = reinterpret_cast<std::uintptr_t>(string);
    const int found = table.find(address);
    if (found != kNotFound) return found;
    distinct.push_back(string);
    table.add(address, 0, static_cast<int>(distinct.size()));
    return static_cast<int>(distinct.size());
  });
  Rcpp::CharacterVector levels(distinct.size());
  for (Index i = 0; i < levels.size(); ++i) {
    SET_STRING_ELT(levels, i, distinct[i]);
  }
  codes.attr("levels") = levels;
  codes.attr("class") = "factor";
  return codes;
}

// A hash that is the same wherever the model is loaded, in as many bits as a
// double holds.
double core_fingerprint(SEXP data, SEXP most_values) {
  std::uint64_t hash = kGoldenRatio;
  mix_values(hash, data, as_count(most_values));
  return static_cast<double>(hash >> 11U);
}
