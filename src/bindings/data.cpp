// Passes over columns that would be slow as R loops.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "bindings/convert.h"

using nbayes::Index;

namespace {

constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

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

// Numbers strings by their address, since R stores each distinct string once.
class StringCodes {
 public:
  StringCodes() { rehash(); }

  int code(SEXP text) {
    const Slot& slot = find(text);
    return slot.text == nullptr ? insert(text) : slot.code;
  }
  const std::vector<SEXP>& distinct() const { return distinct_; }

 private:
  struct Slot {
    SEXP text = nullptr;
    int code = 0;
  };

  Slot& find(SEXP text) {
    const std::uint64_t address = reinterpret_cast<std::uintptr_t>(text);
    std::uint64_t i = address * kGoldenRatio >> (64 - bits_);
    while (slots_[i].text != text && slots_[i].text != nullptr) {
      i = (i + 1) & (slots_.size() - 1);
    }
    return slots_[i];
  }

  int insert(SEXP text) {
    distinct_.push_back(text);
    const int code = static_cast<int>(distinct_.size());
    find(text) = {text, code};
    if (4 * distinct_.size() > slots_.size()) rehash();
    return code;
  }

  void rehash() {
    slots_.assign(std::uint64_t{1} << ++bits_, Slot{});
    find(NA_STRING) = {NA_STRING, nbayes::kMissingInt};
    int code = 0;
    for (SEXP text : distinct_) find(text) = {text, ++code};
  }

  int bits_ = 8;
  std::vector<Slot> slots_;
  std::vector<SEXP> distinct_;
};

// A hash of the values in a vector, or in lists of them, that is the same
// wherever the model is loaded.
class Fingerprint {
 public:
  // Reads evenly spread runs of a vector that has over `most` values.
  void add(SEXP values, Index most) {
    const Index size = Rf_isVector(values) == TRUE ? Rf_xlength(values) : 0;
    if (TYPEOF(values) == VECSXP) {
      for (Index j = 0; j < size; ++j) add(VECTOR_ELT(values, j), most / size);
      return;
    }
    const Index runs = std::max<Index>(most / kRun / kRunCost, 1);
    const Index stride = size <= most ? kRun : std::max(size / runs, kRun);
    for (Index begin = 0; begin < size; begin += stride) {
      const Index end = std::min(begin + kRun, size);
      for (Index i = begin; i < end; ++i) add_value(values, i);
    }
  }

  // As many bits as a double holds.
  double value() const { return static_cast<double>(hash_ >> 11U); }

 private:
  static constexpr Index kRun = 16;  // Neighbours cost no further cache miss.
  static constexpr Index kRunCost = 8;  // A run far from the last is slower.

  void add_value(SEXP values, Index i) {
    switch (TYPEOF(values)) {
      case REALSXP: {
        // Platforms differ in the bits of NaN.
        const double number = REAL_ELT(values, i);
        std::uint64_t bits = 1;
        if (!std::isnan(number)) std::memcpy(&bits, &number, sizeof bits);
        mix(bits);
        break;
      }
      case INTSXP:
        mix(static_cast<std::uint32_t>(INTEGER_ELT(values, i)));
        break;
      case LGLSXP:
        mix(static_cast<std::uint32_t>(LOGICAL_ELT(values, i)));
        break;
      case STRSXP:
        add_text(STRING_ELT(values, i));
        break;
      default:
        break;
    }
  }

  // Loading a model may re-encode its text, so only ASCII counts.
  void add_text(SEXP text) {
    for (const char letter : std::string_view(CHAR(text))) {
      const auto byte = static_cast<unsigned char>(letter);
      if (byte < 0x80) mix(byte);
    }
    mix(0);
  }

  void mix(std::uint64_t bits) {
    hash_ = (hash_ ^ bits) * kGoldenRatio;
    hash_ ^= hash_ >> 32U;
  }

  std::uint64_t hash_ = kGoldenRatio;
};

}  // namespace

SEXP core_column_kinds(SEXP columns, SEXP rows) {
  nbayes::require(TYPEOF(columns) == VECSXP, "The columns are not a list.");
  const Index count = nbayes::as_count(rows);
  Rcpp::IntegerVector kinds(Rf_xlength(columns));
  for (Index j = 0; j < kinds.size(); ++j) {
    kinds[j] = kind_of(VECTOR_ELT(columns, j), count);
  }
  return kinds;
}

// Whether each column is a factor with the very strings of its `levels`, in
// order.
SEXP core_same_levels(SEXP columns, SEXP levels) {
  nbayes::require(
      TYPEOF(columns) == VECSXP && TYPEOF(levels) == VECSXP &&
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
  nbayes::require(TYPEOF(text) == STRSXP, "The column does not hold text.");
  const Index count = Rf_xlength(text);
  const SEXP* strings = STRING_PTR_RO(text);
  Rcpp::IntegerVector codes(Rcpp::no_init(count));
  StringCodes table;
  std::transform(strings, strings + count, codes.begin(),
                 [&](SEXP string) { return table.code(string); });
  Rcpp::CharacterVector levels(table.distinct().size());
  for (Index i = 0; i < levels.size(); ++i) {
    SET_STRING_ELT(levels, i, table.distinct()[i]);
  }
  codes.attr("levels") = levels;
  codes.attr("class") = "factor";
  return codes;
}

double core_fingerprint(SEXP data, SEXP most_values) {
  Fingerprint print;
  print.add(data, nbayes::as_count(most_values));
  return print.value();
}
