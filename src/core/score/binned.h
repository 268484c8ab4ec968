// Terms that are tables over the bins of one or two features: all the terms of
// a fitted model's numbers and factors, and of a scorecard.
#ifndef NBAYES_CORE_SCORE_BINNED_H_
#define NBAYES_CORE_SCORE_BINNED_H_

#include <vector>

#include "core/data/axis.h"
#include "core/runtime/vector_ops.h"

namespace nbayes {

inline constexpr Index kNoAxis = -1;

// R/term-term.R makes the list that this is a view of.
struct Term {
  bool is_pair() const { return second != kNoAxis; }

  Index first = 0;  // Its axes, of which the first varies fastest.
  Index second = kNoAxis;
  Span<const double> table;  // classes x entries
  // Whether a regular value lies on the line between the knots on either side
  // of it. Outside the knots the term is flat.
  bool interpolates = false;
};

// Terms may share an axis. The data has a feature for each axis.
struct BinnedTerms {
  // Whether every index and size is one that the scorer can read.
  bool is_whole(Index classes) const;

  std::vector<Axis> axes;
  std::vector<Term> terms;
};

// Adds terms to a tile of scores. It owns the scratch space, so each thread
// needs its own.
class BinnedScorer {
 public:
  // Adds every term, from row `begin`. Returns the axes that met an infinity.
  std::vector<Index> add(const BinnedTerms& terms, const Table& table,
                         Index begin, ScoreTile scores);

  // Adds one term at the values of feature `column`: numbers or levels for a
  // term of one axis, and 1-based entries for a pair.
  void add_term(const BinnedTerms& terms, const Term& term, const Table& table,
                Index column, Index begin, ScoreTile scores);

 private:
  void start(ScoreTile scores);
  void finish(ScoreTile scores) const;
  bool add_single(const Axis& axis, const Term& term, const Table& table,
                  Index column, Index begin);

  Index rows_ = 0;
  Index classes_ = 0;
  std::vector<double> by_row_;  // The scores, as classes x rows like a table.
  std::vector<double> numbers_;
  std::vector<int> bins_;
  std::vector<int> pair_bins_;  // rows x the axes of pairs
};

}  // namespace nbayes

#endif  // NBAYES_CORE_SCORE_BINNED_H_
