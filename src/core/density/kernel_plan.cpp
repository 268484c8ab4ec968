#include "core/density/kernel_plan.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nbayes {
namespace {

constexpr double kCellsPerIqr = 512;
// In square roots of the total weight: 3.5 standard errors of a quartile's
// rank.
constexpr double kQuartileMargin = 1.5;
constexpr double kCommonShare = 1.0 / 64;
// A sample is clustered if this share of it spans under this share of the IQR.
// It then gets up to so many cells, as more rows may fall in the cluster.
constexpr double kClusterShare = 1.0 / 8;
constexpr double kClusterSpan = 1.0 / 10;
constexpr double kClusteredCells = 1 << 15;
// Less weight than this, as from rounding, does not move a quartile.
constexpr double kLeastRank = 0x1p-20;

// Halves the step until these distinct values fill about kClusteredCells.
double refine_step(const std::vector<double>& at, double step) {
  if (static_cast<double>(at.size()) <= kClusteredCells) return 0;
  while (step > 0) {
    double covered = step;
    for (Index i = 1; i < length(at); ++i) {
      covered += std::min(at[i] - at[i - 1], step);
    }
    const double finer = lattice_step(2 * covered / kClusteredCells);
    if (finer >= step) break;
    step = finer;
  }
  return step;
}

}  // namespace

Ranks::Ranks(const Sample& sorted) : at_(sorted.at), passed_(sorted.weight) {
  std::partial_sum(passed_.begin(), passed_.end(), passed_.begin());
}

double Ranks::quantile(double share) const {
  const double rank = rank_of(share);
  const double below = at_[holder(std::floor(rank))];
  const double above = at_[holder(std::ceil(rank))];
  return below + (rank - std::floor(rank)) * (above - below);
}

Run Ranks::around(double share) const {
  const double margin = kQuartileMargin * std::sqrt(total()) + 1;
  return {holder(rank_of(share) - margin), holder(rank_of(share) + margin)};
}

double Ranks::shortest_span(double share) const {
  double shortest = kInfinity;
  Index first = 0;
  for (Index last = 0; last < length(at_); ++last) {
    const double before = passed_[last] - share * total();
    if (before < 0) continue;
    while (first < last && passed_[first] <= before) ++first;
    shortest = std::min(shortest, at_[last] - at_[first]);
  }
  return shortest;
}

double Ranks::rank_of(double share) const {
  const double rank = share * std::max(total() - 1, 0.0);
  const double whole = std::round(rank);
  return std::abs(rank - whole) < kLeastRank ? whole : rank;
}

Index Ranks::holder(double rank) const {
  const auto begin = passed_.begin();
  return std::upper_bound(begin, passed_.end() - 1, rank + kLeastRank) - begin;
}

Unjoined::Unjoined(const Ranks& ranks)
    : lower(ranks.around(0.25)),
      upper(ranks.around(0.75)),
      common(kCommonShare * ranks.total()) {}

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

double step_for(LatticeRule rule, double iqr) {
  const double step = rule.bandwidth / kCellsPerBandwidth;
  const double per_iqr =
      std::min(rule.per_iqr / kCellsPerBandwidth, 1 / kCellsPerIqr);
  return lattice_step(iqr > 0 ? std::min(step, per_iqr * iqr) : step);
}

BinPlan plan_bins(const Sample& sorted, LatticeRule rule) {
  const Ranks ranks(sorted);
  BinPlan plan{Unjoined(ranks)};
  const double low = ranks.quantile(0.25);
  const double high = ranks.quantile(0.75);
  const double rounding = 2 * std::numeric_limits<double>::epsilon() *
                          std::max(std::abs(low), std::abs(high));
  if (high - low > rounding) plan.iqr = high - low;
  const Run lower = plan.unjoined.lower;
  const Run upper = plan.unjoined.upper;
  const double least_iqr = sorted.at[upper.first] - sorted.at[lower.last];
  // With a quartile at the edge of a tie, the IQR may come as close to 0 as the
  // next value does, and every value may then need a kernel of its own.
  if (!(least_iqr > 0) && upper.last > lower.first) return plan;
  plan.step = step_for(rule, least_iqr);
  if (ranks.shortest_span(kClusterShare) <= kClusterSpan * plan.iqr) {
    plan.step = refine_step(sorted.at, plan.step);
  }
  return plan;
}

}  // namespace nbayes
