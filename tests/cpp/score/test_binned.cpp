#include <algorithm>
#include <cmath>

#include "core/score/score.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

// Random tables for each feature and for its pair with the next. Numbers have 0
// to 5 breaks, and every other one has a curve and a special value.
struct Model {
  explicit Model(const Data& data) : classes(data.classes) {
    for (Index level = 0; level < kLevels; ++level) {
      level_bins.push_back(static_cast<int>(level % 3));
    }
    for (Index a = 0; a < data.features; ++a) {
      const Index count = (a + 5) % 6;
      const Index odd = a % 2;
      terms.axes.push_back(data.kind == Values::kLevels
                               ? Axis::of_levels(view(level_bins))
                               : Axis::of_breaks({breaks.data(), count},
                                                 {special.data(), odd},
                                                 {knots.data(), count + 1}));
    }
    for (Index a = 0; a < data.features; ++a) {
      add_term(a, kNoAxis, terms.axes[a].numeric && a % 2 == 1);
      add_term(a, (a + 1) % data.features, false);
    }
  }

  void add_term(Index a, Index b, bool interpolates) {
    const Index width = b == kNoAxis ? 1 : terms.axes[b].size();
    tables.push_back(uniform(classes * terms.axes[a].size() * width, -2, 2));
    terms.terms.push_back({a, b, view(tables.back()), interpolates});
  }

  Index bin(Index a, double x) const {
    const Axis& axis = terms.axes[a];
    if (!std::isfinite(x)) return axis.size() - 1;
    if (!axis.numeric) {
      const int own = level_bins[static_cast<Index>(x) - 1];
      return own == 0 ? axis.regular : own - 1;
    }
    if (!axis.special.empty() && x == special[0]) return axis.regular;
    return std::count_if(breaks.begin(), breaks.begin() + axis.breaks.size,
                         [&](double at) { return at <= x; });
  }

  double plain_term(const Term& term, const Data& data, Index i,
                    Index k) const {
    const Axis& axis = terms.axes[term.first];
    const auto at = [&](Index entry) {
      return term.table[entry * classes + k];
    };
    const double x = data.at(i, term.first);
    const Index own = bin(term.first, x);
    if (term.is_pair()) {
      return at(own + axis.size() * bin(term.second, data.at(i, term.second)));
    }
    if (!term.interpolates || own >= axis.regular) return at(own);
    if (x <= knots[0]) return at(0);
    for (Index b = 1; b < axis.regular; ++b) {
      const double onward = (x - knots[b - 1]) / (knots[b] - knots[b - 1]);
      if (onward <= 1) return (1 - onward) * at(b - 1) + onward * at(b);
    }
    return at(axis.regular - 1);
  }

  Reals plain_scores(const Data& data) const {
    Reals scores(data.rows * classes);
    for (const Term& term : terms.terms) {
      for (Index k = 0; k < classes; ++k) {
        for (Index i = 0; i < data.rows; ++i) {
          scores[k * data.rows + i] += plain_term(term, data, i, k);
        }
      }
    }
    return scores;
  }

  Index classes;
  // The data's many zeros fall on a break, or are special.
  Reals breaks = {-1, 0, 0.5, 2, 3};
  Reals knots = {-2, -0.5, 0.25, 1, 2.5, 4};
  Reals special = {0};
  std::vector<int> level_bins;
  std::vector<Reals> tables;
  BinnedTerms terms;
};

Reals scores_of(const BinnedTerms& terms, const Data& data, Form form,
                Workers& workers, const Imputation& imputation = {}) {
  const Reals offset(data.classes);
  Reals got(data.rows * data.classes);
  score_rows({{{terms, {}}, data.table(form)}}, data.rows, view(offset),
             workers, {Prediction::Type::kLogJoint, nullptr, got.data(), {}},
             imputation);
  return got;
}

