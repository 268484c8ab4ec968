// The five shapes of score term. A class's score is its offset plus one term
// per feature. Four shapes are here, where a missing value or an unknown level
// adds 0, and binned.h has the fifth. Every array has the class varying
// fastest.
#ifndef NBAYES_CORE_SCORE_TERMS_H_
#define NBAYES_CORE_SCORE_TERMS_H_

#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "core/data/table.h"
#include "core/runtime/vector_ops.h"
#include "core/score/binned.h"

namespace nbayes {

// peak - ((x - mean) * scale)^2. Values are held within +-limit[feature], past
// which the square could overflow.
struct QuadraticTerms {
  Span<const double> mean;
  Span<const double> scale;
  Span<const double> peak;
  Span<const double> limit;
};

// One column of `table` per level; feature j owns first[j] to first[j + 1].
struct LookupTerms {
  Span<const double> table;
  std::vector<Index> first;
};

// base + step * (x != 0) + slope * x + factorial * log(x!), for x >= 0. Any of
// the four may be empty.
struct LinearTerms {
  Span<const double> base;
  Span<const double> step;
  Span<const double> slope;
  Span<const double> factorial;
};

// A quadratic in x - knot, from the last knot at or below x, or else the first.
// Feature j owns knots first[j] to first[j + 1].
struct PiecewiseTerms {
  Span<const double> knots;
  Span<const double> coefficients;  // classes x 3 x knots
  Span<const double> limit;
  std::vector<Index> first;
};

// A term at or below `at` becomes `value`.
struct Floor {
  double at;
  double value;
};

struct Terms {
  std::variant<QuadraticTerms, LookupTerms, LinearTerms, PiecewiseTerms,
               BinnedTerms>
      shape;
  std::optional<Floor> floor;

  // Throws unless every array has the size that the scorer will read.
  void check(Index classes, Index features) const;
};

// Terms beside the data that they score.
struct Group {
  Terms terms;
  Table table;
};

// By group and feature, the kFound bits of values that the caller must report.
using Findings = std::map<std::pair<Index, Index>, int>;

// Counts are held below this, so that a sum of terms stays finite.
inline constexpr double kCountLimit = 1e280;

double log_factorial(double x);

// Adds one feature's terms to a tile of scores. It owns the scratch space, so
// each thread needs its own.
class TermScorer {
 public:
  TermScorer(Index classes, Index most_rows, const VectorOps& ops);

  // A tile of `rows` rows at `offset`, or at zero. It lasts until the next one.
  ScoreTile start_tile(Index rows, Span<const double> offset);

  // Reads feature `column` of the table from row `begin`, and scores it as
  // `feature`. Returns the kFound bits of the values. For binned terms,
  // `feature` is a term: see BinnedScorer::add_term().
  int add(const Terms& terms, Index feature, const Table& table, Index column,
          Index begin, ScoreTile scores);

  BinnedScorer& binned() { return binned_; }

 private:
  struct Input {
    const Table& table;
    Index column;
    Index begin;
    bool floored;
  };
  int read(const Input& input, Index rows, double limit);
  int add(const QuadraticTerms& terms, Index feature, const Input& input,
          ScoreTile scores);
  int add(const LookupTerms& terms, Index feature, const Input& input,
          ScoreTile scores);
  int add(const LinearTerms& terms, Index feature, const Input& input,
          ScoreTile scores);
  int add(const PiecewiseTerms& terms, Index feature, const Input& input,
          ScoreTile scores);
  int add(const BinnedTerms& terms, Index feature, const Input& input,
          ScoreTile scores);

  const VectorOps& ops_;
  Index classes_;
  Index stride_;
  AlignedDoubles scores_;
  AlignedDoubles unfloored_;
  AlignedDoubles values_;
  AlignedDoubles derived_;
  std::vector<int> codes_;
  std::vector<double> zeros_;
  std::vector<const double*> coefficients_;
  BinnedScorer binned_;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_SCORE_TERMS_H_
