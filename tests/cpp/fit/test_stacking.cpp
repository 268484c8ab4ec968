#include <algorithm>
#include <cmath>

#include "core/fit/stacking.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

constexpr Index kRows = 40001;
constexpr Index kColumns = 6;

// Each column is higher by 0.5 in the second class.
struct Rows {
  Rows() : values(uniform(kRows * kColumns, 0, 2)) {
    for (Index i = 0; i < kRows; ++i) {
      code.push_back(static_cast<int>(i % 2 + 1));
      for (Index j = 0; j < kColumns; ++j) {
        values[j * kRows + i] += 0.5 * static_cast<double>(i % 2);
      }
    }
  }
  BinnedRows sample() const { return {{view(code), view(weight), 2}, {}}; }

  Reals values;
  std::vector<int> code;
  Reals weight = uniform(kRows, 0.5, 1.5);
};

const Test weights("the loss and its slope are those of a plain loop", [] {
  const Rows rows;
  const BinnedRows sample = rows.sample();
  const Index stride = HeldOutLayout(sample).stride;
  std::vector<float> values(stride * kColumns);
  std::vector<const float*> terms;
  for (Index j = 0; j < kColumns; ++j) {
    std::copy_n(&rows.values[j * kRows], kRows, &values[j * stride]);
    terms.push_back(&values[j * stride]);
  }
  const Reals parameters = uniform(kColumns + 2, -1, 1);
  Reals prob(2 * kRows);
  Workers workers = threaded_workers();
  const Reals sums = StackingLoss(sample, terms, view(parameters))
                         .evaluate(workers, prob.data());

  Reals wanted(kColumns + 3);
  for (Index i = 0; i < kRows; ++i) {
    double odds = parameters[kColumns + 1] - parameters[kColumns];
    for (Index j = 0; j < kColumns; ++j) {
      odds += parameters[j] * rows.values[j * kRows + i];
    }
    const double p = 1 / (1 + std::exp(-odds));
    expect_near(prob[kRows + i], p, 1e-5, "a probability");
    const double residual = rows.weight[i] * (p - (rows.code[i] - 1));
    for (Index j = 0; j < kColumns; ++j) {
      wanted[j] += residual * rows.values[j * kRows + i];
    }
    wanted[kColumns] -= residual;
    wanted[kColumns + 1] += residual;
    wanted.back() -= rows.weight[i] * std::log(rows.code[i] == 2 ? p : 1 - p);
  }
  for (Index p = 0; p < length(wanted); ++p) {
    expect_near(sums[p] / kRows, wanted[p] / kRows, 1e-5,
                "a slope or the loss");
  }
});

}  // namespace
}  // namespace nbayes::testing
