#include <algorithm>
#include <cmath>
#include <deque>

#include "core/score/score.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

using Type = Prediction::Type;

// Random terms of one shape, and the formula that terms.h gives for them.
struct Model {
  Span<const double> keep(const Reals& array) {
    return view(arrays.emplace_back(array));
  }
  Span<const double> draw(Index count, double from, double to) {
    return keep(uniform(count, from, to));
  }
  double term(Index feature, Index k, double x) const {
    if (!std::isfinite(x)) return 0;
    const double value = formula(feature, k, x);
    return terms.floor && value <= terms.floor->at ? terms.floor->value : value;
  }

  Terms terms;
  std::function<double(Index, Index, double)> formula;
  std::deque<Reals> arrays;
};

std::vector<Index> starts(Index features, Index size) {
  std::vector<Index> first(features + 1);
  for (Index j = 0; j <= features; ++j) first[j] = j * size;
  return first;
}

void make_quadratic(Shape shape, Model& model) {
  const Index cells = shape.classes * shape.features;
  Reals mean = uniform(cells, -1, 1);
  // So far from zero that a sparse first column is scored a tile at a time.
  mean[0] = 300;
  const QuadraticTerms terms{model.keep(mean), model.draw(cells, 0.5, 1),
                             model.draw(cells, -2, 0),
                             model.draw(shape.features, 1e100, 1e101)};
  model.terms.shape = terms;
  model.formula = [=](Index j, Index k, double x) {
    const Index cell = j * shape.classes + k;
    const double z = (x - terms.mean[cell]) * terms.scale[cell];
    return terms.peak[cell] - z * z;
  };
}

void make_lookup(Shape shape, Model& model) {
  const auto table =
      model.draw(shape.classes * kLevels * shape.features, -4, 0);
  model.terms.shape = LookupTerms{table, starts(shape.features, kLevels)};
  model.formula = [=](Index j, Index k, double x) {
    return table[(j * kLevels + static_cast<Index>(x) - 1) * shape.classes + k];
  };
}

void make_linear(Shape shape, Model& model) {
  const auto part = [&] {
    return model.draw(shape.classes * shape.features, -1, 0);
  };
  const LinearTerms terms{part(), part(), part(), part()};
  model.terms.shape = terms;
  model.formula = [=](Index j, Index k, double x) {
    const Index cell = j * shape.classes + k;
    return terms.base[cell] + (x != 0 ? terms.step[cell] : 0) +
           terms.slope[cell] * x + terms.factorial[cell] * std::lgamma(x + 1);
  };
}

// The sparse scorer has a path of its own for these two.
void make_slopes(Shape shape, Model& model) {
  const auto slope = model.draw(shape.classes * shape.features, -1, 0);
  model.terms.shape = LinearTerms{{}, {}, slope, {}};
  model.formula = [=](Index j, Index k, double x) {
    return slope[j * shape.classes + k] * x;
  };
}

void make_steps(Shape shape, Model& model) {
  const auto base = model.draw(shape.classes * shape.features, -1, 0);
  const auto step = model.draw(shape.classes * shape.features, -1, 0);
  model.terms.shape = LinearTerms{base, step, {}, {}};
  model.formula = [=](Index j, Index k, double x) {
    const Index cell = j * shape.classes + k;
    return base[cell] + (x != 0 ? step[cell] : 0);
  };
}

void make_piecewise(Shape shape, Model& model) {
  const Reals own = {-1, 0, 0.5, 2, 3};
  const Index size = length(own);
  Reals knots(size * shape.features);
  for (Index i = 0; i < length(knots); ++i) knots[i] = own[i % size];
  const auto all = model.draw(3 * shape.classes * length(knots), -1, 0);
  model.terms.shape = PiecewiseTerms{model.keep(knots), all,
                                     model.draw(shape.features, 1e100, 1e101),
                                     starts(shape.features, size)};
  model.formula = [=](Index j, Index k, double x) {
    Index piece = size - 1;
    while (piece > 0 && own[piece] > x) --piece;
    const double* c = &all[3 * shape.classes * (j * size + piece) + k];
    const double t = x - own[piece];
    return c[0] + c[shape.classes] * t + c[2 * shape.classes] * t * t;
  };
}

Reals plain_scores(const Data& data, const Model& model, const Reals& offset) {
  Reals scores(data.rows * data.classes);
  for (Index k = 0; k < data.classes; ++k) {
    for (Index i = 0; i < data.rows; ++i) {
      double& score = scores[k * data.rows + i] = offset[k];
      for (Index j = 0; j < data.features; ++j) {
        score += model.term(j, k, data.at(i, j));
      }
    }
  }
  return scores;
}

Reals plain_log_softmax(Reals scores, Shape shape) {
  for (Index i = 0; i < shape.rows; ++i) {
    const auto of = [&](Index k) -> double& {
      return scores[k * shape.rows + i];
    };
    double best = -kInfinity;
    double total = 0;
    for (Index k = 0; k < shape.classes; ++k) best = std::max(best, of(k));
    for (Index k = 0; k < shape.classes; ++k) total += std::exp(of(k) - best);
    for (Index k = 0; k < shape.classes; ++k) of(k) -= best + std::log(total);
  }
  return scores;
}

// The 1-based class of each row for which gain(row, class) is highest.
template <typename Gain>
Reals plain_choice(Shape shape, const Gain& gain) {
  Reals choice(shape.rows);
  for (Index i = 0; i < shape.rows; ++i) {
    Index best = 0;
    for (Index k = 1; k < shape.classes; ++k) {
      if (gain(i, k) > gain(i, best)) best = k;
    }
    choice[i] = static_cast<double>(best + 1);
  }
  return choice;
}

