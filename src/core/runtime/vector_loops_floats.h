// The inner loops over columns of floats. Part of vector_loops.h.

using Floats = float __attribute__((vector_size(sizeof(Vec))));
constexpr Index kFloats = 2 * kLanes;
static_assert(kFloatPadding % kFloats == 0);

NBAYES_INLINE Floats load_floats(const float* from) {
  Floats v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

template <Index kColumns>
NBAYES_INLINE void add_some_columns(const float* const* column,
                                    const float* weight, Index begin,
                                    Index rows, float* sum) {
  const float* from[kColumns];
  Floats times[kColumns];
#pragma GCC unroll 4
  for (Index c = 0; c < kColumns; ++c) {
    from[c] = column[c] + begin;
    times[c] = weight[c] - Floats{};
  }
  for (Index i = 0; i < rows; i += kFloats) {
    Floats v = load_floats(sum + i);
#pragma GCC unroll 4
    for (Index c = 0; c < kColumns; ++c) {
      v += times[c] * load_floats(from[c] + i);
    }
    std::memcpy(sum + i, &v, sizeof v);
  }
}

NBAYES_TARGET void add_columns(FloatColumns columns, const float* weight,
                               float* sum) {
  const auto [column, count, begin, rows] = columns;
  Index c = 0;
  for (; c + 4 <= count; c += 4) {
    add_some_columns<4>(column + c, weight + c, begin, rows, sum);
  }
  for (; c < count; ++c) {
    add_some_columns<1>(column + c, weight + c, begin, rows, sum);
  }
}

template <Index kColumns>
NBAYES_INLINE void dot_some_columns(const float* const* column, Index begin,
                                    Index rows, const float* other,
                                    double* dot) {
  Floats sum[kColumns] = {};
  for (Index i = 0; i < rows; i += kFloats) {
    const Floats v = load_floats(other + i);
#pragma GCC unroll 8
    for (Index c = 0; c < kColumns; ++c) {
      sum[c] += v * load_floats(column[c] + begin + i);
    }
  }
#pragma GCC unroll 8
  for (Index c = 0; c < kColumns; ++c) {
    float total = 0;
    NBAYES_EACH_LANE(lane) total += sum[c][lane] + sum[c][lane + kLanes];
    dot[c] += total;
  }
}

NBAYES_TARGET void dot_columns(FloatColumns columns, const float* other,
                               double* dot) {
  const auto [column, count, begin, rows] = columns;
  Index c = 0;
  for (; c + 6 <= count; c += 6) {
    dot_some_columns<6>(column + c, begin, rows, other, dot + c);
  }
  for (; c < count; ++c) {
    dot_some_columns<1>(column + c, begin, rows, other, dot + c);
  }
}
