// A weight for each held-out term, by penalised conditional likelihood.
#ifndef NBAYES_CORE_FIT_WEIGHTS_H_
#define NBAYES_CORE_FIT_WEIGHTS_H_

#include "core/fit/layout.h"

namespace nbayes {

// Class k scores offset[k] + intercept[k] + the sum of weight x term.
struct WeightProblem {
  std::vector<const float*> terms;
  // Each term's 1-based weight, or 0 to leave it out.
  Span<const int> tie;
  Span<const double> offset;
  // The loss gains penalty * (x - centre)^2. Both follow the parameters: the
  // weights, or weights x classes, and then the intercepts.
  Span<const double> centre;
  Span<const double> penalty;
  bool by_class = false;
  double tolerance = 0;  // The least gain per step that is worth another.
};

// Minimises the penalised log loss from the start in `parameters`, with weights
// of 0 or more. Writes the rows x classes `prob`, and returns the loss.
double fit_weights(const CodedRows& sample, const WeightProblem& problem,
                   Workers& workers, double* parameters, double* prob);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_WEIGHTS_H_
