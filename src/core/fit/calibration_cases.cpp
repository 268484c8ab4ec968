// Which rows are independent cases. Copies of a row would leak from one fold to
// the next, while the repeats in a table of a few factors are real.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/fit/calibration.h"

namespace nbayes {
namespace {

constexpr Index kTileRows = 1024;
constexpr Index kBlockRows = 16 * kTileRows;
// Copies are chance if the distinct rows of the class, with their columns
// shuffled, would hold this many of them.
constexpr double kLeastChance = 0.2;
constexpr double kRowsForShares = 1000;
// A number with more values than this is a measurement, which does not recur.
constexpr Index kMostCodes = 32;
constexpr Index kMostSparseColumns = 256;
// Fewer totals than this can share a factor by chance.
constexpr double kLeastForFactor = 10;

// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EB;
  return x ^ (x >> 31U);
}

std::uint64_t bits_of(double value) {
  std::uint64_t bits = 0;
  value = std::isnan(value) ? kNaN : value + 0.0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

// A zero adds nothing, so that a sparse column needs only its stored cells.
std::uint64_t hash_cell(double value, std::uint64_t column) {
  return mix(bits_of(value) + column) - mix(column);
}

void hash_rows(const Features& data, std::uint64_t before, Workers& workers,
               std::vector<std::uint64_t>& hash) {
  const Table& table = data.table;
  const auto key = [&](Index j) { return mix(before + j + 1); };
  if (table.is_sparse()) {
    for (Index j = 0; j < table.features(); ++j) {
      if (j % kTileRows == 0) workers.checkpoint();
      table.check_sparse_column(j);
      const Column stored = table.column(j);
      for (Index e = 0; e < stored.size; ++e) {
        hash[stored.integer[e]] += hash_cell(stored.real[e], key(j));
      }
    }
    return;
  }
  const Index rows = table.rows();
  const auto hash_block = [&](Index block) {
    std::array<double, kTileRows> buffer{};
    const Index end = std::min(rows, (block + 1) * kBlockRows);
    for (Index j = 0; j < table.features(); ++j) {
      const std::uint64_t column = key(j);
      for (Index begin = block * kBlockRows; begin < end; begin += kTileRows) {
        const Index count = std::min(kTileRows, end - begin);
        const double* x = data.read(j, begin, count, buffer.data());
        std::uint64_t* sum = &hash[begin];
        for (Index i = 0; i < count; ++i) sum[i] += hash_cell(x[i], column);
      }
    }
  };
  workers.run(ceil_div(rows, kBlockRows),
              static_cast<double>(rows * table.features()), hash_block);
}

// Rows that are equal in every column and in class are one pattern, which is
// known by its first row.
class Patterns {
 public:
  Patterns(const std::vector<Features>& data, const Labels& labels,
           Workers& workers)
      : labels_(labels),
        hash_(labels.code.size),
        total_(labels.code.size),
        real_(labels.code.size),
        distinct_(labels.classes),
        unit_(labels.classes) {
    std::uint64_t before = 0;
    for (const Features& part : data) {
      require(part.table.rows() == labels.code.size,
              "The data and the classes differ in length.");
      hash_rows(part, before, workers, hash_);
      before += part.table.features();
    }
    find_patterns(workers);
    find_units();
    find_crowds();
    explain_by_chance(data, workers);
  }

  Cases draw(Quota quota) const;

 private:
  template <typename Visit>
  void each(const Visit& visit) const {
    for (Index i = 0; i < length(total_); ++i) {
      if (total_[i] > 0) visit(i, Index{labels_.code[i]} - 1);
    }
  }
  double uniform(Index row, Index k) const {
    return static_cast<double>(mix(hash_[row] + k) >> 11U) * 0x1p-53;
  }
  double copies(Index row, Index k) const {
    return total_[row] < 1.5 * unit_[k] ? 1
                                        : std::round(total_[row] / unit_[k]);
  }
  double cases(Index row, Index k) const {
    return real_[row] != 0 ? copies(row, k) : 1;
  }
  void find_patterns(Workers& workers);
  void find_units();
  void find_crowds();
  void explain_by_chance(const std::vector<Features>& data, Workers& workers);

  // A pattern whose copies chance may yet explain.
  struct Open {
    Index row;
    double expected;
  };
  void weigh_column(const Features& data, Index feature,
                    const std::vector<Index>& shown, std::vector<Open>& open);

  const Labels& labels_;
  std::vector<std::uint64_t> hash_;
  std::vector<double> total_;       // 0 but at a pattern's first row.
  std::vector<std::uint8_t> real_;  // Whether its copies are cases.
  std::vector<double> distinct_;
  std::vector<double> unit_;  // The weight of one copy, by class.
};

// Values that occur in two classes do recur by chance.
void Patterns::find_patterns(Workers& workers) {
  const Index rows = length(hash_);
  std::uint64_t slots = 2;
  while (slots < static_cast<std::uint64_t>(rows + rows / 2 + 1)) slots *= 2;
  std::vector<int> first(slots, -1);
  constexpr Index kAhead = 16;
  for (Index i = 0; i < rows; ++i) {
    if (i % kBlockRows == 0) workers.checkpoint();
    if (i + kAhead < rows)
      __builtin_prefetch(&first[hash_[i + kAhead] & (slots - 1)]);
    const Index k = labels_.class_of(i);
    if (k < 0) continue;
    std::uint64_t slot = hash_[i] & (slots - 1);
    for (; first[slot] >= 0; slot = (slot + 1) & (slots - 1)) {
      const int other = first[slot];
      if (hash_[other] != hash_[i]) continue;
      if (labels_.code[other] == labels_.code[i]) break;
      real_[other] = real_[i] = 1;
    }
    if (first[slot] < 0) {
      first[slot] = static_cast<int>(i);
      ++distinct_[k];
    }
    total_[first[slot]] += labels_.weight_of(i);
  }
}

// Whole weights count copies, less a factor that all of a class's totals share.
// Other weights have no scale of their own, so a copy weighs their mean.
void Patterns::find_units() {
  std::vector<std::int64_t> factor(labels_.classes);
  bool whole = true;
  each([&](Index i, Index k) {
    whole = whole && total_[i] < 0x1p53 && total_[i] == std::floor(total_[i]);
    if (!whole || factor[k] == 1) return;
    factor[k] = std::gcd(factor[k], static_cast<std::int64_t>(total_[i]));
  });
  std::vector<double> rows(labels_.classes);
  for (Index i = 0; !whole && i < length(total_); ++i) {
    const Index k = labels_.class_of(i);
    if (k < 0) continue;
    unit_[k] += (labels_.weight_of(i) - unit_[k]) / ++rows[k];
  }
  for (Index k = 0; whole && k < labels_.classes; ++k) {
    unit_[k] =
        distinct_[k] < kLeastForFactor ? 1 : static_cast<double>(factor[k]);
  }
}

// A pattern such as a row of zeros can hold much of its class, among many
// others that occur once. No fold could be without it.
void Patterns::find_crowds() {
  std::vector<double> weight(labels_.classes);
  std::vector<double> single(labels_.classes);
  each([&](Index i, Index k) {
    weight[k] += total_[i];
    single[k] += static_cast<double>(copies(i, k) == 1);
  });
  each([&](Index i, Index k) {
    if (total_[i] > weight[k] / 10 && single[k] > distinct_[k] / 2 &&
        copies(i, k) > 100) {
      real_[i] = 1;
    }
  });
}

void Patterns::explain_by_chance(const std::vector<Features>& data,
                                 Workers& workers) {
  std::vector<Open> open;
  each([&](Index i, Index k) {
    if (real_[i] == 0 && copies(i, k) > 1) open.push_back({i, distinct_[k]});
  });
  if (open.empty()) return;
  std::vector<Index> shown;
  each([&](Index i, Index k) {
    if (uniform(i, k) * distinct_[k] < kRowsForShares) shown.push_back(i);
  });
  for (const Features& part : data) {
    const Index features = part.table.features();
    if (part.table.is_sparse() && features > kMostSparseColumns) return;
    for (Index j = 0; j < features && !open.empty(); ++j) {
      workers.checkpoint();
      weigh_column(part, j, shown, open);
    }
  }
  for (const Open& pattern : open) real_[pattern.row] = 1;
}

// Multiplies each expected count by its value's share of the `shown` patterns.
void Patterns::weigh_column(const Features& data, Index feature,
                            const std::vector<Index>& shown,
                            std::vector<Open>& open) {
  const auto value = [&](Index row) {
    double buffer = 0;
    return bits_of(*data.read(feature, row, 1, &buffer));
  };
  std::vector<std::vector<std::uint64_t>> values(labels_.classes);
  for (const Index row : shown) {
    values[labels_.code[row] - 1].push_back(value(row));
  }
  std::vector<std::uint64_t> all;
  for (std::vector<std::uint64_t>& own : values) {
    std::sort(own.begin(), own.end());
    std::unique_copy(own.begin(), own.end(), std::back_inserter(all));
  }
  std::sort(all.begin(), all.end());
  const bool measured =
      data.levels.empty() &&
      std::unique(all.begin(), all.end()) - all.begin() > kMostCodes;
  Index kept = 0;
  for (Open pattern : open) {
    const auto& own = values[labels_.code[pattern.row] - 1];
    const auto [from, to] =
        std::equal_range(own.begin(), own.end(), value(pattern.row));
    pattern.expected *= static_cast<double>(to - from - Index{measured}) /
                        static_cast<double>(length(own));
    if (pattern.expected >= kLeastChance) open[kept++] = pattern;
  }
  open.resize(kept);
}

Cases Patterns::draw(Quota quota) const {
  const Index classes = labels_.classes;
  std::vector<double> count(classes);
  std::vector<double> sum(classes);
  std::vector<double> squares(classes);
  each([&](Index i, Index k) {
    const double own = cases(i, k);
    const double weight = total_[i] / unit_[k];
    count[k] += own;
    sum[k] += weight;
    squares[k] += weight * weight / own;
  });
  const double all = std::accumulate(count.begin(), count.end(), 0.0);
  Cases drawn;
  std::vector<double> rate(classes);
  for (Index k = 0; k < classes; ++k) {
    // Kish's formula, which a few huge weights must not bring down to nothing.
    drawn.effective.push_back(
        count[k] == 0 ? 0
                      : std::max(sum[k] * sum[k] / squares[k], count[k] / 4));
    const double share =
        std::max(count[k] / all, 0.25 / static_cast<double>(classes));
    rate[k] =
        std::min(std::max(quota.size * share, quota.least) / count[k], 1.0);
  }
  each([&](Index i, Index k) {
    const double own = cases(i, k);
    const auto taken =
        static_cast<Index>(rate[k] == 1 ? own : own * rate[k] + uniform(i, k));
    if (taken == 0) return;
    drawn.row.insert(drawn.row.end(), taken, static_cast<int>(i + 1));
    drawn.weight.insert(drawn.weight.end(), taken, total_[i] / own);
  });
  return drawn;
}

}  // namespace

const double* Features::read(Index feature, Index begin, Index count,
                             double* buffer) const {
  if (levels.empty()) return table.read(feature, begin, count, buffer);
  require(length(levels) == table.features(), "Each feature needs its levels.");
  constexpr Index kRunRows = 64;
  std::array<int, kRunRows> codes{};
  for (Index done = 0; done < count; done += kRunRows) {
    const Index rows = std::min(kRunRows, count - done);
    const LevelCodes run = table.read_levels(feature, begin + done, rows,
                                             levels[feature], codes.data());
    for (Index i = 0; i < rows; ++i) {
      const Index level = run.level(i);
      buffer[done + i] = level < 0 ? kNaN : static_cast<double>(level);
    }
  }
  return buffer;
}

Cases draw_cases(const std::vector<Features>& data, const Labels& labels,
                 Quota quota, Workers& workers) {
  require(quota.size > 0 && quota.size < INT_MAX / 2.0 && quota.least >= 0 &&
              (labels.weight.empty() || labels.weight.size == labels.code.size),
          "The sample's size, or the number of weights, is wrong.");
  return Patterns(data, labels, workers).draw(quota);
}

}  // namespace nbayes
