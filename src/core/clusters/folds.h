// Random folds, stratified by class.
#ifndef NBAYES_CORE_CLUSTERS_FOLDS_H_
#define NBAYES_CORE_CLUSTERS_FOLDS_H_

#include <cstdint>

#include "core/data/table.h"

namespace nbayes {

// Gives each row a 1-based fold at random, or kMissingInt if it has no class.
// A row's weight is its size, and the largest go first, each to the fold that
// has least of its class. With no weights, folds differ by one row at most,
// within each class and overall.
void deal_folds(const Labels& labels, int folds, std::uint32_t seed, int* fold);

}  // namespace nbayes

#endif  // NBAYES_CORE_CLUSTERS_FOLDS_H_
