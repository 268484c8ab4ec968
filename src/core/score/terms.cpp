#include "core/score/terms.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/data/search.h"

namespace nbayes {
namespace {

Index padded(Index rows) { return ceil_div(rows, kRowPadding) * kRowPadding; }

bool has_sizes(const QuadraticTerms& terms, Index classes, Index features) {
  const Index cells = classes * features;
  return terms.mean.size == cells && terms.scale.size == cells &&
         terms.peak.size == cells && terms.limit.size == features;
}

bool has_sizes(const LookupTerms& terms, Index classes, Index features) {
  return length(terms.first) == features + 1 &&
         terms.table.size == classes * terms.first.back();
}

bool has_sizes(const LinearTerms& terms, Index classes, Index features) {
  const auto fits = [&](Span<const double> part) {
    return part.empty() || part.size == classes * features;
  };
  return fits(terms.base) && fits(terms.step) && fits(terms.slope) &&
         fits(terms.factorial) &&
         (features == 0 || !terms.step.empty() || !terms.slope.empty());
}

bool has_sizes(const PiecewiseTerms& terms, Index classes, Index features) {
  const std::vector<Index>& first = terms.first;
  return length(first) == features + 1 &&
         std::adjacent_find(first.begin(), first.end()) == first.end() &&
         terms.knots.size == first.back() && terms.limit.size == features &&
         terms.coefficients.size == 3 * classes * first.back();
}

bool has_sizes(const BinnedTerms& terms, Index classes, Index features) {
  return length(terms.axes) == features && terms.is_whole(classes);
}

// Stirling's series. std::lgamma() writes a global, so threads cannot share it.
double stirling_log_factorial(double x) {
  double product = 1;
  double n = x + 1;
  while (n < 16) product *= n++;
  const double r = 1 / (n * n);
  const double series =
      (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r / 1680))) / n;
  constexpr double kHalfLogTwoPi = 0.91893853320467274178;
  return (n - 0.5) * std::log(n) - n + kHalfLogTwoPi + series -
         std::log(product);
}

}  // namespace

double log_factorial(double x) {
  static const std::array<double, 256> small = [] {
    std::array<double, 256> table{};
    for (int n = 2; n < 256; ++n) table[n] = table[n - 1] + std::log(n);
    return table;
  }();
  if (!(x >= 0)) return kNaN;
  if (x < 256 && static_cast<int>(x) == x) return small[static_cast<int>(x)];
  return stirling_log_factorial(x);
}

void Terms::check(Index classes, Index features) const {
  const auto sized = [&](const auto& terms) {
    return has_sizes(terms, classes, features);
  };
  require(std::visit(sized, shape),
          "The model is damaged: its score terms do not match its classes and "
          "features. Fit it again.");
}

// The extra 8 keeps the classes of a row out of one another's cache sets.
TermScorer::TermScorer(Index classes, Index most_rows, const VectorOps& ops)
    : ops_(ops),
      classes_(classes),
      stride_(padded(most_rows) + 8),
      scores_(classes * stride_),
      values_(stride_),
      derived_(stride_),
      codes_(stride_),
      zeros_(3 * classes),
      coefficients_(stride_) {}

ScoreTile TermScorer::start_tile(Index rows, Span<const double> offset) {
  const ScoreTile tile{scores_.data(), rows, classes_, stride_};
  for (Index k = 0; k < classes_; ++k) {
    std::fill_n(tile.of_class(k), padded(rows), offset.empty() ? 0 : offset[k]);
  }
  // The rows past the end are scored as missing.
  const Index padding = padded(rows) - rows;
  std::fill_n(&values_[rows], padding, kNaN);
  std::fill_n(&derived_[rows], padding, kNaN);
  std::fill_n(&coefficients_[rows], padding, zeros_.data());
  return tile;
}

int TermScorer::add(const Terms& terms, Index feature, const Table& table,
                    Index column, Index begin, ScoreTile scores) {
  const Input input{table, column, begin, terms.floor.has_value()};
  const auto add_to = [&](ScoreTile tile) {
    return std::visit(
        [&](const auto& shape) { return add(shape, feature, input, tile); },
        terms.shape);
  };
  if (!terms.floor || std::holds_alternative<LookupTerms>(terms.shape) ||
      std::holds_alternative<BinnedTerms>(terms.shape)) {
    return add_to(scores);
  }
  unfloored_.assign(scores_.size(), 0);
  const ScoreTile unfloored{unfloored_.data(), scores.rows, classes_, stride_};
  const int found = add_to(unfloored);
  for (Index k = 0; k < classes_; ++k) {
    for (Index i = 0; i < scores.rows; ++i) {
      if (std::isnan(values_[i])) continue;
      const double term = unfloored.of_class(k)[i];
      scores.of_class(k)[i] +=
          term <= terms.floor->at ? terms.floor->value : term;
    }
  }
  return found;
}

