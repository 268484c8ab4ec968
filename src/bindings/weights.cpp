// Fitted weights. Out-of-fold terms travel through R as raw vectors of floats,
// laid out as TermLayout says.
#include <algorithm>
#include <numeric>

#include "bindings/convert.h"
#include "core/fit/calibration.h"

using nbayes::as_count;
using nbayes::as_integers;
using nbayes::as_reals;
using nbayes::field;
using nbayes::Index;
using nbayes::require;
using Rcpp::Named;

namespace {

double as_number(SEXP list, const char* name) {
  const auto value = as_reals(field(list, name));
  require(value.size == 1, "A setting must be one number.");
  return value[0];
}

bool as_flag(SEXP list, const char* name) {
  return Rf_asLogical(field(list, name)) == TRUE;
}

// A source of levels has the labels of each feature as `levels`.
nbayes::Features as_features(SEXP source) {
  nbayes::Features features{nbayes::as_table(source), {}};
  SEXP levels = field(source, "levels");
  for (Index j = 0; TYPEOF(levels) == VECSXP && j < Rf_xlength(levels); ++j) {
    features.levels.push_back(Rf_length(VECTOR_ELT(levels, j)));
  }
  return features;
}

// From list(class, weights, classes, fold).
nbayes::Sample as_sample(SEXP sample) {
  return {
      {as_integers(field(sample, "class")), as_reals(field(sample, "weights")),
       as_count(field(sample, "classes"))},
      as_integers(field(sample, "fold"))};
}

nbayes::Cells as_cells(SEXP cells) {
  return {nbayes::as_starts(field(cells, "size")),
          as_reals(field(cells, "knots")), as_reals(field(cells, "counts")),
          as_reals(field(cells, "place"))};
}

nbayes::Pairs as_pairs(SEXP pairs) {
  return {nbayes::as_axes(field(pairs, "axes")),
          as_integers(field(pairs, "first")),
          as_integers(field(pairs, "second"))};
}

nbayes::BinnedPairs as_binned(SEXP pairs, nbayes::Workers& workers) {
  return nbayes::bin_pairs(nbayes::as_table(field(pairs, "source")),
                           as_pairs(pairs), workers);
}

nbayes::PairSmoothing as_pair_smoothing(SEXP rule) {
  return {as_number(rule, "bandwidth"), as_number(rule, "cell_rows"),
          as_number(rule, "table_rows"), as_number(rule, "limit")};
}

// Zeros for some terms, and for the classes x cells table of all rows.
class NewTerms {
 public:
  NewTerms(const nbayes::Sample& sample, Index terms, Index cells)
      : table_(nbayes::zero_matrix(sample.classes(), cells)) {
    const Index bytes = terms * nbayes::TermLayout(sample).term_size() *
                        static_cast<Index>(sizeof(float));
    // R's own error for a failed allocation must not skip our destructors.
    held_out_ =
        Rcpp::unwindProtect([&] { return Rf_allocVector(RAWSXP, bytes); });
    std::fill(held_out_.begin(), held_out_.end(), 0);
  }
  float* held_out() { return reinterpret_cast<float*>(held_out_.begin()); }
  double* table() { return table_.begin(); }
  SEXP as_list() const {
    return Rcpp::List::create(Named("held_out") = held_out_,
                              Named("table") = table_);
  }

 private:
  Rcpp::NumericMatrix table_;
  Rcpp::RawVector held_out_;
};

}  // namespace

SEXP core_draw_cases(SEXP sources, SEXP labels, double size, double least,
                     SEXP threading) {
  require(TYPEOF(sources) == VECSXP && Rf_xlength(sources) > 0,
          "There must be a source.");
  std::vector<nbayes::Features> data;
  for (Index s = 0; s < Rf_xlength(sources); ++s) {
    data.push_back(as_features(VECTOR_ELT(sources, s)));
  }
  nbayes::Workers workers = nbayes::as_workers(threading);
  const nbayes::Cases cases = nbayes::draw_cases(
      data, nbayes::as_labels(labels, data[0].table), {size, least}, workers);
  return Rcpp::List::create(Named("row") = cases.row,
                            Named("weight") = cases.weight,
                            Named("effective") = cases.effective);
}

