// Bins must serve the bandwidth of any later merge, which follows the IQR and
// can be far smaller than today's. So they keep apart what a merge would miss:
// every value of a small sample, the values around each quartile, and common
// values. The rest are joined on a lattice, which is finer for a sample whose
// IQR may shrink.
#ifndef NBAYES_CORE_DENSITY_KERNEL_PLAN_H_
#define NBAYES_CORE_DENSITY_KERNEL_PLAN_H_

#include <vector>

#include "core/density/kernel.h"

namespace nbayes {

inline constexpr Index kMostExactValues = 1 << 13;

// A run of positions, with both ends.
struct Run {
  Index first = 0;
  Index last = 0;
};

// The order statistics of an ascending sample, each weight counting as rows.
class Ranks {
 public:
  explicit Ranks(const Sample& sorted);

  double total() const { return passed_.back(); }
  double quantile(double share) const;  // R's type 7.
  // Where the quantile may lie once more rows like these have come.
  Run around(double share) const;
  // The narrowest range that holds this share of the weight.
  double shortest_span(double share) const;

 private:
  double rank_of(double share) const;
  Index holder(double rank) const;

  const std::vector<double>& at_;
  std::vector<double> passed_;
};

// Which of the ascending values are never joined to a neighbour.
struct Unjoined {
  explicit Unjoined(const Ranks& ranks);

  bool holds(Index i, double weight) const {
    return weight >= common || (i >= lower.first && i <= lower.last) ||
           (i >= upper.first && i <= upper.last);
  }

  Run lower;
  Run upper;
  double common;
};

// The lattice for a sample with this IQR and no cluster.
double step_for(LatticeRule rule, double iqr);

struct BinPlan {
  Unjoined unjoined;
  double iqr = 0;
  double step = 0;
};

// `sorted` has distinct values, and is not empty.
BinPlan plan_bins(const Sample& sorted, LatticeRule rule);

}  // namespace nbayes

#endif  // NBAYES_CORE_DENSITY_KERNEL_PLAN_H_
