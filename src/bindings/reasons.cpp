#include "core/score/reasons.h"
#include "bindings/convert.h"

// list(kept, others): see leading_values().
SEXP core_leading_evidence(SEXP evidence, SEXP row, SEXP best, SEXP second,
                           SEXP top) {
  const nbayes::Evidence input{nbayes::as_reals(evidence),
                               nbayes::as_integers(row),
                               nbayes::as_integers(best),
                               nbayes::as_integers(second), Rf_ncols(evidence)};
  Rcpp::NumericMatrix others =
      nbayes::zero_matrix(input.best.size, input.classes);
  const std::vector<int> kept = nbayes::leading_values(
      input, nbayes::as_count(top), {others.begin(), others.size()});
  return Rcpp::List::create(
      Rcpp::Named("kept") = Rcpp::IntegerVector(kept.begin(), kept.end()),
      Rcpp::Named("others") = others);
}