void expect_scores(const Data& data) {
  const Model model(data);
  const Reals wanted = model.plain_scores(data);
  for (const Form form : data.forms()) {
    expect_of_every_engine(wanted, "binned scores", [&](Workers& workers) {
      return scores_of(model.terms, data, form, workers);
    });
  }
}

const Test numbers("binned terms on numbers",
                   [] { for_each_shape(Values::kReals, expect_scores); });
const Test levels("binned terms on levels",
                  [] { for_each_shape(Values::kLevels, expect_scores); });
const Test infinite("an infinity on an axis is missing", [] {
  Data data({40, 3, 2}, Values::kReals);
  data.set(0, 0, kInfinity);
  data.set(1, 1, kInfinity);
  data.set(39, 1, -kInfinity);
  expect_scores(data);
});

const Test folds("binned terms in folds", [] {
  const Data data({3000, 4, 2}, Values::kReals);
  const Model model(data);
  const Reals wanted = model.plain_scores(data);
  std::vector<int> fold(data.rows);
  for (Index i = 0; i < data.rows; ++i) fold[i] = static_cast<int>(i % 2 + 1);
  const Reals offset(data.classes);
  const FoldModel own{{{model.terms, {}}}, view(offset)};
  expect_of_every_engine(wanted, "fold scores", [&](Workers& workers) {
    Reals got(wanted.size());
    score_folds({own, own}, {data.table(Form::kColumns)}, view(fold), workers,
                {got.data(), length(got)});
    return got;
  });
});

const Test imputed("a missing value's term is imputed from another", [] {
  Data data({3000, 2, 2}, Values::kReals);
  data.set(0, 0, kNaN);
  data.set(1, 0, kNaN);
  data.set(1, 1, kNaN);
  const Model model(data);
  const Reals slope = {-1, 2};
  const Reals weights = {0, 0.5};
  const Reals constant = {1, 2, 3, 4};
  const Imputation imputation{
      {{0, 1, 0}, {2, 1, 0}},
      {{0, true, {1}, view(slope), view(weights), view(constant)}}};
  Reals wanted = model.plain_scores(data);
  const Term& other = model.terms.terms[2];
  for (Index i = 0; i < data.rows; ++i) {
    const double summary = model.plain_term(other, data, i, 1) -
                           model.plain_term(other, data, i, 0);
    for (Index k = 0; k < 2 && std::isnan(data.at(i, 0)); ++k) {
      wanted[k * data.rows + i] +=
          std::isnan(data.at(i, 1)) ? constant[k]
                                    : constant[2 + k] + slope[k] * summary / 2;
    }
  }
  expect_of_every_engine(wanted, "imputed scores", [&](Workers& workers) {
    return scores_of(model.terms, data, Form::kMatrix, workers, imputation);
  });
});

const Test damaged("damaged binned terms are refused", [] {
  const Data data({10, 4, 2}, Values::kReals);
  const std::vector<void (*)(Model&)> damages = {
      [](Model& model) { model.terms.terms[0].first = -1; },
      [](Model& model) { model.terms.terms[1].second = 4; },
      [](Model& model) { model.terms.terms[1].second = -2; },
      [](Model& model) { model.terms.terms[0].first = 1; },
      [](Model& model) { model.terms.terms[1].interpolates = true; },
      [](Model& model) { --model.terms.terms[3].table.size; },
      [](Model& model) { model.breaks[1] = 9; },
      [](Model& model) { model.breaks[4] = kNaN; },
      [](Model& model) { model.knots[1] = 9; },
      [](Model& model) { model.special[0] = kNaN; },
      [](Model& model) { ++model.terms.axes[1].breaks.size; },
      [](Model& model) { --model.terms.axes[3].knots.size; },
      [](Model& model) { model.terms.axes.pop_back(); }};
  for (const auto damage : damages) {
    Model model(data);
    damage(model);
    expect_rejected("damaged", [&] {
      Workers workers = threaded_workers();
      scores_of(model.terms, data, Form::kMatrix, workers);
    });
  }
});

}  // namespace
}  // namespace nbayes::testing
