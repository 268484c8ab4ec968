// The linear base learner: regularised discriminant analysis (Friedman, 1989),
// which allows for correlation. Each of its columns is a function of the bins
// of one feature, so its score is a sum of tables.
#ifndef NBAYES_CORE_FIT_LINEAR_H_
#define NBAYES_CORE_FIT_LINEAR_H_

#include "core/fit/design.h"

namespace nbayes {

// By bin, with the bins of the features side by side. A feature has a column
// for each set of `value`s that are not all 0, and one for each bin with a
// `height`, which is 0 in its other bins.
struct LinearColumns {
  Span<const int> bins;      // By feature.
  Span<const double> value;  // bins x sets
  Span<const double> height;
};

// A row gets its held-out score from the other 1-based folds. `table` is
// classes x bins, from all the rows, and starts as zeros.
void linear_learner(const BinnedRows& sample, Span<const int> fold,
                    const LinearColumns& given, Workers& workers,
                    float* held_out, double* table);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_LINEAR_H_
