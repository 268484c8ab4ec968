#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/density/kernel.h"
#include "density/samples.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

constexpr LatticeRule kRule{kInfinity, 0.06};

// Log-uniform sizes of both signs, of which about this share are zeros.
Reals with_zeros(Index count, double share) {
  Reals values = uniform(count, -1, 1);
  const Reals draw = uniform(count, 0, 1);
  for (Index i = 0; i < count; ++i) {
    const double size = draw[i] < share ? 0 : std::exp(9 * values[i]);
    values[i] = i % 50 == 0 ? -size : size;
  }
  return values;
}

Bins merge_halves(const Reals& values) {
  const auto middle = values.begin() + length(values) / 2;
  Sample both = bin_sample({{values.begin(), middle}, {}}, kRule).cells;
  const Sample rest = bin_sample({{middle, values.end()}, {}}, kRule).cells;
  for (Index i = 0; i < length(rest.at); ++i) {
    both.add(rest.at[i], rest.weight[i]);
  }
  return bin_sample(both, kRule);
}

const Test tally("a sample is tallied as by a map", [] {
  for (const Index count : {0, 1, 24, 25, 3000, 40000}) {
    for (const bool weighted : {false, true}) {
      Sample sample{with_zeros(count, 0.3), uniform(weighted * count, 1, 2)};
      std::map<double, double> wanted;
      for (Index i = 0; i < count; ++i) {
        wanted[sample.at[i]] += weighted ? sample.weight[i] : 1;
      }
      sort_and_tally(sample);
      expect(sample.at.size() == wanted.size(), "the number of values");
      Index i = 0;
      for (const auto& [at, weight] : wanted) {
        expect(sample.at[i] == at && sample.weight[i] == weight, "a value");
        ++i;
      }
    }
  }
});

const Test merged_iqr("random halves merge to the IQR of the whole", [] {
  for (const double share : {0.0, 0.01, 0.3, 0.73, 0.735, 0.74, 0.9}) {
    for (const Reals& values :
         {with_zeros(100000, share), uniform(100000, share, 1)}) {
      expect(merge_halves(values).iqr == bin_sample({values, {}}, kRule).iqr,
             "the IQR");
    }
  }
});

const Test within_step("a value lies within the step of a bin", [] {
  for (const Reals& values :
       {uniform(8192, 0, 1), uniform(60000, 1e9, 1e9 + 1),
        with_zeros(60000, 0.02), with_zeros(200000, 0.5)}) {
    const Bins bins = bin_sample({values, {}}, kRule);
    const Reals& at = bins.cells.at;
    expect((bins.step == 0) == (length(values) <= 8192), "joined if large");
    expect(bins.step == 0 || 3 * at.size() < 2 * values.size(), "fewer bins");
    for (const double value : values) {
      const auto bin =
          std::lower_bound(at.begin(), at.end(), value - bins.step);
      expect(bin != at.end() && *bin <= value + bins.step, "the nearest bin");
    }
  }
});

const Test gaps("missing values change neither the weight nor the IQR", [] {
  for (const Index every : {1, 2, 7, 39999}) {
    Reals values = uniform(40000, 0, 1);
    Reals present;
    for (Index i = 0; i < length(values); ++i) {
      if (i % every == every - 1) {
        present.push_back(values[i]);
      } else {
        values[i] = i % 2 == 0 ? kNaN : kInfinity;
      }
    }
    const Bins bins = bin_sample({values, {}}, kRule);
    const Reals& weight = bins.cells.weight;
    expect(std::accumulate(weight.begin(), weight.end(), 0.0) ==
               static_cast<double>(present.size()),
           "the weight");
    expect(bins.iqr == bin_sample({present, {}}, kRule).iqr, "the IQR");
    expect((bins.step == 0) == (length(present) <= 8192), "joined if large");
  }
});

const Test common("a common value keeps a bin of its own", [] {
  Reals values = uniform(50000, -1, 1);
  std::fill_n(values.begin(), 1000, 0.1);
  const Sample cells = bin_sample({values, {}}, kRule).cells;
  const auto bin = std::find(cells.at.begin(), cells.at.end(), 0.1);
  expect(bin != cells.at.end() && cells.weight[bin - cells.at.begin()] == 1000,
         "the bin");
});

const Test light("a far value of tiny weight leaves the moments alone", [] {
  const Reals x = {1e20, 2, 3, 4};
  const Reals weight = {1e-300, 1, 1, 1};
  const std::vector<int> order = {0, 1, 2, 3};
  for (const VectorOps* ops : {&baseline_ops(), &fastest_ops()}) {
    const Moments whole =
        ops->moments(x.data(), order.data(), weight.data(), 4, x.data());
    Moments added;
    for (const int i : order) added.add({weight[i], x[i], 0});
    for (const Moments& moments : {whole, added}) {
      expect_near({moments.mean, moments.squares}, {3, 2}, "moments");
    }
  }
});

}  // namespace
}  // namespace nbayes::testing
