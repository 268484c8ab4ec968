// Scores the pairs of a grid, a tile of rows at a time.
#ifndef NBAYES_CORE_SCORE_PAIR_SCORE_H_
#define NBAYES_CORE_SCORE_PAIR_SCORE_H_

#include <vector>

#include "core/score/terms.h"

namespace nbayes {

// It owns the scratch space, so each thread needs its own.
class PairScorer {
 public:
  // Adds every pair, from row `begin` of a table of the axes.
  void add(const GridTerms& terms, const Table& table, Index begin,
           ScoreTile scores);

 private:
  std::vector<int> bins_;  // rows x axes
  std::vector<double> zeros_;
  AlignedDoubles by_row_;  // classes x rows, as a cell's terms are.
};

}  // namespace nbayes

#endif  // NBAYES_CORE_SCORE_PAIR_SCORE_H_
