#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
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
constexpr Index kBuckets = 256;  // A byte each, so memchr() can find them.
constexpr Index kMostSorted = 128;
constexpr Index kRowsAhead = 96;

using Point = std::pair<double, double>;  // A value and its weight.

std::pair<double, double> value_range(const Sample& sample) {
  const double* x = sample.at.data();
  const Index count = length(sample.at);
  double lowest = x[0];
  double highest = x[0];
  Index i = 0;
  // In fours, so that each comparison need not wait for the one before.
  for (; i + 4 <= count; i += 4) {
    lowest = std::min(lowest, std::min(std::min(x[i], x[i + 1]),
                                       std::min(x[i + 2], x[i + 3])));
    highest = std::max(highest, std::max(std::max(x[i], x[i + 1]),
                                         std::max(x[i + 2], x[i + 3])));
  }
  for (; i < count; ++i) {
    lowest = std::min(lowest, x[i]);
    highest = std::max(highest, x[i]);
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

Sample values_in_bucket(const Sample& sample,
                        const std::vector<std::uint8_t>& buckets, int bucket) {
  Sample inside;
  const std::uint8_t* end = buckets.data() + buckets.size();
  for (const std::uint8_t* at = buckets.data(); at != end; ++at) {
    at = static_cast<const std::uint8_t*>(std::memchr(at, bucket, end - at));
    if (at == nullptr) break;
    const Index i = at - buckets.data();
    inside.at.push_back(sample.at[i]);
    if (!sample.weight.empty()) inside.weight.push_back(sample.weight[i]);
  }
  return inside;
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
    return static_cast<int>((value - origin) * scale);
  };
  std::array<double, kBuckets> histogram{};
  std::vector<std::uint8_t> buckets(count);
  sample.each([&histogram, bucket_of, out = buckets.data()](
                  Index i, double value, double weight) {
    const int bucket = bucket_of(value);
    out[i] = static_cast<std::uint8_t>(bucket);
    histogram[bucket] += weight;
  });
  const int last = bucket_of(highest);
  double before = 0;
  Index r = 0;
  for (int bucket = 0; r < ranks.size; ++bucket) {
    const Index first_rank = r;
    const double after = before + histogram[bucket];
    while (r < ranks.size && (ranks[r] < after || bucket == last)) {
      ranks[r++] -= before;
    }
    before = after;
    if (r == first_rank) continue;
    select_ranks(values_in_bucket(sample, buckets, bucket),
                 {ranks.data + first_rank, r - first_rank});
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
void gather_class(const double* x, const ClassOrder& order, Index k,
                  Sample& sample) {
  const Index from = order.start[k];
  const Index count = order.start[k + 1] - from;
  const bool weighted = !order.weight.empty();
  sample.at.resize(count);
  sample.weight.resize(weighted ? count : 0);
  const Index last = from + count - 1;
  Index kept = 0;
  for (Index i = from; i < from + count; ++i) {
    __builtin_prefetch(x + order.row[std::min(i + kRowsAhead, last)]);
    const double value = x[order.row[i]];
    sample.at[kept] = value;
    if (weighted) sample.weight[kept] = order.weight[i];
    kept += static_cast<Index>(std::isfinite(value));
  }
  sample.at.resize(kept);
  sample.weight.resize(weighted ? kept : 0);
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
  sample.each([=, &outside, cell = window.data(), low = lower, high = upper](
                  Index /*i*/, double value, double weight) {
    const double position = value * per_step - first;
    if (value == low || value == high) {
      cell[cells + static_cast<Index>(value != low)].add(value, weight);
    } else if (__builtin_expect(position >= 0 && position < width, 1)) {
      cell[static_cast<Index>(position)].add(value, weight);
    } else {
      outside.emplace_back(value, weight);
    }
  });
  std::vector<Point> points;
  for (const Cell& cell : window) {
    if (cell.weight > 0) points.push_back(cell.point());
  }
  bin_by_sorting(outside, per_step, points);
  // Nearly in order already, which a merge sort gains from.
  std::stable_sort(points.begin(), points.end());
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
    Sample sample;
    for (Index k = 0; k < classes; ++k) {
      workers.checkpoint();
      const Index cell = j * classes + k;
      gather_class(x, order, k, sample);
      bins[cell] = bin_sample(sample, rules[cell]);
    }
  };
  workers.run(table.features(),
              10 * static_cast<double>(rows * table.features()), bin_column);
  return bins;
}

}  // namespace nbayes