void expect_prediction(const Reals& wanted, const std::vector<Group>& groups,
                       const Reals& offset, Type type, const Reals& cost = {}) {
  const Index rows = groups[0].table.rows();
  expect_of_every_engine(wanted, "prediction", [&](Workers& workers) {
    Reals matrix(type == Type::kClass ? 0 : wanted.size());
    std::vector<int> classes(type == Type::kClass ? rows : 0);
    const Prediction out{type, classes.data(), matrix.data(), view(cost)};
    expect(score_rows(groups, rows, view(offset), workers, out).empty(),
           "good values are reported");
    matrix.insert(matrix.end(), classes.begin(), classes.end());
    return matrix;
  });
}

void expect_single_values(const Data& data, const Model& model) {
  // The first column, as runs of each feature in turn.
  const std::vector<int> first = {1};
  const Table values = Table::of_columns({data.table(Form::kMatrix).column(0)},
                                         data.rows, view(first));
  std::vector<int> feature(data.rows);
  Reals wanted(data.rows * data.classes);
  for (Index i = 0; i < data.rows; ++i) {
    const Index j = (i < 30 ? i / 3 : i / 700) % data.features;
    feature[i] = static_cast<int>(j + 1);
    for (Index k = 0; k < data.classes; ++k) {
      wanted[k * data.rows + i] = model.term(j, k, data.at(i, 0));
    }
  }
  expect_of_every_engine(wanted, "single values", [&](Workers& workers) {
    Reals got(wanted.size());
    score_values(model.terms, data.features, view(feature), values,
                 data.classes, workers, got.data());
    return got;
  });
}

void expect_scores(Values values, void (*make)(Shape, Model&),
                   std::optional<Floor> floor = {}) {
  for_each_shape(values, [&](const Data& data) {
    Model model;
    make(data, model);
    model.terms.floor = floor;
    const Reals offset = uniform(data.classes, -3, 0);
    const Reals wanted = plain_scores(data, model, offset);
    for (const Form form : data.forms()) {
      expect_prediction(wanted, {{model.terms, data.table(form)}}, offset,
                        Type::kLogJoint);
    }
    expect_single_values(data, model);
  });
}

const Test quadratic("quadratic terms",
                     [] { expect_scores(Values::kReals, make_quadratic); });
const Test lookup("lookup terms",
                  [] { expect_scores(Values::kLevels, make_lookup); });
const Test linear("linear terms",
                  [] { expect_scores(Values::kCounts, make_linear); });
const Test slopes("linear terms with slopes alone",
                  [] { expect_scores(Values::kCounts, make_slopes); });
const Test steps("linear terms with steps alone",
                 [] { expect_scores(Values::kCounts, make_steps); });
const Test piecewise("piecewise terms",
                     [] { expect_scores(Values::kReals, make_piecewise); });
const Test floored("terms with a floor", [] {
  expect_scores(Values::kReals, make_quadratic, Floor{-3, -7});
});

void expect_every_type(const Data& data) {
  Model dense;
  Model sparse;
  make_piecewise(data, dense);
  make_quadratic(data, sparse);
  const std::vector<Group> groups = {{dense.terms, data.table(Form::kColumns)},
                                     {sparse.terms, data.table(Form::kSparse)}};
  const Reals offset = uniform(data.classes, -3, 0);
  Reals joint = plain_scores(data, dense, offset);
  const Reals second = plain_scores(data, sparse, Reals(data.classes));
  for (Index i = 0; i < length(joint); ++i) joint[i] += second[i];

  Reals prob = plain_log_softmax(joint, data);
  expect_prediction(prob, groups, offset, Type::kLogProb);
  for (double& value : prob) value = std::exp(value);
  expect_prediction(prob, groups, offset, Type::kProb);
  const auto score = [&](Index i, Index k) { return joint[k * data.rows + i]; };
  expect_prediction(plain_choice(data, score), groups, offset, Type::kClass);

  // Costs take time by the square of the classes.
  if (data.classes > 100) return;
  const Reals cost = uniform(data.classes * data.classes, 0, 1);
  const auto saving = [&](Index i, Index predicted) {
    double total = 0;
    for (Index k = 0; k < data.classes; ++k) {
      total -= prob[k * data.rows + i] * cost[predicted * data.classes + k];
    }
    return total;
  };
  expect_prediction(plain_choice(data, saving), groups, offset, Type::kClass,
                    cost);
}

const Test types("every type of prediction, from two groups",
                 [] { for_each_shape(Values::kReals, expect_every_type); });

const Test findings("threads report infinite values and skip them", [] {
  Data data({30000, 4, 3}, Values::kCounts);
  data.set(0, 1, kInfinity);
  data.set(29999, 1, kInfinity);
  Model model;
  make_linear(data, model);
  const Reals offset(data.classes);
  const Reals wanted = plain_scores(data, model, offset);
  for (const Form form : data.forms()) {
    expect_of_every_engine(wanted, "scores", [&](Workers& workers) {
      Reals got(wanted.size());
      const auto found =
          score_rows({{model.terms, data.table(form)}}, data.rows, view(offset),
                     workers, {Type::kLogJoint, nullptr, got.data(), {}});
      expect(found == Findings{{{0, 1}, kFoundInfinite}}, "the findings");
      return got;
    });
  }
});

}  // namespace
}  // namespace nbayes::testing
