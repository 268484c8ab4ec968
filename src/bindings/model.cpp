// What every prediction asks of the model and of its new rows. Written in R,
// these would take most of the time to score one row.
#include <algorithm>
#include <functional>
#include <limits>
#include <stdexcept>
#include <utility>

#include "bindings/convert.h"
#include "exports.h"

using namespace nbayes;

namespace {

bool is_list(SEXP value) { return TYPEOF(value) == VECSXP; }

bool is_text(SEXP value) { return TYPEOF(value) == STRSXP; }

bool is_string(SEXP value) {
  return is_text(value) && Rf_xlength(value) == 1 &&
         STRING_ELT(value, 0) != NA_STRING;
}

bool is_flag(SEXP value) {
  return TYPEOF(value) == LGLSXP && Rf_xlength(value) == 1 &&
         LOGICAL_ELT(value, 0) != NA_LOGICAL;
}

// Whether it holds numbers, all from `least` to `most`.
bool lies_within(SEXP values, double least, double most) {
  const bool whole = TYPEOF(values) == INTSXP;
  if (!whole && TYPEOF(values) != REALSXP) return false;
  for (Index i = 0; i < Rf_xlength(values); ++i) {
    if (whole && INTEGER_ELT(values, i) == NA_INTEGER) return false;
    const double value = whole ? INTEGER_ELT(values, i) : REAL_ELT(values, i);
    if (!(value >= least && value <= most)) return false;
  }
  return true;
}

bool has_whole_classes(SEXP model) {
  SEXP classes = field(model, "classes");
  const auto is_by_class = [&](const char* name) {
    SEXP values = field(model, name);
    return Rf_xlength(values) == Rf_xlength(classes) &&
           lies_within(values, -kInfinity, std::numeric_limits<double>::max());
  };
  return is_text(classes) && is_by_class("class_weights") &&
         is_by_class("log_prior") && is_by_class("intercept");
}

bool is_whole_inputs(SEXP inputs) {
  return is_list(inputs) && is_flag(field(inputs, "named")) &&
         is_flag(field(inputs, "vocabulary")) &&
         is_flag(field(inputs, "sparse")) && is_text(field(inputs, "names"));
}

bool is_whole_group(SEXP group) {
  if (!is_list(group)) return false;
  SEXP block = field(group, "block");
  SEXP features = field(group, "features");
  return is_string(field(group, "likelihood")) && is_text(features) &&
         (block == R_NilValue || is_string(block)) &&
         is_list(field(group, "terms")) && is_list(field(group, "stats")) &&
         lies_within(field(group, "unobserved"), 1,
                     static_cast<double>(Rf_xlength(features)));
}

bool are_whole_groups(SEXP groups, Index features) {
  if (!is_list(groups) || Rf_xlength(groups) == 0) return false;
  for (Index g = 0; g < Rf_xlength(groups); ++g) {
    SEXP group = VECTOR_ELT(groups, g);
    if (!is_whole_group(group)) return false;
    features -= Rf_xlength(field(group, "features"));
    // A pair is a term, but no feature of the data.
    SEXP second = field(field(group, "terms"), "second");
    if (TYPEOF(second) == INTSXP) {
      const int* axis = INTEGER_RO(second);
      features +=
          Rf_xlength(second) - std::count(axis, axis + Rf_xlength(second), 0);
    }
  }
  return features == 0;
}

// Past this, R's work for each column is small beside a search for each label.
constexpr Index kMostReadyRows = 64;

// A few rows of named columns. Strings are matched by their address, since R
// stores each distinct string once.
class ReadyRows {
 public:
  ReadyRows(SEXP columns, Index rows) : rows_(rows), row_numbers_(rows) {
    SEXP names = Rf_getAttrib(columns, R_NamesSymbol);
    columns_.reserve(Rf_xlength(names));
    for (Index j = 0; j < Rf_xlength(names); ++j) {
      columns_.emplace_back(STRING_ELT(names, j), VECTOR_ELT(columns, j));
    }
    std::sort(columns_.begin(), columns_.end(), by_name);
    for (Index i = 0; i < rows; ++i) row_numbers_[i] = static_cast<int>(i + 1);
  }

  // NULL unless each of the group's features has a column that is ready.
  SEXP source(SEXP group) const {
    if (field(group, "block") != R_NilValue ||
        Rf_xlength(field(group, "unobserved")) > 0) {
      return R_NilValue;
    }
    SEXP axes = field(field(group, "terms"), "axes");
    const bool binned = axes != R_NilValue;
    SEXP features =
        binned ? Rf_getAttrib(axes, R_NamesSymbol) : field(group, "features");
    const Index count = Rf_xlength(features);
    SEXP owners = binned ? axes : field(field(group, "stats"), "levels");
    if (owners != R_NilValue &&
        !(is_list(owners) && Rf_xlength(owners) == count)) {
      return R_NilValue;
    }
    const Rcpp::Shield<SEXP> data(Rf_allocVector(VECSXP, count));
    const Rcpp::Shield<SEXP> maps(Rf_allocVector(VECSXP, count));
    const Rcpp::Shield<SEXP> position(Rf_allocVector(INTSXP, count));
    for (Index j = 0; j < count; ++j) {
      SEXP column = find(STRING_ELT(features, j));
      SEXP own = owners == R_NilValue ? owners : VECTOR_ELT(owners, j);
      if (binned && !is_list(own)) return R_NilValue;
      if (binned) own = field(own, "levels");
      if (own == R_NilValue) {
        if (!is_numbers(column)) return R_NilValue;
      } else {
        // Each row is a code of its own, which the map takes to its level.
        SET_VECTOR_ELT(maps, j, Rf_allocVector(INTSXP, rows_));
        if (!match(column, own, INTEGER(VECTOR_ELT(maps, j)))) {
          return R_NilValue;
        }
        column = row_numbers_;
      }
      SET_VECTOR_ELT(data, j, column);
      INTEGER(position)[j] = static_cast<int>(j + 1);
    }
    using Rcpp::Named;
    return Rcpp::List::create(
        Named("data") = data, Named("rows") = static_cast<int>(rows_),
        Named("position") = position, Named("maps") = maps);
  }

