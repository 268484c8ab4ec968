// The inner loops, as a table of functions chosen for the processor at run
// time. vector_loops.h holds their one source.
#ifndef NBAYES_CORE_RUNTIME_VECTOR_OPS_H_
#define NBAYES_CORE_RUNTIME_VECTOR_OPS_H_

#include <algorithm>
#include <new>
#include <vector>

#include "core/runtime/base.h"

namespace nbayes {

// Loops over a tile run on to a multiple of this, so its buffers are padded.
inline constexpr Index kRowPadding = 32;

// Starts a buffer on a cache line, so that no vector straddles two.
template <typename T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kLine{64};
  LineAllocator() = default;
  template <typename U>
  explicit LineAllocator(const LineAllocator<U>& /*other*/) {}
  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), kLine));
  }
  void deallocate(T* data, std::size_t /*count*/) {
    ::operator delete(data, kLine);
  }
  bool operator==(const LineAllocator& /*other*/) const { return true; }
  bool operator!=(const LineAllocator& /*other*/) const { return false; }
};

using AlignedDoubles = std::vector<double, LineAllocator<double>>;

// Scores of a run of rows: class k of row i is at data[k * stride + i].
struct ScoreTile {
  double* data;
  Index rows;
  Index classes;
  Index stride;
  double* of_class(Index k) const { return data + k * stride; }
};

struct Moments {
  double weight = 0;
  double mean = 0;
  double squares = 0;  // The weighted sum of squares about the mean.

  // Chan, Golub and LeVeque's pairwise update (1979).
  void add(const Moments& other) {
    if (!(other.weight > 0)) return;
    // From the heavier side, whose digits a far, light one would round away.
    const bool heavier = weight >= other.weight;
    const double base = heavier ? mean : other.mean;
    const double gap = (heavier ? other.mean : mean) - base;
    const double total = weight + other.weight;
    const double move = gap * (std::min(weight, other.weight) / total);
    squares += other.squares + move * std::max(weight, other.weight) * gap;
    mean = base + move;
    weight = total;
  }
};

// Scores of the rows from `begin` up to `end`, with the class varying fastest.
// Each row is padded to `stride`, a multiple of kClassPadding.
struct ScoreBlock {
  double* data;
  Index begin;
  Index end;
  Index classes;
  Index stride;
};

inline constexpr Index kClassPadding = 4;

// Stored cells of a sparse column, and the range of values to accept.
struct CellRun {
  const int* row;
  const double* value;
  Index size;
  double least;
  double most;
};

// add_cells() prefetches cells, and their rows' scores, this far down a column.
// It leaves the first ones to its caller.
inline constexpr Index kCellsAhead = 128;
inline constexpr Index kScoresAhead = 12;

// A run of `rows` rows from `begin`, in `count` columns. `rows` is a multiple
// of kFloatPadding.
struct FloatColumns {
  const float* const* column;
  Index count;
  Index begin;
  Index rows;
};

inline constexpr Index kFloatPadding = 8;

inline Index padded_floats(Index count) {
  return ceil_div(count, kFloatPadding) * kFloatPadding;
}

struct Quadratic {
  const double* mean;
  const double* scale;
  const double* peak;
};

// What clean() found, as bits.
inline constexpr int kFoundInfinite = 1;
inline constexpr int kFoundNegative = 2;

struct VectorOps {
  const char* name;

  // Copies x, with infinities as NaN and the rest held within +-limit.
  int (*clean)(const double* x, Index count, double limit, double* out);

  // Whether all of `x`, and its padding, lies inside +-limit.
  bool (*is_clean)(const double* x, Index count, double limit);

  // The add_* functions take one value per row, and add nothing where `x` is
  // NaN. Coefficients have one entry per class.
  // peak - ((x - mean) * scale)^2, while the tile at `next` is prefetched.
  // Without `may_miss`, no value is NaN.
  void (*add_quadratic)(const double* x, bool may_miss, const Quadratic& terms,
                        ScoreTile scores, const double* next);
  // x * slope
  void (*add_scaled)(const double* x, const double* slope, ScoreTile scores);
  // row[k], given each row's own coefficients.
  void (*add_rows)(const double* const* row, ScoreTile scores);
  // piece[k] + t * (piece[classes + k] + t * piece[2 * classes + k]), where a
  // `t` that is NaN counts as 0.
  void (*add_pieces)(const double* const* piece, const double* t,
                     ScoreTile scores);

  // Adds value * slope to each cell's row. Stops at the first cell that is past
  // the block or out of range, and returns the number added.
  Index (*add_cells)(const CellRun& cells, const double* slope,
                     const ScoreBlock& scores);

  // Turns scores into probabilities, or their logs, in place. Returns false if
  // some row has no finite best score.
  bool (*softmax)(ScoreTile scores, bool take_log);

  // The moments of x[order[i]], skipping NaN. `weight` follows `order`, and
  // may be null. `count` values from `next` on are prefetched along the way.
  Moments (*moments)(const double* x, const int* order, const double* weight,
                     Index count, const double* next);

  // The sum of weight * exp(-(d^2 - nearest^2) * scale^2), with d = x - at.
  double (*gaussian_sum)(const double* at, const double* weight, Index count,
                         double x, double nearest, double scale);

  // Adds the columns' weighted sum to `sum`, and each one's product with
  // `other` to `dot`. `sum` and `other` start at the run's first row.
  void (*add_columns)(FloatColumns columns, const float* weight, float* sum);
  void (*dot_columns)(FloatColumns columns, const float* other, double* dot);
};

const VectorOps& baseline_ops();
const VectorOps& fastest_ops();

}  // namespace nbayes

#endif  // NBAYES_CORE_RUNTIME_VECTOR_OPS_H_
