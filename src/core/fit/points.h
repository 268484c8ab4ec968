// A logistic regression on given bins, with a normal prior about given values:
// the points of a scorecard, as log odds of the second of two classes.
#ifndef NBAYES_CORE_FIT_POINTS_H_
#define NBAYES_CORE_FIT_POINTS_H_

#include "core/fit/residuals.h"

namespace nbayes {

// By cell of the designs, side by side, except for `spread`.
struct PointsPrior {
  Span<const double> mean;
  // How many values, each with that prior, share the cell. 0 holds it there.
  Span<const int> free;
  // By design, the least standard deviation. It grows where the rows disagree
  // with the means by more (empirical Bayes).
  Span<const double> spread;
};

struct FittedPoints {
  Reals values;
  Reals counts;   // classes x cells.
  CellSums sums;  // From the last sweep.
};

FittedPoints fit_points(const BinnedRows& rows,
                        const std::vector<Design>& designs,
                        const PointsPrior& prior, Workers& workers);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_POINTS_H_
