#include "core/score/terms.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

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

bool has_sizes(const GridTerms& terms, Index classes, Index features) {
  const std::vector<Axis>& axes = terms.axes;
  const Index pairs = terms.first.size;
  if (length(axes) != features || terms.second.size != pairs ||
      !has_sizes(terms.cells, classes, pairs) ||
      !std::all_of(axes.begin(), axes.end(), std::mem_fn(&Axis::is_whole))) {
    return false;
  }
  const auto is_axis = [&](int axis) { return axis >= 1 && axis <= features; };
  for (Index j = 0; j < pairs; ++j) {
    const Index cells = terms.cells.first[j + 1] - terms.cells.first[j];
    if (!is_axis(terms.first[j]) || !is_axis(terms.second[j]) ||
        cells > INT_MAX ||
        cells !=
            axes[terms.first[j] - 1].size * axes[terms.second[j] - 1].size) {
      return false;
    }
  }
  return true;
}

bool has_sizes(const Apart& apart, Index classes, Index features) {
  return length(apart.first) == features + 1 &&
         apart.values.size == apart.first.back() &&
         apart.table.size == classes * apart.first.back();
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

// Whether pieces are steps, as a scorecard's are.
bool are_flat(const double* coefficients, Index pieces, Index classes) {
  for (Index p = 0; p < pieces; ++p, coefficients += 3 * classes) {
    const auto is_zero = [](double value) { return value == 0; };
    if (!std::all_of(coefficients + classes, coefficients + 3 * classes,
                     is_zero)) {
      return false;
    }
  }
  return true;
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

Index Apart::missing_entry(Index feature) const {
  for (Index entry = begin(feature); entry < end(feature); ++entry) {
    if (std::isnan(values[entry])) return entry;
  }
  return -1;
}

void Terms::check(Index classes, Index features) const {
  const auto sized = [&](const auto& terms) {
    return has_sizes(terms, classes, features);
  };
  const bool takes_apart =
      !floor && (std::holds_alternative<PiecewiseTerms>(shape) ||
                 std::holds_alternative<LookupTerms>(shape));
  require(std::visit(sized, shape) &&
              (apart.first.empty() || (takes_apart && sized(apart))),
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
      given_(stride_),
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
  const Input input{table, column, begin, terms.apart, terms.floor.has_value()};
  const auto add_to = [&](ScoreTile tile) {
    return std::visit(
        [&](const auto& shape) { return add(shape, feature, input, tile); },
        terms.shape);
  };
  if (!terms.floor || std::holds_alternative<LookupTerms>(terms.shape) ||
      std::holds_alternative<GridTerms>(terms.shape)) {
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

const double* TermScorer::missing_term(const Apart& apart,
                                       Index feature) const {
  const Index entry = apart.missing_entry(feature);
  return entry < 0 ? zeros_.data() : &apart.table[entry * classes_];
}

// Gives each of `x` that stands apart a flat piece in place of the curve's.
// Pieces are picked by index, since a branch on a common value is
// unpredictable.
void TermScorer::set_apart(const Apart& apart, Index feature, const double* x,
                           Index rows) {
  const Index first = apart.begin(feature);
  flat_pieces_.assign((apart.end(feature) - first) * 3 * classes_, 0);
  const double** piece = coefficients_.data();
  const double* cleaned = values_.data();
  const auto pick = [&](const double* flat, const auto matches) {
    std::array<const double*, 2> choice = {nullptr, flat};
    for (Index i = 0; i < rows; ++i) {
      choice[0] = piece[i];
      piece[i] = choice[static_cast<std::size_t>(matches(i))];
    }
  };
  const double* missing = zeros_.data();
  const Index missing_entry = apart.missing_entry(feature);
  for (Index entry = first; entry < apart.end(feature); ++entry) {
    double* flat = &flat_pieces_[(entry - first) * 3 * classes_];
    std::copy_n(&apart.table[entry * classes_], classes_, flat);
    if (entry == missing_entry) missing = flat;
    const double value = apart.values[entry];
    if (std::isfinite(value))
      pick(flat, [=](Index i) { return x[i] == value; });
  }
  if (!ops_.is_clean(cleaned, rows, kInfinity)) {
    pick(missing, [=](Index i) { return std::isnan(cleaned[i]); });
  }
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
  const double* missing = missing_term(input.apart, feature);
  const double* zeros = zeros_.data();
  const double** row = coefficients_.data();
  for (Index i = 0; i < scores.rows; ++i) {
    const Index level = codes.level(i);
    if (level >= 0) {
      row[i] = table + level * classes;
    } else {
      row[i] = codes.is_missing(i) ? missing : zeros;
    }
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
  // A value apart may lie past the limit, so it is matched as it was given.
  const double* given =
      input.table.read(input.column, input.begin, rows, given_.data());
  const double* x = values_.data();
  const int found =
      ops_.clean(given, rows, terms.limit[feature], values_.data());
  const Index first = terms.first[feature];
  const double* knots = &terms.knots[first];
  const Index count = terms.first[feature + 1] - first;
  int* piece = codes_.data();
  BreakSearch({knots + 1, count - 1}, rows).count(x, rows, piece);
  const Index piece_size = 3 * classes_;
  const double* coefficients = &terms.coefficients[first * piece_size];
  double* offset = derived_.data();
  const double** row = coefficients_.data();
  for (Index i = 0; i < rows; ++i)
    row[i] = coefficients + piece[i] * piece_size;
  set_apart(input.apart, feature, given, rows);
  if (are_flat(coefficients, count, classes_)) {
    ops_.add_rows(row, scores);
  } else {
    for (Index i = 0; i < rows; ++i) offset[i] = x[i] - knots[piece[i]];
    ops_.add_pieces(row, offset, scores);
  }
  return found & kFoundInfinite;
}

int TermScorer::add(const GridTerms& terms, Index feature, const Input& input,
                    ScoreTile scores) {
  return add(terms.cells, feature, input, scores);
}

}  // namespace nbayes
