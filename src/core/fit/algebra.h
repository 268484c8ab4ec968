// Dense algebra. Eigen is slow to compile, so only algebra.cpp includes it.
#ifndef NBAYES_CORE_FIT_ALGEBRA_H_
#define NBAYES_CORE_FIT_ALGEBRA_H_

#include <vector>

#include "core/runtime/base.h"

namespace nbayes {

using Reals = std::vector<double>;

// Stored column by column.
struct Matrix {
  Matrix() = default;
  Matrix(Index height, Index width)
      : rows(height), columns(width), values(height * width) {}

  double& operator()(Index i, Index j) { return values[j * rows + i]; }
  double operator()(Index i, Index j) const { return values[j * rows + i]; }

  Index rows = 0;
  Index columns = 0;
  Reals values;
};

// These two multiply an array along one dimension, and move that dimension to
// the other end. (rest, m.rows) becomes (m.columns, rest) ...
Reals apply_last(const Matrix& m, const Reals& array);
// ... and (m.columns, rest) becomes (rest, m.rows).
Reals apply_first(const Matrix& m, const Reals& array);

// Replaces `right` by the solution of (z'z + I) x = right.
void solve_ridge(const Matrix& z, Matrix& right);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_ALGEBRA_H_
