#include <cmath>

#include "core/metrics/losses.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

const Test losses("losses of rows worked by hand", [] {
  const Reals prob = {0.75, 0.5, 0.1, 0.25, 0.5, 0.9};
  const std::vector<int> code = {1, 2, kMissingInt};
  const Losses got =
      sum_losses(view(prob), {view(code), {}, 2}, {{}, {}, 1})[0];
  expect_near({got.correct, got.log_loss, got.brier},
              {1, -std::log(0.75 * 0.5), 0.125 + 0.5}, "losses");
});

const Test by_fold("log losses by fold of rows worked by hand", [] {
  const Reals prob = {0.5, 0.75, 0.1, kNaN, 0.5, 0.25, 0.9, kNaN};
  const std::vector<int> code = {1, 2, 2, 1};
  const std::vector<int> fold = {1, 1, 2, kMissingInt};
  const Reals weight = {1, 3, 2, 1};
  const auto got = sum_losses(view(prob), {view(code), view(weight), 2},
                              {view(fold), {}, 2});
  expect_near({got[0].rows, got[0].log_loss, got[1].rows, got[1].log_loss},
              {4, -std::log(0.5 * std::pow(0.25, 3)), 2, -2 * std::log(0.9)},
              "losses");
});

}  // namespace
}  // namespace nbayes::testing
