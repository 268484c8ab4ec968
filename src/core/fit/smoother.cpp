#include "core/fit/smoother.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace nbayes {
namespace {

constexpr double kPi = 3.14159265358979323846;
// The variance of a cosine falls as this power of its frequency: from a rough
// curve, through a random walk, to a spline.
constexpr std::array<int, 3> kPowers = {1, 2, 4};
// The scales that are tried rise by this factor, up to log odds that decide.
constexpr double kScaleStep = 3;
constexpr double kMostVariance = 10;
// Each visit starts from the last solution, so a few steps are enough.
constexpr int kGradientSteps = 3;
// A cell has an effect of its own if its squared z score passes this, plus what
// the largest of as many cells would have by chance.
constexpr double kOutlierThreshold = 4;

double dot(const Reals& a, const Reals& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// (rows, rest) becomes (rest, rows).
Reals transposed(const Reals& array, Index rows) {
  const Index rest = length(array) / rows;
  Reals result(array.size());
  for (Index j = 0; j < rest; ++j) {
    for (Index i = 0; i < rows; ++i) result[i * rest + j] = array[j * rows + i];
  }
  return result;
}

// The variance in each bin of one scale, where `run` values share a bin.
Reals margin(const Reals& variance, Index run, Index bins) {
  Reals sum(bins);
  for (auto from = variance.begin(); from != variance.end();) {
    for (double& own : sum) {
      own = std::accumulate(from, from + run, own);
      from += run;
    }
  }
  return sum;
}

// Of coefficients with these squared scores, informations and prior variances.
double log_bayes_factor(const Reals& squared, const Reals& information,
                        const Reals& shape, double scale) {
  double sum = 0;
  double product = 1;
  for (Index start = 0; start < length(squared); start += length(shape)) {
    for (Index f = 0; f < length(shape); ++f) {
      const double prior = scale * shape[f];
      const double ratio = 1 + prior * information[start + f];
      sum += squared[start + f] * prior / ratio;
      product *= ratio;
      if (product < 1e200) continue;
      sum -= std::log(product);
      product = 1;
    }
  }
  return (sum - std::log(product)) / 2;
}

// The scale of greatest log Bayes factor, and that factor. The least scale is
// one that the best known coefficient would hardly notice.
std::pair<double, double> best_scale(const Reals& squared,
                                     const Reals& information,
                                     const Reals& shape) {
  double scale =
      0.1 / (*std::max_element(information.begin(), information.end()) + 1e-9);
  std::pair<double, double> best{0, -kInfinity};
  while (scale < kMostVariance) {
    const double factor = log_bayes_factor(squared, information, shape, scale);
    if (factor < best.second) break;
    best = {scale, factor};
    scale *= kScaleStep;
  }
  return best;
}

}  // namespace

// Each function has mean 0, so that a pair leaves its features' effects to
// them.
Basis::Basis(const Margin& scale, const Reals& weight, Index most)
    : bins(scale.size), frequency(bins, 1.0) {
  if (scale.ordered < 2) return;
  const Index cosines = std::min(scale.ordered - 1, most);
  frequency.resize(cosines + bins - scale.ordered);
  std::iota(frequency.begin(), frequency.begin() + cosines, 1.0);
  values = Matrix(bins, length(frequency));
  for (Index i = 0; i < scale.ordered; ++i) {
    const double first = std::cos(kPi * (static_cast<double>(i) + 0.5) /
                                  static_cast<double>(scale.ordered));
    double before = 1;
    double wave = first;
    for (Index f = 0; f < cosines; ++f) {
      values(i, f) = std::sqrt(2.0) * wave;
      before = std::exchange(wave, 2 * first * wave - before);
    }
  }
  for (Index i = scale.ordered; i < bins; ++i) {
    values(i, cosines + i - scale.ordered) = 1;
  }
  const double total = std::accumulate(weight.begin(), weight.end(), 1e-300);
  for (Index f = 0; f < values.columns; ++f) {
    double* own = &values(0, f);
    const double mean =
        std::inner_product(weight.begin(), weight.end(), own, 0.0) / total;
    for (Index i = 0; i < bins; ++i) own[i] -= mean;
  }
  squares = values;
  for (double& own : squares.values) own *= own;
}

Smoother::Smoother(const Design& design, const CellSums& sums, Index most)
    : design_(design),
      columns_(length(sums.variance) / design.cells()),
      first_(design.first, margin(sums.variance, columns_, design.first.size),
             most),
      second_(design.second,
              margin(sums.variance, columns_ * design.first.size,
                     design.second.size),
              most),
      prior_(first_.frequency.size() * second_.frequency.size()),
      coefficients_(length(prior_) * columns_),
      smooth_(sums.variance.size()),
      constant_(columns_),
      own_(design.is_pair() ? 0 : smooth_.size()) {}

Reals Smoother::to_functions(const Reals& cells, bool squared) const {
  const auto apply = [&](const Basis& basis, const Reals& array) {
    if (basis.values.rows == 0) {
      return transposed(array, length(array) / basis.bins);
    }
    return apply_last(squared ? basis.squares : basis.values, array);
  };
  return apply(first_, apply(second_, cells));
}

Reals Smoother::to_cells(const Reals& coefficients) const {
  const auto apply = [&](const Basis& basis, const Reals& array) {
    if (basis.values.rows == 0) return transposed(array, basis.bins);
    return apply_first(basis.values, array);
  };
  return apply(second_, apply(first_, coefficients));
}

// Refits the constant and the variances of the own effects. A cell counts for
// less in the smooth part, the more it has of its own.
Smoother::Problem Smoother::pose(const CellSums& sums, const Reals& applied) {
  Problem problem{sums.residual, sums.variance};
  const Margin& scale = design_.first;
  const Index apart = scale.size - scale.ordered;
  const auto threshold = [&](Index among) {
    return kOutlierThreshold +
           2 * std::log(static_cast<double>(among * columns_));
  };
  const double thresholds[] = {threshold(std::max<Index>(scale.ordered, 1)),
                               threshold(std::max<Index>(apart, 1))};
  Reals shift(columns_);
  Reals total(columns_, 1e-9);
  own_evidence_ = 0;
  for (Index c = 0, i = 0; c < design_.cells(); ++c) {
    for (Index k = 0; k < columns_; ++k, ++i) {
      double& residual = problem.residual[i];
      double& variance = problem.variance[i];
      const double given = applied.empty() ? 0 : applied[i];
      residual += variance * (given - constant_[k] - smooth_[i]);
      if (!own_.empty()) {
        const double excess = std::max(residual * residual / (variance + 1e-9) -
                                           thresholds[c >= scale.ordered],
                                       0.0);
        own_[i] = excess / (variance + 1e-9);
        own_evidence_ += excess / 2;
        residual /= 1 + excess;
        variance /= 1 + excess;
      }
      shift[k] += residual;
      total[k] += variance;
    }
  }
  for (Index k = 0; k < columns_; ++k) {
    shift[k] /= total[k] + 1;
    constant_[k] += shift[k];
    for (Index i = k; i < length(smooth_); i += columns_) {
      problem.residual[i] -= problem.variance[i] * shift[k];
    }
  }
  return problem;
}

// The coefficients are taken to be independent, which makes each trial cheap.
double Smoother::weigh(const CellSums& sums, const Reals& applied,
                       double threshold) {
  const Problem problem = pose(sums, applied);
  const Reals information = to_functions(problem.variance, true);
  Reals squared = to_functions(problem.residual, false);
  for (Index i = 0; i < length(squared); ++i) {
    squared[i] += information[i] * coefficients_[i];
    squared[i] *= squared[i];
  }
  const bool has_line = first_.values.rows + second_.values.rows > 0;
  double best = 0;
  Reals shape;
  for (const double down : second_.frequency) {
    for (const double across : first_.frequency)
      shape.push_back(1 / (across * down));
  }
  std::fill(prior_.begin(), prior_.end(), 0.0);
  for (Index p = 0; p < (has_line ? length(kPowers) : 1); ++p) {
    for (double& own : shape) own *= p > 0 ? own : 1;
    const auto [scale, factor] = best_scale(squared, information, shape);
    if (factor <= best) continue;
    best = factor;
    for (Index f = 0; f < length(shape); ++f) prior_[f] = scale * shape[f];
  }
  const double evidence = best + own_evidence_;
  for (double& own : prior_)
    own *= evidence > threshold ? 1 - threshold / evidence : 0;
  return evidence;
}

// Conjugate gradients, preconditioned by the diagonal.
Reals Smoother::solve(const CellSums& sums, const Reals& applied) {
  const Problem problem = pose(sums, applied);
  const Index size = length(coefficients_);
  Reals precision(size);
  Reals inverse = to_functions(problem.variance, true);
  Reals rest = to_functions(problem.residual, false);
  Reals direction(size);
  for (Index i = 0; i < size; ++i) {
    const Index earlier = i - length(prior_);
    precision[i] = earlier < 0 ? 1 / (prior_[i] + 1e-30) : precision[earlier];
    inverse[i] = 1 / (inverse[i] + precision[i]);
    rest[i] -= precision[i] * coefficients_[i];
    direction[i] = inverse[i] * rest[i];
  }
  Reals moved(smooth_.size());
  double gain = dot(rest, direction);
  for (int step = 0; step < kGradientSteps && gain > 1e-6; ++step) {
    const Reals cells = to_cells(direction);
    Reals weighted = cells;
    for (Index i = 0; i < length(cells); ++i)
      weighted[i] *= problem.variance[i];
    Reals image = to_functions(weighted, false);
    for (Index i = 0; i < size; ++i) image[i] += precision[i] * direction[i];
    const double reach = gain / dot(direction, image);
    for (Index i = 0; i < length(cells); ++i) moved[i] += reach * cells[i];
    const double before = std::exchange(gain, 0.0);
    for (Index i = 0; i < size; ++i) {
      coefficients_[i] += reach * direction[i];
      rest[i] -= reach * image[i];
      gain += rest[i] * rest[i] * inverse[i];
    }
    for (Index i = 0; i < size; ++i) {
      direction[i] = inverse[i] * rest[i] + gain / before * direction[i];
    }
  }
  Reals correction(smooth_.size());
  for (Index i = 0, k = 0; i < length(smooth_); ++i) {
    smooth_[i] += moved[i];
    correction[i] = constant_[k] + smooth_[i];
    k = k + 1 < columns_ ? k + 1 : 0;
    if (own_.empty()) continue;
    correction[i] +=
        own_[i] * (problem.residual[i] - problem.variance[i] * moved[i]);
  }
  return correction;
}

}  // namespace nbayes
