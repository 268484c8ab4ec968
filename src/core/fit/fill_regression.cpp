#include "core/fit/fill_regression.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nbayes {
namespace {

// As a share of each variance. It lets copies of a column share a weight.
constexpr double kRidge = 1e-5;
// A predictor's chi-squared must pass that of the best of many by this much.
constexpr double kSignificance = 10;

// Goodnight's sweep operator. Once some columns have been swept, (a, b) is the
// weight of a swept a in predicting b, or the covariance that is left in two
// that are not swept.
class Sweep {
 public:
  explicit Sweep(const WithinClasses& statistics)
      : size_(statistics.size), cells_(statistics.covariance) {}

  double operator()(Index a, Index b) const { return cells_[a * size_ + b]; }

  // The variance of `target` that `column` would explain.
  double gain(Index column, Index target) const {
    const double variance = (*this)(column, column);
    return variance > 0 ? std::pow((*this)(column, target), 2) / variance : 0;
  }

  void sweep(Index column) {
    double* pivot_row = &cells_[column * size_];
    const double pivot = pivot_row[column];
    const double inverse = pivot > 0 ? 1 / pivot : 0;
    for (Index b = 0; b < size_; ++b) pivot_row[b] *= inverse;
    for (Index a = 0; a < size_; ++a) {
      if (a == column) continue;
      double* row = &cells_[a * size_];
      const double factor = row[column];
      for (Index b = 0; b < size_; ++b) row[b] -= factor * pivot_row[b];
    }
  }

 private:
  Index size_;
  std::vector<double> cells_;
};

// Sets the column's class means, and gives its weighted gaps from them.
std::vector<double> class_gaps(const double* column, const Labels& labels,
                               double* mean) {
  std::vector<double> gaps(labels.code.size);
  std::vector<double> weight(labels.classes);
  for (Index i = 0; i < length(gaps); ++i) {
    if (std::isnan(column[i])) continue;
    weight[labels.code[i] - 1] += labels.weight[i];
    mean[labels.code[i] - 1] += labels.weight[i] * column[i];
  }
  for (Index k = 0; k < labels.classes; ++k) {
    if (weight[k] > 0) mean[k] /= weight[k];
  }
  for (Index i = 0; i < length(gaps); ++i) {
    if (std::isnan(column[i])) continue;
    gaps[i] =
        (column[i] - mean[labels.code[i] - 1]) * std::sqrt(labels.weight[i]);
  }
  return gaps;
}

}  // namespace

WithinClasses::WithinClasses(const std::vector<const double*>& columns,
                             const Labels& labels)
    : size(length(columns)),
      share(labels.classes),
      mean(labels.classes * size),
      covariance(size * size) {
  for (Index i = 0; i < labels.code.size; ++i) {
    share[labels.code[i] - 1] += labels.weight[i];
  }
  const double total = std::accumulate(share.begin(), share.end(), 0.0);
  cases = total;
  for (double& weight : share) {
    cases -= std::min(weight, 1.0);  // A class's mean takes up one.
    weight /= total;
  }
  std::vector<std::vector<double>> gaps;
  for (Index a = 0; a < size; ++a) {
    gaps.push_back(class_gaps(columns[a], labels, &mean[a * labels.classes]));
    for (Index b = 0; b <= a; ++b) {
      const double sum = std::transform_reduce(gaps[a].begin(), gaps[a].end(),
                                               gaps[b].begin(), 0.0);
      covariance[a * size + b] = covariance[b * size + a] = sum / total;
    }
    covariance[a * size + a] *= 1 + kRidge;
  }
}

std::vector<Index> choose_predictors(const WithinClasses& all, Index target,
                                     const std::vector<bool>& allowed,
                                     double least) {
  const double bar = 2 * std::log(all.size) + kSignificance;
  std::vector<bool> open = allowed;
  open[target] = false;
  std::vector<Index> chosen;
  const auto choose = [&](const Sweep& left) {
    Index best = -1;
    double most = least;
    for (Index a = 0; a < all.size; ++a) {
      if (!open[a] || left.gain(a, target) <= most) continue;
      best = a;
      most = left.gain(a, target);
    }
    const double rest = left(target, target) - most;
    if (best < 0 || all.cases * most <= bar * rest || all.cases <= bar ||
        length(chosen) == kMostPredictors) {
      return false;
    }
    open[best] = false;
    chosen.push_back(best);
    return true;
  };
  const Sweep whole(all);
  Sweep left = whole;
  while (choose(left)) left.sweep(chosen.back());
  while (choose(whole)) continue;
  return chosen;
}

double variance_inflation(const WithinClasses& all, Index target) {
  Sweep left(all);
  const double whole = left(target, target);
  for (const Index a :
       choose_predictors(all, target, std::vector<bool>(all.size, true), 0)) {
    left.sweep(a);
  }
  return whole > 0 ? whole / left(target, target) : 1;
}

void regress_patterns(const WithinClasses& own, FillTarget& target) {
  const Index count = length(target.from);
  const Index classes = length(own.share);
  for (Index pattern = 0; pattern < target.patterns(); ++pattern) {
    const auto is_known = [&](Index a) { return (pattern >> a & 1) != 0; };
    Sweep swept(own);
    for (Index a = 0; a < count; ++a) {
      if (is_known(a)) swept.sweep(a);
    }
    std::vector<double> residual(own.mean.end() - classes, own.mean.end());
    for (Index a = 0; a < count; ++a) {
      target.weights.push_back(is_known(a) ? swept(a, count) : 0);
      for (Index k = 0; k < classes; ++k) {
        residual[k] -= target.weights.back() * own.mean[a * classes + k];
      }
    }
    // What is left to predict is put midway between its class's mean and all's.
    const double overall = std::inner_product(residual.begin(), residual.end(),
                                              own.share.begin(), 0.0);
    for (Index k = 0; k < classes; ++k) {
      const double mean = own.share[k] > 0 ? residual[k] : overall;
      target.constant.push_back(target.slope[k] * (mean + overall) / 2);
    }
  }
}

}  // namespace nbayes
