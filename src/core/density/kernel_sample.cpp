// Sorting a sample, and joining its values on a lattice.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "core/density/kernel.h"

namespace nbayes {
namespace {

constexpr Index kMostInserted = 24;
constexpr Index kMostBuckets = 1 << 11;

// Whole numbers in the order of the values, with -0 as 0.
std::uint64_t sort_key(double value) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  value += 0.0;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits ^ ((0 - (bits >> 63)) | kSign);
}

// A stable radix sort from the highest bits in which the values differ. It is
// several times faster than std::sort, and ends early on ties.
template <bool kWeighted>
class Sorter {
 public:
  explicit Sorter(Sample& sample)
      : at_(sample.at.data()), weight_(sample.weight.data()), spare_(sample) {}

  void sort(Index begin, Index end) {
    if (end - begin <= kMostInserted) {
      insert_each(begin, end);
      return;
    }
    std::uint64_t lowest = UINT64_MAX;
    std::uint64_t highest = 0;
    for (Index i = begin; i < end; ++i) {
      lowest = std::min(lowest, sort_key(at_[i]));
      highest = std::max(highest, sort_key(at_[i]));
    }
    if (lowest == highest) return;
    const auto most =
        static_cast<std::uint64_t>(std::min(kMostBuckets, 2 * (end - begin)));
    int shift = 0;
    while ((highest - lowest) >> shift >= most) ++shift;
    const auto bucket_of = [=](std::uint64_t key) {
      return static_cast<Index>((key - lowest) >> shift);
    };
    std::vector<Index> next(bucket_of(highest) + 2);
    next[0] = begin;
    for (Index i = begin; i < end; ++i) ++next[bucket_of(sort_key(at_[i])) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (Index i = begin; i < end; ++i) {
      const Index to = next[bucket_of(sort_key(at_[i]))]++;
      spare_.at[to] = at_[i];
      if (kWeighted) spare_.weight[to] = weight_[i];
    }
    std::copy_n(&spare_.at[begin], end - begin, at_ + begin);
    if (kWeighted) {
      std::copy_n(&spare_.weight[begin], end - begin, weight_ + begin);
    }
    // Each run of small buckets is finished in one go.
    Index small = begin;
    for (const Index bucket_end : next) {
      if (bucket_end - begin > kMostInserted) {
        insert_each(small, begin);
        sort(begin, bucket_end);
        small = bucket_end;
      }
      begin = bucket_end;
    }
    insert_each(small, end);
  }

 private:
  void insert_each(Index begin, Index end) {
    for (Index i = begin + 1; i < end; ++i) {
      const double value = at_[i];
      const double weight = kWeighted ? weight_[i] : 1;
      Index to = i;
      for (; to > begin && value < at_[to - 1]; --to) {
        at_[to] = at_[to - 1];
        if (kWeighted) weight_[to] = weight_[to - 1];
      }
      at_[to] = value;
      if (kWeighted) weight_[to] = weight;
    }
  }

  double* at_;
  double* weight_;
  Sample spare_;
};

}  // namespace

void sort_and_tally(Sample& sample) {
  const Index count = length(sample.at);
  if (sample.weight.empty()) {
    Sorter<false>(sample).sort(0, count);
    sample.weight.assign(count, 1);
  } else {
    Sorter<true>(sample).sort(0, count);
  }
  Index kept = 0;
  for (Index i = 0; i < count; ++i) {
    if (kept > 0 && sample.at[i] == sample.at[kept - 1]) {
      sample.weight[kept - 1] += sample.weight[i];
    } else {
      sample.at[kept] = sample.at[i];
      sample.weight[kept++] = sample.weight[i];
    }
  }
  sample.at.resize(kept);
  sample.weight.resize(kept);
}

double lattice_step(double step) {
  return std::isnormal(step) ? std::ldexp(1.0, std::ilogb(step)) : 0;
}

void join_cells(Span<const double> at, Span<const double> weight, double step,
                Sample& cells) {
  const double per_step = step > 0 ? 1 / step : 0;
  for (Index i = 0; i < at.size;) {
    const double first = at[i];
    const double end = (std::floor(first * per_step) + 1) * step;
    // Far from 0, neighbouring doubles are more than a step apart.
    const bool joins = step > 0 && end - first <= step;
    double total = weight[i];
    double offsets = 0;
    for (++i; joins && i < at.size && at[i] < end; ++i) {
      total += weight[i];
      offsets += weight[i] * (at[i] - first);
    }
    cells.add(std::min(first + offsets / total, at[i - 1]), total);
  }
}

}  // namespace nbayes
