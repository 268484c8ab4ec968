#include "core/score/reasons.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

// Row 1 has values 1, 3, 4 and 5, row 2 has none, and row 3 has value 2.
const Reals kValues = {1, 2, 0, 5, kNaN, 3, 1, 4, 7, 0};
const std::vector<int> kRow = {1, 3, 1, 1, 1};
const std::vector<int> kBest = {2, 1, 1};
const std::vector<int> kSecond = {1, 2, 2};

std::vector<int> lead(const std::vector<int>& row, Index top, Reals& others) {
  return leading_values(
      {view(kValues), view(row), view(kBest), view(kSecond), 2}, top,
      {others.data(), length(others)});
}

const Test ranks("reasons are ranked by row, with ties in order", [] {
  Reals others(6);
  expect(lead(kRow, 9, others) == std::vector<int>{3, 1, 4, 5, 2}, "all");
  expect_near(others, Reals(6), "nothing is left");
  expect(lead({1, 3, 1, 1, 2}, 1, others) == std::vector<int>{3, 5, 2}, "one");
  expect_near(others, {6, 0, 0, 10, 0, 0}, "the rest are summed");
});

const Test sizes("reasons of rows that do not exist are rejected", [] {
  Reals others(6);
  expect_rejected("rows", [&] { lead({1, 4, 1, 1, 1}, 1, others); });
  expect_rejected("rows", [&] { lead({1, kMissingInt, 1, 1, 1}, 1, others); });
  expect_rejected("rows", [&] { lead({1, 1}, 1, others); });
});

}  // namespace
}  // namespace nbayes::testing
