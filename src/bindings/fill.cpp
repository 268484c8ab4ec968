// The fill: from R. CONTRIBUTING.md describes its fields.
#include "bindings/fill.h"

namespace nbayes {
namespace {

constexpr const char* kDamaged =
    "The model is damaged: its fill is incomplete. Fit it again.";

// From R's 1-based positions. NA becomes negative.
std::vector<Index> as_positions(SEXP list, const char* name) {
  const Span<const int> given = as_integers(field(list, name));
  std::vector<Index> positions(given.size);
  for (Index i = 0; i < given.size; ++i) positions[i] = Index{given[i]} - 1;
  return positions;
}

FillTarget as_target(SEXP target) {
  const auto reals = [&](const char* name) {
    const Span<const double> given = as_reals(field(target, name));
    return std::vector<double>(given.data, given.data + given.size);
  };
  return {as_count(field(target, "input")) - 1,
          Rf_asLogical(field(target, "missing")) == TRUE,
          as_positions(target, "from"),
          reals("slope"),
          reals("weights"),
          reals("constant")};
}

}  // namespace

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

Fill as_fill(SEXP fill) {
  Fill result;
  if (fill == R_NilValue) return result;
  const std::vector<Index> group = as_positions(fill, "group");
  const std::vector<Index> feature = as_positions(fill, "feature");
  const std::vector<Index> high = as_positions(fill, "high");
  const std::vector<Index> low = as_positions(fill, "low");
  SEXP targets = field(fill, "targets");
  require(TYPEOF(targets) == VECSXP && feature.size() == group.size() &&
              high.size() == group.size() && low.size() == group.size(),
          kDamaged);
  for (Index i = 0; i < length(group); ++i) {
    result.inputs.push_back({group[i], feature[i], high[i], low[i]});
  }
  for (Index t = 0; t < Rf_xlength(targets); ++t) {
    result.targets.push_back(as_target(VECTOR_ELT(targets, t)));
  }
  return result;
}

}  // namespace nbayes

// The rows x classes matrix of what the scorer's fill adds.
SEXP core_fill_terms(SEXP scorer, SEXP sources, SEXP threading) {
  using nbayes::field;
  const auto groups = nbayes::as_groups(field(scorer, "terms"), sources);
  const nbayes::Index rows = groups[0].table.rows();
  const nbayes::Index classes = Rf_xlength(field(scorer, "classes"));
  for (const nbayes::Group& group : groups) {
    group.terms.check(classes, group.table.features());
  }
  const nbayes::Fill fill = nbayes::as_fill(field(scorer, "fill"));
  fill.check(groups, classes);
  Rcpp::NumericMatrix terms = nbayes::zero_matrix(rows, classes);
  nbayes::FillReader reader(groups, classes, rows,
                            nbayes::as_workers(threading).ops());
  nbayes::add_fill(fill, reader, 0, {terms.begin(), rows, classes, rows});
  return terms;
}
