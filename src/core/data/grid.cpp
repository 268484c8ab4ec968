#include "core/data/grid.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/data/search.h"

namespace nbayes {
namespace {

constexpr Index kRunRows = 512;
constexpr double kLargest = std::numeric_limits<double>::max();

int missing_bin(const Axis& axis) {
  return axis.has_missing ? static_cast<int>(axis.size - 1) : kMissingInt;
}

// Moves the numbers that are missing, special or past the limits.
void set_aside(const Axis& axis, const double* x, Index count, int* bins) {
  const int missing = missing_bin(axis);
  const double low = std::max(axis.low, -kLargest);
  const double high = std::min(axis.high, kLargest);
  for (Index i = 0; i < count; ++i) {
    if (x[i] >= low && x[i] <= high) continue;
    bins[i] = std::isfinite(x[i]) ? kMissingInt : missing;
  }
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
  const BreakSearch search(axis.breaks, count);
  std::array<double, kRunRows> buffer{};
  for (Index done = 0; done < count; done += kRunRows) {
    const Index rows = std::min(kRunRows, count - done);
    const double* x = table.read(feature, begin + done, rows, buffer.data());
    search.count(x, rows, bins + done);
    set_aside(axis, x, rows, bins + done);
  }
}

}  // namespace nbayes
