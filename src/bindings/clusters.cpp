// Observations, clusters of them, and folds.
#include "bindings/convert.h"
#include "core/clusters/folds.h"
#include "core/clusters/observations.h"
#include "core/clusters/subjects.h"

using namespace nbayes;

namespace {

RowColumns as_columns(SEXP sources, const Labels& labels, Workers& workers) {
  require(TYPEOF(sources) == VECSXP, "The sources must be a list.");
  RowColumns columns(labels.code.size);
  for (Index s = 0; s < Rf_xlength(sources); ++s) {
    SEXP source = VECTOR_ELT(sources, s);
    SEXP levels = field(source, "levels");
    std::vector<int> sizes;
    for (Index j = 0; TYPEOF(levels) == VECSXP && j < Rf_xlength(levels); ++j) {
      sizes.push_back(Rf_length(VECTOR_ELT(levels, j)));
    }
    columns.add(as_table(source), sizes, workers);
  }
  return columns;
}

}  // namespace

SEXP core_deal_folds(SEXP labels, SEXP folds, SEXP seed) {
  const Labels rows = as_labels(labels);
  Rcpp::IntegerVector fold(Rcpp::no_init(rows.code.size));
  deal_folds(rows, as_count(folds), as_count(seed), fold.begin());
  return fold;
}

// list(observation, count, cluster, named_by). The last has the 1-based
// features that name subjects. Without any, each observation is its own
// cluster.
SEXP core_find_clusters(SEXP sources, SEXP labels, SEXP threading) {
  Workers workers = as_workers(threading);
  const Labels rows = as_labels(labels);
  Rcpp::IntegerVector id(Rcpp::no_init(rows.code.size));
  Rcpp::NumericVector count(Rcpp::no_init(rows.code.size));
  const RowColumns columns = as_columns(sources, rows, workers);
  const auto hash = columns.hash_rows(columns.all(), workers);
  const Patterns exact(hash, rows, workers);
  find_observations(columns, rows, exact, workers, id.begin(), count.begin());
  const auto key = subject_columns(columns, exact, hash, workers);
  Rcpp::IntegerVector cluster = key.empty() ? id : Rcpp::clone(id);
  if (!key.empty()) {
    join_subjects(columns, key, exact, workers, cluster.begin());
  }
  std::vector<int> features(key.size());
  for (Index j = 0; j < length(key); ++j) {
    features[j] = static_cast<int>(columns.feature(key[j]) + 1);
  }
  return Rcpp::List::create(
      Rcpp::Named("observation") = id, Rcpp::Named("count") = count,
      Rcpp::Named("cluster") = cluster, Rcpp::Named("named_by") = features);
}
