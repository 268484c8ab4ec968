#include <algorithm>
#include <cmath>

#include "core/fit/calibration.h"
#include "core/metrics/validation.h"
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
