// What stands in for a fitted term whose value is unknown. Correlated features
// get terms that partly cancel, so leaving one out is not neutral. The
// imputation predicts it from the terms of a few others, and adds a constant.
#ifndef NBAYES_CORE_SCORE_IMPUTATION_H_
#define NBAYES_CORE_SCORE_IMPUTATION_H_

#include <vector>

#include "core/score/terms.h"

namespace nbayes {

// Each one more doubles a target's patterns, in the model and in its SQL.
inline constexpr Index kMostPredictors = 4;

// A binned term of one axis. Its summary is what it adds to the class `high`
// less what it adds to `low`. It is unseen in the "(other)" bin and at a level
// whose summary is 0, and known unless it is unseen or missing.
struct ImputationInput {
  Index term;
  Index high;
  Index low;
};

// Where `input` is not known, class k gets constant[k, p] + slope[k] * the sum
// of weights[a, p] * the summary of from[a]. Bit a of the pattern p says
// whether from[a] is known.
struct ImputationTarget {
  Index patterns() const { return Index{1} << length(from); }

  Index input = 0;
  // Whether missing values are imputed, as unseen ones are.
  bool missing = true;
  std::vector<Index> from;
  Span<const double> slope;
  Span<const double> weights;
  Span<const double> constant;
};

struct Imputation {
  // Throws unless every index and size is one that add() can read.
  void check(const std::vector<Group>& groups, Index classes) const;

  // Adds to the tile of scores that starts at row `begin`.
  void add(const std::vector<Group>& groups, Index begin,
           ScoreTile scores) const;

  std::vector<ImputationInput> inputs;
  std::vector<ImputationTarget> targets;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_SCORE_IMPUTATION_H_
