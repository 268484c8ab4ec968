// Cuts each column into cells, once. Every later step sees only the cells.
#ifndef NBAYES_CORE_FIT_CELLS_H_
#define NBAYES_CORE_FIT_CELLS_H_

#include <vector>

#include "core/data/table.h"
#include "core/runtime/workers.h"

namespace nbayes {

struct Cell {
  double at;  // The mean of its values.
  double low;
  double high;
  // The weight of the rows, if each is shared between the cells on either side
  // of it as a curve through the cells shares it.
  double share;
};

// The cells along a curve, ascending, and then one for each value that stands
// apart. Missing values have the cell after those.
struct NumberCells {
  std::vector<Cell> cells;
  Index curve = 0;
};

struct CellRule {
  Span<const double> special;  // Values that stand apart, whatever their rows.
  bool find_common = true;     // Whether the rows may set others apart.
};

// Writes the rows x features 0-based `codes`. Weights count cases.
std::vector<NumberCells> cut_numbers(const Table& table,
                                     Span<const double> weight,
                                     const std::vector<CellRule>& rules,
                                     Workers& workers, int* codes);

// The cells of a factor are its levels, and then one for missing values.
void code_levels(const Table& table, Span<const int> levels, Workers& workers,
                 int* codes);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_CELLS_H_
