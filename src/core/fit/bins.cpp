#include "core/fit/bins.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/data/axis.h"
#include "core/data/sort.h"

namespace nbayes {
namespace {

// A curve has a bin for about this many rows, within these bounds. No bin is
// wider than the range over the least number, so that a long tail keeps a
// shape.
constexpr double kRowsPerBin = 60;
constexpr double kLeastBins = 48;
constexpr double kMostBins = 256;
// Thousands of features share about this many bins, down to so many each.
constexpr double kSharedBins = 1e5;
constexpr double kFewestBins = 8;
// Values as common as this, such as the days of a year, each keep a bin.
constexpr double kRowsPerValue = 250;
constexpr double kMostValues = 1024;
// A value is a code, and no point of the curve, if it has this many rows and
// this many times those of the values near it. One within the range could be a
// round number, so it also needs a share of all the rows.
constexpr double kLeastCommon = 10;
constexpr double kCommonRatio = 8;
constexpr Index kNeighbours = 4;
constexpr double kLeastInnerShare = 0.05;
// Sums of weights that differ by rounding alone must give the same bins.
constexpr double kSlack = 1 + 1e-9;

// Half the distance, which cannot overflow.
double half_gap(double low, double high) { return high / 2 - low / 2; }

// The distinct values, ascending.
Sample distinct_values(const double* x, Span<const double> weight,
                       Span<const double> special) {
  Sample values;
  values.reserve(weight.size);
  for (Index i = 0; i < weight.size; ++i) {
    if (weight[i] > 0 && std::isfinite(x[i]) &&
        std::find(special.begin(), special.end(), x[i]) == special.end()) {
      values.add(x[i] + 0.0, weight[i]);
    }
  }
  sort_and_tally(values);
  return values;
}

// Such as the 0 of "none", or the -999 of "unknown". A code may also be no
// commoner than other values, and lie far from them all.
bool is_common(const Sample& values, Index r, double total) {
  const Index last = length(values.at) - 1;
  if (values.weight[r] * kSlack < kLeastCommon || last < kNeighbours) {
    return false;
  }
  const bool low = r < kNeighbours && r < last - r;
  const bool high = !low && last - r < kNeighbours;
  if (low || high) {
    // Several codes, as -999 and -998, can lie beyond one gap.
    for (Index s = low ? r : last - r; s < std::min(kNeighbours, last / 2);
         ++s) {
      const auto value = [&](Index i) { return values.at[low ? i : last - i]; };
      if (std::abs(half_gap(value(s), value(s + 1))) >
          2 * std::abs(half_gap(value(s + 1), value(last - s - 1)))) {
        return true;
      }
    }
  }
  if (r > 0 && r < last && values.weight[r] < kLeastInnerShare * total) {
    return false;
  }
  std::vector<double> near;
  for (Index s = std::max<Index>(r - kNeighbours, 0);
       s <= std::min(r + kNeighbours, last); ++s) {
    if (s != r) near.push_back(values.weight[s]);
  }
  std::sort(near.begin(), near.end());
  return values.weight[r] * kSlack >= kCommonRatio * near[near.size() - 2];
}

NumberBins choose_bins(const Sample& values, const BinRule& rule,
                       double least) {
  const double total =
      std::accumulate(values.weight.begin(), values.weight.end(), 0.0);
  std::vector<double> special;
  Sample curve;
  curve.reserve(length(values.at));
  double on_curve = 0;
  for (Index r = 0; r < length(values.at); ++r) {
    if (rule.find_common && is_common(values, r, total)) {
      special.push_back(values.at[r]);
    } else {
      curve.add(values.at[r], values.weight[r]);
      on_curve += values.weight[r];
    }
  }
  const double budget = std::clamp(on_curve / kRowsPerBin, least, kMostBins);
  const bool each =
      static_cast<double>(length(curve.at)) <=
      std::clamp(on_curve / kRowsPerValue, budget, kMostValues) * kSlack;
  const double width =
      curve.at.empty() ? 0 : half_gap(curve.at[0], curve.at.back());
  NumberBins result;
  std::vector<Bin>& bins = result.bins;
  double weight = 0;
  auto common = special.begin();
  for (Index r = 0; r < length(curve.at); ++r) {
    const double value = curve.at[r];
    const double own = curve.weight[r];
    bool cut = each || bins.empty() ||
               weight + own / 2 > on_curve / budget * kSlack ||
               half_gap(bins.back().low, value) > width / least * kSlack;
    // So that a pair can give a common value a bin of its own.
    for (; common != special.end() && *common < value; ++common) cut = true;
    if (cut) {
      bins.push_back({value, value, value, 0});
      weight = 0;
    }
    Bin& bin = bins.back();
    weight += own;
    bin.at = std::min(bin.at + (value - bin.at) * (own / weight), value);
    bin.high = value;
  }
  if (bins.empty()) bins.push_back({0, 0, 0, 0});
  result.curve = length(bins);
  special.insert(special.end(), rule.special.begin(), rule.special.end());
  for (const double value : special) bins.push_back({value, value, value, 0});
  return result;
}

void assign_bins(const Table& table, Index feature, const double* x,
                 const NumberBins& own, int* codes) {
  std::vector<double> breaks;
  for (Index c = 1; c < own.curve; ++c) breaks.push_back(own.bins[c].low);
  bin_rows(Axis::of_breaks(view(breaks)), table, feature, 0, table.rows(),
           codes);
  const auto missing = static_cast<int>(own.bins.size());
  for (Index i = 0; i < table.rows(); ++i) {
    if (codes[i] > length(breaks)) codes[i] = missing;
    for (auto c = static_cast<int>(own.curve); c < missing; ++c) {
      if (x[i] == own.bins[c].at) codes[i] = c;
    }
  }
}

// A row is shared between the bins on either side, as a curve through them is.
void share_rows(const double* x, const int* codes, Span<const double> weight,
                NumberBins& own) {
  for (Index i = 0; i < weight.size; ++i) {
    if (codes[i] >= own.curve) continue;
    Bin& bin = own.bins[codes[i]];
    const Index side = x[i] < bin.at ? codes[i] - 1 : codes[i] + 1;
    Bin& next = own.bins[std::clamp<Index>(side, 0, own.curve - 1)];
    const double gap = half_gap(bin.at, next.at);
    const double onward = gap == 0 ? 0 : half_gap(bin.at, x[i]) / gap;
    bin.share += weight[i] * (1 - onward);
    next.share += weight[i] * onward;
  }
}

}  // namespace

std::vector<NumberBins> bin_numbers(const Table& table,
                                    Span<const double> weight,
                                    Span<const double> given,
                                    const std::vector<BinRule>& rules,
                                    Workers& workers, int* codes) {
  const Index rows = table.rows();
  require(weight.size == rows && given.size == rows &&
              length(rules) == table.features(),
          "Each row needs a weight, and each feature a rule.");
  std::vector<NumberBins> result(table.features());
  const double least =
      std::clamp(kSharedBins / static_cast<double>(length(rules) + 1),
                 kFewestBins, kLeastBins);
  const auto cut_column = [&](Index j) {
    table.check_sparse_column(j);
    std::vector<double> buffer(table.address(j, 0) == nullptr ? rows : 0);
    const double* x = table.read(j, 0, rows, buffer.data());
    result[j] = choose_bins(distinct_values(x, weight, rules[j].special),
                            rules[j], least);
    assign_bins(table, j, x, result[j], codes + j * rows);
    share_rows(x, codes + j * rows, given, result[j]);
  };
  workers.run(length(result), 30 * static_cast<double>(rows * length(result)),
              cut_column);
  return result;
}

void bin_levels(const Table& table, Span<const int> levels, Workers& workers,
                int* codes) {
  const Index rows = table.rows();
  require(levels.size == table.features(), "Each feature needs its levels.");
  const auto code_column = [&](Index j) {
    int* own = codes + j * rows;
    const LevelCodes given = table.read_levels(j, 0, rows, levels[j], own);
    for (Index i = 0; i < rows; ++i) {
      const Index level = given.level(i);
      own[i] = level < 0 ? levels[j] + 1 : static_cast<int>(level);
    }
  };
  workers.run(levels.size, static_cast<double>(rows * levels.size),
              code_column);
}

}  // namespace nbayes
