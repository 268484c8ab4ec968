#include "bindings/convert.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace nbayes {
namespace {

constexpr const char* kDamaged =
    "The model is damaged: one of its parts is absent or of the wrong type. "
    "Fit it again.";

// Faulting in a large result 4 KB at a time takes as long as computing it.
void request_huge_pages([[maybe_unused]] double* data,
                        [[maybe_unused]] Index count) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = 1 << 21;
  void* start = data;
  std::size_t bytes = count * sizeof(double);
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  }
#endif
}

Column as_column(SEXP vector) {
  Column column;
  column.size = Rf_xlength(vector);
  if (TYPEOF(vector) == REALSXP) {
    column.kind = Column::Kind::kReal;
    column.real = REAL_RO(vector);
  } else if (TYPEOF(vector) == INTSXP) {
    column.kind = Column::Kind::kInteger;
    column.integer = INTEGER_RO(vector);
  } else {
    require(TYPEOF(vector) == LGLSXP, "A column does not hold numbers.");
    column.kind = Column::Kind::kInteger;
    column.integer = LOGICAL_RO(vector);
    column.first_code = 0;
  }
  return column;
}

Table list_table(SEXP data, SEXP maps, Index rows, Span<const int> position) {
  std::vector<Column> columns(Rf_xlength(data));
  const bool has_maps = TYPEOF(maps) == VECSXP;
  require(!has_maps || Rf_xlength(maps) == position.size, kDamaged);
  for (Index j = 0; j < position.size; ++j) {
    if (position[j] < 1 || position[j] > length(columns)) continue;
    Column& column = columns[position[j] - 1];
    column = as_column(VECTOR_ELT(data, position[j] - 1));
    column.mapped = has_maps && !Rf_isNull(VECTOR_ELT(maps, j));
    if (column.mapped) column.level_of_code = as_integers(VECTOR_ELT(maps, j));
  }
  return Table::of_columns(std::move(columns), rows, position);
}

Table sparse_table(SEXP data, Index rows, Span<const int> position) {
  const auto slot = [&](const char* name, int type) {
    SEXP value = Rf_getAttrib(data, Rf_install(name));
    require(TYPEOF(value) == type,
            "The sparse matrix is malformed: a slot has the wrong type.");
    return value;
  };
  return Table::of_sparse(
      {as_integers(slot("p", INTSXP)), as_integers(slot("i", INTSXP)),
       as_reals(slot("x", REALSXP))},
      rows, position);
}

BinnedTerms as_binned(SEXP terms) {
  const Span<const int> first = as_integers(field(terms, "first"));
  const Span<const int> second = as_integers(field(terms, "second"));
  SEXP interpolate = field(terms, "interpolate");
  SEXP tables = field(terms, "tables");
  require(second.size == first.size && TYPEOF(interpolate) == LGLSXP &&
              Rf_xlength(interpolate) == first.size &&
              TYPEOF(tables) == VECSXP && Rf_xlength(tables) == first.size,
          kDamaged);
  const int* interpolates = LOGICAL_RO(interpolate);
  BinnedTerms result{as_axes(field(terms, "axes")),
                     std::vector<Term>(first.size)};
  for (Index j = 0; j < first.size; ++j) {
    require(interpolates[j] != NA_LOGICAL, kDamaged);
    result.terms[j] = {Index{first[j]} - 1, Index{second[j]} - 1,
                       as_reals(VECTOR_ELT(tables, j)), interpolates[j] != 0};
  }
  return result;
}

// From R's 1-based positions. NA becomes negative.
std::vector<Index> as_positions(SEXP list, const char* name) {
  const Span<const int> given = as_integers(field(list, name));
  std::vector<Index> positions(given.size);
  for (Index i = 0; i < given.size; ++i) positions[i] = Index{given[i]} - 1;
  return positions;
}

