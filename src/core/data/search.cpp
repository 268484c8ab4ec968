#include "core/data/search.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace nbayes {
namespace {

constexpr Index kSearches = 8;
// Breaks at the quantiles of a bell curve then seldom share a bucket.
constexpr Index kBucketsPerBreak = 4;
// Finding a bucket costs about two steps of a search, so it must save three.
constexpr Index kLeastNarrowing = 6;

}  // namespace

BreakSearch::BreakSearch(Span<const double> breaks, Index searches)
    : breaks_(breaks), answers_(breaks.size + 1) {
  const Index buckets = kBucketsPerBreak * breaks.size;
  if (answers_ >= 2 * kLeastNarrowing && searches >= 2 * buckets) {
    fill_buckets(buckets);
  }
}

// It never falls as x grows, whatever the rounding. So the breaks of earlier
// buckets are below x, and those of later ones above it.
inline Index BreakSearch::bucket(double x) const {
  const double place = (x - low_) * per_unit_;
  return static_cast<Index>(std::min(std::max(first_, place), last_));
}

void BreakSearch::fill_buckets(Index buckets) {
  low_ = breaks_[0];
  last_ = static_cast<double>(buckets - 1);
  per_unit_ = last_ / (breaks_[breaks_.size - 1] - low_);
  if (!std::isnormal(per_unit_)) return;
  least_.resize(buckets);
  int most = 0;
  for (Index i = 0; i < breaks_.size; ++i) {
    most = std::max(most, ++least_[bucket(breaks_[i])]);
  }
  if ((most + 1) * kLeastNarrowing > answers_) {
    least_.clear();
    return;
  }
  answers_ = most + 1;
  const int last_start = static_cast<int>(breaks_.size) - most;
  int before = 0;
  for (int& least : least_) {
    const int own = least;
    least = std::min(before, last_start);
    before += own;
  }
}

// The searches go in step and without branches, so that their loads overlap.
template <bool kBuckets>
inline void BreakSearch::count_batch(const double* x, int* counts) const {
  const double* breaks = breaks_.data;
  std::array<Index, kSearches> count{};
  if constexpr (kBuckets) {
#pragma GCC unroll 8
    for (Index s = 0; s < kSearches; ++s) count[s] = least_[bucket(x[s])];
  }
  for (Index answers = answers_; answers > 1; answers -= answers / 2) {
    const Index half = answers / 2;
#pragma GCC unroll 8
    for (Index s = 0; s < kSearches; ++s) {
      const Index ahead = count[s] + half;
      count[s] = x[s] >= breaks[ahead - 1] ? ahead : count[s];
    }
  }
#pragma GCC unroll 8
  for (Index s = 0; s < kSearches; ++s) counts[s] = static_cast<int>(count[s]);
}

void BreakSearch::count(const double* x, Index size, int* counts) const {
  const auto batch = [this](const double* from, int* to) {
    if (least_.empty()) {
      count_batch<false>(from, to);
    } else {
      count_batch<true>(from, to);
    }
  };
  const Index whole = size - size % kSearches;
  for (Index i = 0; i < whole; i += kSearches) batch(x + i, counts + i);
  if (whole == size) return;
  if (size == 1) {
    // A whole batch would show in the time to score one row.
    const auto is_passed = [=](double at) { return *x >= at; };
    *counts = static_cast<int>(
        std::partition_point(breaks_.begin(), breaks_.end(), is_passed) -
        breaks_.begin());
    return;
  }
  std::array<double, kSearches> rest{};
  std::array<int, kSearches> found{};
  std::copy(x + whole, x + size, rest.begin());
  batch(rest.data(), found.data());
  std::copy_n(found.begin(), size - whole, counts + whole);
}

}  // namespace nbayes
