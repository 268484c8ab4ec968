#include "core/clusters/observations.h"

#include <numeric>

namespace nbayes {
namespace {

// Chance explains a pattern that shuffled columns would give this often.
constexpr double kLeastChance = 0.2;
// Where every combination occurs, they would give each once, less rounding.
constexpr double kCertain = 0.99;
// A table that was rescaled has a cell of no more rows than this.
constexpr int kMostInLeast = 10;
// Fewer weights than this can share a factor by accident.
constexpr double kLeastForFactor = 10;
// A crowd has this many copies, and this share of its class.
constexpr double kCrowdCopies = 100;
constexpr double kCrowdShare = 0.1;

// The weight of one copy among a class's patterns of these `weights`. Whole
// weights count copies, less a factor that they all share, and so do whole
// multiples of one fraction. Others have no scale, so a copy weighs the `mean`.
double copy_weight(const std::vector<double>& weights, double mean) {
  const auto are_multiples = [&](double unit) {
    return std::all_of(weights.begin(), weights.end(), [&](double weight) {
      const double x = weight / unit;
      return x < 0x1p53 && std::abs(x - std::round(x)) <= 1e-12 * x;
    });
  };
  if (are_multiples(1)) {
    if (static_cast<double>(weights.size()) < kLeastForFactor) return 1;
    std::int64_t factor = 0;
    for (Index i = 0; i < length(weights) && factor != 1; ++i) {
      factor = std::gcd(factor, std::llround(weights[i]));
    }
    return static_cast<double>(factor);
  }
  const double least = *std::min_element(weights.begin(), weights.end());
  for (int copies = 1; copies <= kMostInLeast; ++copies) {
    if (are_multiples(least / copies)) return least / copies;
  }
  return mean;
}

// By class. In a balanced design, where every combination of values has the
// same number of rows, that number is no common factor: they are separate runs.
std::vector<double> copy_weights(const RowColumns& columns,
                                 const Patterns& patterns, const Labels& labels,
                                 Workers& workers) {
  std::vector<double> rows(labels.classes);
  for (Index i = 0; i < columns.rows(); ++i) {
    if (patterns.first[i] >= 0) ++rows[labels.code[i] - 1];
  }
  std::vector<std::vector<double>> weights(labels.classes);
  patterns.each(
      [&](Index i, Index k) { weights[k].push_back(patterns.weight[i]); });
  std::vector<double> unit(labels.classes);
  std::vector<bool> balanced(labels.classes);
  for (Index k = 0; k < labels.classes; ++k) {
    const std::vector<double>& own = weights[k];
    const double total = std::accumulate(own.begin(), own.end(), 0.0);
    unit[k] = copy_weight(own, total / rows[k]);
    balanced[k] = unit[k] > 1 && total == unit[k] * patterns.size[k];
  }
  std::vector<Index> asked;
  patterns.each([&](Index i, Index k) {
    if (balanced[k]) asked.push_back(i);
  });
  std::vector<double> certain(labels.classes);
  for (const Index i :
       likely_patterns(columns, patterns, asked, kCertain, workers)) {
    const Index k = patterns.code[i] - 1;
    if (++certain[k] == patterns.size[k]) unit[k] = 1;
  }
  return unit;
}

// A pattern such as a row of zeros can hold much of its class, among others
// that mostly occur once. No fold could be without it. `copies` is by row.
void mark_crowds(const Patterns& patterns, const std::vector<float>& copies,
                 std::vector<std::uint8_t>& separate) {
  std::vector<double> all(patterns.size.size());
  std::vector<double> single(patterns.size.size());
  patterns.each([&](Index i, Index k) {
    all[k] += copies[i];
    single[k] += static_cast<double>(copies[i] == 1);
  });
  patterns.each([&](Index i, Index k) {
    if (copies[i] > std::max(kCrowdCopies, kCrowdShare * all[k]) &&
        single[k] > patterns.size[k] / 2) {
      separate[i] = 1;
    }
  });
}

// One observation for each pattern, but for those whose copies are `separate`.
// There an observation is a row, or as many rows as weigh one `unit`.
void write_observations(const Patterns& patterns, const Labels& labels,
                        const std::vector<std::uint8_t>& separate,
                        const std::vector<double>& unit, int* id,
                        double* count) {
  // The last observation of each pattern, by its first row, and what its count
  // lacks of 1.
  std::vector<int> open(patterns.first.size());
  std::vector<float> room(patterns.first.size());
  for (Index i = 0; i < labels.code.size; ++i) {
    const int first = patterns.first[i];
    id[i] = first < 0 ? kMissingInt : first + 1;
    count[i] = first < 0 ? 0 : labels.weight_of(i) / patterns.weight[first];
    if (first < 0 || separate[first] == 0) continue;
    count[i] = labels.weight_of(i) / unit[labels.code[i] - 1];
    if (count[i] >= 1) {
      id[i] = static_cast<int>(i + 1);
      continue;
    }
    if (count[i] / 2 > room[first]) {
      open[first] = static_cast<int>(i + 1);
      room[first] = 1;
    }
    room[first] -= static_cast<float>(count[i]);
    id[i] = open[first];
  }
}

}  // namespace

void find_observations(const RowColumns& columns, const Labels& labels,
                       const Patterns& exact, Workers& workers, int* id,
                       double* count) {
  const std::vector<double> unit =
      copy_weights(columns, exact, labels, workers);
  std::vector<std::uint8_t> separate(columns.rows());
  std::vector<float> copies(columns.rows());
  std::vector<Index> repeated;
  exact.each([&](Index i, Index k) {
    copies[i] = static_cast<float>(
        std::max(std::round(exact.weight[i] / unit[k]), 1.0));
    if (copies[i] == 1) return;
    separate[i] = exact.mixed[i];
    if (separate[i] == 0) repeated.push_back(i);
  });
  mark_crowds(exact, copies, separate);
  for (const Index i :
       likely_patterns(columns, exact, repeated, kLeastChance, workers)) {
    separate[i] = 1;
  }
  write_observations(exact, labels, separate, unit, id, count);
}

}  // namespace nbayes