ImputationTarget as_target(SEXP target) {
  return {as_count(field(target, "input")) - 1,
          is_set(target, "missing"),
          as_positions(target, "from"),
          as_reals(field(target, "slope")),
          as_reals(field(target, "weights")),
          as_reals(field(target, "constant"))};
}

}  // namespace

SEXP field(SEXP list, const char* name) {
  require(TYPEOF(list) == VECSXP, kDamaged);
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  if (TYPEOF(names) != STRSXP) return R_NilValue;
  const SEXP* strings = STRING_PTR_RO(names);
  const Index count = Rf_xlength(names);
  for (Index i = 0; i < count; ++i) {
    const char* own = CHAR(strings[i]);
    if (*own == *name && std::strcmp(own, name) == 0) {
      return VECTOR_ELT(list, i);
    }
  }
  return R_NilValue;
}

Span<const double> as_reals(SEXP vector) {
  if (vector == R_NilValue) return {};
  require(TYPEOF(vector) == REALSXP, kDamaged);
  const Index size = XLENGTH(vector);
  return {size == 0 ? nullptr : REAL_RO(vector), size};
}

Span<const int> as_integers(SEXP vector) {
  if (vector == R_NilValue) return {};
  require(TYPEOF(vector) == INTSXP, kDamaged);
  const Index size = XLENGTH(vector);
  return {size == 0 ? nullptr : INTEGER_RO(vector), size};
}

int as_count(SEXP scalar) {
  const Span<const int> value = as_integers(scalar);
  require(value.size == 1 && value[0] >= 0, kDamaged);
  return value[0];
}

bool is_set(SEXP list, const char* name) {
  return Rf_asLogical(field(list, name)) == TRUE;
}

std::vector<Index> as_starts(SEXP sizes) {
  const Span<const int> size = as_integers(sizes);
  std::vector<Index> starts(size.size + 1);
  for (Index j = 0; j < size.size; ++j) {
    starts[j + 1] = starts[j] + size[j];
    require(size[j] >= 0 && starts[j + 1] <= INT_MAX, kDamaged);
  }
  return starts;
}

Table as_table(SEXP source) {
  SEXP data = field(source, "data");
  const Index rows = as_count(field(source, "rows"));
  const Span<const int> position = as_integers(field(source, "position"));
  if (TYPEOF(data) == VECSXP) {
    return list_table(data, field(source, "maps"), rows, position);
  }
  if (TYPEOF(data) == S4SXP) return sparse_table(data, rows, position);
  require(Rf_isMatrix(data) == TRUE, "The data is not a table.");
  return Table::of_matrix(as_column(data), rows, Rf_ncols(data), position);
}

Labels as_labels(SEXP labels) {
  const Labels result{as_integers(field(labels, "class")),
                      as_reals(field(labels, "weights")),
                      as_count(field(labels, "classes"))};
  require(result.weight.empty() || result.weight.size == result.code.size,
          "The classes and the weights differ in length.");
  return result;
}

Training::Training(SEXP source, SEXP classes, SEXP threading)
    : table(as_table(source)),
      labels(as_labels(classes)),
      workers(as_workers(threading)) {
  require(labels.code.size == table.rows(),
          "The data and the classes differ in length.");
}

Axis as_axis(SEXP axis) {
  SEXP breaks = field(axis, "breaks");
  SEXP levels = field(axis, "levels");
  if (levels == R_NilValue) {
    require(breaks != R_NilValue, kDamaged);
    return Axis::of_breaks(as_reals(breaks), as_reals(field(axis, "special")),
                           as_reals(field(axis, "knots")));
  }
  const Span<const int> bin = as_integers(field(axis, "bin"));
  require(TYPEOF(levels) == STRSXP && Rf_xlength(levels) == bin.size, kDamaged);
  return Axis::of_levels(bin);
}

std::vector<Axis> as_axes(SEXP axes) {
  require(TYPEOF(axes) == VECSXP, kDamaged);
  std::vector<Axis> result(Rf_xlength(axes));
  for (Index a = 0; a < length(result); ++a) {
    result[a] = as_axis(VECTOR_ELT(axes, a));
  }
  return result;
}

