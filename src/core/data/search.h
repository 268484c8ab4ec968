// Finds where values fall among sorted knots.
#ifndef NBAYES_CORE_DATA_SEARCH_H_
#define NBAYES_CORE_DATA_SEARCH_H_

#include <array>

#include "core/data/table.h"

namespace nbayes {

inline constexpr Index kSearches = 8;

// The last knot at or below each x, or else the first. The binary searches go
// in step and without branches, so that their loads overlap.
inline std::array<Index, kSearches> find_pieces(const double* knots,
                                                Index count, const double* x) {
  std::array<Index, kSearches> piece{};
  while (count > 1) {
    const Index half = count / 2;
#pragma GCC unroll 8
    for (Index s = 0; s < kSearches; ++s) {
      const Index ahead = piece[s] + half;
      piece[s] = x[s] >= knots[ahead] ? ahead : piece[s];
    }
    count -= half;
  }
  return piece;
}

}  // namespace nbayes

#endif  // NBAYES_CORE_DATA_SEARCH_H_