int TermScorer::read(const Input& input, Index rows, double limit) {
  const double* x =
      input.table.read(input.column, input.begin, rows, values_.data());
  return ops_.clean(x, rows, limit, values_.data());
}

int TermScorer::add(const QuadraticTerms& terms, Index feature,
                    const Input& input, ScoreTile scores) {
  const double limit = terms.limit[feature];
  const double* x =
      input.table.read(input.column, input.begin, scores.rows, values_.data());
  int found = 0;
  // A floor reads the cleaned values, and the loop reads on into the padding.
  const bool cleans = input.floored || scores.rows % kRowPadding != 0 ||
                      !ops_.is_clean(x, scores.rows, limit);
  if (cleans) {
    found = ops_.clean(x, scores.rows, limit, values_.data());
    x = values_.data();
  }
  const Index cell = feature * classes_;
  const double* next = input.table.address(input.column + 1, input.begin);
  ops_.add_quadratic(x, cleans,
                     {&terms.mean[cell], &terms.scale[cell], &terms.peak[cell]},
                     scores, next == nullptr ? x : next);
  return found & kFoundInfinite;
}

int TermScorer::add(const LookupTerms& terms, Index feature, const Input& input,
                    ScoreTile scores) {
  const Index first = terms.first[feature];
  const LevelCodes codes =
      input.table.read_levels(input.column, input.begin, scores.rows,
                              terms.first[feature + 1] - first, codes_.data());
  const Index classes = classes_;
  const double* table = terms.table.data + first * classes;
  const double* zeros = zeros_.data();
  const double** row = coefficients_.data();
  for (Index i = 0; i < scores.rows; ++i) {
    const Index level = codes.level(i);
    row[i] = level >= 0 ? table + level * classes : zeros;
  }
  ops_.add_rows(coefficients_.data(), scores);
  return 0;
}

int TermScorer::add(const LinearTerms& terms, Index feature, const Input& input,
                    ScoreTile scores) {
  const int found = read(input, scores.rows, kCountLimit);
  const Index cell = feature * classes_;
  const auto add_part = [&](Span<const double> part, auto transform) {
    if (part.empty()) return;
    for (Index i = 0; i < scores.rows; ++i) {
      // 0 * x keeps a NaN.
      derived_[i] = transform(values_[i]) + 0 * values_[i];
    }
    ops_.add_scaled(derived_.data(), &part[cell], scores);
  };
  add_part(terms.base, [](double) { return 1.0; });
  add_part(terms.step, [](double x) { return static_cast<double>(x != 0); });
  add_part(terms.factorial, log_factorial);
  if (!terms.slope.empty()) {
    ops_.add_scaled(values_.data(), &terms.slope[cell], scores);
  }
  return found;
}

int TermScorer::add(const PiecewiseTerms& terms, Index feature,
                    const Input& input, ScoreTile scores) {
  const Index rows = scores.rows;
  const int found = read(input, rows, terms.limit[feature]);
  const double* x = values_.data();
  const Index first = terms.first[feature];
  const double* knots = &terms.knots[first];
  const Index count = terms.first[feature + 1] - first;
  int* piece = codes_.data();
  BreakSearch({knots + 1, count - 1}, rows).count(x, rows, piece);
  const Index piece_size = 3 * classes_;
  const double* coefficients = &terms.coefficients[first * piece_size];
  double* offset = derived_.data();
  const double** row = coefficients_.data();
  for (Index i = 0; i < rows; ++i) {
    row[i] = coefficients + piece[i] * piece_size;
    offset[i] = x[i] - knots[piece[i]];
  }
  if (!ops_.is_clean(x, rows, kInfinity)) {
    // Picked by index, since a branch on a common value is unpredictable.
    std::array<const double*, 2> choice = {nullptr, zeros_.data()};
    for (Index i = 0; i < rows; ++i) {
      choice[0] = row[i];
      row[i] = choice[static_cast<std::size_t>(std::isnan(x[i]))];
    }
  }
  ops_.add_pieces(row, offset, scores);
  return found & kFoundInfinite;
}

int TermScorer::add(const BinnedTerms& terms, Index feature, const Input& input,
                    ScoreTile scores) {
  binned_.add_term(terms, terms.terms[feature], input.table, input.column,
                   input.begin, scores);
  return 0;
}

}  // namespace nbayes
