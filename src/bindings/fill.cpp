// The fill: to R and back. CONTRIBUTING.md describes its fields.
#include "bindings/fill.h"

#include <algorithm>

#include "core/fit/fill_estimate.h"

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

Rcpp::List wrap_target(const FillTarget& target) {
  using Rcpp::Named;
  const auto by_pattern = [&](const std::vector<double>& cells) {
    Rcpp::NumericMatrix matrix =
        new_matrix(length(cells) / target.patterns(), target.patterns());
    std::copy(cells.begin(), cells.end(), matrix.begin());
    return matrix;
  };
  Rcpp::IntegerVector from(target.from.size());
  for (Index a = 0; a < from.size(); ++a) {
    from[a] = static_cast<int>(target.from[a] + 1);
  }
  return Rcpp::List::create(Named("input") = static_cast<int>(target.input + 1),
                            Named("missing") = target.missing,
                            Named("from") = from, Named("slope") = target.slope,
                            Named("weights") = by_pattern(target.weights),
                            Named("constant") = by_pattern(target.constant));
}

Rcpp::List wrap_fill(const Fill& fill) {
  using Rcpp::Named;
  const auto positions = [&](Index FillInput::*member) {
    Rcpp::IntegerVector result(fill.inputs.size());
    for (Index i = 0; i < result.size(); ++i) {
      result[i] = static_cast<int>(fill.inputs[i].*member + 1);
    }
    return result;
  };
  Rcpp::List targets(fill.targets.size());
  for (Index t = 0; t < targets.size(); ++t) {
    targets[t] = wrap_target(fill.targets[t]);
  }
  return Rcpp::List::create(Named("group") = positions(&FillInput::group),
                            Named("feature") = positions(&FillInput::feature),
                            Named("high") = positions(&FillInput::high),
                            Named("low") = positions(&FillInput::low),
                            Named("targets") = targets);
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

// `candidates` has the fields of FillCandidate, each a vector.
SEXP core_estimate_fill(SEXP scorer, SEXP sources, SEXP labels, SEXP candidates,
                        SEXP threading) {
  using nbayes::field;
  const auto groups = nbayes::as_groups(field(scorer, "terms"), sources);
  const auto group = nbayes::as_positions(candidates, "group");
  const auto feature = nbayes::as_positions(candidates, "feature");
  const auto axis = nbayes::as_positions(candidates, "axis");
  const auto predicts = nbayes::as_integers(field(candidates, "predicts"));
  std::vector<nbayes::FillCandidate> own(group.size());
  for (nbayes::Index j = 0; j < predicts.size; ++j) {
    own.at(j) = {group.at(j), feature.at(j), axis.at(j), predicts[j] != 0};
  }
  nbayes::Workers workers = nbayes::as_workers(threading);
  const nbayes::FillEstimate found = nbayes::estimate_fill(
      groups, nbayes::as_reals(field(scorer, "offset")),
      nbayes::as_labels(labels, groups[0].table), own, workers);
  return Rcpp::List::create(Rcpp::Named("fill") = nbayes::wrap_fill(found.fill),
                            Rcpp::Named("inflation") = found.inflation,
                            Rcpp::Named("missing_terms") = found.missing_terms);
}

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
