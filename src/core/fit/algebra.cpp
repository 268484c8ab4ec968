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

// With more columns than rows, Woodbury's identity gives the smaller system.
void solve_ridge(const Matrix& z, Matrix& right) {
  if (z.values.empty()) return;
  const bool wide = z.columns > z.rows;
  const Index size = wide ? z.rows : z.columns;
  Eigen::MatrixXd system = Eigen::MatrixXd::Identity(size, size);
  auto lower = system.selfadjointView<Eigen::Lower>();
  Target solution = target(right);
  if (wide) {
    solution -= view(z).transpose() *
                lower.rankUpdate(view(z)).llt().solve(view(z) * solution);
  } else {
    lower.rankUpdate(view(z).transpose()).llt().solveInPlace(solution);
  }
}

}  // namespace nbayes
