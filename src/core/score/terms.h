// The five shapes of score term. A class's score is its offset plus one term
// per feature. A missing value adds 0, unless it stands apart, and so does an
// unknown level. Every array has the class varying fastest.
#ifndef NBAYES_CORE_SCORE_TERMS_H_
#define NBAYES_CORE_SCORE_TERMS_H_

#include <optional>
#include <variant>
#include <vector>

#include "core/data/grid.h"
#include "core/data/table.h"
#include "core/runtime/vector_ops.h"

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

// A lookup on the cell that two features' bins share, with the first varying
// fastest. The data has a feature per axis, and `cells` has one per pair.
struct GridTerms {
  std::vector<Axis> axes;
  Span<const int> first;  // The 1-based axes of each pair.
  Span<const int> second;
  LookupTerms cells;
};

// A term at or below `at` becomes `value`.
struct Floor {
  double at;
  double value;
};

// Values that get a column of `table` in place of a piecewise or lookup term.
// NaN stands for a missing value, which is all that a lookup can set apart.
// Feature j owns first[j] to first[j + 1], and `first` is empty if none has
// any.
struct Apart {
  Span<const double> values;
  Span<const double> table;
  std::vector<Index> first;

  Index begin(Index feature) const {
    return first.empty() ? 0 : first[feature];
  }
  Index end(Index feature) const { return begin(feature + 1); }
  // The entry for the feature's missing values, or -1.
  Index missing_entry(Index feature) const;
};

struct Terms {
  std::variant<QuadraticTerms, LookupTerms, LinearTerms, PiecewiseTerms,
               GridTerms>
      shape;
  std::optional<Floor> floor;
  Apart apart = {};

  // Throws unless every array has the size that the scorer will read.
  void check(Index classes, Index features) const;
};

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
  // `feature`. Returns the kFound bits of the values. For a grid, the feature
  // is a pair and the values are its cell numbers.
  int add(const Terms& terms, Index feature, const Table& table, Index column,
          Index begin, ScoreTile scores);

 private:
  struct Input {
    const Table& table;
    Index column;
    Index begin;
    const Apart& apart;
    bool floored;
  };
  int read(const Input& input, Index rows, double limit);
  const double* missing_term(const Apart& apart, Index feature) const;
  void set_apart(const Apart& apart, Index feature, const double* x,
                 Index rows);
  int add(const QuadraticTerms& terms, Index feature, const Input& input,
          ScoreTile scores);
  int add(const LookupTerms& terms, Index feature, const Input& input,
          ScoreTile scores);
  int add(const LinearTerms& terms, Index feature, const Input& input,
          ScoreTile scores);
  int add(const PiecewiseTerms& terms, Index feature, const Input& input,
          ScoreTile scores);
  int add(const GridTerms& terms, Index feature, const Input& input,
          ScoreTile scores);

  const VectorOps& ops_;
  Index classes_;
  Index stride_;
  AlignedDoubles scores_;
  AlignedDoubles unfloored_;
  AlignedDoubles values_;
  AlignedDoubles given_;
  AlignedDoubles derived_;
  std::vector<int> codes_;
  std::vector<double> zeros_;
  std::vector<double> flat_pieces_;
  std::vector<const double*> coefficients_;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_SCORE_TERMS_H_
