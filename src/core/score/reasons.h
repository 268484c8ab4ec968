// Picks the values that did most to decide each row's class.
#ifndef NBAYES_CORE_SCORE_REASONS_H_
#define NBAYES_CORE_SCORE_REASONS_H_

#include <vector>

#include "core/data/table.h"

namespace nbayes {

// The values of some rows, in any order. Rows and classes count from 1.
struct Evidence {
  Span<const double> values;  // values x classes
  Span<const int> row;        // one per value
  Span<const int> best;       // one class per row
  Span<const int> second;
  Index classes = 0;
};

// The 1-based positions of each row's `top` values, row by row, in falling
// order of evidence for `best` less that for `second`. A tie goes to the
// earlier value. The evidence of the rest is added to `others`, of rows x
// classes.
std::vector<int> leading_values(const Evidence& evidence, Index top,
                                Span<double> others);

}  // namespace nbayes

#endif  // NBAYES_CORE_SCORE_REASONS_H_
