// The losses of predicted probabilities.
#ifndef NBAYES_CORE_METRICS_VALIDATION_H_
#define NBAYES_CORE_METRICS_VALIDATION_H_

#include <vector>

#include "core/data/table.h"

namespace nbayes {

// Of a matrix that must have a row per label.
Index count_columns(Span<const double> prob, const Labels& labels);

// Weighted sums over the rows that have a class.
struct Losses {
  double correct = 0;
  double log_loss = 0;
  double brier = 0;
};

// `prob` has a row per label and may lack the last classes, which then have
// probability 0. A tie goes to the first class.
Losses sum_losses(Span<const double> prob, const Labels& labels);

// The mean log loss of the rows of each 1-based `fold`, or NaN if it has none.
std::vector<double> fold_log_losses(Span<const double> prob,
                                    const Labels& labels, const Labels& fold);

// Weighted sums over the rows whose probability of a class lies in a bin.
struct ProbabilityBin {
  double rows = 0;
  double predicted = 0;
  double observed = 0;
};

// `bins` bins of equal width for each column of `prob`, one column after
// another.
std::vector<ProbabilityBin> bin_probabilities(Span<const double> prob,
                                              const Labels& labels, int bins);

}  // namespace nbayes

#endif  // NBAYES_CORE_METRICS_VALIDATION_H_
