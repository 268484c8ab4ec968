// A number names subjects if rows that share a value share a class, and rows of
// neighbouring values do not. No curve of that number could hold for new rows,
// so the rows of each value are a cluster.
#ifndef NBAYES_CORE_CLUSTERS_SUBJECTS_H_
#define NBAYES_CORE_CLUSTERS_SUBJECTS_H_

#include "core/clusters/patterns.h"

namespace nbayes {

// The columns that name subjects. Copies of a row count once, as one of the
// `exact` patterns, and the rows' `hash` draws a sample whatever their order.
std::vector<Index> subject_columns(const RowColumns& columns,
                                   const Patterns& exact,
                                   const std::vector<std::uint64_t>& hash,
                                   Workers& workers);

// Writes each row's `cluster`: the 1-based first row that has its values in the
// `key` columns, or kMissingInt if it is in none of the `exact` patterns.
void join_subjects(const RowColumns& columns, const std::vector<Index>& key,
                   const Patterns& exact, Workers& workers, int* cluster);

}  // namespace nbayes

#endif  // NBAYES_CORE_CLUSTERS_SUBJECTS_H_
