// A weight for each held-out term, by penalised conditional likelihood.
#ifndef NBAYES_CORE_FIT_STACKING_H_
#define NBAYES_CORE_FIT_STACKING_H_

#include "core/fit/stacking_loss.h"

namespace nbayes {

// Minimises the penalised log loss from the start in `parameters`, with weights
// of 0 or more. Writes the rows x classes `prob`, and returns the loss.
double stack_learners(const BinnedRows& sample, const StackingProblem& problem,
                      Workers& workers, double* parameters, double* prob);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_STACKING_H_
