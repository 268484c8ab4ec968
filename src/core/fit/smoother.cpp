#include "core/fit/smoother.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace nbayes {
namespace {

// A line gets a cosine for about this many rows, and at least so many.
constexpr double kRowsPerCosine = 40;
constexpr Index kLeastCosines = 8;
// The variance of a cosine falls as the power 1, 2 or 4 of its frequency: from
// a rough curve, through a random walk, to a cubic spline.
constexpr int kPowers = 3;
// The scales that are tried rise by this factor, up to log odds that decide.
constexpr double kScaleStep = 3;
constexpr double kMostVariance = 10;
// Each visit starts from the last solution, so a few steps are enough.
constexpr int kStepsPerVisit = 3;
constexpr int kStepsFromZero = 12;
// An outlier or a jump needs a squared z score above this, plus what the
// largest of as many would have by chance.
constexpr double kRareThreshold = 4;
// The fit shrinks what the rows do not show, which is no proof that it is 0. So
// errors are judged under a prior of at least this variance. Levels have no
// neighbours to show a large effect, and get more.
constexpr double kLeastCurveVariance = 0.25;
constexpr double kLeastLevelVariance = 1;

double dot(const Reals& a, const Reals& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Index most_cosines(double weight) {
  return kLeastCosines +
         static_cast<Index>(std::min(weight, 1e9) / kRowsPerCosine);
}

double rare_threshold(Index tries) {
  return kRareThreshold +
         2 * std::log(static_cast<double>(std::max<Index>(tries, 1)));
}

// The variance in each bin of one margin, where `run` values share a bin.
Reals margin_sums(const Reals& variance, Index run, Index bins) {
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

// From the variances of independent effects to those about their mean.
void centre_variances(const Reals& weight, Index columns, Reals& variance) {
  const Reals totals = margin_sums(weight, 1, columns);
  Reals of_mean(columns);
  for (Index i = 0; i < length(weight); ++i) {
    const double share = weight[i] / (totals[i % columns] + 1e-300);
    of_mean[i % columns] += share * share * variance[i];
    variance[i] *= 1 - 2 * share;
  }
  for (Index i = 0; i < length(weight); ++i)
    variance[i] += of_mean[i % columns];
}

// The correction that turns a smoothed step into a sharp one: a jump before
// `bin`, which fades by the factor `decay` with each bin on either side.
struct Jump {
  double squared_score = 0;
  Index bin = 0;
  double decay = 0;
  double height = 0;

  double at(Index b) const {
    const Index away = b < bin ? bin - 1 - b : b - bin;
    return (b < bin ? -height : height) * std::pow(decay, away);
  }
};

// Of column k along the first `bins`, among widths that double.
Jump best_jump(const CellSums& sums, Index columns, Index k, Index bins) {
  Jump best;
  Reals left(2 * bins);
  for (Index width = 1; 4 * width <= bins; width *= 2) {
    const double decay = std::exp(-1 / static_cast<double>(width));
    double residual = 0;
    double variance = 1e-9;
    const auto add = [&](Index b) {
      residual = decay * residual + sums.residual[b * columns + k];
      variance = decay * decay * variance + sums.variance[b * columns + k];
    };
    for (Index b = 0; b < bins; ++b) {
      left[2 * b] = residual;
      left[2 * b + 1] = variance;
      add(b);
    }
    residual = variance = 0;
    for (Index b = bins - 1; b > 0; --b) {
      add(b);
      const double score = residual - left[2 * b];
      const double height = score / (variance + left[2 * b + 1] + 1);
      if (score * height > best.squared_score) {
        best = {score * height, b, decay, height};
      }
    }
  }
  return best;
}

}  // namespace

Smoother::Smoother(const Design& design, const CellSums& sums, double weight)
    : design_(design),
      columns_(length(sums.variance) / design.cells()),
      first_(design.first,
             margin_sums(sums.variance, columns_, design.first.size),
             most_cosines(weight), !design.is_pair()),
      second_(design.second,
              margin_sums(sums.variance, columns_ * design.first.size,
                          design.second.size),
              most_cosines(weight), false),
      smooth_(sums.variance.size()),
      constant_(columns_),
      jumps_(smooth_.size()),
      outlying_(design.is_pair() ? 0 : smooth_.size()) {
  for (const double down : second_.frequency) {
    for (const double across : first_.frequency) {
      inverse_frequency_.push_back(1 / (across * down));
    }
  }
  coefficients_.resize(length(inverse_frequency_) * columns_);
}

Reals Smoother::to_functions(const Reals& cells, bool squared) const {
  return first_.project(second_.project(cells, squared), squared);
}

Reals Smoother::to_cells(const Reals& coefficients, bool squared) const {
  return second_.expand(first_.expand(coefficients, squared), squared);
}

// The sums about the last solution, once the constant and the outliers are
// refitted. A bin counts for less in the smooth part, the further out it is.
CellSums Smoother::pose(const CellSums& sums, const Reals& applied) {
  CellSums problem = sums;
  const Margin& margin = design_.first;
  const std::array<double, 2> thresholds = {
      rare_threshold(margin.ordered * columns_),
      rare_threshold((margin.size - margin.ordered) * columns_)};
  Reals shift(columns_);
  Reals total(columns_, 1e-9);
  outlier_evidence_ = 0;
  for (Index c = 0, i = 0; c < design_.cells(); ++c) {
    for (Index k = 0; k < columns_; ++k, ++i) {
      double& residual = problem.residual[i];
      double& variance = problem.variance[i];
      const double given = applied.empty() ? 0 : applied[i];
      residual += variance * (given - constant_[k] - smooth_[i] - jumps_[i]);
      if (!outlying_.empty()) {
        const double excess = std::max(residual * residual / (variance + 1e-9) -
                                           thresholds[c >= margin.ordered],
                                       0.0);
        outlying_[i] = excess / (variance + 1e-9);
        outlier_evidence_ += excess / 2;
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
Smoother::Prior Smoother::likeliest_prior(const CellSums& problem) const {
  const Reals information = to_functions(problem.variance, true);
  Reals squared = to_functions(problem.residual);
  for (Index i = 0; i < length(squared); ++i) {
    squared[i] += information[i] * coefficients_[i];
    squared[i] *= squared[i];
  }
  const bool has_line = !first_.is_identity() || !second_.is_identity();
  Reals shape = inverse_frequency_;
  Prior best{Reals(shape.size())};
  for (int p = 0; p < (has_line ? kPowers : 1); ++p) {
    for (double& own : shape) own *= p > 0 ? own : 1;
    const auto [scale, factor] = best_scale(squared, information, shape);
    if (factor <= best.evidence) continue;
    best = {shape, factor};
    for (double& own : best.variance) own *= scale;
  }
  return best;
}

// A smooth misfit can pass for a jump too, so jumps stay only if they and the
// smooth part beside them have more evidence than that part had alone.
void Smoother::try_jumps(const CellSums& problem) {
  const Index bins = design_.first.ordered;
  const double threshold = rare_threshold(bins * columns_);
  CellSums rest = problem;
  Reals jumps = jumps_;
  double evidence = 0;
  for (Index k = 0; k < columns_; ++k) {
    const Jump jump = best_jump(problem, columns_, k, bins);
    if (jump.squared_score <= threshold) continue;
    evidence += (jump.squared_score - threshold) / 2;
    for (Index b = 0, i = k; b < bins; ++b, i += columns_) {
      jumps[i] += jump.at(b);
      rest.residual[i] -= problem.variance[i] * jump.at(b);
      evidence += problem.variance[i] * jump.at(b) * smooth_[i];
    }
  }
  if (evidence == 0) return;
  Prior beside = likeliest_prior(rest);
  if (evidence + beside.evidence <= prior_.evidence) return;
  jumps_ = std::move(jumps);
  jump_evidence_ += evidence;
  prior_ = std::move(beside);
}

double Smoother::weigh(const CellSums& sums, const Reals& applied,
                       double threshold) {
  const CellSums problem = pose(sums, applied);
  prior_ = likeliest_prior(problem);
  if (!design_.is_pair()) try_jumps(problem);
  const double evidence = prior_.evidence + outlier_evidence_ + jump_evidence_;
  for (double& own : prior_.variance) {
    own *= evidence > threshold ? 1 - threshold / evidence : 0;
  }
  return evidence;
}

// Conjugate gradients, preconditioned by the diagonal. Returns the change in
// the smooth part.
Reals Smoother::descend(const CellSums& problem, int steps) {
  const Index size = length(coefficients_);
  Reals precision(size);
  Reals inverse = to_functions(problem.variance, true);
  Reals rest = to_functions(problem.residual);
  Reals direction(size);
  for (Index i = 0; i < size; ++i) {
    const Index earlier = i - length(prior_.variance);
    precision[i] =
        earlier < 0 ? 1 / (prior_.variance[i] + 1e-30) : precision[earlier];
    inverse[i] = 1 / (inverse[i] + precision[i]);
    rest[i] -= precision[i] * coefficients_[i];
    direction[i] = inverse[i] * rest[i];
  }
  Reals moved(smooth_.size());
  double gain = dot(rest, direction);
  for (int step = 0; step < steps && gain > 1e-3; ++step) {
    const Reals cells = to_cells(direction);
    Reals weighted = cells;
    for (Index i = 0; i < length(cells); ++i) {
      weighted[i] *= problem.variance[i];
    }
    Reals image = to_functions(weighted);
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
  for (Index i = 0; i < length(moved); ++i) smooth_[i] += moved[i];
  return moved;
}

Reals Smoother::solve(const CellSums& sums, const Reals& applied) {
  const CellSums problem = pose(sums, applied);
  const Reals moved = descend(problem, kStepsPerVisit);
  Reals correction = jumps_;
  for (Index i = 0, k = 0; i < length(smooth_); ++i) {
    correction[i] += constant_[k] + smooth_[i];
    k = k + 1 < columns_ ? k + 1 : 0;
    if (outlying_.empty()) continue;
    correction[i] +=
        outlying_[i] * (problem.residual[i] - problem.variance[i] * moved[i]);
  }
  return correction;
}

Reals Smoother::squared_error(const CellSums& sums, const Reals& applied) {
  // From a start of 0, every bin of a strong term would seem an outlier.
  outlying_.clear();
  const CellSums problem = pose(sums, applied);
  prior_ = likeliest_prior(problem);
  const Index functions = length(prior_.variance);
  const bool is_factor = !design_.is_pair() && first_.is_identity();
  const double least = is_factor ? kLeastLevelVariance : kLeastCurveVariance;
  for (Index f = 0; f < functions; ++f) {
    prior_.variance[f] = std::max(prior_.variance[f],
                                  least * std::pow(inverse_frequency_[f], 4));
  }
  descend(problem, kStepsFromZero);
  pose(sums, applied);
  Reals variance = to_functions(problem.variance, true);
  for (Index i = 0; i < length(variance); ++i) {
    variance[i] = 1 / (variance[i] + 1 / prior_.variance[i % functions]);
  }
  Reals error = to_cells(variance, true);
  if (is_factor) centre_variances(sums.variance, columns_, error);
  for (Index i = 0; i < length(error); ++i) {
    const double gap = constant_[i % columns_] + smooth_[i] - applied[i];
    error[i] += gap * gap;
  }
  return error;
}

}  // namespace nbayes
