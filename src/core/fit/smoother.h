// The correction to one term that its sums by cell call for: the posterior mode
// under a Gaussian prior on the coefficients of a basis. The prior's scale and
// smoothness are those of greatest marginal likelihood. A Gaussian overlooks a
// rare large effect, so a single feature may also have outlying bins, and jumps
// between neighbours.
#ifndef NBAYES_CORE_FIT_SMOOTHER_H_
#define NBAYES_CORE_FIT_SMOOTHER_H_

#include "core/fit/basis.h"
#include "core/fit/residuals.h"

namespace nbayes {

// Tables are columns x cells, and `sums` are always those of rows that have
// been given the table `applied`.
class Smoother {
 public:
  // These `sums` decide only how the basis is centred. The number of cosines
  // grows with the `weight` of the rows.
  Smoother(const Design& design, const CellSums& sums, double weight);

  // Chooses the prior, and returns the log Bayes factor of having a correction.
  // The prior shrinks to nothing as that falls to `threshold`.
  double weigh(const CellSums& sums, const Reals& applied, double threshold);

  Reals solve(const CellSums& sums, const Reals& applied);

  // The squared error of each entry of a whole term: its posterior variance,
  // plus its squared distance from the posterior mode.
  Reals squared_error(const CellSums& sums, const Reals& applied);

 private:
  struct Prior {
    Reals variance;  // Of each product of two functions.
    double evidence = 0;
  };
  CellSums pose(const CellSums& sums, const Reals& applied);
  Prior likeliest_prior(const CellSums& problem) const;
  void try_jumps(const CellSums& problem);
  Reals descend(const CellSums& problem, int steps);
  Reals to_functions(const Reals& cells, bool squared = false) const;
  Reals to_cells(const Reals& coefficients, bool squared = false) const;

  const Design& design_;
  Index columns_;
  Basis first_;
  Basis second_;
  Reals inverse_frequency_;  // Of each product of two functions.
  Prior prior_;
  Reals coefficients_;  // functions x columns
  Reals smooth_;        // What the coefficients come to.
  Reals constant_;      // By column.
  Reals jumps_;
  Reals outlying_;  // The prior variance of a bin's own effect. None in a pair.
  double jump_evidence_ = 0;
  double outlier_evidence_ = 0;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_SMOOTHER_H_
