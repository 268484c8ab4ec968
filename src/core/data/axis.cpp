#include "core/data/axis.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/data/search.h"

namespace nbayes {
namespace {

constexpr Index kRunRows = 512;
// Twice what a trip through four-byte floats can change of a number.
constexpr double kSpecialTolerance = 0x1p-23;

void set_bin_near(double value, double reach, int bin, const double* x,
                  Index count, int* bins) {
  // By arithmetic, since a branch on a common value is unpredictable.
  for (Index i = 0; i < count; ++i) {
    const int near = static_cast<int>(std::abs(x[i] - value) <= reach);
    bins[i] += (bin - bins[i]) & -near;
  }
}

void bin_levels(const Axis& axis, const Table& table, Index feature,
                Index begin, Index count, int* bins) {
  const Axis own = axis;  // No write to `bins` can change a copy.
  const LevelCodes codes =
      table.read_levels(feature, begin, count, own.bin.size, bins);
  for (Index i = 0; i < count; ++i) {
    const Index level = codes.level(i);
    bins[i] = level < 0 && codes.is_missing(i) ? own.missing_bin()
                                               : own.level_bin(level);
  }
}

}  // namespace

Axis Axis::of_breaks(Span<const double> breaks, Span<const double> special,
                     Span<const double> knots) {
  return {true, breaks.size + 1, breaks, special, knots, {}};
}

Axis Axis::of_levels(Span<const int> bin) {
  int last = 0;
  for (const int own : bin) last = std::max(last, own);
  return {false, last, {}, {}, {}, bin};
}

bool Axis::is_whole() const {
  const auto is_bin = [&](int own) { return own >= 0 && own <= regular; };
  const auto is_finite = [](double value) { return std::isfinite(value); };
  return size() <= INT_MAX && (knots.empty() || knots.size == regular) &&
         (numeric ? regular == breaks.size + 1 : regular <= bin.size) &&
         std::all_of(bin.begin(), bin.end(), is_bin) &&
         std::all_of(special.begin(), special.end(), is_finite);
}

bool ascends(Span<const double> values) {
  // Two at a time and with no branch, since scoring one row does this too.
  auto rising = Two{} == Two{};
  Index i = 0;
#pragma GCC unroll 4
  for (; i + 2 < values.size; i += 2) {
    rising &=
        Two{values[i], values[i + 1]} <= Two{values[i + 1], values[i + 2]};
  }
  return rising[0] != 0 && rising[1] != 0 &&
         (values.empty() || values[i] <= values[values.size - 1]);
}

bool set_irregular_bins(const Axis& axis, const double* x, Index count,
                        int* bins) {
  bool infinite = false;
  const int missing = axis.missing_bin();
  for (Index i = 0; i < count; ++i) {
    if (std::isfinite(x[i])) continue;
    bins[i] = missing;
    infinite = infinite || !std::isnan(x[i]);
  }
  const auto set_special = [&](Index s, double reach) {
    set_bin_near(axis.special[s], reach, static_cast<int>(axis.regular + s), x,
                 count, bins);
  };
  for (Index s = axis.special.size - 1; s >= 0; --s) {
    const double value = axis.special[s];
    if (value != std::floor(value)) {
      set_special(s, kSpecialTolerance * std::abs(value));
    }
  }
  // An exact match wins.
  for (Index s = axis.special.size - 1; s >= 0; --s) set_special(s, 0);
  return infinite;
}

bool bin_rows(const Axis& axis, const Table& table, Index feature, Index begin,
              Index count, int* bins) {
  if (!axis.numeric) {
    bin_levels(axis, table, feature, begin, count, bins);
    return false;
  }
  const BreakSearch search(axis.breaks, count);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): read() fills it.
  std::array<double, kRunRows> buffer;
  bool infinite = false;
  for (Index done = 0; done < count; done += kRunRows) {
    const Index rows = std::min(kRunRows, count - done);
    const double* x = table.read(feature, begin + done, rows, buffer.data());
    search.count(x, rows, bins + done);
    if (set_irregular_bins(axis, x, rows, bins + done)) infinite = true;
  }
  return infinite;
}

}  // namespace nbayes
