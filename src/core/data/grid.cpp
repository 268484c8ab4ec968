#include "core/data/grid.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/data/search.h"

namespace nbayes {
namespace {

constexpr Index kRunRows = 512;

// Bins kSearches values, and writes the first `count`.
inline void bin_numbers(Span<const double> breaks, const double* x, Index count,
                        int* bins) {
  const std::array<Index, kSearches> piece =
      find_pieces(breaks.data, breaks.size, x);
  for (Index s = 0; s < count; ++s) {
    const int bin =
        static_cast<int>(piece[s]) + static_cast<int>(x[s] >= breaks[piece[s]]);
    bins[s] = std::isfinite(x[s]) ? bin : kMissingInt;
  }
}

void bin_run(Span<const double> breaks, const double* x, Index count,
             int* bins) {
  const Index whole = count - count % kSearches;
  for (Index i = 0; i < whole; i += kSearches) {
    bin_numbers(breaks, x + i, kSearches, bins + i);
  }
  std::array<double, kSearches> rest{};
  std::copy(x + whole, x + count, rest.begin());
  bin_numbers(breaks, rest.data(), count - whole, bins + whole);
}

}  // namespace

bool Axis::is_whole() const {
  for (Index i = 0; i < breaks.size; ++i) {
    if (!(breaks[i] >= (i == 0 ? -kInfinity : breaks[i - 1]))) return false;
  }
  return size >= 0 && size <= INT_MAX && (!numeric || size == breaks.size + 1);
}

void bin_rows(const Axis& axis, const Table& table, Index feature, Index begin,
              Index count, int* bins) {
  if (!axis.numeric) {
    const LevelCodes codes =
        table.read_levels(feature, begin, count, axis.size, bins);
    for (Index i = 0; i < count; ++i) {
      const Index level = codes.level(i);
      bins[i] = level < 0 ? kMissingInt : static_cast<int>(level);
    }
    return;
  }
  const Span<const double> breaks =
      axis.breaks.empty() ? Span<const double>{&kInfinity, 1} : axis.breaks;
  std::array<double, kRunRows> buffer{};
  for (Index done = 0; done < count; done += kRunRows) {
    const Index rows = std::min(kRunRows, count - done);
    bin_run(breaks, table.read(feature, begin + done, rows, buffer.data()),
            rows, bins + done);
  }
}

}  // namespace nbayes