SEXP core_place_rows(SEXP source, SEXP threading) {
  const nbayes::Features data = as_features(source);
  nbayes::Workers workers = nbayes::as_workers(threading);
  Rcpp::NumericMatrix place =
      nbayes::new_matrix(data.table.rows(), data.table.features());
  std::vector<double> knots;
  std::vector<int> size;
  for (const auto& own : nbayes::place_rows(data, workers, place.begin())) {
    knots.insert(knots.end(), own.begin(), own.end());
    size.push_back(static_cast<int>(own.size()));
  }
  return Rcpp::List::create(Named("size") = size, Named("knots") = knots,
                            Named("place") = place);
}

// `size` is each feature's number of knots.
SEXP core_knot_counts(SEXP source, SEXP labels, SEXP knots, SEXP size,
                      SEXP threading) {
  const nbayes::Table table = nbayes::as_table(source);
  const nbayes::Labels rows = nbayes::as_labels(labels, table);
  const auto at = as_reals(knots);
  nbayes::Workers workers = nbayes::as_workers(threading);
  Rcpp::NumericMatrix counts = nbayes::zero_matrix(rows.classes, at.size);
  nbayes::knot_counts(table, rows, at, nbayes::as_starts(size), workers,
                      counts.begin());
  return counts;
}

SEXP core_feature_terms(SEXP sample, SEXP cells, SEXP rule, SEXP threading) {
  const nbayes::Sample rows = as_sample(sample);
  const nbayes::Cells own = as_cells(cells);
  const nbayes::Smoothing smoothing{
      as_integers(field(cells, "terms")), as_reals(field(cells, "bandwidth")),
      as_reals(field(rule, "floor")), as_number(rule, "laplace"),
      as_number(rule, "tail_rows")};
  const std::vector<Index> before = nbayes::as_starts(field(cells, "terms"));
  require(before.size() == own.first.size(), "Each feature needs its terms.");
  Index size = 0;
  for (Index j = 0; j < own.features(); ++j) {
    size += smoothing.terms[j] * own.size(j);
  }
  NewTerms terms(rows, before.back(), size);
  nbayes::Workers workers = nbayes::as_workers(threading);
  nbayes::feature_terms(rows, own, smoothing, workers, terms.held_out(),
                        terms.table());
  return terms.as_list();
}

SEXP core_linear_terms(SEXP sample, SEXP cells, SEXP rule, SEXP threading) {
  const nbayes::Sample rows = as_sample(sample);
  const nbayes::Cells own = as_cells(cells);
  const nbayes::Discriminant discriminant{
      as_flag(rule, "ranks"), as_integers(field(rule, "keep")),
      as_number(rule, "shrinkage"), as_number(rule, "ridge"),
      as_count(field(rule, "most_levels"))};
  NewTerms terms(rows, discriminant.keep.size, own.first.back());
  nbayes::Workers workers = nbayes::as_workers(threading);
  nbayes::linear_terms(rows, own, discriminant, workers, terms.held_out(),
                       terms.table());
  return terms.as_list();
}

// One term from the rows x classes `scores`.
SEXP core_score_term(SEXP sample, SEXP scores) {
  const nbayes::Sample rows = as_sample(sample);
  const nbayes::TermLayout layout(rows);
  const auto values = as_reals(scores);
  require(values.size == rows.rows() * rows.classes(),
          "The scores and the sample differ in size.");
  NewTerms terms(rows, 1, 0);
  std::vector<double> own(rows.classes());
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index k = 0; k < rows.classes(); ++k) {
      // Far within a float's range, so that their squares are too.
      own[k] = std::clamp(values[k * rows.rows() + i], -1e15, 1e15);
    }
    layout.add(terms.held_out(), i, own.data());
  }
  return terms.as_list();
}

