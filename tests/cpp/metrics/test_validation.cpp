#include <cmath>

#include "core/metrics/validation.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

const Test losses("losses of rows worked by hand", [] {
  const Reals prob = {0.75, 0.5, 0.1, 0.25, 0.5, 0.9};
  const std::vector<int> code = {1, 2, kMissingInt};
  const Losses got = sum_losses(view(prob), {view(code), {}, 2});
  expect_near({got.correct, got.log_loss, got.brier},
              {1, -std::log(0.75 * 0.5), 0.125 + 0.5}, "losses");
});

}  // namespace
}  // namespace nbayes::testing
