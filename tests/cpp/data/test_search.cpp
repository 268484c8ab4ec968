#include <algorithm>
#include <cmath>

#include "core/data/search.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

void expect_counts(Reals breaks) {
  std::sort(breaks.begin(), breaks.end());
  Reals x = uniform(101, -12, 12);
  x.insert(x.end(), {kNaN, kInfinity, -kInfinity, 1e308, -1e308, 0.0, -0.0});
  for (const double at : breaks) {
    x.insert(x.end(), {at, std::nextafter(at, kInfinity),
                       std::nextafter(at, -kInfinity)});
  }
  // Too few searches for buckets, and enough.
  for (const Index searches : {1, 1000000}) {
    std::vector<int> counts(x.size());
    BreakSearch(view(breaks), searches)
        .count(x.data(), length(x), counts.data());
    for (Index i = 0; i < length(x); ++i) {
      expect(counts[i] == std::count_if(breaks.begin(), breaks.end(),
                                        [&](double at) { return at <= x[i]; }),
             "the breaks at or below a value");
    }
  }
}

const Test searches("a search counts the breaks, however they are spread", [] {
  for (const Index size : {0, 1, 2, 7, 12, 31, 256, 1024}) {
    const Reals even = uniform(size, -10, 10);
    for (const auto change : {+[](double x) { return x; },
                              +[](double x) { return std::exp(x / 4); },
                              +[](double x) { return std::round(4 * x); },
                              +[](double x) { return 1e9 + x * 1e-6; },
                              +[](double x) { return x * 1.7e307; },
                              +[](double x) { return x * 1e-320; },
                              +[](double x) { return x < -9 ? -kInfinity : x; },
                              +[](double /*x*/) { return 3.0; }}) {
      Reals breaks(size);
      std::transform(even.begin(), even.end(), breaks.begin(), change);
      expect_counts(breaks);
    }
  }
});

}  // namespace
}  // namespace nbayes::testing
