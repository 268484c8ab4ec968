// Folds, and the losses of predicted probabilities.
#ifndef NBAYES_CORE_VALIDATION_H_
#define NBAYES_CORE_VALIDATION_H_

#include <cstdint>

#include "table.h"

namespace nbayes {

// Gives each row a 1-based fold at random, or kMissingInt if it has no class.
// Folds differ in size by one row at most, within each class and overall.
void deal_folds(const Labels& labels, int folds, std::uint32_t seed, int* fold);

// Weighted sums over the rows that have a class.
struct Losses {
  double correct = 0;
  double log_loss = 0;
  double brier = 0;
};

// `prob` has a row per label and may lack the last classes, which then have
// probability 0. A tie goes to the first class.
Losses sum_losses(Span<const double> prob, const Labels& labels);

}  // namespace nbayes

#endif  // NBAYES_CORE_VALIDATION_H_
