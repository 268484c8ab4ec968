// Losses and ranks.
#include <cmath>
#include <initializer_list>

#include "bindings/convert.h"
#include "core/metrics/losses.h"
#include "core/metrics/ranking.h"

using namespace nbayes;

namespace {

Rcpp::NumericMatrix new_table(Index rows, const Rcpp::CharacterVector& names) {
  Rcpp::NumericMatrix table = new_matrix(rows, names.size());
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

// A matrix with a row for each fold. With a NULL `fold`, all rows are in one.
SEXP core_losses(SEXP prob, SEXP labels, SEXP fold, int folds) {
  require(folds > 0, "There must be a fold.");
  const std::vector<Losses> sums = sum_losses(as_reals(prob), as_labels(labels),
                                              {as_integers(fold), {}, folds});
  Rcpp::NumericMatrix result =
      new_table(folds, {"rows", "accuracy", "log_loss", "brier"});
  for (Index f = 0; f < folds; ++f) {
    const Losses& own = sums[f];
    set_row(result, f, {own.rows, own.correct, own.log_loss, own.brier});
  }
  return result;
}

// The matrix `by_class`, and those of the `cutoffs` and `bins` of one class
// after another. And by class, the row numbers of its `deciles`.
SEXP core_rank(SEXP scores, SEXP prob, SEXP labels, bool with_cutoffs,
               SEXP threading) {
  Workers workers = as_workers(threading);
  const std::vector<Ranking> rankings =
      rank_classes(as_reals(scores), as_reals(prob), as_labels(labels),
                   with_cutoffs, workers);
  Index count = 0;
  for (const Ranking& own : rankings) count += length(own.cutoffs);
  Rcpp::NumericMatrix by_class =
      new_table(length(rankings),
                {"auc", "average_precision", "pairwise_auc", "ks", "auc_se"});
  Rcpp::NumericMatrix cutoffs = new_table(
      count, {"class", "cutoff", "precision", "recall", "specificity"});
  Rcpp::NumericMatrix bins =
      new_table(length(rankings) * kProbabilityBins,
                {"class", "predicted", "observed", "rows"});
  Rcpp::List deciles(length(rankings));
  Index row = 0;
  Index bin_row = 0;
  for (Index k = 0; k < length(rankings); ++k) {
    const Ranking& own = rankings[k];
    set_row(
        by_class, k,
        {own.auc, own.average_precision, own.pairwise_auc, own.ks, own.auc_se});
    Rcpp::IntegerVector rows(own.deciles.begin(), own.deciles.end());
    for (int& number : rows) ++number;
    deciles[k] = rows;
    for (const Cutoff& cutoff : own.cutoffs) {
      set_row(cutoffs, row++,
              {static_cast<double>(k + 1), cutoff.at, cutoff.precision,
               cutoff.recall, cutoff.specificity});
    }
    for (const ProbabilityBin& bin : own.bins) {
      set_row(bins, bin_row++,
              {static_cast<double>(k + 1), bin.predicted / bin.rows,
               bin.observed / bin.rows, bin.rows});
    }
  }
  return Rcpp::List::create(
      Rcpp::Named("by_class") = by_class, Rcpp::Named("cutoffs") = cutoffs,
      Rcpp::Named("bins") = bins, Rcpp::Named("deciles") = deciles);
}
