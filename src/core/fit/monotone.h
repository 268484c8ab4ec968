// Keeps a table of log odds to the directions of its margins.
#ifndef NBAYES_CORE_FIT_MONOTONE_H_
#define NBAYES_CORE_FIT_MONOTONE_H_

#include "core/fit/design.h"

namespace nbayes {

inline bool is_monotone(const Design& design) {
  return design.first.direction != 0 || design.second.direction != 0;
}

// Moves the table to the nearest that keeps them, by least squares with these
// weights. With two directions the result keeps both, and is nearly the
// nearest.
void make_monotone(const Design& design, const Reals& weight, Reals& table);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_MONOTONE_H_