Terms as_terms(SEXP terms) {
  const auto reals = [&](const char* name) {
    return as_reals(field(terms, name));
  };
  SEXP name = field(terms, "shape");
  require(TYPEOF(name) == STRSXP && Rf_xlength(name) == 1, kDamaged);
  const std::string_view shape = CHAR(STRING_ELT(name, 0));
  Terms result;
  if (shape == "quadratic") {
    result.shape = QuadraticTerms{reals("mean"), reals("scale"), reals("peak"),
                                  reals("limit")};
  } else if (shape == "lookup") {
    result.shape = LookupTerms{reals("table"), as_starts(field(terms, "size"))};
  } else if (shape == "linear") {
    result.shape = LinearTerms{reals("base"), reals("step"), reals("slope"),
                               reals("factorial")};
  } else if (shape == "binned") {
    result.shape = as_binned(terms);
  } else {
    require(shape == "piecewise", kDamaged);
    result.shape =
        PiecewiseTerms{reals("knots"), reals("coefficients"), reals("limit"),
                       as_starts(field(terms, "size"))};
  }
  const Span<const double> floor = reals("floor");
  require(floor.empty() || floor.size == 2, kDamaged);
  if (!floor.empty()) result.floor = Floor{floor[0], floor[1]};
  return result;
}

std::vector<Group> as_groups(SEXP terms, SEXP sources) {
  require(TYPEOF(terms) == VECSXP && TYPEOF(sources) == VECSXP &&
              Rf_xlength(terms) == Rf_xlength(sources) && Rf_xlength(terms) > 0,
          "The model is damaged: it has no features. Fit it again.");
  std::vector<Group> groups;
  for (Index g = 0; g < Rf_xlength(terms); ++g) {
    groups.push_back(
        {as_terms(VECTOR_ELT(terms, g)), as_table(VECTOR_ELT(sources, g))});
  }
  return groups;
}

Imputation as_imputation(SEXP imputation) {
  Imputation result;
  if (imputation == R_NilValue) return result;
  const std::vector<Index> term = as_positions(imputation, "term");
  const std::vector<Index> high = as_positions(imputation, "high");
  const std::vector<Index> low = as_positions(imputation, "low");
  SEXP targets = field(imputation, "targets");
  require(TYPEOF(targets) == VECSXP && high.size() == term.size() &&
              low.size() == term.size(),
          kDamaged);
  for (Index i = 0; i < length(term); ++i) {
    result.inputs.push_back({term[i], high[i], low[i]});
  }
  for (Index t = 0; t < Rf_xlength(targets); ++t) {
    result.targets.push_back(as_target(VECTOR_ELT(targets, t)));
  }
  return result;
}

Workers as_workers(SEXP threading) {
  return {as_count(field(threading, "threads")),
          is_set(threading, "baseline") ? baseline_ops() : fastest_ops(),
          [] { Rcpp::checkUserInterrupt(); }};
}

Rcpp::RObject new_vector(SEXPTYPE type, Index size) {
  return Rcpp::unwindProtect([&] { return Rf_allocVector(type, size); });
}

Rcpp::NumericMatrix new_matrix(Index rows, Index columns) {
  require(rows <= INT_MAX && columns <= INT_MAX, "The result is too large.");
  Rcpp::NumericMatrix matrix = Rcpp::unwindProtect([&] {
    return Rf_allocMatrix(REALSXP, static_cast<int>(rows),
                          static_cast<int>(columns));
  });
  request_huge_pages(matrix.begin(), rows * columns);
  return matrix;
}

Rcpp::NumericMatrix zero_matrix(Index rows, Index columns) {
  Rcpp::NumericMatrix matrix = new_matrix(rows, columns);
  std::fill_n(matrix.begin(), rows * columns, 0.0);
  return matrix;
}

}  // namespace nbayes
