// Fits a table for each term to all the rows, by going round the terms with a
// Newton step for each. A term is corrected only if its rows call for it.
#ifndef NBAYES_CORE_FIT_BACKFITTING_H_
#define NBAYES_CORE_FIT_BACKFITTING_H_

#include <functional>

#include "core/fit/residuals.h"

namespace nbayes {

// The sums of a table of which the rows at hand are a weighted sample, as in
// CellSums. They were taken with the tables `at`, where the fit goes on from.
struct MoreRows {
  Span<const double> at;
  Span<const double> residual;
  Span<const double> variance;
};

struct BackfitProblem {
  std::vector<Design> designs;  // The single features, and then the pairs.
  // The probabilities of the rows without any table: see Residuals.
  Span<const double> prob;
  // columns x cells: what the leading designs start from, and are shrunk
  // towards.
  Span<const double> start;
  MoreRows more;        // Empty, or for all the designs.
  Index new_pairs = 0;  // The most that may join those with a start.
  int rounds = 0;
  std::function<void()> after_round;
};

struct FittedTable {
  Reals table;    // columns x cells. Empty for a design that never joined.
  CellSums sums;  // Of the rows as they end.
};

std::vector<FittedTable> backfit(const BinnedRows& rows,
                                 const BackfitProblem& problem,
                                 Workers& workers);

// The log Bayes factor of a table over each design, for rows with these
// probabilities.
Reals table_evidence(const BinnedRows& rows, const std::vector<Design>& designs,
                     Span<const double> prob, Workers& workers);

// The best of many tries looks good by chance. A log Bayes factor must pass the
// log of the odds against a term, judged from how many are beyond doubt.
double evidence_threshold(const Reals& evidence);

// The squared error of each entry of the classes x cells `tables`, which hold
// the log odds of each class against the rest, from the sums of its rows.
Reals squared_errors(const std::vector<Design>& designs,
                     Span<const double> tables, Span<const double> residual,
                     Span<const double> variance, Workers& workers);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_BACKFITTING_H_
