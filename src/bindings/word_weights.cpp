#include "core/fit/word_weights.h"
#include "bindings/convert.h"

// `plan` holds the fields of WordWeightPlan.
SEXP core_word_weights(SEXP source, SEXP labels, SEXP plan, SEXP threading) {
  using nbayes::field;
  const nbayes::Table table = nbayes::as_table(source);
  const nbayes::Labels rows = nbayes::as_labels(labels, table);
  const nbayes::WordWeightPlan own{
      nbayes::as_integers(field(plan, "row")),
      nbayes::as_integers(field(plan, "fold")),
      nbayes::as_reals(field(plan, "weight")),
      Rf_asLogical(field(plan, "presence")) == TRUE,
      Rf_asReal(field(plan, "tolerance"))};
  Rcpp::NumericMatrix scores = nbayes::new_matrix(own.row.size, rows.classes);
  Rcpp::NumericMatrix slope =
      nbayes::new_matrix(rows.classes, table.features());
  nbayes::Workers workers = nbayes::as_workers(threading);
  nbayes::fit_word_weights(table, rows, own, workers,
                           {scores.begin(), scores.size()},
                           {slope.begin(), slope.size()});
  return Rcpp::List::create(Rcpp::Named("scores") = scores,
                            Rcpp::Named("slope") = slope);
}
