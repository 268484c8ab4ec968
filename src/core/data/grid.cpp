#include "core/data/grid.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/data/search.h"

namespace nbayes {
namespace {

constexpr Index kRunRows = 512;

int missing_bin(const Axis& axis) {
  return axis.has_missing ? static_cast<int>(axis.size - 1) : kMissingInt;
}

// Bins kSearches values, and writes the first `count`.
inline void bin_numbers(Span<const double> breaks, int missing, const double* x,
                        Index count, int* bins) {
  const std::array<Index, kSearches> piece =
      find_pieces(breaks.data, breaks.size, x);
  for (Index s = 0; s < count; ++s) {
    const int bin =
        static_cast<int>(piece[s]) + static_cast<int>(x[s] >= breaks[piece[s]]);
    bins[s] = std::isfinite(x[s]) ? bin : missing;
  }
}

void bin_run(const Axis& axis, const double* x, Index count, int* bins) {
  const Span<const double> breaks =
      axis.breaks.empty() ? Span<const double>{&kInfinity, 1} : axis.breaks;
  const int missing = missing_bin(axis);
  const Index whole = count - count % kSearches;
  for (Index i = 0; i < whole; i += kSearches) {
    bin_numbers(breaks, missing, x + i, kSearches, bins + i);
  }
  std::array<double, kSearches> rest{};
  std::copy(x + whole, x + count, rest.begin());
  bin_numbers(breaks, missing, rest.data(), count - whole, bins + whole);
}

// Takes the numbers that the axis sets aside out of their bins.
void set_aside(const Axis& axis, const double* x, Index count, int* bins) {
  const double low = axis.low;
  const double high = axis.high;
  if (low > -kInfinity || high < kInfinity) {
    for (Index i = 0; i < count; ++i) {
      if ((x[i] < low || x[i] > high) && !std::isinf(x[i])) {
        bins[i] = kMissingInt;
      }
    }
  }
  const int missing = missing_bin(axis);
  for (Index s = 0; s < axis.special.size; ++s) {
    const double special = axis.special[s];
    for (Index i = 0; i < count; ++i) {
      bins[i] = x[i] == special ? missing : bins[i];
    }
  }
}

}  // namespace

bool Axis::is_whole() const {
  for (Index i = 0; i < breaks.size; ++i) {
    if (!(breaks[i] >= (i == 0 ? -kInfinity : breaks[i - 1]))) return false;
  }
  const Index own = size - static_cast<Index>(has_missing);
  return own >= 0 && size <= INT_MAX && low <= high &&
         (!numeric || own == breaks.size + 1);
}

void bin_rows(const Axis& axis, const Table& table, Index feature, Index begin,
              Index count, int* bins) {
  if (!axis.numeric) {
    const Index levels = axis.size - static_cast<Index>(axis.has_missing);
    const LevelCodes codes =
        table.read_levels(feature, begin, count, levels, bins);
    for (Index i = 0; i < count; ++i) {
      const Index level = codes.level(i);
      if (level >= 0) {
        bins[i] = static_cast<int>(level);
      } else {
        bins[i] = codes.is_missing(i) ? missing_bin(axis) : kMissingInt;
      }
    }
    return;
  }
  std::array<double, kRunRows> buffer{};
  for (Index done = 0; done < count; done += kRunRows) {
    const Index rows = std::min(kRunRows, count - done);
    const double* x = table.read(feature, begin + done, rows, buffer.data());
    bin_run(axis, x, rows, bins + done);
    set_aside(axis, x, rows, bins + done);
  }
}

}  // namespace nbayes
