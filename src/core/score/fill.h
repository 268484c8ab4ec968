// What stands in for a fitted term whose value is unknown. Correlated features
// get terms that partly cancel, so leaving one out is not neutral. The fill
// predicts it from the terms of a few others, and adds a constant.
#ifndef NBAYES_CORE_SCORE_FILL_H_
#define NBAYES_CORE_SCORE_FILL_H_

#include <array>
#include <cstdint>
#include <vector>

#include "core/score/group.h"

namespace nbayes {

// Each one more doubles a target's patterns, in the model and in its SQL.
inline constexpr Index kMostPredictors = 4;

// A piecewise or lookup feature. Its summary is its term for the class `high`
// less that for `low`.
struct FillInput {
  Index group;
  Index feature;
  Index high;
  Index low;
};

// A level that adds nothing, since training never had it, is kUnseen.
enum class Presence : std::uint8_t { kKnown, kMissing, kUnseen };

// Where `input` is unknown, class k gets constant[k, p] + slope[k] * the sum of
// weights[a, p] * the summary of from[a]. Bit a of the pattern p says whether
// from[a] is known.
struct FillTarget {
  // The predictors' summaries by row, NaN where unknown.
  using Summaries = std::array<const double*, kMostPredictors>;

  void add(const Summaries& summaries, Index row, ScoreTile scores) const;
  Index patterns() const { return Index{1} << length(from); }

  Index input = 0;
  bool missing =
      true;  // Whether missing values are filled, as unseen ones are.
  std::vector<Index> from;
  std::vector<double> slope;
  std::vector<double> weights;
  std::vector<double> constant;
};

struct Fill {
  // Throws unless every index and size is one that the Filler can read.
  void check(const std::vector<Group>& groups, Index classes) const;

  std::vector<FillInput> inputs;
  std::vector<FillTarget> targets;
};

// Reads a fill's inputs, up to `most_rows` at a time. Each thread needs its
// own.
class FillReader {
 public:
  FillReader(const std::vector<Group>& groups, Index classes, Index most_rows,
             const VectorOps& ops);

  // Each result lasts until the next call. The first is null if all are known.
  const Presence* presence(const FillInput& input, Index begin, Index rows);
  ScoreTile terms(const FillInput& input, Index begin, Index rows);

  std::vector<double> summary(const FillInput& input, Index begin, Index rows);

 private:
  const std::vector<Group>& groups_;
  Index classes_;
  TermScorer scorer_;
  std::vector<double> numbers_;
  std::vector<int> codes_;
  std::vector<Presence> presence_;
};

// Adds the fill to the tile of scores that starts at row `begin`.
void add_fill(const Fill& fill, FillReader& reader, Index begin,
              ScoreTile scores);

}  // namespace nbayes

#endif  // NBAYES_CORE_SCORE_FILL_H_
