// The log loss of weighted held-out terms, which R minimises.
#ifndef NBAYES_CORE_FIT_STACKING_H_
#define NBAYES_CORE_FIT_STACKING_H_

#include "core/fit/design.h"

namespace nbayes {

// Class k scores its intercept + the sum of weight x term. The `parameters`,
// and both derivatives, are the terms x HeldOutLayout::columns weights and then
// the intercepts.
class StackingLoss {
 public:
  StackingLoss(const BinnedRows& sample, const std::vector<const float*>& terms,
               Span<const double> parameters);

  // The gradient, and then the loss. Writes the rows x classes `prob`, unless
  // that is null.
  Reals evaluate(Workers& workers, double* prob) const;
  // Roughly the second derivatives, from a few hundred rows of `prob`.
  Reals curvature(const double* prob) const;

 private:
  void add_tile(Index begin, const VectorOps& ops, AlignedDoubles& buffer,
                Reals& sums, double* prob) const;

  const BinnedRows& sample_;
  HeldOutLayout layout_;
  Index terms_;
  std::vector<const float*> columns_;  // terms x columns
  std::vector<float> weights_;
  Reals intercepts_;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_STACKING_H_
