#include <algorithm>
#include <cmath>

#include "core/score/score.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

// Random tables over each feature and the next, on axes of 0 to 5 breaks.
struct Grid {
  explicit Grid(const Data& data) {
    terms.cells.first = {0};
    for (Index a = 0; a < data.features; ++a) {
      terms.axes.push_back(data.kind == Values::kLevels
                               ? Axis::of_levels(kLevels)
                               : Axis::of_breaks({breaks.data(), (a + 5) % 6}));
    }
    for (Index a = 0; a < data.features; ++a) {
      const Index b = (a + 1) % data.features;
      first.push_back(static_cast<int>(a + 1));
      second.push_back(static_cast<int>(b + 1));
      terms.cells.first.push_back(terms.cells.first.back() +
                                  terms.axes[a].size * terms.axes[b].size);
    }
    table = uniform(data.classes * terms.cells.first.back(), -2, 2);
    terms.first = view(first);
    terms.second = view(second);
    terms.cells.table = view(table);
  }

  Index bin(Index a, double x) const {
    if (!terms.axes[a].numeric) return static_cast<Index>(x) - 1;
    return std::count_if(breaks.begin(),
                         breaks.begin() + terms.axes[a].breaks.size,
                         [&](double at) { return at <= x; });
  }

  Reals plain_scores(const Data& data) const {
    Reals scores(data.rows * data.classes);
    for (Index i = 0; i < data.rows; ++i) {
      for (Index a = 0; a < data.features; ++a) {
        const Index b = second[a] - 1;
        if (!std::isfinite(data.at(i, a) + data.at(i, b))) continue;
        const Index cell = terms.cells.first[a] + bin(a, data.at(i, a)) +
                           bin(b, data.at(i, b)) * terms.axes[a].size;
        for (Index k = 0; k < data.classes; ++k) {
          scores[k * data.rows + i] += table[cell * data.classes + k];
        }
      }
    }
    return scores;
  }

  // The data's many zeros fall on a break.
  Reals breaks = {-1, 0, 0.5, 2, 3};
  std::vector<int> first;
  std::vector<int> second;
  Reals table;
  GridTerms terms;
};

Reals scores_of(const GridTerms& terms, const Data& data, Form form,
                Workers& workers) {
  const Reals offset(data.classes);
  Reals got(data.rows * data.classes);
  score_rows({{{terms, {}}, data.table(form)}}, data.rows, view(offset),
             workers, {Prediction::Type::kLogJoint, nullptr, got.data(), {}});
  return got;
}

void expect_pairs(const Data& data) {
  const Grid grid(data);
  const Reals wanted = grid.plain_scores(data);
  for (const Form form : data.forms()) {
    expect_of_every_engine(wanted, "pairs", [&](Workers& workers) {
      return scores_of(grid.terms, data, form, workers);
    });
  }
}

const Test numbers("grid terms on numbers",
                   [] { for_each_shape(Values::kReals, expect_pairs); });
const Test levels("grid terms on levels",
                  [] { for_each_shape(Values::kLevels, expect_pairs); });
const Test infinite("an infinity on an axis adds nothing", [] {
  Data data({40, 3, 2}, Values::kReals);
  data.set(0, 0, kInfinity);
  data.set(1, 1, kInfinity);
  data.set(39, 2, -kInfinity);
  expect_pairs(data);
});

const Test folds("grid terms in folds", [] {
  const Data data({3000, 4, 2}, Values::kReals);
  const Grid grid(data);
  const Reals wanted = grid.plain_scores(data);
  std::vector<int> fold(data.rows);
  for (Index i = 0; i < data.rows; ++i) fold[i] = static_cast<int>(i % 2 + 1);
  const Reals offset(data.classes);
  const FoldModel model{{{grid.terms, {}}}, view(offset)};
  expect_of_every_engine(wanted, "fold scores", [&](Workers& workers) {
    Reals got(wanted.size());
    score_folds({model, model}, {data.table(Form::kColumns)}, view(fold),
                workers, {got.data(), length(got)});
    return got;
  });
});

const Test damaged("a damaged grid is refused", [] {
  const Data data({10, 3, 2}, Values::kReals);
  const std::vector<void (*)(Grid&)> damages = {
      [](Grid& grid) { grid.first[0] = 0; },
      [](Grid& grid) { grid.second[1] = 4; },
      [](Grid& grid) { grid.first[2] = kMissingInt; },
      [](Grid& grid) { grid.first[0] = 2; },
      [](Grid& grid) { grid.breaks[1] = 9; },
      [](Grid& grid) { grid.breaks[0] = kNaN; },
      [](Grid& grid) { --grid.terms.second.size; },
      [](Grid& grid) { --grid.terms.cells.table.size; },
      [](Grid& grid) { ++grid.terms.axes[1].breaks.size; },
      [](Grid& grid) { grid.terms.axes.pop_back(); }};
  for (const auto damage : damages) {
    Grid grid(data);
    damage(grid);
    expect_rejected("damaged", [&] {
      Workers workers = threaded_workers();
      scores_of(grid.terms, data, Form::kMatrix, workers);
    });
  }
});

}  // namespace
}  // namespace nbayes::testing
