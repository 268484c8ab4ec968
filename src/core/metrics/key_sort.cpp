#include "core/metrics/key_sort.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace nbayes {
namespace {

void insertion_sort(Ranked* items, Index count) {
  for (Index i = 1; i < count; ++i) {
    const Ranked item = items[i];
    Index j = i;
    for (; j > 0 && items[j - 1].key > item.key; --j) items[j] = items[j - 1];
    items[j] = item;
  }
}

constexpr Index kShortRun = 32;

// Deals the items into about as many buckets, evenly over the range of their
// keys, and leaves only runs of up to kShortRun unsorted. Each level takes at
// least four bits off the range, which bounds the depth.
void deal_by_key(Ranked* items, Ranked* spare, Index count) {
  std::uint64_t least = items[0].key;
  std::uint64_t most = least;
  for (Index i = 1; i < count; ++i) {
    least = std::min(least, items[i].key);
    most = std::max(most, items[i].key);
  }
  if (least == most) return;
  const auto buckets =
      static_cast<std::uint64_t>(std::min<Index>(count, 32768));
  unsigned shift = 0;
  while ((most - least) >> shift >= 2 * buckets) ++shift;
  std::vector<int> next(((most - least) >> shift) + 2);
  for (Index i = 0; i < count; ++i) {
    ++next[((items[i].key - least) >> shift) + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (Index i = 0; i < count; ++i) {
    spare[next[(items[i].key - least) >> shift]++] = items[i];
  }
  Index begin = 0;
  for (const Index end : next) {
    if (end - begin > kShortRun) {
      deal_by_key(spare + begin, items + begin, end - begin);
    }
    begin = end;
  }
  std::copy_n(spare, count, items);
}

}  // namespace

void sort_by_key(Ranked* items, Ranked* spare, Index count) {
  if (count > kShortRun) deal_by_key(items, spare, count);
  insertion_sort(items, count);
}

}  // namespace nbayes
