#ifndef NBAYES_CORE_FIT_STACKING_LOSS_H_
#define NBAYES_CORE_FIT_STACKING_LOSS_H_

#include <vector>

#include "core/fit/design.h"

namespace nbayes {

// Class k scores offset[k] + intercept[k] + the sum of weight x term.
struct StackingProblem {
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

// The penalised log loss of weighted terms.
class StackingLoss {
 public:
  StackingLoss(const BinnedRows& sample, const StackingProblem& problem,
               Workers& workers, double* prob);

  Index weights() const { return problem_.centre.size - classes_; }
  // Fills `gradient` and the probabilities.
  double at(const Reals& x, Reals& gradient);
  // Roughly the second derivatives, at the last probabilities.
  Reals curvature() const;

 private:
  // What one block of rows needs. Their number follows from the rows alone, so
  // the order of additions never depends on the threads.
  struct Block {
    Reals sums;  // terms x columns, then by class, then the loss.
    std::vector<float> tile;
    AlignedDoubles scores;
  };
  void tie_terms();
  void add_tile(Index begin, const Reals& x, Block& block) const;
  Index parameter(Index term, Index column) const {
    return problem_.by_class ? column * terms_ + term : term;
  }

  const BinnedRows& sample_;
  const StackingProblem& problem_;
  Workers& workers_;
  double* prob_;
  HeldOutLayout layout_;
  Index classes_;
  Index terms_;
  std::vector<std::vector<float>> tied_;
  std::vector<const float*> columns_;  // terms x columns
  std::vector<float> weights_;
  std::vector<Block> blocks_;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_STACKING_LOSS_H_
