// The probabilities of all the rows, and the sums of their errors by cell. This
// is the only part of fitting tables whose work grows with the rows.
#ifndef NBAYES_CORE_FIT_RESIDUALS_H_
#define NBAYES_CORE_FIT_RESIDUALS_H_

#include "core/fit/design.h"

namespace nbayes {

// Both are columns x cells. Two classes have one column, for the log odds of
// the second, and more have one each.
struct CellSums {
  Reals residual;  // Of weight x (observed - probability).
  // The variance of that sum: the mean of what the model expects and what the
  // rows show, so that one surprise in a sure cell is no proof.
  Reals variance;

  void append(const CellSums& more) {
    residual.insert(residual.end(), more.residual.begin(), more.residual.end());
    variance.insert(variance.end(), more.variance.begin(), more.variance.end());
  }
};

class Residuals {
 public:
  // `prob` is rows x classes, or one row for all.
  Residuals(const BinnedRows& rows, Span<const double> prob);

  Index columns() const { return classes_ == 2 ? 1 : classes_; }

  // Adds the columns x cells `tables` of the leading designs all at once. Those
  // of correlated features can be too large to add in turn, though their sum is
  // not.
  void start(const std::vector<Design>& designs, Span<const double> tables,
             Workers& workers);

  // The change waits for the next pass over the rows, and shares it.
  void add(const Design& design, const Reals& table, Workers& workers);
  void settle(Workers& workers);
  CellSums sum(const Design& design, Workers& workers);
  // On the calling thread, so that many designs can be summed at once. No
  // change may be waiting.
  CellSums sum_settled(const Design& design) const;

 private:
  using Tally = std::vector<float>;
  void set_row(Index row, const double* change);
  void move_rows(Index begin, Index end);
  void tally_rows(const Design& design, Index begin, Index end,
                  Tally& tally) const;
  CellSums collect(const Design& design,
                   const std::vector<Tally>& tallies) const;

  const BinnedRows& rows_;
  Index classes_;
  Index lanes_;  // The columns, padded to whole vectors unless there is one.
  std::vector<float> state_;  // lanes x rows: the probabilities, or the odds.
  std::vector<float> weight_;
  std::vector<float> truth_;  // lanes x classes: what each class should get.
  const Design* waiting_ = nullptr;
  std::vector<float> factor_;  // lanes x cells of the waiting change.
};

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_RESIDUALS_H_
