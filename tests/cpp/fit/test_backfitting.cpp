// The steps of a fit that pass over all the rows, against plain loops.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fit/backfitting.h"
#include "core/fit/bins.h"
#include "core/fit/counted.h"
#include "core/fit/linear.h"
#include "core/fit/monotone.h"
#include "core/fit/residuals.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

constexpr int kBins = 4;
constexpr Index kRows = 70001;

// Three features of four bins. The class follows the sum of the first two in
// half of the rows, and is chance in the others.
struct Board {
  explicit Board(Index class_count) : classes(class_count) {
    for (const double x : uniform(3 * kRows, 0, kBins)) {
      codes.push_back(static_cast<int>(x));
    }
    const Reals chance = uniform(kRows, 0, 2 * static_cast<double>(classes));
    for (Index i = 0; i < kRows; ++i) {
      const auto drawn = static_cast<Index>(chance[i]);
      code.push_back(static_cast<int>(
          1 + (drawn < classes ? drawn : usual(codes[i], codes[kRows + i]))));
    }
  }
  Index usual(Index a, Index b) const { return (a + b) % classes; }
  BinnedRows rows() const {
    return {{view(code), view(weight), classes}, view(codes)};
  }
  Margin margin(Index feature) const {
    return {feature, view(bins), kBins, 0, view(position), 0};
  }

  Index classes;
  std::vector<int> codes;
  std::vector<int> code;
  Reals weight = uniform(kRows, 0.5, 1.5);
  std::vector<int> bins = {0, 1, 2, 3};
  Reals position = Reals(kBins);
};

void expect_bins(const Data& data) {
  for (const Form form : data.forms()) {
    Workers workers = threaded_workers();
    std::vector<int> codes(data.rows * data.features);
    const std::vector<NumberBins> cut =
        bin_numbers(data.table(form), view(data.weight), view(data.weight),
                    std::vector<BinRule>(data.features), workers, codes.data());
    for (Index j = 0; j < data.features; ++j) {
      for (Index i = 0; i < data.rows; ++i) {
        const double x = data.at(i, j);
        const Index code = codes[j * data.rows + i];
        expect(std::isfinite(x) == (code < length(cut[j].bins)),
               "only a missing value is in the last bin");
        if (!std::isfinite(x) || data.weight[i] == 0) continue;
        const Bin& bin = cut[j].bins[code];
        expect(bin.low <= x && x <= bin.high, "a value lies in its bin");
      }
    }
  }
}

const Test binned("each value is coded as the bin that holds it",
                  [] { for_each_shape(Values::kReals, expect_bins); });

void expect_sums(Index classes) {
  const Board board(classes);
  const BinnedRows rows = board.rows();
  const Design moved{board.margin(2), {}};
  const Design pair{board.margin(0), board.margin(1)};
  const Reals even(classes, 1 / static_cast<double>(classes));
  const Index columns = classes == 2 ? 1 : classes;
  const Reals change = uniform(kBins * columns, -1, 1);
  Reals wanted(pair.cells() * columns);
  for (Index i = 0; i < kRows; ++i) {
    Reals odds(classes, 1);
    for (Index k = 0; k < columns; ++k) {
      odds[classes - columns + k] =
          std::exp(change[rows.column(2)[i] * columns + k]);
    }
    const double total = std::accumulate(odds.begin(), odds.end(), 0.0);
    const Index cell = rows.column(0)[i] + kBins * rows.column(1)[i];
    for (Index k = classes - columns; k < classes; ++k) {
      const auto observed = static_cast<double>(rows.class_of(i) == k);
      wanted[cell * columns + k - (classes - columns)] +=
          board.weight[i] * (observed - odds[k] / total);
    }
  }
  Workers workers = threaded_workers();
  Residuals residuals(rows, view(even));
  residuals.add(moved, change, workers);
  for (const CellSums& sums :
       {residuals.sum(pair, workers), residuals.sum_settled(pair)}) {
    for (Index i = 0; i < length(wanted); ++i) {
      expect_near(sums.residual[i], wanted[i], 1e-4, "a sum of residuals");
    }
  }
}

