// The losses of predicted probabilities.
#ifndef NBAYES_CORE_METRICS_LOSSES_H_
#define NBAYES_CORE_METRICS_LOSSES_H_

#include <vector>

#include "core/data/table.h"

namespace nbayes {

// Of a matrix that must have a row per label.
Index count_columns(Span<const double> prob, const Labels& labels);

// Weighted sums over the rows that have a class.
struct Losses {
  double rows = 0;
  double correct = 0;
  double log_loss = 0;
  double brier = 0;
};

// The sums of each 1-based `fold`, or of all the rows if it has no codes.
// `prob` has a row per label and may lack the last classes, which then have
// probability 0. A tie goes to the first class.
std::vector<Losses> sum_losses(Span<const double> prob, const Labels& labels,
                               const Labels& fold);

}  // namespace nbayes

#endif  // NBAYES_CORE_METRICS_LOSSES_H_
