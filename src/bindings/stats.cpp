// Moments, sums and counts of the training rows, and their shares.
#include <algorithm>
#include <array>
#include <cmath>

#include "bindings/convert.h"
#include "core/stats/statistics.h"

using namespace nbayes;
using Rcpp::Named;

namespace {

constexpr Index kTermsPerTask = 2048;

template <typename Visit>
void for_each_term(const Rcpp::NumericMatrix& cells, SEXP threading,
                   const Visit& visit) {
  as_workers(threading).run_each(cells.ncol(), kTermsPerTask,
                                 static_cast<double>(cells.size()), visit);
}

}  // namespace

SEXP core_moments(SEXP source, SEXP labels, SEXP threading) {
  auto [table, rows, workers] = Training(source, labels, threading);
  Rcpp::NumericMatrix weight = zero_matrix(rows.classes, table.features());
  Rcpp::NumericMatrix mean = zero_matrix(rows.classes, table.features());
  Rcpp::NumericMatrix squares = zero_matrix(rows.classes, table.features());
  const auto collect = table.is_sparse() ? sparse_moments : dense_moments;
  collect(table, rows, workers,
          {weight.begin(), mean.begin(), squares.begin()});
  return Rcpp::List::create(Named("n") = weight, Named("mean") = mean,
                            Named("squares") = squares);
}

SEXP core_sums(SEXP source, SEXP labels, bool binary, bool count_missing,
               SEXP threading) {
  auto [table, rows, workers] = Training(source, labels, threading);
  Rcpp::NumericMatrix sum = zero_matrix(rows.classes, table.features());
  Rcpp::NumericMatrix missing =
      count_missing ? zero_matrix(rows.classes, table.features())
                    : zero_matrix(0, 0);
  Rcpp::IntegerVector found(table.features());
  const auto collect = table.is_sparse() ? sparse_sums : dense_sums;
  collect(table, rows, workers,
          {sum.begin(), count_missing ? missing.begin() : nullptr,
           found.begin(), binary});
  return Rcpp::List::create(Named("sum") = sum, Named("missing") = missing,
                            Named("found") = found);
}

SEXP core_level_counts(SEXP source, SEXP labels, SEXP levels, SEXP threading) {
  auto [table, rows, workers] = Training(source, labels, threading);
  const std::vector<Index> first = as_starts(levels);
  require(length(first) == table.features() + 1,
          "Each categorical feature needs its number of levels.");
  Rcpp::NumericMatrix counts = zero_matrix(rows.classes, first.back());
  level_counts(table, rows, first, workers, counts.begin());
  return counts;
}

// The rest work on a classes x features matrix. In R that takes as long as
// counting a large corpus, because each step faults in a new matrix.

// (sums + laplace) / totals with a total per class, as terms x classes.
SEXP core_shares(Rcpp::NumericMatrix sums, double laplace, SEXP totals,
                 SEXP threading) {
  const Index classes = sums.nrow();
  const Index terms = sums.ncol();
  const auto total = as_reals(totals);
  require(total.size == classes, "Each class needs a total.");
  Rcpp::NumericMatrix shares = new_matrix(terms, classes);
  for_each_term(
      sums, threading, [=, in = sums.begin(), out = shares.begin()](Index j) {
        for (Index k = 0; k < classes; ++k) {
          out[k * terms + j] = (in[j * classes + k] + laplace) / total[k];
        }
      });
  return shares;
}

// Their logs as classes x terms, none below `lowest`.
SEXP core_log_shares(Rcpp::NumericMatrix sums, double laplace, SEXP log_totals,
                     double lowest, SEXP threading) {
  const Index classes = sums.nrow();
  const auto log_total = as_reals(log_totals);
  require(log_total.size == classes, "Each class needs a total.");
  // Most sums of a vocabulary are small whole numbers.
  constexpr int kSmall = 256;
  std::array<double, kSmall> small{};
  for (int n = 0; n < kSmall; ++n) small[n] = std::log(n + laplace);
  const auto log_count = [&small, laplace](double sum) {
    const bool known = sum >= 0 && sum < kSmall && static_cast<int>(sum) == sum;
    return known ? small[static_cast<int>(sum)] : std::log(sum + laplace);
  };
  Rcpp::NumericMatrix logs = new_matrix(classes, sums.ncol());
  for_each_term(
      sums, threading, [=, in = sums.begin(), out = logs.begin()](Index j) {
        for (Index k = 0; k < classes; ++k) {
          const Index cell = j * classes + k;
          out[cell] = std::max(log_count(in[cell]) - log_total[k], lowest);
        }
      });
  return logs;
}

// `values` has the same number of values, side by side, for each `group`.
SEXP core_sum_by(SEXP values, SEXP group) {
  const auto from = as_reals(values);
  const auto to = as_integers(group);
  if (to.empty()) return Rcpp::NumericVector(0);
  const Index run = from.size / to.size;
  const auto [least, most] = std::minmax_element(to.begin(), to.end());
  require(run * to.size == from.size && *least >= 1,
          "Each value needs its group.");
  Rcpp::NumericVector sums(run * *most);
  double* sum = sums.begin();
  for (Index i = 0; i < to.size; ++i) {
    for (Index k = 0; k < run; ++k)
      sum[(to[i] - 1) * run + k] += from[i * run + k];
  }
  return sums;
}