 private:
  using NamedColumn = std::pair<SEXP, SEXP>;

  static bool by_name(const NamedColumn& a, const NamedColumn& b) {
    return std::less<>()(a.first, b.first);
  }

  // The one vector of this name with a value for each row, or NULL.
  SEXP find(SEXP name) const {
    const auto [first, last] =
        std::equal_range(columns_.begin(), columns_.end(),
                         NamedColumn{name, R_NilValue}, by_name);
    if (last - first != 1) return R_NilValue;
    SEXP column = first->second;
    const bool fits = Rf_xlength(column) == rows_ &&
                      Rf_getAttrib(column, R_DimSymbol) == R_NilValue;
    return fits ? column : R_NilValue;
  }

  static bool is_numbers(SEXP column) {
    const int type = TYPEOF(column);
    return Rf_isObject(column) == FALSE &&
           (type == REALSXP || type == INTSXP || type == LGLSXP);
  }

  // NA_STRING for a missing value, and NULL if it has no plain label.
  static SEXP label(SEXP column, Index i) {
    if (Rf_isFactor(column) == TRUE) {
      SEXP labels = Rf_getAttrib(column, R_LevelsSymbol);
      const int code = INTEGER_ELT(column, i);
      if (code == NA_INTEGER) return NA_STRING;
      const bool known = is_text(labels) && code >= 1 &&
                         code <= Rf_xlength(labels) &&
                         STRING_ELT(labels, code - 1) != NA_STRING;
      return known ? STRING_ELT(labels, code - 1) : R_NilValue;
    }
    if (Rf_isObject(column) == TRUE) return R_NilValue;
    if (is_text(column)) return STRING_ELT(column, i);
    if (TYPEOF(column) != LGLSXP) return R_NilValue;
    const int flag = LOGICAL_ELT(column, i);
    if (flag == NA_LOGICAL) return NA_STRING;
    return Rf_mkChar(flag == 0 ? "FALSE" : "TRUE");
  }

  // Writes each row's level. A label that is none is for R to report.
  bool match(SEXP column, SEXP levels, int* map) const {
    if (!is_text(levels)) return false;
    const SEXP* begin = STRING_PTR_RO(levels);
    const SEXP* end = begin + Rf_xlength(levels);
    for (Index i = 0; i < rows_; ++i) {
      SEXP own = label(column, i);
      const SEXP* found = std::find(begin, end, own);
      if (own == NA_STRING) {
        map[i] = NA_INTEGER;
      } else if (found != end) {
        map[i] = static_cast<int>(found - begin + 1);
      } else {
        return false;
      }
    }
    return true;
  }

  Index rows_;
  Rcpp::IntegerVector row_numbers_;
  std::vector<NamedColumn> columns_;
};

// NULL unless `columns` is a data frame or list of a few rows that are ready.
SEXP ready_sources(SEXP groups, SEXP columns) {
  const bool frame = Rf_inherits(columns, "data.frame") == TRUE;
  if (!is_list(columns) || Rf_xlength(columns) == 0 ||
      (!frame && Rf_isObject(columns) == TRUE) ||
      Rf_getAttrib(columns, R_DimSymbol) != R_NilValue) {
    return R_NilValue;
  }
  const Index rows = Rf_xlength(frame ? Rf_getAttrib(columns, R_RowNamesSymbol)
                                      : VECTOR_ELT(columns, 0));
  if (rows == 0 || rows > kMostReadyRows) return R_NilValue;
  const ReadyRows ready(columns, rows);
  const Rcpp::Shield<SEXP> sources(Rf_allocVector(VECSXP, Rf_xlength(groups)));
  for (Index g = 0; g < Rf_xlength(groups); ++g) {
    SEXP source = ready.source(VECTOR_ELT(groups, g));
    if (source == R_NilValue) return R_NilValue;
    SET_VECTOR_ELT(sources, g, source);
  }
  return sources;
}

}  // namespace

// Whether the parts that every verb reads are there. The score terms are
// checked where they are used.
SEXP core_is_whole(SEXP model) {
  SEXP inputs = field(model, "inputs");
  const bool whole = is_whole_inputs(inputs) && has_whole_classes(model) &&
                     is_list(field(model, "settings")) &&
                     are_whole_groups(field(model, "groups"),
                                      Rf_xlength(field(inputs, "names")));
  return Rf_ScalarLogical(static_cast<int>(whole));
}

// The result of core_score(), for a `request` that also holds the terms. It is
// NULL if there is anything to convert or to report, which R then does.
SEXP core_score_ready(SEXP groups, SEXP columns, SEXP request, SEXP threading) {
  const Rcpp::Shield<SEXP> sources(ready_sources(groups, columns));
  if (Rf_isNull(sources) == TRUE) return R_NilValue;
  try {
    const Rcpp::Shield<SEXP> scored(
        core_score(field(request, "terms"), sources, request, threading));
    const bool quiet = VECTOR_ELT(scored, 1) == R_NilValue &&
                       Rf_asReal(VECTOR_ELT(scored, 2)) == 0;
    return quiet ? VECTOR_ELT(scored, 0) : R_NilValue;
  } catch (const std::invalid_argument&) {
    return R_NilValue;
  }
}
