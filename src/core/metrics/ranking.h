// How well each class's probability ranks its rows above the others.
#ifndef NBAYES_CORE_METRICS_RANKING_H_
#define NBAYES_CORE_METRICS_RANKING_H_

#include <array>
#include <vector>

#include "core/data/table.h"
#include "core/runtime/workers.h"

namespace nbayes {

inline constexpr Index kMostCutoffs = 1000;
inline constexpr int kProbabilityBins = 10;

// The rates of answering a class wherever its probability is at least `at`.
struct Cutoff {
  double at;
  double precision;
  double recall;
  double specificity;
};

// Weighted sums over the rows whose probability of a class lies in one tenth.
struct ProbabilityBin {
  double rows = 0;
  double predicted = 0;
  double observed = 0;
};

// A measure that has no rows to go on is NaN.
struct Ranking {
  double auc = kNaN;  // Against all the other rows.
  // The mean area against each other class that has a column and rows. Its mean
  // over the classes is the measure of Hand and Till (2001).
  double pairwise_auc = kNaN;
  double average_precision = kNaN;
  // The next three set the class against its rivals: the others with a column.
  // Kolmogorov and Smirnov's statistic: the widest gap between their two
  // distributions.
  double ks = kNaN;
  // The standard error of their area (DeLong et al., 1988), where a weight
  // counts rows.
  double auc_se = kNaN;
  // The least probable row of each tenth of their weight but the last. Tied
  // rows stay together, so there may be fewer than nine.
  std::vector<Index> deciles;
  std::vector<Cutoff> cutoffs;  // Ascending.
  std::array<ProbabilityBin, kProbabilityBins> bins;
};

// One Ranking for each column of `prob`, the softmax of the rows x classes
// `scores`. Probabilities that round to 0 or 1 are ordered by their log odds.
// As in sum_losses(), the labels may have more classes than there are columns.
// `ks`, `auc_se`, `deciles` and `bins` come with the cut-offs.
std::vector<Ranking> rank_classes(Span<const double> scores,
                                  Span<const double> prob, const Labels& labels,
                                  bool with_cutoffs, Workers& workers);

}  // namespace nbayes

#endif  // NBAYES_CORE_METRICS_RANKING_H_
