#include "core/fit/algebra.h"

#include "core/runtime/eigen.h"

namespace nbayes {
namespace {

using View = Eigen::Map<const Eigen::MatrixXd>;
using Target = Eigen::Map<Eigen::MatrixXd>;

View view(const Matrix& m) { return {m.values.data(), m.rows, m.columns}; }
Target target(Matrix& m) { return {m.values.data(), m.rows, m.columns}; }

// The transpose of a x b, which serves both directions.
Reals turned_product(const View& a, const View& b) {
  Reals result(a.rows() * b.cols());
  Target(result.data(), b.cols(), a.rows()).noalias() =
      b.transpose() * a.transpose();
  return result;
}

}  // namespace

Reals apply_last(const Matrix& m, const Reals& array) {
  return turned_product({array.data(), length(array) / m.rows, m.rows},
                        view(m));
}

Reals apply_first(const Matrix& m, const Reals& array) {
  return turned_product(view(m),
                        {array.data(), m.columns, length(array) / m.columns});
}

Matrix gram(const Matrix& m) {
  Matrix result(m.rows, m.rows);
  if (m.values.empty()) return result;
  target(result).selfadjointView<Eigen::Lower>().rankUpdate(view(m));
  for (Index j = 0; j < m.rows; ++j) {
    for (Index i = 0; i < j; ++i) result(i, j) = result(j, i);
  }
  return result;
}

void solve_positive(const Matrix& left, Matrix& right) {
  Target solution = target(right);
  Eigen::LLT<Eigen::MatrixXd>(view(left)).solveInPlace(solution);
}

}  // namespace nbayes
