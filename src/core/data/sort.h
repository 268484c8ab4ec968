// A stable radix sort from the highest bits in which the keys differ. It is
// several times faster than std::sort, and ends early on ties.
#ifndef NBAYES_CORE_DATA_SORT_H_
#define NBAYES_CORE_DATA_SORT_H_

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/runtime/base.h"

namespace nbayes {

// Whole numbers in the order of the values, with -0 as 0.
inline std::uint64_t ascending_key(double value) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  const std::uint64_t bits = bits_of(value + 0.0);
  return bits ^ ((0 - (bits >> 63)) | kSign);
}

inline std::uint64_t ascending_key(std::uint64_t key) { return key; }

inline std::uint64_t descending_key(double value) {
  return ~ascending_key(value);
}

// A row and its class, to be sorted. Any struct with a `key` will do.
struct Ranked {
  std::uint64_t key;
  int row;
  int truth;
};

inline constexpr Index kShortRun = 32;

// Deals the items into about as many buckets, evenly over the range of their
// keys, and leaves only runs of up to kShortRun unsorted. Each level takes at
// least four bits off the range, which bounds the depth.
template <typename Item>
void deal_by_key(Item* items, Item* spare, Index count) {
  std::uint64_t least = UINT64_MAX;
  std::uint64_t most = 0;
  for (Index i = 0; i < count; ++i) {
    least = std::min(least, ascending_key(items[i].key));
    most = std::max(most, ascending_key(items[i].key));
  }
  if (least == most) return;
  const auto buckets =
      static_cast<std::uint64_t>(std::min<Index>(count, 32768));
  unsigned shift = 0;
  while ((most - least) >> shift >= 2 * buckets) ++shift;
  const auto bucket = [=](const Item& item) {
    return (ascending_key(item.key) - least) >> shift;
  };
  std::vector<int> next(((most - least) >> shift) + 2);
  for (Index i = 0; i < count; ++i) ++next[bucket(items[i]) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (Index i = 0; i < count; ++i) spare[next[bucket(items[i])]++] = items[i];
  Index begin = 0;
  for (const Index end : next) {
    if (end - begin > kShortRun) {
      deal_by_key(spare + begin, items + begin, end - begin);
    }
    begin = end;
  }
  std::copy_n(spare, count, items);
}

// `spare` has room for as many items.
template <typename Item>
void sort_by_key(Item* items, Item* spare, Index count) {
  if (count > kShortRun) deal_by_key(items, spare, count);
  for (Index i = 1; i < count; ++i) {
    const Item item = items[i];
    Index j = i;
    for (; j > 0 && items[j - 1].key > item.key; --j) items[j] = items[j - 1];
    items[j] = item;
  }
}

// Weighted values. An empty `weight` means 1 each.
struct Sample {
  std::vector<double> at;
  std::vector<double> weight;

  void reserve(Index count) {
    at.reserve(count);
    weight.reserve(count);
  }

  void add(double value, double value_weight) {
    at.push_back(value);
    weight.push_back(value_weight);
  }
};

// Sorts the values, and makes each run of equal ones a single weighted value.
inline void sort_and_tally(Sample& sample) {
  struct Value {
    double key;
    double weight;
  };
  const Index count = length(sample.at);
  std::vector<Value> values(2 * count);
  for (Index i = 0; i < count; ++i) {
    values[i] = {sample.at[i], sample.weight.empty() ? 1 : sample.weight[i]};
  }
  sort_by_key(values.data(), values.data() + count, count);
  sample.weight.resize(count);
  Index kept = 0;
  for (Index i = 0; i < count; ++i) {
    if (kept > 0 && values[i].key == sample.at[kept - 1]) {
      sample.weight[kept - 1] += values[i].weight;
    } else {
      sample.at[kept] = values[i].key;
      sample.weight[kept++] = values[i].weight;
    }
  }
  sample.at.resize(kept);
  sample.weight.resize(kept);
}

inline void sort_distinct(std::vector<double>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace nbayes

#endif  // NBAYES_CORE_DATA_SORT_H_
