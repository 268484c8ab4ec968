// The inner loops of moments and kernel sums: a part of vector_loops.h, which
// includes it once per instruction set.

struct ShiftedSums {
  Vec weight{};
  Vec sum{};
  Vec squares{};

  NBAYES_INLINE void add(Vec deviation, Vec row_weight) {
    const Mask present = is_number(deviation);
    const Vec kept = keep(present, deviation);
    const Vec weighted = kept * row_weight;
    weight += keep(present, row_weight);
    sum += weighted;
    squares += weighted * kept;
  }
};

NBAYES_INLINE Vec gather(const double* x, const int* order) {
  Vec v{};
  NBAYES_EACH_LANE(lane) v[lane] = x[order[lane]];
  return v;
}

// Sums are taken about a value of the data, so an offset of 1e9 costs no
// digits and a constant column gives exactly zero. It is among the heaviest,
// since one of tiny weight may lie any number of sds from the mean.
template <bool kWeighted>
NBAYES_INLINE Moments shifted_moments(const double* x, const int* order,
                                      const double* weight, Index count,
                                      const double* next) {
  Index i = 0;
  while (i < count && std::isnan(x[order[i]])) ++i;
  if (i == count) return {};
  Index heaviest = i;
  if constexpr (kWeighted) {
    double most = weight[i];
    for (Index at = i + 1; at < count; ++at) {
      if (weight[at] > 2 * most && !std::isnan(x[order[at]])) {
        heaviest = at;
        most = weight[at];
      }
    }
  }
  const double shift = x[order[heaviest]];
  if (std::isinf(shift)) return {1, shift, 0};
  ShiftedSums sums;
  const Vec ones = splat(1);
  for (; i + kDoublesPerLine <= count; i += kDoublesPerLine) {
    prefetch(next, i);
#pragma GCC unroll 4
    for (Index at = i; at < i + kDoublesPerLine; at += kLanes) {
      sums.add(gather(x, order + at) - shift,
               kWeighted ? load(weight + at) : ones);
    }
  }
  double total = sum_lanes(sums.weight);
  double sum = sum_lanes(sums.sum);
  double squares = sum_lanes(sums.squares);
  prefetch(next, i);
  for (; i < count; ++i) {
    const double deviation = x[order[i]] - shift;
    if (std::isnan(deviation)) continue;
    const double row_weight = kWeighted ? weight[i] : 1;
    total += row_weight;
    sum += row_weight * deviation;
    squares += row_weight * deviation * deviation;
  }
  squares -= sum * (sum / total);
  return {total, shift + sum / total, squares < 0 ? 0 : squares};
}

NBAYES_TARGET Moments moments(const double* x, const int* order,
                              const double* weight, Index count,
                              const double* next) {
  return weight == nullptr
             ? shifted_moments<false>(x, order, weight, count, next)
             : shifted_moments<true>(x, order, weight, count, next);
}

// Factored, so that the nearest point's exponent is exactly 0 far out.
NBAYES_INLINE Vec relative_kernel(Vec distance, double nearest, double scale) {
  return exp_nonpositive(((nearest - distance) * scale) *
                         ((nearest + distance) * scale));
}

NBAYES_TARGET double gaussian_sum(const double* at, const double* weight,
                                  Index count, double x, double nearest,
                                  double scale) {
  Vec sum{};
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    sum += load(weight + i) * relative_kernel(x - load(at + i), nearest, scale);
  }
  const Vec rest = load_up_to(at + i, count - i, at[0]);
  sum += load_up_to(weight + i, count - i, 0) *
         relative_kernel(x - rest, nearest, scale);
  return sum_lanes(sum);
}
