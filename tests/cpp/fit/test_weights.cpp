// The threaded steps of a fit with weights, on one sample of two classes.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fit/calibration.h"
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
      fold.push_back(static_cast<int>(i % kFolds + 1));
      for (Index j = 0; j < kColumns; ++j) {
        values[j * kRows + i] += 0.5 * static_cast<double>(i % 2);
      }
    }
  }
  Sample sample() const { return {{view(code), view(weight), 2}, view(fold)}; }

  Reals values;
  std::vector<int> code;
  std::vector<int> fold;
  Reals weight = uniform(kRows, 0.5, 1.5);
};

void expect_pair_counts(const Data& data) {
  const Reals breaks = {0, 1};
  Pairs pairs;
  pairs.axes.assign(data.features, Axis::of_breaks(view(breaks)));
  const std::vector<int> first(data.features, 1);
  std::vector<int> second(data.features);
  std::iota(second.begin(), second.end(), 1);
  pairs.first = view(first);
  pairs.second = view(second);
  const auto bin = [](double x) { return Index{x >= 0} + Index{x >= 1}; };
  Reals wanted(9 * data.features * data.classes);
  for (Index j = 0; j < data.features; ++j) {
    for (Index i = 0; i < data.rows; ++i) {
      const double a = data.at(i, 0);
      const double b = data.at(i, j);
      if (data.code[i] == kMissingInt || std::isnan(a + b)) continue;
      const Index cell = 9 * j + bin(a) + 3 * bin(b);
      wanted[cell * data.classes + data.code[i] - 1] += data.weight[i];
    }
  }
  for (const Form form : data.forms()) {
    expect_of_every_engine(wanted, "pair counts", [&](Workers& workers) {
      Reals got(wanted.size());
      pair_counts(data.table(form), data.labels(true), pairs, workers,
                  got.data());
      return got;
    });
  }
}

const Test counts("pair counts equal a plain tally",
                  [] { for_each_shape(Values::kReals, expect_pair_counts); });

const Test weights("fitted weights leave the loss no slope", [] {
  const Rows rows;
  const Sample sample = rows.sample();
  const Index stride = TermLayout(sample).stride;
  std::vector<float> terms(stride * kColumns);
  WeightProblem problem;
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
  fit_weights(sample, problem, workers, fitted.data(), prob.data());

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

// A uniform column of width 2 has variance 1/3, so the slope is 0.5 / (1/3).
const Test linear("the linear term is Fisher's discriminant", [] {
  const Rows rows;
  const Sample sample = rows.sample();
  const Reals knots = {0, 2.5, 0, 2.5, 0, 2.5, 0, 2.5, 0, 2.5, 0, 2.5};
  const Reals whole(2 * knots.size(), 1);
  Reals place = rows.values;
  for (double& own : place) own /= 2.5;
  const Cells cells{
      {0, 2, 4, 6, 8, 10, 12}, view(knots), view(whole), view(place)};
  const std::vector<int> keep = {kColumns};
  std::vector<float> held_out(TermLayout(sample).term_size());
  Reals table(whole.size());
  Workers workers = threaded_workers();
  linear_terms(sample, cells, {false, view(keep), 0, 1e-9, 0}, workers,
               held_out.data(), table.data());
  for (Index j = 0; j < kColumns; ++j) {
    const double* own = &table[4 * j];
    const double rise = (own[3] - own[2]) - (own[1] - own[0]);
    expect_near(rise / 2.5, 1.5, 0.05, "a column's slope");
  }
});

// In four bins a side, the classes lie on opposite squares of a checkerboard.
const Test scores("only a pair that tells gets a high score", [] {
  const Rows rows;
  const Sample sample = rows.sample();
  const std::vector<int> first = {1, 1, 2};
  const std::vector<int> second = {2, 3, 3};
  BinnedPairs pairs{{{3, Axis::of_levels(4)}, view(first), view(second)}, {}};
  for (const double x : uniform(3 * kRows, 0, 4)) {
    pairs.bins.push_back(static_cast<int>(x));
  }
  for (Index i = 0; i < kRows; ++i) {
    int& bin = pairs.bins[kRows + i];
    bin = bin / 2 * 2 + (pairs.bins[i] + rows.code[i]) % 2;
  }
  const Reals even(2 * kRows, 0.5);
  Reals z(3);
  Workers workers = threaded_workers();
  pair_scores(sample, pairs, {0.1, 0.5, 10, 4}, view(even), workers, z.data());
  // A term that is always right scores the root of the number of rows.
  expect_near(z[0], std::sqrt(kRows), 0.02, "the telling pair");
  expect(std::max(std::abs(z[1]), std::abs(z[2])) < 5, "the idle pairs");
});

}  // namespace
}  // namespace nbayes::testing
