#include "core/clusters/correlation.h"

#include <algorithm>
#include <utility>

namespace nbayes {
namespace {

// A smaller variance, of values that are at most 1, is only rounding.
constexpr double kLeastVariance = 1e-24;
// The counts of one observation's copies add up to 1 only nearly.
constexpr double kSeveral = 1.5;

}  // namespace

Clusters::Clusters(Span<const int> cluster, Span<const double> count)
    : count_(count) {
  require(cluster.size == count.size, "Each row needs a cluster and a count.");
  for (Index i = 0; i < count.size; ++i) {
    if (count[i] > 0) rows_.push_back(static_cast<int>(i));
    total_ += count[i];
  }
  std::stable_sort(rows_.begin(), rows_.end(),
                   [&](int a, int b) { return cluster[a] < cluster[b]; });
  for (Index r = 0; r < length(rows_); ++r) {
    if (r == 0 || cluster[rows_[r]] != cluster[rows_[r - 1]]) {
      start_.push_back(r);
    }
  }
  start_.push_back(length(rows_));
}

// The mean product of two observations of a cluster, over their mean square.
// Each observation counts once, however large its cluster.
template <typename Measure>
double Clusters::correlation(const Measure& squares_of) const {
  double products = 0;
  double squares = 0;
  for (Index c = 0; c + 1 < length(start_); ++c) {
    const Span<const int> rows{&rows_[start_[c]], start_[c + 1] - start_[c]};
    double size = 0;
    for (Index r = 0; r < rows.size; ++r) size += count_[rows[r]];
    if (size < kSeveral) continue;
    const Squares own = squares_of(rows, size);
    products += (own.of_sum - own.summed) / (size - 1);
    squares += own.summed;
  }
  if (!(squares > kLeastVariance * total_)) return 0;
  return std::clamp(products / squares, 0.0, 1.0);
}

double Clusters::of_levels(const std::vector<double>& level) const {
  const auto place = [&](int i) { return static_cast<Index>(level[i]) + 1; };
  std::vector<double> share;
  for (const int i : rows_) {
    share.resize(std::max(length(share), place(i) + 1));
    share[place(i)] += count_[i];
  }
  double alike = 0;
  for (double& part : share) {
    part /= total_;
    alike += part * part;
  }
  std::vector<double> own(share.size());
  return correlation([&](Span<const int> rows, double size) {
    double expected = 0;
    double pairs = 0;
    for (Index r = 0; r < rows.size; ++r) {
      const double count = count_[rows[r]];
      expected += count * share[place(rows[r])];
      pairs += count * (2 * own[place(rows[r])] + count);
      own[place(rows[r])] += count;
    }
    for (Index r = 0; r < rows.size; ++r) own[place(rows[r])] = 0;
    return Squares{pairs - 2 * size * expected + size * size * alike,
                   size - 2 * expected + size * alike};
  });
}

// Leaves in `x` its deviations from the mean, which are 0 where it is missing.
double Clusters::centred_correlation(std::vector<double>& x) const {
  double sum = 0;
  double known = 0;
  for (const int i : rows_) {
    if (!std::isfinite(x[i])) continue;
    sum += count_[i] * x[i];
    known += count_[i];
  }
  for (double& value : x)
    value = std::isfinite(value) ? value - sum / known : 0;
  return correlation([&](Span<const int> rows, double /*size*/) {
    double total = 0;
    double summed = 0;
    for (Index r = 0; r < rows.size; ++r) {
      total += count_[rows[r]] * x[rows[r]];
      summed += count_[rows[r]] * x[rows[r]] * x[rows[r]];
    }
    return Squares{total * total, summed};
  });
}

double Clusters::of_numbers(std::vector<double> x) const {
  double largest = 0;
  for (const int i : rows_) {
    if (std::isfinite(x[i])) largest = std::max(largest, std::abs(x[i]));
  }
  if (largest == 0) return 0;
  for (double& value : x) value /= largest;
  const double of_means = centred_correlation(x);
  for (double& value : x) value = std::abs(value);
  return std::max(of_means, centred_correlation(x));
}

std::vector<double> Clusters::of_columns(const RowColumns& columns,
                                         Workers& workers) const {
  const Index rows = columns.rows();
  require(rows == count_.size, "The data and the clusters differ in length.");
  std::vector<double> result(columns.features(), 1);
  const auto measure = [&](Index j) {
    if (columns.kind(j) == RowColumns::Kind::kText) return;
    std::vector<double> x(rows);
    for (Index begin = 0; begin < rows; begin += RowColumns::kTileRows) {
      const Index count = std::min(RowColumns::kTileRows, rows - begin);
      const double* values = columns.read(j, begin, count, &x[begin]);
      if (values != &x[begin]) std::copy_n(values, count, &x[begin]);
    }
    result[columns.feature(j)] = columns.kind(j) == RowColumns::Kind::kLevel
                                     ? of_levels(x)
                                     : of_numbers(std::move(x));
  };
  workers.run(columns.size(), static_cast<double>(10 * rows * columns.size()),
              measure);
  return result;
}

}  // namespace nbayes
