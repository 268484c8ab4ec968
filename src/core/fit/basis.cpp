#include "core/fit/basis.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace nbayes {
namespace {

constexpr double kPi = 3.14159265358979323846;

// (rows, rest) becomes (rest, rows).
Reals transposed(const Reals& array, Index rows) {
  const Index rest = length(array) / rows;
  Reals result(array.size());
  for (Index j = 0; j < rest; ++j) {
    for (Index i = 0; i < rows; ++i) result[i * rest + j] = array[j * rows + i];
  }
  return result;
}

// Leaves in `values` their residuals from a weighted regression on `other`.
void regress_out(const double* other, const Reals& weight, double* values) {
  double product = 0;
  double squares = 1e-9;
  for (Index i = 0; i < length(weight); ++i) {
    product += weight[i] * other[i] * values[i];
    squares += weight[i] * other[i] * other[i];
  }
  const double slope = product / squares;
  for (Index i = 0; i < length(weight); ++i) values[i] -= slope * other[i];
}

}  // namespace

// With a line, each function has mean 0, so that a pair leaves the other side's
// effect to it. All are orthogonal to the trend, which they would else repeat.
Basis::Basis(const Margin& margin, const Reals& weight, Index most, bool trend)
    : bins(margin.size), frequency(bins, 1.0) {
  if (margin.ordered < 2) return;
  const Index cosines = std::min(margin.ordered - 1, most);
  frequency.resize(cosines + bins - margin.ordered + Index{trend}, 1.0);
  std::iota(frequency.begin(), frequency.begin() + cosines, 1.0);
  values = Matrix(bins, length(frequency));
  const Index last = values.columns - 1;
  for (Index i = 0; i < margin.ordered; ++i) {
    const double first = std::cos(kPi * (static_cast<double>(i) + 0.5) /
                                  static_cast<double>(margin.ordered));
    double before = 1;
    double cosine = first;
    for (Index f = 0; f < cosines; ++f) {
      values(i, f) = std::sqrt(2.0) * cosine;
      before = std::exchange(cosine, 2 * first * cosine - before);
    }
    if (trend) values(i, last) = margin.position[i];
  }
  for (Index i = margin.ordered; i < bins; ++i) {
    values(i, cosines + i - margin.ordered) = 1;
  }
  const Reals ones(bins, 1.0);
  for (Index f = last; f >= 0; --f) {
    regress_out(ones.data(), weight, &values(0, f));
    if (trend && f < last) regress_out(&values(0, last), weight, &values(0, f));
  }
  squares = values;
  for (double& own : squares.values) own *= own;
}

Reals Basis::project(const Reals& array, bool squared) const {
  if (is_identity()) return transposed(array, length(array) / bins);
  return apply_last(squared ? squares : values, array);
}

Reals Basis::expand(const Reals& array, bool squared) const {
  if (is_identity()) return transposed(array, bins);
  return apply_first(squared ? squares : values, array);
}

}  // namespace nbayes
