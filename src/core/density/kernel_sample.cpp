// Sorting a sample, and joining its values on a lattice.
#include <algorithm>
#include <cmath>

#include "core/data/sort.h"
#include "core/density/kernel.h"

namespace nbayes {

void sort_and_tally(Sample& sample) {
  struct Value {
    double key;
    double weight;
  };
  const Index count = length(sample.at);
  std::vector<Value> values(2 * count);
  for (Index i = 0; i < count; ++i) {
    values[i] = {sample.at[i], sample.weight.empty() ? 1 : sample.weight[i]};
  }
  sort_by_key(values.data(), values.data() + count, count);
  sample.weight.resize(count);
  Index kept = 0;
  for (Index i = 0; i < count; ++i) {
    if (kept > 0 && values[i].key == sample.at[kept - 1]) {
      sample.weight[kept - 1] += values[i].weight;
    } else {
      sample.at[kept] = values[i].key;
      sample.weight[kept++] = values[i].weight;
    }
  }
  sample.at.resize(kept);
  sample.weight.resize(kept);
}

double lattice_step(double step) {
  return std::isnormal(step) ? std::ldexp(1.0, std::ilogb(step)) : 0;
}

void join_cells(Span<const double> at, Span<const double> weight, double step,
                Sample& cells) {
  const double per_step = step > 0 ? 1 / step : 0;
  for (Index i = 0; i < at.size;) {
    const double first = at[i];
    const double end = (std::floor(first * per_step) + 1) * step;
    // Far from 0, neighbouring doubles are more than a step apart.
    const bool joins = step > 0 && end - first <= step;
    double total = weight[i];
    double offsets = 0;
    for (++i; joins && i < at.size && at[i] < end; ++i) {
      total += weight[i];
      offsets += weight[i] * (at[i] - first);
    }
    cells.add(std::min(first + offsets / total, at[i - 1]), total);
  }
}

}  // namespace nbayes
