#include <algorithm>
#include <cmath>

#include "core/score/score.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

constexpr double kUntouched = -1;

// One fold's Gaussian terms.
struct Fold {
  explicit Fold(Shape shape)
      : mean(uniform(shape.classes * shape.features, -1, 1)),
        scale(uniform(length(mean), 0.1, 0.3)),
        peak(uniform(length(mean), -1, 0)),
        limit(shape.features, 1e100),
        offset(uniform(shape.classes, -3, 0)) {}

  // The same terms serve each of the tables.
  FoldModel model(Index tables) const {
    Terms terms;
    terms.shape =
        QuadraticTerms{view(mean), view(scale), view(peak), view(limit)};
    return {std::vector<Terms>(tables, terms), view(offset)};
  }

  Reals scores(const Data& data, Index row, Index tables) const {
    Reals score = offset;
    for (Index cell = 0; cell < length(mean); ++cell) {
      const double x = data.at(row, cell / data.classes);
      if (std::isnan(x)) continue;
      const double z = (x - mean[cell]) * scale[cell];
      score[cell % data.classes] +=
          static_cast<double>(tables) * (peak[cell] - z * z);
    }
    return score;
  }

  Reals mean, scale, peak, limit, offset;
};

void expect_fold_scores(Shape shape, Index count) {
  const Data data(shape, Values::kReals);
  const std::vector<Table> tables = {data.table(Form::kColumns),
                                     data.table(Form::kMatrix)};
  std::vector<Fold> folds;
  std::vector<FoldModel> models;
  folds.reserve(count);
  models.reserve(count);
  for (Index f = 0; f < count; ++f) {
    models.push_back(folds.emplace_back(shape).model(length(tables)));
  }

  // Squaring makes the first fold the largest, with several tiles at a stretch.
  const Reals draw = uniform(data.rows, 0, 1);
  std::vector<int> fold(data.rows, kMissingInt);
  Reals wanted(data.rows * data.classes, kUntouched);
  for (Index i = 0; i < data.rows; ++i) {
    if (i % 17 == 16) continue;
    const auto f = static_cast<int>(draw[i] * draw[i] * length(folds));
    fold[i] = f + 1;
    const Reals own = folds[f].scores(data, i, length(tables));
    for (Index k = 0; k < data.classes; ++k) {
      wanted[k * data.rows + i] = own[k];
    }
  }
  expect_of_every_engine(wanted, "fold scores", [&](Workers& workers) {
    Reals got(wanted.size(), kUntouched);
    score_folds(models, tables, view(fold), workers, {got.data(), length(got)});
    return got;
  });
}

const Test small("each row is scored by its own fold's model", [] {
  expect_fold_scores({1, 1, 2}, 3);
  expect_fold_scores({449, 3, 3}, 1);
  expect_fold_scores({2049, 3, 5}, 4);
});

// Rows times classes is past the size at which Workers starts threads.
const Test threaded("threads score folds side by side", [] {
  expect_fold_scores({45000, 2, 5}, 5);
});

const Test mismatched("a fold's model must match the data", [] {
  const Data data({10, 3, 2}, Values::kReals);
  const std::vector<int> fold(data.rows, 1);
  const Fold other({10, 3, 4});
  Reals scores(data.rows * data.classes);
  Workers workers = threaded_workers();
  expect_rejected("does not match", [&] {
    score_folds({other.model(1)}, {data.table(Form::kMatrix)}, view(fold),
                workers, {scores.data(), length(scores)});
  });
});

}  // namespace
}  // namespace nbayes::testing
