// Predictions, single terms, bins and reasons.
#include <algorithm>
#include <cmath>

#include "bindings/convert.h"
#include "core/score/score.h"
#include "core/stats/statistics.h"

using namespace nbayes;

namespace {

// A matrix with the columns group, feature and found, or NULL.
SEXP wrap_findings(const Findings& findings) {
  if (findings.empty()) return R_NilValue;
  Rcpp::IntegerMatrix result(static_cast<int>(findings.size()), 3);
  int i = 0;
  for (const auto& [place, found] : findings) {
    result(i, 0) = static_cast<int>(place.first + 1);
    result(i, 1) = static_cast<int>(place.second + 1);
    result(i++, 2) = found;
  }
  return result;
}

// Makes the result that `request` asks for, and points `out` at it. `request`
// holds the classes, type (0 to 3, as Prediction::Type), cost, cutoff and row
// names. Attributes are set here, since setting them in R would copy the
// result.
Rcpp::RObject new_result(SEXP request, Index rows, Index columns,
                         Prediction& out) {
  SEXP classes = field(request, "classes");
  const int type = as_count(field(request, "type"));
  require(TYPEOF(classes) == STRSXP && Rf_xlength(classes) == columns &&
              type <= static_cast<int>(Prediction::Type::kLogJoint),
          "The model is damaged: its prior does not match its classes.");
  out.type = static_cast<Prediction::Type>(type);
  out.cost = as_reals(field(request, "cost"));
  if (SEXP cutoff = field(request, "cutoff"); cutoff != R_NilValue) {
    out.cutoff_class = as_count(field(cutoff, "class"));
    out.cutoff = Rf_asReal(field(cutoff, "at"));
  }
  Rcpp::RObject result;
  if (out.type == Prediction::Type::kClass) {
    result = Rf_allocVector(INTSXP, rows);
    result.attr("levels") = classes;
    result.attr("class") = "factor";
    out.classes = INTEGER(result);
  } else {
    result = new_matrix(rows, columns);
    result.attr("dimnames") =
        Rcpp::List::create(field(request, "row_names"), classes);
    out.matrix = REAL(result);
  }
  return result;
}

}  // namespace

// `request` also holds the offset, the imputation, and whether to count blank
// rows.
SEXP core_score(SEXP terms, SEXP sources, SEXP request, SEXP threading) {
  const auto groups = as_groups(terms, sources);
  const Index rows = groups[0].table.rows();
  const auto offset = as_reals(field(request, "offset"));
  Prediction out;
  const Rcpp::RObject result = new_result(request, rows, offset.size, out);
  std::atomic<Index> blank_rows{0};
  if (is_set(request, "count_blank")) {
    out.blank_rows = &blank_rows;
  }
  Workers workers = as_workers(threading);
  const auto imputation = as_imputation(field(request, "imputation"));
  const Rcpp::RObject findings =
      wrap_findings(score_rows(groups, rows, offset, workers, out, imputation));
  return Rcpp::List::create(result, findings, static_cast<double>(blank_rows));
}

// The result of core_score(), from the matrix of its log joint scores.
SEXP core_finish(const Rcpp::NumericMatrix& scores, SEXP request,
                 SEXP threading) {
  Prediction out;
  const Rcpp::RObject result =
      new_result(request, scores.nrow(), scores.ncol(), out);
  Workers workers = as_workers(threading);
  finish_scores(as_reals(scores), scores.ncol(), workers, out);
  return result;
}

// Each of `models` is list(terms, offset). Rows with no fold get NA.
SEXP core_score_folds(const Rcpp::List& models, const Rcpp::List& sources,
                      SEXP fold, SEXP classes, SEXP threading) {
  std::vector<Table> tables;
  for (SEXP source : sources) tables.push_back(as_table(source));
  std::vector<FoldModel> folds;
  for (SEXP model : models) {
    folds.push_back({{}, as_reals(field(model, "offset"))});
    for (SEXP terms : Rcpp::List(field(model, "terms"))) {
      folds.back().terms.push_back(as_terms(terms));
    }
  }
  const auto codes = as_integers(fold);
  Rcpp::NumericMatrix scores = new_matrix(codes.size, Rf_xlength(classes));
  scores.attr("dimnames") = Rcpp::List::create(R_NilValue, classes);
  for (Index i = 0; i < codes.size; ++i) {
    if (codes[i] < 1 || codes[i] > models.size()) {
      Rcpp::NumericMatrix::Row row = scores.row(static_cast<int>(i));
      std::fill(row.begin(), row.end(), NA_REAL);
    }
  }
  Workers workers = as_workers(threading);
  score_folds(folds, tables, codes, workers, {scores.begin(), scores.size()});
  return scores;
}

