// Keeps a table of log odds to the directions of its scales.
#ifndef NBAYES_CORE_FIT_MONOTONE_H_
#define NBAYES_CORE_FIT_MONOTONE_H_

#include "core/fit/layout.h"

namespace nbayes {

inline bool is_monotone(const Grid& grid) {
  return grid.first.direction != 0 || grid.second.direction != 0;
}

// Moves the table to the nearest that keeps them, by least squares with these
// weights. With two directions the result keeps both, and is nearly the
// nearest.
void make_monotone(const Grid& grid, const Reals& weight, Reals& table);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_MONOTONE_H_
