// Fits a table for each term to all the rows, by going round the terms with a
// Newton step for each. A term is corrected only if its rows call for it.
#ifndef NBAYES_CORE_FIT_TABLES_H_
#define NBAYES_CORE_FIT_TABLES_H_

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

struct TableProblem {
  std::vector<Grid> grids;  // The single features, and then the pairs.
  // The probabilities of the rows without any table: see Residuals.
  Span<const double> prob;
  // columns x cells: what the leading grids start from, and are shrunk towards.
  Span<const double> start;
  MoreRows more;        // Empty, or for all the grids.
  Index new_pairs = 0;  // The most that may join those with a start.
  int rounds = 0;
  std::function<void()> after_round;
};

struct FittedTable {
  Reals table;    // columns x cells. Empty for a grid that never joined.
  CellSums sums;  // Of the rows as they end.
};

std::vector<FittedTable> fit_tables(const CodedRows& rows,
                                    const TableProblem& problem,
                                    Workers& workers);

// The log Bayes factor of a table over each grid, for rows with these
// probabilities.
Reals table_evidence(const CodedRows& rows, const std::vector<Grid>& grids,
                     Span<const double> prob, Workers& workers);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_TABLES_H_
