#include "core/clusters/patterns.h"

#include <array>

namespace nbayes {
namespace {

// The slots of a hash table for so many items, all empty.
std::vector<int> empty_slots(Index items) {
  Index slots = 2;
  while (slots <= items + items / 2) slots *= 2;
  return std::vector<int>(slots, -1);  // NOLINT(*-braced-init-list)
}

// How full the lattice is that the values lie on: 1 for ages in years, and
// about 0 for measurements, which recur only in copies.
double lattice_fill(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (values.size() < 2) return 1;
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  const auto gaps = values.begin() + 1;
  const auto median = gaps + (length(values) - 1) / 2;
  std::nth_element(gaps, median, values.end());
  return *std::min_element(gaps, values.end()) / *median;
}

// How many patterns of each class have each value of a column.
class ValueCounts {
 public:
  ValueCounts(const RowColumns& columns, Index column, const Patterns& patterns)
      : slots_(empty_slots(static_cast<Index>(patterns.total()))) {
    constexpr Index kTileRows = RowColumns::kTileRows;
    const RowColumns::Kind kind = columns.kind(column);
    std::array<double, kTileRows> buffer{};
    std::vector<double> numbers;
    for (Index begin = 0; begin < columns.rows(); begin += kTileRows) {
      const Index count = std::min(kTileRows, columns.rows() - begin);
      const double* x = columns.read(column, begin, count, buffer.data());
      for (Index i = 0; i < count; ++i) {
        const int code = patterns.code[begin + i];
        if (code == 0) continue;
        const std::uint64_t hash = scramble(value_bits(x[i])) + code;
        int& entry = slots_[slot_of(hash)];
        if (entry < 0) {
          entry = static_cast<int>(entries_.size());
          entries_.push_back({hash, 0});
          if (kind == RowColumns::Kind::kNumber && std::isfinite(x[i])) {
            numbers.push_back(x[i]);
          }
        }
        ++entries_[entry].count;
      }
    }
    own_ =
        kind == RowColumns::Kind::kText ? 0 : lattice_fill(std::move(numbers));
  }

  // A pattern's own value counts only as far as it could be met again.
  double count(double value, int code) const {
    const std::uint64_t hash = scramble(value_bits(value)) + code;
    return entries_[slots_[slot_of(hash)]].count - 1 + own_;
  }

 private:
  struct Entry {
    std::uint64_t hash;
    double count;
  };
  std::size_t slot_of(std::uint64_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = hash & mask;
    while (slots_[slot] >= 0 && entries_[slots_[slot]].hash != hash) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  std::vector<int> slots_;
  std::vector<Entry> entries_;
  double own_ = 1;
};

}  // namespace

Patterns::Patterns(const std::vector<std::uint64_t>& hash, const Labels& labels,
                   Workers& workers)
    : first(hash.size(), -1),
      code(hash.size()),
      weight(hash.size()),
      mixed(hash.size()),
      size(labels.classes) {
  constexpr Index kAhead = 16;
  constexpr Index kRowsPerCheck = 1 << 14;
  const Index rows = length(hash);
  std::vector<int> slots = empty_slots(rows);
  const std::size_t mask = slots.size() - 1;
  for (Index i = 0; i < rows; ++i) {
    if (i % kRowsPerCheck == 0) workers.checkpoint();
    if (i + kAhead < rows) __builtin_prefetch(&slots[hash[i + kAhead] & mask]);
    const Index k = labels.class_of(i);
    if (k < 0) continue;
    bool met = false;
    std::size_t slot = hash[i] & mask;
    for (; slots[slot] >= 0; slot = (slot + 1) & mask) {
      const int other = slots[slot];
      if (hash[other] != hash[i]) continue;
      if (code[other] == labels.code[i]) break;
      mixed[other] = 1;
      met = true;
    }
    if (slots[slot] < 0) {
      slots[slot] = static_cast<int>(i);
      code[i] = labels.code[i];
      mixed[i] = static_cast<std::uint8_t>(met);
      ++size[k];
    }
    first[i] = slots[slot];
    weight[first[i]] += labels.weight_of(i);
  }
}

std::vector<Index> likely_patterns(const RowColumns& columns,
                                   const Patterns& patterns,
                                   std::vector<Index> asked, double least,
                                   Workers& workers) {
  std::vector<double> chance(asked.size(), 1);
  for (Index j = 0; j < columns.size() && !asked.empty(); ++j) {
    workers.checkpoint();
    const ValueCounts values(columns, j, patterns);
    Index kept = 0;
    for (Index a = 0; a < length(asked); ++a) {
      const int code = patterns.code[asked[a]];
      const double size = patterns.size[code - 1];
      chance[kept] =
          chance[a] * values.count(columns.value(j, asked[a]), code) / size;
      asked[kept] = asked[a];
      if (chance[kept] * size >= least) ++kept;
    }
    asked.resize(kept);
  }
  return asked;
}

}  // namespace nbayes
