// Bad input must end in an exception, and never in a stray read.
#include "core/density/kernel.h"
#include "core/score/score.h"
#include "core/stats/statistics.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

using Integers = std::vector<int>;

void score(const Terms& terms, const Table& table, const Reals& offset) {
  Workers workers = threaded_workers();
  Reals prob(table.rows() * length(offset));
  score_rows({{terms, table}}, table.rows(), view(offset), workers,
             {Prediction::Type::kProb, nullptr, prob.data(), {}});
}

// Gives a 3 x 2 matrix with these slots to everything that takes a sparse one.
void expect_malformed(const Integers& start, const Integers& row,
                      const Reals& value) {
  const Integers position = {1, 2};
  const Integers code = {1, 1, 1};
  const Labels labels{view(code), {}, 1};
  const auto table = [&] {
    return Table::of_sparse({view(start), view(row), view(value)}, 3,
                            view(position));
  };
  Workers workers = threaded_workers();
  Reals out(6);
  Integers found(2);
  expect_rejected("malformed", [&] {
    sparse_moments(table(), labels, workers, {&out[0], &out[2], &out[4]});
  });
  expect_rejected("malformed", [&] {
    sparse_sums(table(), labels, workers,
                {out.data(), nullptr, found.data(), false});
  });
  expect_rejected("malformed", [&] {
    bin_table(table(), labels, {{1, 1}, {1, 1}}, workers);
  });
  const Reals slope = {-1, -2};
  for (const auto floor : {std::optional<Floor>(), std::optional(Floor{})}) {
    expect_rejected("malformed", [&] {
      score({LinearTerms{{}, {}, view(slope), {}}, floor}, table(), {0});
    });
  }
}

const Test sparse("malformed sparse matrices", [] {
  const Reals value = {1, 2, 3};
  for (const Integers& start : std::vector<Integers>{
           {}, {1, 2, 3}, {0, 3, 2}, {0, 2, 4}, {0, -1, 3}, {0, 2, INT_MAX}}) {
    expect_malformed(start, {0, 1, 2}, value);
  }
  for (const Integers& row : std::vector<Integers>{{0, 1, 3},
                                                   {-1, 1, 2},
                                                   {1, 0, 2},
                                                   {1, 1, 2},
                                                   {0, 1, kMissingInt},
                                                   {0, INT_MAX, 2},
                                                   {0, 1}}) {
    expect_malformed({0, 2, 3}, row, value);
  }
  expect_malformed({0, 2, 3}, {0, 1, 2}, {1, 2});
});

const Test dense("dense tables that do not hold what they claim", [] {
  const Data data({5, 1, 2}, Values::kReals);
  const Column column = data.table(Form::kMatrix).column(0);
  const Integers first = {1};
  expect_rejected("differ in length",
                  [&] { Table::of_columns({column}, 6, view(first)); });
  expect_rejected("dimensions",
                  [&] { Table::of_matrix(column, 5, 2, view(first)); });
  expect_rejected("negative",
                  [&] { Table::of_columns({column}, -1, view(first)); });
  for (const Integers& outside : std::vector<Integers>{{-1}, {6}}) {
    expect_rejected("past the last column",
                    [&] { Table::of_columns({column}, 5, view(outside)); });
    expect_rejected("outside the data", [&] {
      data.table(Form::kMatrix).select_rows(view(outside));
    });
  }
});

const Test codes("a stray factor code, met by any thread", [] {
  Data data({60000, 4, 1}, Values::kLevels);
  Reals table(4 * kLevels);
  const std::vector<Index> first = {0, 3, 6, 9, 12};
  for (const int stray : {0, -1, kLevels + 1, INT_MAX}) {
    data.set(59999, 3, stray);
    for (const Form form : data.forms()) {
      Workers workers = threaded_workers();
      expect_rejected("none of its levels", [&] {
        level_counts(data.table(form), data.labels(false), first, workers,
                     table.data());
      });
      expect_rejected("none of its levels", [&] {
        score({LookupTerms{view(table), first}, {}}, data.table(form), {0});
      });
    }
  }
});

const Test terms("terms of the wrong size, or that are not numbers", [] {
  const Data data({5, 1, 2}, Values::kReals);
  const Table table = data.table(Form::kMatrix);
  const Reals ones(6, 1);
  const auto of = [&](Index size) {
    return Span<const double>{ones.data(), size};
  };
  const std::vector<Terms> damaged = {
      {QuadraticTerms{of(1), of(2), of(2), of(1)}, {}},
      {QuadraticTerms{of(2), of(1), of(2), of(1)}, {}},
      {QuadraticTerms{of(2), of(2), of(1), of(1)}, {}},
      {QuadraticTerms{of(2), of(2), of(2), of(0)}, {}},
      {LookupTerms{of(5), {0, 3}}, {}},
      {LookupTerms{of(6), {}}, {}},
      {LinearTerms{}, {}},
      {LinearTerms{of(1), of(2), {}, {}}, {}},
      {PiecewiseTerms{of(1), of(5), of(1), {0, 1}}, {}},
      {PiecewiseTerms{of(0), of(0), of(1), {0, 0}}, {}}};
  for (const Terms& each : damaged) {
    expect_rejected("do not match", [&] { score(each, table, {0, 0}); });
  }
  const Terms sound{QuadraticTerms{of(2), of(2), of(2), of(1)}, {}};
  expect_rejected("no classes", [&] { score(sound, table, {}); });
  expect_rejected("not numbers", [&] { score(sound, table, {kNaN, 0}); });
  expect_rejected("not numbers", [&] { score(sound, table, {0, kNaN}); });
  expect_rejected("not numbers", [&] {
    score(sound, table, {-kInfinity, -kInfinity});
  });
});

const Test bins("damaged kernel bins", [] {
  const auto fit = [](const Reals& at, const Reals& weight, double bandwidth) {
    Workers workers = threaded_workers();
    fit_pieces(
        {view(at), view(weight), bandwidth, Kernel::kGaussian, workers.ops()},
        workers);
  };
  for (const Reals& at : std::vector<Reals>{{}, {1}, {2, 1}, {1, kNaN}}) {
    expect_rejected("not valid", [&] { fit(at, {1, 1}, 1); });
  }
  for (const double bad : {0.0, -1.0, kNaN, kInfinity}) {
    expect_rejected("not valid", [&] { fit({1, 2}, {1, bad}, 1); });
    expect_rejected("not valid", [&] { fit({1, 2}, {1, 1}, bad); });
  }
  for (const double bandwidth : {1e-200, 1e200}) {
    expect_rejected("out of scale", [&] { fit({1, 2}, {1, 1}, bandwidth); });
  }
});

}  // namespace
}  // namespace nbayes::testing
