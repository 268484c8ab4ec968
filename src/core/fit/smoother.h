// The correction to one term that its sums by cell call for. Its prior is
// Gaussian: cosines of falling variance along a line, and independent across
// other bins. The scale and the smoothness are those of greatest marginal
// likelihood. A Gaussian overlooks one cell that is far out, so a cell of a
// single feature may also have an effect of its own.
#ifndef NBAYES_CORE_FIT_SMOOTHER_H_
#define NBAYES_CORE_FIT_SMOOTHER_H_

#include "core/fit/residuals.h"

namespace nbayes {

// The functions of one scale from which a correction is made.
struct Basis {
  Basis(const Margin& scale, const Reals& weight, Index most);

  Index bins;
  Reals frequency;  // 1 for a bin with no neighbours.
  Matrix values;    // bins x functions, or empty if each bin is a function.
  Matrix squares;
};

class Smoother {
 public:
  // `sums` decides only how the functions are centred. A line gets at most
  // `most` cosines.
  Smoother(const Design& design, const CellSums& sums, Index most);

  // Chooses the prior, and returns the log Bayes factor of having a correction.
  // The prior shrinks to nothing as that falls to `threshold`.
  double weigh(const CellSums& sums, const Reals& applied, double threshold);

  // The correction, columns x cells, where `sums` are those of rows that have
  // been given the correction `applied`.
  Reals solve(const CellSums& sums, const Reals& applied);

 private:
  struct Problem {
    Reals residual;  // About the last solution.
    Reals variance;
  };
  Problem pose(const CellSums& sums, const Reals& applied);
  Reals to_functions(const Reals& cells, bool squared) const;
  Reals to_cells(const Reals& coefficients) const;

  const Design& design_;
  Index columns_;
  Basis first_;
  Basis second_;
  Reals prior_;         // The variance of each product of two functions.
  Reals coefficients_;  // functions x columns
  Reals smooth_;        // columns x cells: what the coefficients come to.
  Reals constant_;      // columns
  Reals own_;           // columns x cells: the variance of an own effect.
  double own_evidence_ = 0;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_SMOOTHER_H_