SEXP core_pair_counts(SEXP source, SEXP labels, SEXP pairs, SEXP threading) {
  const nbayes::Table table = nbayes::as_table(source);
  const nbayes::Labels rows = nbayes::as_labels(labels, table);
  const nbayes::Pairs own = as_pairs(pairs);
  nbayes::Workers workers = nbayes::as_workers(threading);
  Rcpp::NumericMatrix counts =
      nbayes::zero_matrix(rows.classes, own.starts().back());
  nbayes::pair_counts(table, rows, own, workers, counts.begin());
  return counts;
}

// In these three, `pairs` also has the sample's `source`.
SEXP core_pair_terms(SEXP sample, SEXP pairs, SEXP counts, SEXP rule,
                     SEXP threading) {
  const nbayes::Sample rows = as_sample(sample);
  nbayes::Workers workers = nbayes::as_workers(threading);
  const nbayes::BinnedPairs own = as_binned(pairs, workers);
  NewTerms terms(rows, own.first.size, own.starts().back());
  nbayes::pair_terms(rows, own, as_reals(counts), as_pair_smoothing(rule),
                     workers, terms.held_out(), terms.table());
  return terms.as_list();
}

SEXP core_pair_scores(SEXP sample, SEXP pairs, SEXP prob, SEXP rule,
                      SEXP threading) {
  nbayes::Workers workers = nbayes::as_workers(threading);
  const nbayes::BinnedPairs own = as_binned(pairs, workers);
  Rcpp::NumericVector z(own.first.size);
  nbayes::pair_scores(as_sample(sample), own, as_pair_smoothing(rule),
                      as_reals(prob), workers, z.begin());
  return z;
}

SEXP core_pair_residuals(SEXP sample, SEXP pairs, SEXP prob, SEXP step,
                         SEXP threading) {
  nbayes::Workers workers = nbayes::as_workers(threading);
  const nbayes::BinnedPairs own = as_binned(pairs, workers);
  Rcpp::NumericMatrix result = nbayes::zero_matrix(own.first.size, 2);
  nbayes::pair_residuals(as_sample(sample), own, as_reals(prob), as_count(step),
                         workers, result.begin());
  return result;
}

// `held_out` is a list of raw vectors, each with any number of terms.
SEXP core_fit_weights(SEXP sample, SEXP held_out, SEXP problem,
                      SEXP threading) {
  const nbayes::Sample rows = as_sample(sample);
  const Index size = nbayes::TermLayout(rows).term_size();
  nbayes::WeightProblem own{{},
                            as_integers(field(problem, "tie")),
                            as_reals(field(sample, "offset")),
                            as_reals(field(problem, "centre")),
                            as_reals(field(problem, "penalty")),
                            as_flag(problem, "by_class"),
                            as_number(problem, "tolerance")};
  const auto start = as_reals(field(problem, "start"));
  require(
      TYPEOF(held_out) == VECSXP && size > 0 && start.size == own.centre.size,
      "The terms, their weights and the classes differ in size.");
  for (Index b = 0; b < Rf_xlength(held_out); ++b) {
    SEXP block = VECTOR_ELT(held_out, b);
    require(TYPEOF(block) == RAWSXP, "The terms must be raw vectors.");
    const auto* floats = reinterpret_cast<const float*>(RAW(block));
    const Index count = Rf_xlength(block) / static_cast<Index>(sizeof(float));
    for (Index t = 0; t < count / size; ++t)
      own.terms.push_back(floats + t * size);
  }
  Rcpp::NumericVector parameters(start.data, start.data + start.size);
  Rcpp::NumericMatrix prob = nbayes::zero_matrix(rows.rows(), rows.classes());
  nbayes::Workers workers = nbayes::as_workers(threading);
  const double loss =
      nbayes::fit_weights(rows, own, workers, parameters.begin(), prob.begin());
  return Rcpp::List::create(Named("parameters") = parameters,
                            Named("prob") = prob, Named("loss") = loss);
}