const Test sums("sums by cell follow a change to the scores", [] {
  for (const Index classes : {2, 3, 5}) expect_sums(classes);
});

// The usual class of a cell has 1/2 + 1/2K of its rows, and each other 1/2K.
void expect_board(Index classes) {
  const Board board(classes);
  const Reals even(classes, 1 / static_cast<double>(classes));
  BackfitProblem problem;
  problem.designs = {{board.margin(0), board.margin(2)},
                     {board.margin(0), board.margin(1)}};
  problem.prob = view(even);
  problem.new_pairs = 2;
  problem.rounds = 15;
  Workers workers = threaded_workers();
  const std::vector<FittedTable> fitted =
      backfit(board.rows(), problem, workers);
  expect(fitted[0].table.empty(), "the idle pair stays out");
  const Reals& table = fitted[1].table;
  for (Index cell = 0; cell < Index{kBins} * kBins; ++cell) {
    const Index k = board.usual(cell % kBins, cell / kBins);
    const double lead = classes == 2
                            ? table[cell] * static_cast<double>(2 * k - 1)
                            : table[cell * classes + k] -
                                  table[cell * classes + (k + 1) % classes];
    expect_near(lead, std::log(classes + 1), 0.07, "the log odds of a cell");
  }
  Workers alone(1, workers.ops(), [] {});
  expect(backfit(board.rows(), problem, alone)[1].table == table,
         "the same bits on one thread");
}

const Test tables("only the pair that tells joins, with its log odds", [] {
  for (const Index classes : {2, 4}) expect_board(classes);
});

const Test counted("a pair's base learner is its log odds", [] {
  const Board board(2);
  const BinnedRows rows = board.rows();
  const std::vector<Design> designs(8, {board.margin(0), board.margin(1)});
  Workers workers = threaded_workers();
  Reals counts(2 * design_starts(designs).back());
  count_cells(rows, designs, workers, counts.data());
  expect_near(std::accumulate(counts.begin(), counts.end(), 0.0) / 8,
              std::accumulate(board.weight.begin(), board.weight.end(), 0.0),
              1e-9, "every row is counted");
  std::vector<float> held_out(8 * HeldOutLayout(rows).term_size());
  Reals table(counts.size());
  counted_terms(rows, designs, view(counts), {}, workers, held_out.data(),
                table.data());
  for (Index i = 0; i < kRows; i += 1000) {
    const Index k = board.usual(rows.column(0)[i], rows.column(1)[i]);
    expect_near(held_out[i], std::log(3) * static_cast<double>(2 * k - 1), 0.07,
                "a held-out value");
  }
});

// Three rows in four are of the second class where both features are high, so
// the log ratio of the counts has effects of each feature to lose.
const Test centred("a counted pair averages 0 in each bin of either side", [] {
  Board board(2);
  for (Index i = 0; i < kRows; ++i) {
    const bool high = board.codes[i] > 0 && board.codes[kRows + i] > 1;
    board.code[i] = 1 + int{(board.codes[2 * kRows + i] > 0) == high};
  }
  const BinnedRows rows = board.rows();
  const std::vector<Design> pair = {{board.margin(0), board.margin(1)}};
  Workers workers = threaded_workers();
  Reals counts(2 * pair[0].cells());
  count_cells(rows, pair, workers, counts.data());
  std::vector<float> held_out(HeldOutLayout(rows).term_size());
  Reals table(counts.size());
  counted_terms(rows, pair, view(counts), {}, workers, held_out.data(),
                table.data());
  expect(table[1] - table[0] > 0.5, "the interaction stays");
  for (Index k = 0; k < 2; ++k) {
    Reals means(Index{2} * kBins);
    for (Index c = 0; c < pair[0].cells(); ++c) {
      const double share = (counts[2 * c] + counts[2 * c + 1]) * kBins / kRows;
      means[c % kBins] += share * table[2 * c + k];
      means[kBins + c / kBins] += share * table[2 * c + k];
    }
    for (const double mean : means) expect_near(mean, 0, 1e-5, "a bin's mean");
  }
});

