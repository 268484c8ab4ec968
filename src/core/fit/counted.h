// The terms of naive Bayes: the log of what a class has in a cell, over what it
// would have if the cell said nothing. Both are smoothed across nearby cells.
// For a pair, to say nothing is to add nothing to its two features.
#ifndef NBAYES_CORE_FIT_COUNTED_H_
#define NBAYES_CORE_FIT_COUNTED_H_

#include "core/fit/design.h"

namespace nbayes {

struct CountRule {
  // Whether a normal curve for each class takes the place of the kernel.
  bool normal = false;
  double laplace = 1;  // The most observations that are added to both counts.
  // By cell, or empty: scores of mean 0, whose regression line a term loses.
  Span<const double> trend = {};
};

// `counts` is classes x cells, of all the rows. Writes `tables` of that shape,
// and to `held_out` the term of each sampled observation from the counts
// without it. Both average 0 over the rows.
void counted_terms(const BinnedRows& sample, const std::vector<Design>& designs,
                   Span<const double> counts, CountRule rule, Workers& workers,
                   float* held_out, double* tables);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_COUNTED_H_
