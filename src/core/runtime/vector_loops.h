// The one source of the inner loops that vector_ops.h describes.
// vector_ops.cpp includes it once per instruction set, with kName, kLanes and
// NBAYES_TARGET set, so it has no include guard. It uses the vector types that
// GCC and Clang share, because -O2 alone does not vectorise these loops.

using Vec = double __attribute__((vector_size(kLanes * sizeof(double))));
using Mask = decltype(Vec{} < Vec{});
using Bits = std::uint64_t __attribute__((vector_size(sizeof(Vec))));

#define NBAYES_INLINE NBAYES_TARGET inline __attribute__((always_inline))
#define NBAYES_EACH_LANE(lane) \
  _Pragma("GCC unroll 8") for (Index lane = 0; (lane) < kLanes; ++(lane))

NBAYES_INLINE Vec splat(double value) { return value - Vec{}; }

NBAYES_INLINE Vec load(const double* from) {
  Vec v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

// For the last few values of an array that has no padding.
NBAYES_INLINE Vec load_up_to(const double* from, Index count, double filler) {
  Vec v = splat(filler);
  NBAYES_EACH_LANE(lane) {
    if (lane < count) v[lane] = from[lane];
  }
  return v;
}

NBAYES_INLINE void store(double* to, Vec v) { std::memcpy(to, &v, sizeof v); }

NBAYES_INLINE void add_to(double* to, Vec v) { store(to, load(to) + v); }

constexpr Index kDoublesPerLine = 8;

NBAYES_INLINE Vec keep(Mask mask, Vec v) {
  return reinterpret_cast<Vec>(mask & reinterpret_cast<Mask>(v));
}

NBAYES_INLINE Mask is_number(Vec v) {
  return v == v;  // NOLINT(misc-redundant-expression): false for NaN.
}

NBAYES_INLINE bool all_of(Mask mask) {
  std::int64_t all = -1;
  NBAYES_EACH_LANE(lane) all &= mask[lane];
  return all != 0;
}

// Both keep a NaN in `v`.
NBAYES_INLINE Vec at_most(Vec v, Vec bound) { return bound < v ? bound : v; }
NBAYES_INLINE Vec at_least(Vec v, Vec bound) { return bound > v ? bound : v; }

NBAYES_INLINE double sum_lanes(Vec v) {
  double sum = 0;
  NBAYES_EACH_LANE(lane) sum += v[lane];
  return sum;
}

NBAYES_INLINE Vec gather(const double* const* from, Index offset) {
  Vec v{};
  NBAYES_EACH_LANE(lane) v[lane] = from[lane][offset];
  return v;
}

// exp(x) for x <= 0, to rounding error; 0 below the normal doubles. It splits
// x into n log(2) + r, and sums r's Taylor series.
NBAYES_INLINE Vec exp_nonpositive(Vec x) {
  const Vec lowest = splat(-708.0);
  const Mask in_range = x >= lowest;
  x = at_least(x, lowest);
  // Adding 1.5 * 2^52 rounds to a whole number, held in the low bits.
  const Vec shifted = x * 1.4426950408889634 + 0x1.8p52;
  const Vec n = shifted - 0x1.8p52;
  const Vec r = x - n * 0x1.62e42fee00000p-1 - n * 0x1.a39ef35793c76p-33;
  const Vec r2 = r * r;
  // The even and odd terms are two chains that run side by side.
  Vec even = r2 * (1.0 / 479001600) + 1.0 / 3628800;
  Vec odd = r2 * (1.0 / 39916800) + 1.0 / 362880;
  even = even * r2 + 1.0 / 40320;
  odd = odd * r2 + 1.0 / 5040;
  even = even * r2 + 1.0 / 720;
  odd = odd * r2 + 1.0 / 120;
  even = even * r2 + 1.0 / 24;
  odd = odd * r2 + 1.0 / 6;
  even = even * r2 + 0.5;
  const Vec series = (odd * r + even) * r2 + r + 1.0;
  const Bits exponent = (reinterpret_cast<Bits>(shifted) + 1023) << 52;
  return keep(in_range, series * reinterpret_cast<Vec>(exponent));
}

struct Cleaner {
  Vec limit{};
  Vec least{};    // Of the finite values.
  Vec largest{};  // Of all the values' sizes.

  NBAYES_INLINE Vec clean(Vec v) {
    largest = at_least(largest, keep(Mask{} + INT64_MAX, v));
    // 0 * v is 0, or NaN for an infinity.
    const Vec cleaned = at_least(at_most(v, limit), -limit) + 0 * v;
    least = at_most(least, cleaned);
    return cleaned;
  }
};

NBAYES_TARGET int clean(const double* x, Index count, double limit,
                        double* out) {
  Cleaner cleaner{splat(limit)};
  Index i = 0;
#pragma GCC unroll 2
  for (; i + kLanes <= count; i += kLanes) {
    store(out + i, cleaner.clean(load(x + i)));
  }
  store(out + i, cleaner.clean(load_up_to(x + i, count - i, kNaN)));
  int found = 0;
  NBAYES_EACH_LANE(lane) {
    if (cleaner.least[lane] < 0) found |= kFoundNegative;
    if (cleaner.largest[lane] == kInfinity) found |= kFoundInfinite;
  }
  return found;
}

NBAYES_TARGET bool is_clean(const double* x, Index count, double limit) {
  for (Index i = 0; i < count; i += kRowPadding) {
    Mask within = Mask{} - 1;
#pragma GCC unroll 16
    for (Index at = 0; at < kRowPadding; at += kLanes) {
      within &= keep(Mask{} + INT64_MAX, load(x + i + at)) < limit;
    }
    if (!all_of(within)) return false;
  }
  return true;
}

// Takes a few vectors of rows through all the classes, so that they and any
// masks stay in registers.
template <bool kMayMiss>
NBAYES_INLINE void add_quadratic_rows(const double* x, const Quadratic terms,
                                      ScoreTile scores, const double* next) {
  constexpr Index kVectors = kMayMiss ? 4 : 8;
  static_assert(kRowPadding % (kVectors * kLanes) == 0);
  for (Index i = 0; i < scores.rows; i += kVectors * kLanes) {
    Vec values[kVectors];
    Mask present[kVectors];
#pragma GCC unroll 8
    for (Index v = 0; v < kVectors; ++v) {
      values[v] = load(x + i + v * kLanes);
      present[v] = is_number(values[v]);
      if (v * kLanes % kDoublesPerLine == 0) prefetch(next, i + v * kLanes);
    }
    for (Index k = 0; k < scores.classes; ++k) {
      const Vec mean = splat(terms.mean[k]);
      const Vec scale = splat(terms.scale[k]);
      const Vec peak = splat(terms.peak[k]);
      double* sum = scores.of_class(k) + i;
#pragma GCC unroll 8
      for (Index v = 0; v < kVectors; ++v) {
        const Vec z = (values[v] - mean) * scale;
        const Vec term = peak - z * z;
        add_to(sum + v * kLanes, kMayMiss ? keep(present[v], term) : term);
      }
    }
  }
}

NBAYES_TARGET void add_quadratic(const double* x, bool may_miss,
                                 const Quadratic& terms, ScoreTile scores,
                                 const double* next) {
  if (may_miss) {
    add_quadratic_rows<true>(x, terms, scores, next);
  } else {
    add_quadratic_rows<false>(x, terms, scores, next);
  }
}

NBAYES_TARGET void add_scaled(const double* x, const double* slope,
                              ScoreTile scores) {
  for (Index k = 0; k < scores.classes; ++k) {
    const Vec class_slope = splat(slope[k]);
    double* sum = scores.of_class(k);
    for (Index i = 0; i < scores.rows; i += kLanes) {
      const Vec v = load(x + i);
      add_to(sum + i, keep(is_number(v), v) * class_slope);
    }
  }
}

NBAYES_TARGET void add_rows(const double* const* row, ScoreTile scores) {
  for (Index i = 0; i < scores.rows; i += kLanes) {
    const double* from[kLanes];
    NBAYES_EACH_LANE(lane) from[lane] = row[i + lane];
    for (Index k = 0; k < scores.classes; ++k) {
      add_to(scores.of_class(k) + i, gather(from, k));
    }
  }
}

NBAYES_TARGET void add_pieces(const double* const* piece, const double* t,
                              ScoreTile scores) {
  const Index classes = scores.classes;
  for (Index i = 0; i < scores.rows; i += kLanes) {
    const double* from[kLanes];
    NBAYES_EACH_LANE(lane) from[lane] = piece[i + lane];
    const Vec offset = keep(is_number(load(t + i)), load(t + i));
    for (Index k = 0; k < classes; ++k) {
      const Vec slope =
          gather(from, classes + k) + offset * gather(from, 2 * classes + k);
      add_to(scores.of_class(k) + i, gather(from, k) + offset * slope);
    }
  }
}

// Takes kVectors vectors of classes, from class `first` on. With their number
// known to the compiler, their slopes stay in registers.
template <Index kVectors>
NBAYES_INLINE Index add_cell_vectors(const CellRun cells, const double* slope,
                                     const ScoreBlock scores, Index first) {
  const Index classes = scores.classes - first;
  if constexpr (kVectors > 1) {
    if (classes <= (kVectors - 1) * kLanes) {
      return add_cell_vectors<kVectors - 1>(cells, slope, scores, first);
    }
  }
  constexpr Index kLast = (kVectors - 1) * kLanes;
  Vec slopes[kVectors];
#pragma GCC unroll 10
  for (Index k = 0; k < kLast; k += kLanes) {
    slopes[k / kLanes] = load(slope + first + k);
  }
  slopes[kVectors - 1] = load_up_to(slope + first + kLast, classes - kLast, 0);
  const auto place = [=](Index row) {
    return (row - scores.begin) * scores.stride + first;
  };
  Index i = 0;
  for (; i < cells.size && cells.row[i] < scores.end; ++i) {
    const double value = cells.value[i];
    if (!(value >= cells.least && value <= cells.most)) break;
    const Index soon = cells.row[std::min(i + kScoresAhead, cells.size - 1)];
#pragma GCC unroll 10
    for (Index k = 0; k <= kLast; k += kDoublesPerLine) {
      prefetch(scores.data, place(std::min(soon, scores.end - 1)) + k);
    }
    prefetch(cells.row, i + kCellsAhead);
    prefetch(cells.value, i + kCellsAhead);
    double* sum = scores.data + place(cells.row[i]);
#pragma GCC unroll 10
    for (Index v = 0; v < kVectors; ++v) {
      add_to(sum + v * kLanes, value * slopes[v]);
    }
  }
  return i;
}

NBAYES_TARGET Index add_cells(const CellRun& cells, const double* slope,
                              const ScoreBlock& scores) {
  constexpr Index kMostVectors = 10;
  static_assert(kClassPadding % kLanes == 0);
  Index added = 0;
  for (Index k = 0; k < scores.classes; k += kMostVectors * kLanes) {
    added = add_cell_vectors<kMostVectors>(cells, slope, scores, k);
  }
  return added;
}

NBAYES_TARGET bool softmax(ScoreTile scores, bool take_log) {
  bool finite = true;
  for (Index i = 0; i < scores.rows; i += kLanes) {
    Vec best = load(scores.data + i);
    for (Index k = 1; k < scores.classes; ++k) {
      best = at_least(best, load(scores.of_class(k) + i));
    }
    Vec total{};
    for (Index k = 0; k < scores.classes; ++k) {
      double* cell = scores.of_class(k) + i;
      const Vec behind = load(cell) - best;
      const Vec odds = exp_nonpositive(behind);
      total += is_number(behind) ? odds : behind;
      store(cell, take_log ? behind : odds);
    }
    NBAYES_EACH_LANE(lane) finite &= total[lane] >= 1;
    if (take_log) {
      NBAYES_EACH_LANE(lane) total[lane] = std::log(total[lane]);
    }
    const Vec inverse = 1.0 / total;
    for (Index k = 0; k < scores.classes; ++k) {
      double* cell = scores.of_class(k) + i;
      store(cell, take_log ? load(cell) - total : load(cell) * inverse);
    }
  }
  return finite;
}

#include "core/runtime/vector_loops_doubles.h"

#include "core/runtime/vector_loops_floats.h"

constexpr VectorOps kOps = {kName,      clean,    is_clean,     add_quadratic,
                            add_scaled, add_rows, add_pieces,   add_cells,
                            softmax,    moments,  gaussian_sum, add_columns,
                            dot_columns};

#undef NBAYES_EACH_LANE
#undef NBAYES_INLINE
