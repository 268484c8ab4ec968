#include "bindings/convert.h"
#include "core/metrics/validation.h"

using nbayes::as_reals;
using nbayes::field;
using Rcpp::Named;

namespace {

// For the functions that read no table, and check the lengths themselves.
nbayes::Labels bare_labels(SEXP labels) {
  return {nbayes::as_integers(field(labels, "class")),
          as_reals(field(labels, "weights")),
          nbayes::as_count(field(labels, "classes"))};
}

}  // namespace

SEXP core_deal_folds(SEXP class_codes, SEXP classes, SEXP folds, SEXP seed) {
  const nbayes::Labels labels{
      nbayes::as_integers(class_codes), {}, nbayes::as_count(classes)};
  Rcpp::IntegerVector fold(Rcpp::no_init(labels.code.size));
  nbayes::deal_folds(labels, nbayes::as_count(folds), nbayes::as_count(seed),
                     fold.begin());
  return fold;
}

SEXP core_losses(SEXP prob, SEXP labels) {
  const nbayes::Losses sums =
      nbayes::sum_losses(as_reals(prob), bare_labels(labels));
  return Rcpp::NumericVector::create(Named("accuracy") = sums.correct,
                                     Named("log_loss") = sums.log_loss,
                                     Named("brier") = sums.brier);
}
