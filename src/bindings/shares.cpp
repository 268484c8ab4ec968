// Work on a classes x features matrix. In R it takes as long as counting a
// large corpus, because each step faults in a new matrix.
#include <algorithm>
#include <array>
#include <cmath>

#include "bindings/convert.h"

using nbayes::Index;

namespace {

constexpr Index kTermsPerTask = 2048;

template <typename Visit>
void for_each_term(const Rcpp::NumericMatrix& cells, SEXP threading,
                   const Visit& visit) {
  nbayes::as_workers(threading).run_each(
      cells.ncol(), kTermsPerTask, static_cast<double>(cells.size()), visit);
}

}  // namespace

// (sums + laplace) / totals with a total per class, as terms x classes.
SEXP core_shares(Rcpp::NumericMatrix sums, double laplace, SEXP totals,
                 SEXP threading) {
  const Index classes = sums.nrow();
  const Index terms = sums.ncol();
  const auto total = nbayes::as_reals(totals);
  nbayes::require(total.size == classes, "Each class needs a total.");
  Rcpp::NumericMatrix shares = nbayes::new_matrix(terms, classes);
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
  const auto log_total = nbayes::as_reals(log_totals);
  nbayes::require(log_total.size == classes, "Each class needs a total.");
  // Most sums of a vocabulary are small whole numbers.
  constexpr int kSmall = 256;
  std::array<double, kSmall> small{};
  for (int n = 0; n < kSmall; ++n) small[n] = std::log(n + laplace);
  const auto log_count = [&small, laplace](double sum) {
    const bool known = sum >= 0 && sum < kSmall && static_cast<int>(sum) == sum;
    return known ? small[static_cast<int>(sum)] : std::log(sum + laplace);
  };
  Rcpp::NumericMatrix logs = nbayes::new_matrix(classes, sums.ncol());
  for_each_term(
      sums, threading, [=, in = sums.begin(), out = logs.begin()](Index j) {
        for (Index k = 0; k < classes; ++k) {
          const Index cell = j * classes + k;
          out[cell] = std::max(log_count(in[cell]) - log_total[k], lowest);
        }
      });
  return logs;
}

// For each of `columns`, that column of every classes x features matrix in
// `matrices`: one after another if `by_matrix`, or else class by class.
SEXP core_columns_by_feature(SEXP matrices, SEXP columns, bool by_matrix) {
  const Index count = Rf_xlength(matrices);
  const Index classes = Rf_nrows(VECTOR_ELT(matrices, 0));
  const auto chosen = nbayes::as_integers(columns);
  const Rcpp::Shield<SEXP> tables(Rf_allocVector(VECSXP, chosen.size));
  for (Index j = 0; j < chosen.size; ++j) {
    SET_VECTOR_ELT(tables, j, Rf_allocVector(REALSXP, count * classes));
    double* table = REAL(VECTOR_ELT(tables, j));
    const Index first = (chosen[j] - Index{1}) * classes;
    for (Index m = 0; m < count; ++m) {
      const auto values = nbayes::as_reals(VECTOR_ELT(matrices, m));
      nbayes::require(first >= 0 && first + classes <= values.size,
                      "A feature has no parameters.");
      for (Index k = 0; k < classes; ++k) {
        table[by_matrix ? m * classes + k : k * count + m] = values[first + k];
      }
    }
  }
  return tables;
}