void expect_ridge(Index rows, Index columns) {
  Matrix z(rows, columns);
  z.values = uniform(rows * columns, -1, 1);
  Matrix wanted(columns, 2);
  wanted.values = uniform(2 * columns, -1, 1);
  Matrix right = wanted;
  for (Index k = 0; k < 2; ++k) {
    for (Index i = 0; i < rows; ++i) {
      double fitted = 0;
      for (Index j = 0; j < columns; ++j) fitted += z(i, j) * wanted(j, k);
      for (Index j = 0; j < columns; ++j) right(j, k) += z(i, j) * fitted;
    }
  }
  solve_ridge(z, right);
  expect_near(right.values, wanted.values, "the x behind (z'z + I) x");
}

const Test ridge("a ridge system is solved, tall or wide", [] {
  expect_ridge(30, 7);
  expect_ridge(7, 7);
  expect_ridge(7, 30);
  expect_ridge(0, 3);
});

// Under the least prior, of variance 1, a level with information 9 has variance
// 1/10, of which 3/4 is about the mean of four. Its mode is a tenth of its sum.
const Test errors("a level's squared error is its variance and its bias", [] {
  const Design factor{{0, {}, kBins, 0, {}, 0}, {}};
  const Reals table(kBins);
  const Reals residual = {2, -2, 1, -1};
  const Reals information(kBins, 9);
  Workers workers = threaded_workers();
  expect_near(squared_errors({factor}, view(table), view(residual),
                             view(information), workers),
              {0.115, 0.115, 0.085, 0.085}, "0.075 and the squared mode");
});

// Bin c is worth c, and the second class is shifted by one bin in half of the
// rows: the means differ by 0.5, and the variance within classes is 0.375.
const Test linear("the linear learner is Fisher's discriminant", [] {
  Board board(2);
  std::vector<int> fold(kRows);
  for (Index i = 0; i < kRows; ++i) {
    board.codes[i] = board.codes[2 * kRows + i] % 2 +
                     (board.code[i] - 1) * (board.codes[2 * kRows + i] / 2);
    fold[i] = static_cast<int>(i % 5 + 1);
  }
  const std::vector<int> sizes(3, kBins);
  const Reals value = {0, 1, 2, 3, 0, 0, 0, 0, 0, 0, 0, 0};
  const Reals height(value.size());
  const BinnedRows rows = board.rows();
  std::vector<float> held_out(HeldOutLayout(rows).term_size());
  Reals table(2 * value.size());
  Workers workers = threaded_workers();
  linear_learner(rows, view(fold), {view(sizes), view(value), view(height)},
                 workers, held_out.data(), table.data());
  expect_near((table[3] - table[2]) - (table[1] - table[0]), 0.5 / 0.375, 0.03,
              "the slope");
});

const Test monotone("violators are pooled at their weighted mean", [] {
  const Design line{{0, {}, 5, 4, {}, 1}, {}};
  Reals table = {1, 4, 2, 5, -9};
  make_monotone(line, {1e6, 3e6, 1e6, 1e6, 1e6}, table);
  expect_near(table, {1, 3.5, 3.5, 5, -9}, "a line and its missing bin");

  const Design square{{0, {}, 9, 9, {}, 1}, {1, {}, 9, 9, {}, -1}};
  table = uniform(81, -1, 1);
  make_monotone(square, uniform(81, 0, 1), table);
  for (Index c = 0; c < 81; ++c) {
    expect(c % 9 == 0 || table[c] >= table[c - 1], "it rises along the first");
    expect(c < 9 || table[c] <= table[c - 9], "it falls along the second");
  }
});

}  // namespace
}  // namespace nbayes::testing
