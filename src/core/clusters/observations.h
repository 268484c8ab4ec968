// Which rows are one observation. Copies of a row would vouch for each other
// across folds, while the repeats in a table of a few factors are separate.
//
// Equal rows of one class are one observation, unless chance explains them. It
// does where another class has the same values, or where shuffling the columns
// of the class's distinct rows would often give them.
#ifndef NBAYES_CORE_CLUSTERS_OBSERVATIONS_H_
#define NBAYES_CORE_CLUSTERS_OBSERVATIONS_H_

#include "core/clusters/patterns.h"

namespace nbayes {

// Fills two arrays by row, given the `exact` patterns of all the columns. `id`
// is the 1-based first row of the row's observation, or kMissingInt if the row
// does not count. `count` is the number of observations that the row stands
// for: copies share 1 by their weights, and a row whose weight is a frequency
// has more.
void find_observations(const RowColumns& columns, const Labels& labels,
                       const Patterns& exact, Workers& workers, int* id,
                       double* count);

}  // namespace nbayes

#endif  // NBAYES_CORE_CLUSTERS_OBSERVATIONS_H_
