#include "core/metrics/losses.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace nbayes {
namespace {

// One row that a model rules out must not make the log loss infinite.
constexpr double kLeastProbability = 1e-15;

}  // namespace

Index count_columns(Span<const double> prob, const Labels& labels) {
  const Index rows = labels.code.size;
  const Index columns = rows == 0 ? 0 : prob.size / rows;
  require(prob.size == rows * columns,
          "The probabilities and the classes differ in length.");
  return columns;
}

std::vector<Losses> sum_losses(Span<const double> prob, const Labels& labels,
                               const Labels& fold) {
  const Index rows = labels.code.size;
  require(fold.code.empty() ? fold.classes > 0 : fold.code.size == rows,
          "The classes and the folds differ in length.");
  std::vector<Losses> by_fold(fold.classes);
  const Index columns = count_columns(prob, labels);
  for (Index i = 0; i < rows; ++i) {
    const Index truth = labels.class_of(i);
    const Index f = fold.code.empty() ? 0 : fold.class_of(i);
    if (truth < 0 || f < 0) continue;
    const double own = truth < columns ? prob[truth * rows + i] : 0;
    double squares = 0;
    Index ahead = 0;
    for (Index k = 0; k < columns; ++k) {
      const double p = prob[k * rows + i];
      const double error = p - static_cast<double>(k == truth);
      squares += error * error;
      ahead += static_cast<Index>(p > own) +
               static_cast<Index>(p == own && k < truth);
    }
    const double weight = labels.weight_of(i);
    Losses& sums = by_fold[f];
    sums.rows += weight;
    sums.correct += weight * static_cast<double>(ahead == 0);
    sums.log_loss -= weight * std::log(std::max(own, kLeastProbability));
    sums.brier += weight * (squares + static_cast<double>(truth >= columns));
  }
  return by_fold;
}

}  // namespace nbayes
