// Losses and ranks.
#include <cmath>
#include <initializer_list>

#include "bindings/convert.h"
#include "core/metrics/ranking.h"
#include "core/metrics/validation.h"

using nbayes::as_reals;
using nbayes::Index;
using nbayes::labels_of_rows;
using nbayes::length;

namespace {

Rcpp::NumericMatrix new_table(Index rows, const Rcpp::CharacterVector& names) {
  Rcpp::NumericMatrix table = nbayes::new_matrix(rows, names.size());
  table.attr("dimnames") = Rcpp::List::create(R_NilValue, names);
  return table;
}

void set_row(Rcpp::NumericMatrix& table, Index row,
             std::initializer_list<double> values) {
  Index cell = row;
  for (const double value : values) {
    table[cell] = std::isnan(value) ? NA_REAL : value;
    cell += table.nrow();
  }
}

}  // namespace

SEXP core_losses(SEXP prob, SEXP labels) {
  const nbayes::Losses sums =
      nbayes::sum_losses(as_reals(prob), labels_of_rows(labels));
  return Rcpp::NumericVector::create(Rcpp::Named("accuracy") = sums.correct,
                                     Rcpp::Named("log_loss") = sums.log_loss,
                                     Rcpp::Named("brier") = sums.brier);
}

// Two matrices: `by_class`, and the `cutoffs` of one class after another. And
// by class, the row numbers of its `deciles`.
SEXP core_rank(SEXP scores, SEXP prob, SEXP labels, bool with_cutoffs,
               SEXP threading) {
  nbayes::Workers workers = nbayes::as_workers(threading);
  const std::vector<nbayes::Ranking> rankings =
      nbayes::rank_classes(as_reals(scores), as_reals(prob),
                           labels_of_rows(labels), with_cutoffs, workers);
  Index count = 0;
  for (const nbayes::Ranking& own : rankings) count += length(own.cutoffs);
  Rcpp::NumericMatrix by_class =
      new_table(length(rankings),
                {"auc", "average_precision", "pairwise_auc", "ks", "auc_se"});
  Rcpp::NumericMatrix cutoffs = new_table(
      count, {"class", "cutoff", "precision", "recall", "specificity"});
  Rcpp::List deciles(length(rankings));
  Index row = 0;
  for (Index k = 0; k < length(rankings); ++k) {
    const nbayes::Ranking& own = rankings[k];
    set_row(
        by_class, k,
        {own.auc, own.average_precision, own.pairwise_auc, own.ks, own.auc_se});
    Rcpp::IntegerVector rows(own.deciles.begin(), own.deciles.end());
    for (int& number : rows) ++number;
    deciles[k] = rows;
    for (const nbayes::Cutoff& cutoff : own.cutoffs) {
      set_row(cutoffs, row++,
              {static_cast<double>(k + 1), cutoff.at, cutoff.precision,
               cutoff.recall, cutoff.specificity});
    }
  }
  return Rcpp::List::create(Rcpp::Named("by_class") = by_class,
                            Rcpp::Named("cutoffs") = cutoffs,
                            Rcpp::Named("deciles") = deciles);
}

SEXP core_fold_losses(SEXP prob, SEXP labels, SEXP fold, int folds) {
  return Rcpp::wrap(
      nbayes::fold_log_losses(as_reals(prob), labels_of_rows(labels),
                              {nbayes::as_integers(fold), {}, folds}));
}

// A matrix with a row for each bin of each class, empty or not.
SEXP core_probability_bins(SEXP prob, SEXP labels, int bins) {
  const std::vector<nbayes::ProbabilityBin> sums =
      nbayes::bin_probabilities(as_reals(prob), labels_of_rows(labels), bins);
  Rcpp::NumericMatrix result =
      new_table(length(sums), {"class", "predicted", "observed", "rows"});
  for (Index i = 0; i < length(sums); ++i) {
    const nbayes::ProbabilityBin& bin = sums[i];
    const Index k = i / bins;
    set_row(result, i,
            {static_cast<double>(k + 1), bin.predicted / bin.rows,
             bin.observed / bin.rows, bin.rows});
  }
  return result;
}
