#include <algorithm>

#include "core/clusters/folds.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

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

const Test folds("folds are even, within classes and overall",
                 [] { for_each_shape(Values::kReals, expect_even_folds); });

}  // namespace
}  // namespace nbayes::testing
