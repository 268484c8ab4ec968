// Linear discriminant analysis, which allows for correlation. Each of its
// columns is a function of the cells of one feature, so its score is a sum of
// tables.
#ifndef NBAYES_CORE_FIT_LINEAR_H_
#define NBAYES_CORE_FIT_LINEAR_H_

#include "core/fit/design.h"

namespace nbayes {

// One term uses the `keep` columns of greatest F statistic, and takes the share
// `shrinkage` off each covariance of two of them.
struct LinearRule {
  Index keep;
  double shrinkage;
};

// By cell, with the cells of the features side by side. A feature has a column
// of its `value`s, unless all are 0, and one for each cell with a `height`,
// which is 0 in its other cells.
struct LinearColumns {
  Span<const int> cells;  // By feature.
  Span<const double> value;
  Span<const double> height;
};

// A term for each rule. A case gets its held-out term from the other 1-based
// folds, which also choose the columns. `tables` is classes x cells x terms,
// from all the cases, and starts as zeros.
void linear_terms(const BinnedRows& sample, Span<const int> fold,
                  const LinearColumns& columns,
                  const std::vector<LinearRule>& rules, Workers& workers,
                  float* held_out, double* tables);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_LINEAR_H_
