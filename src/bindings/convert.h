// The one place where R objects become the core's views. Every conversion
// checks its type and takes the data pointer here, on R's own thread: asking an
// ALTREP vector for its pointer can allocate.
#ifndef NBAYES_BINDINGS_CONVERT_H_
#define NBAYES_BINDINGS_CONVERT_H_

#include <Rcpp/Lightest>
#include <vector>

#include "core/data/table.h"
#include "core/runtime/workers.h"
#include "core/score/imputation.h"

namespace nbayes {

// The element of a list with this exact name, or NULL.
SEXP field(SEXP list, const char* name);

// NULL gives an empty span.
Span<const double> as_reals(SEXP vector);
Span<const int> as_integers(SEXP vector);
int as_count(SEXP scalar);
// Whether that element of a list is TRUE.
bool is_set(SEXP list, const char* name);

// Turns sizes into running totals that start at 0.
std::vector<Index> as_starts(SEXP sizes);

// From a source list: see new_source() in R/base-core.R.
Table as_table(SEXP source);
// From list(class, weights, classes).
Labels as_labels(SEXP labels);
// From a list of the results of new_axis() in R/term-axis.R.
Axis as_axis(SEXP axis);
std::vector<Axis> as_axes(SEXP axes);
Terms as_terms(SEXP terms);
// From a list of terms and one of their sources.
std::vector<Group> as_groups(SEXP terms, SEXP sources);
// NULL gives an empty one.
Imputation as_imputation(SEXP imputation);
// From list(threads, baseline).
Workers as_workers(SEXP threading);

// What every pass over the training rows starts from.
struct Training {
  Training(SEXP source, SEXP classes, SEXP threading);

  Table table;
  Labels labels;
  Workers workers;
};

// With these, R's error for a failed allocation does not skip our destructors.
// Only the last sets the cells.
Rcpp::RObject new_vector(SEXPTYPE type, Index size);
Rcpp::NumericMatrix new_matrix(Index rows, Index columns);
Rcpp::NumericMatrix zero_matrix(Index rows, Index columns);

}  // namespace nbayes

#endif  // NBAYES_BINDINGS_CONVERT_H_
