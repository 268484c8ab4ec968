#include "core/metrics/validation.h"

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
  require(prob.size == rows * columns &&
              (labels.weight.empty() || labels.weight.size == rows),
          "The probabilities, the classes and the weights differ in length.");
  return columns;
}

Losses sum_losses(Span<const double> prob, const Labels& labels) {
  const Index rows = labels.code.size;
  Losses sums;
  const Index columns = count_columns(prob, labels);
  for (Index i = 0; i < rows; ++i) {
    const Index truth = labels.class_of(i);
    if (truth < 0) continue;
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
    sums.correct += weight * static_cast<double>(ahead == 0);
    sums.log_loss -= weight * std::log(std::max(own, kLeastProbability));
    sums.brier += weight * (squares + static_cast<double>(truth >= columns));
  }
  return sums;
}

std::vector<double> fold_log_losses(Span<const double> prob,
                                    const Labels& labels, const Labels& fold) {
  const Index rows = labels.code.size;
  require(
      count_columns(prob, labels) == labels.classes && fold.code.size == rows,
      "The probabilities, the classes and the folds differ in size.");
  std::vector<double> loss(fold.classes);
  std::vector<double> weight(fold.classes);
  for (Index i = 0; i < rows; ++i) {
    const Index truth = labels.class_of(i);
    const Index f = fold.class_of(i);
    if (truth < 0 || f < 0) continue;
    const double own = std::max(prob[truth * rows + i], kLeastProbability);
    loss[f] -= labels.weight_of(i) * std::log(own);
    weight[f] += labels.weight_of(i);
  }
  for (Index f = 0; f < fold.classes; ++f) loss[f] /= weight[f];
  return loss;
}

std::vector<ProbabilityBin> bin_probabilities(Span<const double> prob,
                                              const Labels& labels, int bins) {
  require(bins > 0, "There must be a bin.");
  const Index rows = labels.code.size;
  const Index columns = count_columns(prob, labels);
  std::vector<ProbabilityBin> result(columns * bins);
  for (Index k = 0; k < columns; ++k) {
    for (Index i = 0; i < rows; ++i) {
      const Index truth = labels.class_of(i);
      if (truth < 0) continue;
      const double p = prob[k * rows + i];
      require(p >= 0 && p <= 1, "A probability is not between 0 and 1.");
      ProbabilityBin& bin =
          result[k * bins + std::min(static_cast<int>(p * bins), bins - 1)];
      const double weight = labels.weight_of(i);
      bin.rows += weight;
      bin.predicted += weight * p;
      bin.observed += weight * static_cast<double>(truth == k);
    }
  }
  return result;
}

}  // namespace nbayes
