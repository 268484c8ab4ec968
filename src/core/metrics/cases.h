// Which rows are one case. Copies of a row would vouch for each other across
// folds, while the repeats in a table of a few factors are separate cases.
//
// Rows of one class are one case if they are equal in every column, or in all
// the columns that near copies share, unless chance explains it. It does where
// another class has the same values, or where shuffling the columns of the
// class's distinct rows would often give them.
#ifndef NBAYES_CORE_METRICS_CASES_H_
#define NBAYES_CORE_METRICS_CASES_H_

#include "core/metrics/case_columns.h"

namespace nbayes {

// Fills two arrays by row. `id` is the 1-based first row of the row's case, or
// kMissingInt if the row does not count. `count` is the number of cases that
// the row stands for: the rows of a case share 1 by their weights, and a row
// whose weight is a frequency has more.
void find_cases(const CaseColumns& columns, const Labels& labels,
                Workers& workers, int* id, double* count);

}  // namespace nbayes

#endif  // NBAYES_CORE_METRICS_CASES_H_