// The rows x classes matrix of what the scorer's imputation adds.
SEXP core_imputed_scores(SEXP scorer, SEXP sources) {
  const auto groups = as_groups(field(scorer, "terms"), sources);
  const Index rows = groups[0].table.rows();
  const Index classes = Rf_xlength(field(scorer, "classes"));
  for (const Group& group : groups) {
    group.terms.check(classes, group.table.features());
  }
  const auto imputation = as_imputation(field(scorer, "imputation"));
  imputation.check(groups, classes);
  Rcpp::NumericMatrix scores = zero_matrix(rows, classes);
  imputation.add(groups, 0, {scores.begin(), rows, classes, rows});
  return scores;
}

// `size` is c(classes, features).
SEXP core_score_values(SEXP terms, SEXP size, SEXP feature, SEXP source,
                       SEXP threading) {
  const auto dimensions = as_integers(size);
  require(dimensions.size == 2 && dimensions[0] > 0,
          "The model is damaged: it has no classes.");
  const Table values = as_table(source);
  Rcpp::NumericMatrix result = new_matrix(values.rows(), dimensions[0]);
  Workers workers = as_workers(threading);
  score_values(as_terms(terms), dimensions[1], as_integers(feature), values,
               dimensions[0], workers, result.begin());
  return result;
}

bool core_is_axis(SEXP axis) {
  try {
    const Axis own = as_axis(axis);
    const auto knots = own.knots;
    return own.is_whole() && ascends(own.breaks) && ascends(knots) &&
           (knots.empty() ||
            (std::isfinite(knots[0]) && std::isfinite(knots[knots.size - 1])));
  } catch (const std::invalid_argument&) {
    return false;
  }
}

// The rows x axes matrix of 1-based bins, from a source with a feature per
// axis.
SEXP core_axis_bins(SEXP axes, SEXP source, SEXP threading) {
  const std::vector<Axis> own = as_axes(axes);
  const Table table = as_table(source);
  const Index rows = table.rows();
  require(length(own) == table.features(), "Each axis needs one column.");
  for (const Axis& axis : own) {
    require(axis.is_whole() && ascends(axis.breaks),
            "The model is damaged: its bins are out of order.");
  }
  Rcpp::IntegerMatrix result(
      Rcpp::no_init(static_cast<int>(rows), static_cast<int>(own.size())));
  int* all_bins = result.begin();
  const auto bin_axis = [&](Index a) {
    int* bins = all_bins + a * rows;
    table.check_sparse_column(a);
    bin_rows(own[a], table, a, 0, rows, bins);
    for (Index i = 0; i < rows; ++i) ++bins[i];
  };
  as_workers(threading).run(table.features(),
                            static_cast<double>(result.size()), bin_axis);
  return result;
}

// `evidence` is values x classes, with the 1-based row of each value in `rows`.
// `kept` has each row's `top` values, in falling order of evidence for its
// class `best` less that for `second`. A tie goes to the earlier value.
// `others` is the rows x classes sum of the rest.
SEXP core_leading_values(const Rcpp::NumericMatrix& evidence, SEXP rows,
                         SEXP best, SEXP second, int top) {
  const Labels first{as_integers(best), {}, evidence.ncol()};
  const Labels next{as_integers(second), {}, evidence.ncol()};
  const Labels by_row{as_integers(rows), {}, first.code.size};
  const char* message = "The evidence does not match its rows and classes.";
  require(top >= 0 && by_row.code.size == evidence.nrow() &&
              next.code.size == first.code.size,
          message);
  ClassOrder order;
  order.sort(by_row, 0, by_row.code.size);
  Rcpp::NumericMatrix others = zero_matrix(first.code.size, first.classes);
  std::vector<int> kept;
  std::vector<std::pair<double, int>> ranked;
  for (Index r = 0; r < first.code.size; ++r) {
    require(first.class_of(r) >= 0 && next.class_of(r) >= 0, message);
    ranked.clear();
    for (Index i = order.start[r]; i < order.start[r + 1]; ++i) {
      const int value = order.row[i];
      const double against = evidence(value, next.class_of(r)) -
                             evidence(value, first.class_of(r));
      // NaN has no place in an order, and would break the sort.
      ranked.emplace_back(std::isnan(against) ? kInfinity : against, value);
    }
    const auto rest = ranked.begin() + std::min<Index>(top, length(ranked));
    std::partial_sort(ranked.begin(), rest, ranked.end());
    for (auto at = ranked.begin(); at != rest; ++at)
      kept.push_back(at->second + 1);
    for (auto at = rest; at != ranked.end(); ++at) {
      for (Index k = 0; k < first.classes; ++k)
        others(r, k) += evidence(at->second, k);
    }
  }
  return Rcpp::List::create(Rcpp::Named("kept") = kept,
                            Rcpp::Named("others") = others);
}

SEXP core_instruction_set(SEXP threading) {
  return Rf_mkString(as_workers(threading).ops().name);
}
