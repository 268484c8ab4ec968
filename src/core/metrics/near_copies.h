// Finds the columns that near copies share, such as all but `visit` in a table
// of subjects.
#ifndef NBAYES_CORE_METRICS_NEAR_COPIES_H_
#define NBAYES_CORE_METRICS_NEAR_COPIES_H_

#include "core/metrics/case_columns.h"

namespace nbayes {

// How much a shared value counts. Counting each once finds twins among small
// factors, and counting it by its rarity finds those that share only a few
// telling columns.
enum class Sharing : std::uint8_t { kByCount, kByRarity };

// A few rows, the probes, are compared with all the others. A probe's twins are
// the rows of its class that share more values with it than any row of another
// class does. The result is the columns in which twins nearly always agree: a
// proposal, which the caller tests on all the rows.
//
// `distinct` gives a class to one row of each set of exact copies, and `hash`
// draws the probes whatever the order of the rows.
std::vector<Index> columns_of_twins(const CaseColumns& columns,
                                    const Labels& distinct,
                                    const std::vector<std::uint64_t>& hash,
                                    Sharing sharing, Workers& workers);

}  // namespace nbayes

#endif  // NBAYES_CORE_METRICS_NEAR_COPIES_H_
