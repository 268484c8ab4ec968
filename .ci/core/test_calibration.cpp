#include <algorithm>
#include <cmath>

#include "core/calibration.h"
#include "core/validation.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

// On the knots -1, 0, 1 and 2, a value's share is a tent around each.
void expect_knot_counts(const Data& data) {
  constexpr Index kKnots = 4;
  Reals knots(kKnots * data.features);
  Reals wanted(data.classes * length(knots));
  for (Index knot = 0; knot < length(knots); ++knot) {
    knots[knot] = static_cast<double>(knot % kKnots - 1);
    for (Index i = 0; i < data.rows; ++i) {
      const double x = data.at(i, knot / kKnots);
      if (data.code[i] == kMissingInt || std::isnan(x)) continue;
      const double gap = std::abs(std::clamp(x, -1.0, 2.0) - knots[knot]);
      wanted[knot * data.classes + data.code[i] - 1] +=
          data.weight[i] * std::max(1 - gap, 0.0);
    }
  }
  std::vector<Index> first(data.features + 1);
  for (Index j = 0; j < length(first); ++j) first[j] = j * kKnots;
  for (const Form form : data.forms()) {
    expect_of_every_engine(wanted, "knot counts", [&](Workers& workers) {
      Reals got(wanted.size());
      knot_counts(data.table(form), data.labels(true), view(knots), first,
                  workers, got.data());
      return got;
    });
  }
}

// The gradient by the weights, that by the offsets, and then the loss.
Reals plain_log_loss(const Data& data, const WeightedTerms& model) {
  const Index weights = model.weights.size;
  Reals result(weights + data.classes + 1);
  for (Index i = 0; i < data.rows; ++i) {
    if (data.code[i] == kMissingInt) continue;
    Reals odds(model.offset.data, model.offset.data + data.classes);
    for (Index w = 0; w < weights; ++w) {
      odds[w / data.features] +=
          model.weights[w] * model.terms[w * data.rows + i];
    }
    double total = 0;
    for (double& value : odds) total += value = std::exp(value);
    const Index truth = data.code[i] - 1;
    const auto residual = [&](Index k) {
      return data.weight[i] * (odds[k] / total - (k == truth ? 1 : 0));
    };
    for (Index w = 0; w < weights; ++w) {
      result[w] += residual(w / data.features) * model.terms[w * data.rows + i];
    }
    for (Index k = 0; k < data.classes; ++k) result[weights + k] += residual(k);
    result.back() -= data.weight[i] * std::log(odds[truth] / total);
  }
  return result;
}

void expect_log_loss(const Data& data) {
  const Reals weights = uniform(data.features * data.classes, 0, 1);
  const Reals terms = uniform(data.rows * length(weights), -1, 1);
  const Reals offset = uniform(data.classes, -1, 0);
  const WeightedTerms model{view(terms), view(weights), view(offset)};
  const Reals wanted = plain_log_loss(data, model);
  expect_of_every_engine(wanted, "log loss", [&](Workers& workers) {
    Reals got(wanted.size() - 1);
    const double loss =
        weighted_log_loss(model, data.labels(true), workers, got.data());
    got.push_back(loss);
    return got;
  });
}

void expect_even_folds(const Data& data) {
  constexpr int kFolds = 7;
  std::vector<int> fold(data.rows);
  deal_folds(data.labels(false), kFolds, 1, fold.data());
  // Of each class, and then of all.
  std::vector<Reals> sizes(data.classes + 1, Reals(kFolds));
  for (Index i = 0; i < data.rows; ++i) {
    expect((fold[i] == kMissingInt) == (data.code[i] == kMissingInt),
           "the rows with no fold");
    if (fold[i] == kMissingInt) continue;
    ++sizes[data.code[i] - 1].at(fold[i] - 1);
    ++sizes.back()[fold[i] - 1];
  }
  for (const Reals& size : sizes) {
    const auto [least, most] = std::minmax_element(size.begin(), size.end());
    expect(*most - *least <= 1, "the folds are uneven");
  }
}

const Test knots("knot counts equal a sum of tents",
                 [] { for_each_shape(Values::kReals, expect_knot_counts); });
const Test loss("the log loss and its gradient equal a loop",
                [] { for_each_shape(Values::kReals, expect_log_loss); });
const Test folds("folds are even, within classes and overall",
                 [] { for_each_shape(Values::kReals, expect_even_folds); });

const Test losses("losses of rows worked by hand", [] {
  const Reals prob = {0.75, 0.5, 0.1, 0.25, 0.5, 0.9};
  const std::vector<int> code = {1, 2, kMissingInt};
  const Losses got = sum_losses(view(prob), {view(code), {}, 2});
  expect_near({got.correct, got.log_loss, got.brier},
              {1, -std::log(0.75 * 0.5), 0.125 + 0.5}, "losses");
});

}  // namespace
}  // namespace nbayes::testing
