#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fit/word_weights.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

struct Result {
  Reals scores;
  Reals slope;
};

// Holds out every second row, in three folds.
Result fit(const Data& data, Form form, Workers& workers) {
  std::vector<int> row;
  std::vector<int> fold;
  Reals weight;
  for (int i = 0; i < data.rows; i += 2) {
    row.push_back(i + 1);
    fold.push_back(i % 3 + 1);
    weight.push_back(data.weight[i]);
  }
  Result out{Reals(row.size() * data.classes),
             Reals(data.classes * data.features)};
  fit_word_weights(data.table(form), data.labels(true),
                   {view(row), view(fold), view(weight), true, 1e-9}, workers,
                   {out.scores.data(), length(out.scores)},
                   {out.slope.data(), length(out.slope)});
  return out;
}

// Class k's log ratios, for the presence of each feature.
Reals plain_ratios(const Data& data, Index k) {
  const Labels labels = data.labels(true);
  Reals own(data.features, 1);
  Reals others(data.features, 1);
  for (Index j = 0; j < data.features; ++j) {
    for (Index i = 0; i < data.rows; ++i) {
      if (labels.class_of(i) < 0 || !(data.at(i, j) > 0)) continue;
      (labels.class_of(i) == k ? own : others)[j] += data.weight[i];
    }
  }
  const double totals = std::accumulate(own.begin(), own.end(), 0.0) /
                        std::accumulate(others.begin(), others.end(), 0.0);
  for (Index j = 0; j < data.features; ++j) {
    own[j] = std::log(own[j] / others[j] / totals);
  }
  return own;
}

// Rows x classes: weight * (truth - probability), at the best intercepts.
Reals plain_residuals(const Data& data, const Reals& slope) {
  const Index classes = data.classes;
  const Labels labels = data.labels(true);
  Reals odds(data.rows * classes, 1);
  for (Index c = 0; c < length(odds); ++c) {
    for (Index j = 0; j < data.features; ++j) {
      if (!(data.at(c / classes, j) > 0)) continue;
      odds[c] *= std::exp(slope[j * classes + c % classes]);
    }
  }
  Reals intercept(classes);
  Reals residual(odds.size());
  for (int round = 0; round < 100; ++round) {
    Reals factor(classes);
    Reals gradient(classes);
    Reals curvature(classes);
    for (Index k = 0; k < classes; ++k) factor[k] = std::exp(intercept[k]);
    for (Index i = 0; i < data.rows; ++i) {
      if (labels.class_of(i) < 0) continue;
      const double* own = &odds[i * classes];
      const double total =
          std::inner_product(own, own + classes, factor.begin(), 0.0);
      for (Index k = 0; k < classes; ++k) {
        const double prob = own[k] * factor[k] / total;
        residual[i * classes + k] =
            data.weight[i] *
            (static_cast<double>(labels.class_of(i) == k) - prob);
        gradient[k] += residual[i * classes + k];
        curvature[k] += data.weight[i] * prob;
      }
    }
    for (Index k = 0; k < (classes == 2 ? 1 : classes); ++k) {
      intercept[k] += (gradient[k] - intercept[k] / 100) / curvature[k];
    }
  }
  return residual;
}

// At the minimum, a slope is its squared ratio times the residuals' sum over
// the rows that hold the term. That sum magnifies the rounding of the floats.
const Test optimum("word weights minimise the penalised loss", [] {
  for (const Index classes : {2, 3, 9, 37}) {
    const Data data({1200, 6, classes}, Values::kCounts);
    Workers workers = threaded_workers();
    const Reals slope = fit(data, Form::kSparse, workers).slope;
    const Reals residual = plain_residuals(data, slope);
    for (Index k = 0; k < (classes == 2 ? 1 : classes); ++k) {
      const Reals ratio = plain_ratios(data, k);
      for (Index j = 0; j < data.features; ++j) {
        double sum = 0;
        for (Index i = 0; i < data.rows; ++i) {
          if (data.at(i, j) > 0) sum += residual[i * classes + k];
        }
        expect_near(slope[j * classes + k], ratio[j] * ratio[j] * sum, 1e-3,
                    "a slope");
      }
    }
  }
});

const Test forms("word weights are the same for every form and engine", [] {
  const Data data({2000, 7, 3}, Values::kCounts);
  const auto both = [&](Form form, Workers& workers) {
    Result out = fit(data, form, workers);
    out.scores.insert(out.scores.end(), out.slope.begin(), out.slope.end());
    return out.scores;
  };
  Workers first = threaded_workers();
  const Reals wanted = both(Form::kSparse, first);
  for (const Form form : data.forms()) {
    expect_of_every_engine(wanted, "word weights", [&](Workers& workers) {
      return both(form, workers);
    });
  }
});

const Test refused("word weights refuse rows that they cannot hold out", [] {
  const Data data({10, 3, 2}, Values::kCounts);
  const std::vector<std::vector<int>> plans = {
      {0, 1, 1, 1}, {11, 1, 1, 1}, {1, 2, 0, 1}, {1, 2, 101, 1}};
  for (const std::vector<int>& plan : plans) {
    expect_rejected("held-out row", [&] {
      const Reals weight(2, 1);
      Reals scores(4);
      Reals slope(6);
      Workers workers = threaded_workers();
      fit_word_weights(
          data.table(Form::kSparse), data.labels(false),
          {{plan.data(), 2}, {&plan[2], 2}, view(weight), false, 0}, workers,
          {scores.data(), 4}, {slope.data(), 6});
    });
  }
});

}  // namespace
}  // namespace nbayes::testing
