// The functions of one margin from which a smoother makes its tables: along a
// line the cosine basis and any straight trend, and one for each other bin.
#ifndef NBAYES_CORE_FIT_BASIS_H_
#define NBAYES_CORE_FIT_BASIS_H_

#include "core/fit/design.h"

namespace nbayes {

struct Basis {
  // `weight` is by bin, and decides only how the functions are centred. There
  // are at most `most` cosines. The `trend` follows the margin's positions.
  Basis(const Margin& margin, const Reals& weight, Index most, bool trend);

  // Whether each bin is a function, so that `values` is empty.
  bool is_identity() const { return values.rows == 0; }
  // (rest, bins) becomes (functions, rest), by the functions or their squares.
  Reals project(const Reals& array, bool squared) const;
  // (functions, rest) becomes (rest, bins).
  Reals expand(const Reals& array, bool squared) const;

  Index bins;
  Reals frequency;  // 1 for the trend, and for a bin with no neighbours.
  Matrix values;    // bins x functions
  Matrix squares;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_BASIS_H_
