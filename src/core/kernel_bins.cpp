#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernel.h"
#include "statistics.h"

namespace nbayes {
namespace {

// Moving a value to its bin's mean then changes the log density by under
// (1 + z^2) / 8000.
constexpr double kCellsPerBandwidth = 32;
// An IQR of 0 leaves the bandwidth to the sd. More rows can make the IQR
// positive and the bandwidth far smaller, so such a sample gets finer cells.
constexpr double kZeroIqrFineness = 8;
constexpr Index kMostWindowCells = 1 << 15;
constexpr Index kBuckets = 2048;
constexpr Index kMostSorted = 128;

using Point = std::pair<double, double>;  // A value and its weight.

std::pair<double, double> value_range(const Sample& sample) {
  double lowest = kInfinity;
  double highest = -kInfinity;
  for (const double value : sample.at) {
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  return {lowest, highest};
}

void select_by_sorting(const Sample& sample, Span<double> ranks) {
  std::vector<Point> points(sample.at.size());
  for (Index i = 0; i < length(points); ++i) {
    points[i] = {sample.at[i], sample.weight_of(i)};
  }
  std::sort(points.begin(), points.end());
  Index i = 0;
  double passed = points[0].second;
  for (Index r = 0; r < ranks.size; ++r) {
    while (passed <= ranks[r] && i + 1 < length(points)) {
      passed += points[++i].second;
    }
    ranks[r] = points[i].first;
  }
}

// Replaces each of the ascending ranks by the first value whose cumulative
// weight passes it. A histogram narrows the search, which is several times
// faster than std::nth_element and takes weights.
void select_ranks(const Sample& sample, Span<double> ranks) {
  const auto [lowest, highest] = value_range(sample);
  if (lowest == highest) {
    std::fill_n(ranks.data, ranks.size, lowest);
    return;
  }
  const Index count = length(sample.at);
  const double scale = (kBuckets - 1) / (highest - lowest);
  if (count <= kMostSorted || !std::isnormal(scale)) {
    select_by_sorting(sample, ranks);
    return;
  }
  const auto bucket_of = [origin = lowest, scale](double value) {
    return static_cast<Index>((value - origin) * scale);
  };
  std::vector<double> histogram(kBuckets);
  for (Index i = 0; i < count; ++i) {
    histogram[bucket_of(sample.at[i])] += sample.weight_of(i);
  }
  const Index last = bucket_of(highest);
  double before = 0;
  for (Index bucket = 0, r = 0; r < ranks.size; ++bucket) {
    const Index first_rank = r;
    const double after = before + histogram[bucket];
    while (r < ranks.size && (ranks[r] < after || bucket == last)) {
      ranks[r++] -= before;
    }
    before = after;
    if (r == first_rank) continue;
    Sample inside;
    for (Index i = 0; i < count; ++i) {
      if (bucket_of(sample.at[i]) != bucket) continue;
      inside.at.push_back(sample.at[i]);
      if (!sample.weight.empty()) inside.weight.push_back(sample.weight[i]);
    }
    select_ranks(inside, {ranks.data + first_rank, r - first_rank});
  }
}

// Type 7, with each weight read as that many repeated rows.
std::pair<double, double> quartiles(const Sample& sample) {
  double total =
      sample.weight.empty() ? static_cast<double>(sample.at.size()) : 0;
  for (const double weight : sample.weight) total += weight;
  const double lower = 0.25 * std::max(total - 1, 0.0);
  const double upper = 3 * lower;
  std::array<double, 4> ranks = {std::floor(lower), std::ceil(lower),
                                 std::floor(upper), std::ceil(upper)};
  // In a sample of two, both quartiles lie between the same two values.
  const bool overlap = ranks[1] > ranks[2];
  if (overlap) std::swap(ranks[1], ranks[2]);
  select_ranks(sample, {ranks.data(), length(ranks)});
  if (overlap) std::swap(ranks[1], ranks[2]);
  return {ranks[0] + (lower - std::floor(lower)) * (ranks[1] - ranks[0]),
          ranks[2] + (upper - std::floor(upper)) * (ranks[3] - ranks[2])};
}

// Offsets are from the first value, so a cell of equal values stays exact.
struct Cell {
  double first = 0;
  double weight = 0;
  double offsets = 0;

  void add(double value, double value_weight) {
    first = weight == 0 ? value : first;
    weight += value_weight;
    offsets += value_weight * (value - first);
  }
  Point point() const { return {first + offsets / weight, weight}; }
};

void bin_by_sorting(std::vector<Point>& values, double per_step,
                    std::vector<Point>& bins) {
  std::sort(values.begin(), values.end());
  for (Index i = 0; i < length(values);) {
    const double key = std::floor(values[i].first * per_step);
    Cell cell;
    do {
      cell.add(values[i].first, values[i].second);
    } while (++i < length(values) && std::isfinite(key) &&
             std::floor(values[i].first * per_step) == key);
    bins.push_back(cell.point());
  }
}

// Gathers the class's values from a column, without the missing ones.
Sample class_sample(const double* x, const ClassOrder& order, Index k) {
  const Index from = order.start[k];
  const Index count = order.start[k + 1] - from;
  const bool weighted = !order.weight.empty();
  Sample sample;
  sample.at.resize(count);
  sample.weight.resize(weighted ? count : 0);
  Index kept = 0;
  for (Index i = from; i < from + count; ++i) {
    const double value = x[order.row[i]];
    sample.at[kept] = value;
    if (weighted) sample.weight[kept] = order.weight[i];
    kept += static_cast<Index>(std::isfinite(value));
  }
  sample.at.resize(kept);
  sample.weight.resize(weighted ? kept : 0);
  return sample;
}

}  // namespace

Bins bin_sample(const Sample& sample, LatticeRule rule) {
  Bins bins;
  const Index count = length(sample.at);
  if (count == 0) return bins;
  const auto [lower, upper] = quartiles(sample);
  bins.iqr = upper - lower;
  const double bandwidth =
      bins.iqr > 0 ? std::min(rule.bandwidth, rule.per_iqr * bins.iqr)
                   : rule.bandwidth / kZeroIqrFineness;
  // A sample with no spread is one cell on any lattice.
  const double finest = bandwidth / kCellsPerBandwidth;
  const double per_step =
      std::isnormal(finest) ? std::ldexp(1.0, -std::ilogb(finest)) : 1;

  // The bulk falls in an array of cells around the quartiles. Only the rest is
  // sorted, so heavy tails cost memory by their values and not their range.
  const Index cells = std::min(kMostWindowCells, 8 * count);
  const double width = static_cast<double>(cells);
  const double first =
      std::floor((lower + bins.iqr / 2) * per_step - width / 2);
  // Two more cells hold the ties at each quartile. Mixed with its neighbours, a
  // column's common value would give a merge a tiny IQR in place of 0.
  std::vector<Cell> window(cells + 2);
  std::vector<Point> outside;
  for (Index i = 0; i < count; ++i) {
    const double position = sample.at[i] * per_step - first;
    if (sample.at[i] == lower || sample.at[i] == upper) {
      window[cells + static_cast<Index>(sample.at[i] != lower)].add(
          sample.at[i], sample.weight_of(i));
    } else if (position >= 0 && position < width) {
      window[static_cast<Index>(position)].add(sample.at[i],
                                               sample.weight_of(i));
    } else {
      outside.emplace_back(sample.at[i], sample.weight_of(i));
    }
  }
  std::vector<Point> points;
  for (const Cell& cell : window) {
    if (cell.weight > 0) points.push_back(cell.point());
  }
  bin_by_sorting(outside, per_step, points);
  std::sort(points.begin(), points.end());
  bins.cells.at.reserve(points.size());
  bins.cells.weight.reserve(points.size());
  for (const auto& [at, weight] : points) {
    bins.cells.at.push_back(at);
    bins.cells.weight.push_back(weight);
  }
  return bins;
}

std::vector<Bins> bin_table(const Table& table, const Labels& labels,
                            const std::vector<LatticeRule>& rules,
                            Workers& workers) {
  const Index rows = table.rows();
  const Index classes = labels.classes;
  ClassOrder order;
  order.sort(labels, 0, rows);
  std::vector<Bins> bins(classes * table.features());
  const auto bin_column = [&](Index j) {
    table.check_sparse_column(j);
    const bool in_place = table.column(j).kind == Column::Kind::kReal;
    std::vector<double> buffer(in_place ? 0 : rows);
    const double* x = table.read(j, 0, rows, buffer.data());
    for (Index k = 0; k < classes; ++k) {
      workers.checkpoint();
      const Index cell = j * classes + k;
      bins[cell] = bin_sample(class_sample(x, order, k), rules[cell]);
    }
  };
  workers.run(table.features(),
              10 * static_cast<double>(rows * table.features()), bin_column);
  return bins;
}

}  // namespace nbayes
