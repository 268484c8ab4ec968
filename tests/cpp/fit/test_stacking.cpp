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

const Test weights("fitted weights leave the loss no slope", [] {
  const Rows rows;
  const BinnedRows sample = rows.sample();
  const Index stride = HeldOutLayout(sample).stride;
  std::vector<float> terms(stride * kColumns);
  StackingProblem problem;
  for (Index j = 0; j < kColumns; ++j) {
    std::copy_n(&rows.values[j * kRows], kRows, &terms[j * stride]);
    problem.terms.push_back(&terms[j * stride]);
  }
  const std::vector<int> tie = {1, 2, 3, 4, 5, 6};
  const Reals zeros(kColumns + 2);
  problem.tie = view(tie);
  problem.offset = {zeros.data(), 2};
  problem.centre = problem.penalty = view(zeros);
  Reals fitted = zeros;
  Reals prob(2 * kRows);
  Workers workers = threaded_workers();
  stack_learners(sample, problem, workers, fitted.data(), prob.data());

  Reals slope(kColumns);
  for (Index i = 0; i < kRows; ++i) {
    double odds = fitted[kColumns + 1] - fitted[kColumns];
    for (Index j = 0; j < kColumns; ++j) {
      odds += fitted[j] * rows.values[j * kRows + i];
    }
    const double p = 1 / (1 + std::exp(-odds));
    expect_near(prob[kRows + i], p, 1e-5, "a probability");
    for (Index j = 0; j < kColumns; ++j) {
      slope[j] += rows.weight[i] * (p - (rows.code[i] - 1)) *
                  rows.values[j * kRows + i] / kRows;
    }
  }
  for (const double own : slope) expect_near(own, 0, 1e-4, "the slope");
});

}  // namespace
}  // namespace nbayes::testing
