#include "validation.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace nbayes {
namespace {

// One row that a model rules out must not make the log loss infinite.
constexpr double kLeastProbability = 1e-15;

}  // namespace

void deal_folds(const Labels& labels, int folds, std::uint32_t seed,
                int* fold) {
  require(folds > 0, "There must be a fold.");
  const Index rows = labels.code.size;
  // Class k draws from deck[next[k]] up to deck[end[k]].
  std::vector<Index> next(labels.classes);
  std::vector<Index> end(labels.classes);
  for (Index i = 0; i < rows; ++i) {
    const Index k = labels.class_of(i);
    if (k >= 0) ++end[k];
  }
  for (Index k = 1; k < labels.classes; ++k) {
    next[k] = end[k - 1];
    end[k] += end[k - 1];
  }
  std::vector<int> deck(rows);
  int last = 0;
  for (int& card : deck) card = last = last == folds ? 1 : last + 1;
  // std::shuffle() differs between libraries, and a seed must not.
  std::mt19937 random(seed);
  for (Index i = 0; i < rows; ++i) {
    const Index k = labels.class_of(i);
    fold[i] = kMissingInt;
    if (k < 0) continue;
    const auto left = static_cast<std::uint64_t>(end[k] - next[k]);
    const Index drawn = next[k] + static_cast<Index>((random() * left) >> 32U);
    fold[i] = deck[drawn];
    deck[drawn] = deck[next[k]++];
  }
}

Losses sum_losses(Span<const double> prob, const Labels& labels) {
  const Index rows = labels.code.size;
  Losses sums;
  if (rows == 0) return sums;
  const Index columns = prob.size / rows;
  require(prob.size == rows * columns &&
              (labels.weight.empty() || labels.weight.size == rows),
          "The probabilities, the classes and the weights differ in length.");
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

}  // namespace nbayes
