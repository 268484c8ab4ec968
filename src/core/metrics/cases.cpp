#include "core/metrics/cases.h"

#include <numeric>
#include <optional>

#include "core/metrics/near_copies.h"
#include "core/metrics/patterns.h"

namespace nbayes {
namespace {

// Chance explains a pattern that shuffled columns would give this often.
constexpr double kLeastChance = 0.2;
// Where every combination occurs, they would give each once, less rounding.
constexpr double kCertain = 0.99;
// A table that was rescaled has a cell of no more cases than this.
constexpr int kMostInLeast = 10;
// Fewer weights than this can share a factor by accident.
constexpr double kLeastForFactor = 10;
// A crowd has this many copies, and this share of its class.
constexpr double kCrowdCopies = 100;
constexpr double kCrowdShare = 0.1;
// Near copies are believed if they are this share of some class, if classes
// drawn at random would mix this many of their sets, and if chance explains no
// more than this share of what it could.
constexpr double kLeastNearShare = 0.2;
constexpr double kLeastMixable = 3;
constexpr double kMostExplained = 0.25;
// Two columns among many may be a code and its name, which are one feature.
constexpr Index kLeastSharedColumns = 3;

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
std::vector<double> copy_weights(const CaseColumns& columns,
                                 const std::vector<Index>& all,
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
       likely_patterns(columns, all, patterns, asked, kCertain, workers)) {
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

// Whether the rows that agree in the `key` columns, and so form the `near`
// patterns, are copies. `members` counts the `exact` patterns in each.
bool are_copies(const CaseColumns& columns, const std::vector<Index>& key,
                const Patterns& exact, const Patterns& near,
                const std::vector<float>& members, Workers& workers) {
  const double all = exact.total();
  std::vector<Index> sets;
  std::vector<double> covered(exact.size.size());
  double mixed = 0;
  double mixable = 0;
  bool common = false;
  near.each([&](Index i, Index k) {
    // A mixed set is a pattern in each of two classes or more.
    mixed += near.mixed[i] / 2.0;
    mixable += near.mixed[i] / 2.0;
    if (near.mixed[i] != 0 || members[i] == 1) return;
    sets.push_back(i);
    mixable += 1 - std::pow(exact.size[k] / all, members[i] - 1);
    covered[k] += members[i];
    common = common || (covered[k] >= kLeastNearShare * exact.size[k] &&
                        near.size[k] >= kLeastForFactor);
  });
  if (!common || mixable < kLeastMixable || mixed > kMostExplained * mixable) {
    return false;
  }
  const Index likely =
      length(likely_patterns(columns, key, near, sets, kLeastChance, workers));
  return static_cast<double>(likely) <=
         kMostExplained * static_cast<double>(sets.size());
}

// One case for each pattern, but for those whose copies are `separate` cases.
// There a case is a row, or as many rows as weigh one `unit`.
void write_cases(const Patterns& patterns, const Labels& labels,
                 const std::vector<std::uint8_t>& separate,
                 const std::vector<double>& unit, int* id, double* count) {
  // The last case of each pattern, by its first row. Its count so far is kept
  // in `filled`.
  std::vector<int> open(patterns.first.size());
  std::vector<float> filled(patterns.first.size(), 1);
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
    if (filled[first] + count[i] / 2 > 1) {
      open[first] = static_cast<int>(i + 1);
      filled[first] = 0;
    }
    filled[first] += static_cast<float>(count[i]);
    id[i] = open[first];
  }
}

// Sets of near copies: their patterns, and how many exact ones each holds.
struct NearCopies {
  Patterns patterns;
  std::vector<float> members;
};

// The proposal that joins the most rows, of those that prove to be copies.
std::optional<NearCopies> find_near_copies(
    const CaseColumns& columns, const Labels& labels, const Patterns& exact,
    const std::vector<std::uint64_t>& hash, Workers& workers) {
  const Index least = std::min(kLeastSharedColumns, columns.size() / 2 + 1);
  std::optional<NearCopies> best;
  std::vector<Index> tried;
  for (const Sharing sharing : {Sharing::kByCount, Sharing::kByRarity}) {
    const std::vector<Index> key =
        columns_of_twins(columns, exact.distinct(), hash, sharing, workers);
    if (length(key) < least || length(key) == columns.size() || key == tried) {
      continue;
    }
    tried = key;
    NearCopies near{{columns.hash_rows(key, workers), labels, workers},
                    std::vector<float>(columns.rows())};
    exact.each(
        [&](Index i, Index /*k*/) { ++near.members[near.patterns.first[i]]; });
    if ((!best || near.patterns.total() < best->patterns.total()) &&
        are_copies(columns, key, exact, near.patterns, near.members, workers)) {
      best = std::move(near);
    }
  }
  return best;
}

}  // namespace

void find_cases(const CaseColumns& columns, const Labels& labels,
                Workers& workers, int* id, double* count) {
  require(labels.code.size == columns.rows() &&
              (labels.weight.empty() || labels.weight.size == columns.rows()),
          "The data, the classes and the weights differ in length.");
  std::vector<Index> all(columns.size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<std::uint64_t> hash = columns.hash_rows(all, workers);
  const Patterns exact(hash, labels, workers);
  const std::vector<double> unit =
      copy_weights(columns, all, exact, labels, workers);
  std::vector<std::uint8_t> separate(columns.rows());
  if (const auto near =
          find_near_copies(columns, labels, exact, hash, workers)) {
    mark_crowds(near->patterns, near->members, separate);
    write_cases(near->patterns, labels, separate, unit, id, count);
    return;
  }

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
       likely_patterns(columns, all, exact, repeated, kLeastChance, workers)) {
    separate[i] = 1;
  }
  write_cases(exact, labels, separate, unit, id, count);
}

}  // namespace nbayes
