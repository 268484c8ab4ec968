// The stages of a fit. Held-out values travel through R as raw vectors of
// floats, laid out as HeldOutLayout says.
#include <algorithm>
#include <numeric>

#include "bindings/convert.h"
#include "core/fit/backfitting.h"
#include "core/fit/bins.h"
#include "core/fit/counted.h"
#include "core/fit/linear.h"
#include "core/fit/points.h"
#include "core/fit/stacking.h"
#include "core/fit/word_weights.h"

using namespace nbayes;
using Rcpp::Named;

namespace {

// From list(class, weights, classes), with the `codes` of features that have so
// many `bins`, if any.
BinnedRows as_rows(SEXP rows) {
  const BinnedRows result{as_labels(rows), as_integers(field(rows, "codes")),
                          as_reals(field(rows, "dispersion"))};
  result.check(as_integers(field(rows, "bins")));
  return result;
}

// From a list of raw vectors, each with any number of terms of one `size`.
std::vector<const float*> as_held_out(SEXP blocks, Index size) {
  require(TYPEOF(blocks) == VECSXP && size > 0, "There must be terms.");
  std::vector<const float*> terms;
  for (Index b = 0; b < Rf_xlength(blocks); ++b) {
    SEXP block = VECTOR_ELT(blocks, b);
    require(TYPEOF(block) == RAWSXP, "The terms must be raw vectors.");
    const auto* floats = reinterpret_cast<const float*>(RAW(block));
    const Index count = Rf_xlength(block) / static_cast<Index>(sizeof(float));
    for (Index t = 0; t < count / size; ++t) terms.push_back(floats + t * size);
  }
  return terms;
}

// Takes the first `count` values off those of several items, side by side.
template <typename T>
Span<T> take(Span<T>& all, Index count) {
  require(count > 0 && count <= all.size, "A term lacks some of its values.");
  all = {all.data + count, all.size - count};
  return {all.data - count, count};
}

std::vector<Margin> as_margins(SEXP margins, Span<const int> bins) {
  const auto feature = as_integers(field(margins, "feature"));
  const auto size = as_integers(field(margins, "size"));
  const auto ordered = as_integers(field(margins, "ordered"));
  const auto direction = as_integers(field(margins, "direction"));
  auto bin = as_integers(field(margins, "bin"));
  auto position = as_reals(field(margins, "position"));
  const char* message = "The margins do not fit the features.";
  require(size.size == feature.size && ordered.size == feature.size &&
              direction.size == feature.size,
          message);
  std::vector<Margin> result;
  for (Index s = 0; s < feature.size; ++s) {
    require(feature[s] >= 1 && feature[s] <= bins.size, message);
    const auto own = take(bin, bins[feature[s] - 1]);
    require(ordered[s] >= 0 && ordered[s] <= size[s] &&
                *std::max_element(own.begin(), own.end()) < size[s],
            message);
    result.push_back({feature[s] - 1, own, size[s], ordered[s],
                      take(position, size[s]), direction[s]});
  }
  return result;
}

// From list(margins, first, second), where a single feature's `second` is 0.
std::vector<Design> as_designs(SEXP designs, SEXP rows) {
  std::vector<Margin> margins =
      as_margins(field(designs, "margins"), as_integers(field(rows, "bins")));
  margins.insert(margins.begin(), Margin{});
  const auto first = as_integers(field(designs, "first"));
  const auto second = as_integers(field(designs, "second"));
  std::vector<Design> result;
  for (Index g = 0; g < first.size; ++g) {
    require(g < second.size && first[g] > 0 && second[g] >= 0 &&
                std::max(first[g], second[g]) < length(margins),
            "Each term needs its margins.");
    result.push_back({margins[first[g]], margins[second[g]]});
    require(result.back().cells() < INT_MAX, "A pair has too many cells.");
  }
  return result;
}

// Zeros for some terms, and for the classes x cells table of all rows.
class NewTerms {
 public:
  NewTerms(const BinnedRows& sample, Index terms, Index cells)
      : table_(zero_matrix(sample.classes(), cells)) {
    const Index bytes = terms * HeldOutLayout(sample).term_size() *
                        static_cast<Index>(sizeof(float));
    held_out_ = new_vector(RAWSXP, bytes);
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

// `rules` has, by feature, its `levels` or NA, its `special` values, and
// whether to `find_common` ones, and by row the `given` weight. The result's
// bins are those of the numbers.
SEXP core_cut_bins(SEXP sources, SEXP weights, SEXP rules, SEXP threading) {
  const auto weight = as_reals(weights);
  const auto levels = as_integers(field(rules, "levels"));
  const auto find_common = as_integers(field(rules, "find_common"));
  SEXP special = field(rules, "special");
  require(TYPEOF(sources) == VECSXP && TYPEOF(special) == VECSXP &&
              Rf_xlength(special) == levels.size &&
              find_common.size == levels.size,
          "Each feature needs a rule.");
  Workers workers = as_workers(threading);
  Rcpp::IntegerVector codes(new_vector(INTSXP, weight.size * levels.size));
  codes.attr("dim") = Rcpp::Dimension(weight.size, levels.size);
  std::vector<int> curve;
  std::vector<int> size;
  Reals bins;
  for (Index s = 0, done = 0; s < Rf_xlength(sources); ++s) {
    const Table table = as_table(VECTOR_ELT(sources, s));
    const Index end = done + table.features();
    require(table.rows() == weight.size && done < end && end <= levels.size,
            "Each row needs a weight, and each feature a rule.");
    int* own = codes.begin() + done * weight.size;
    if (levels[done] != NA_INTEGER) {
      bin_levels(table, {&levels[done], end - done}, workers, own);
      done = end;
      continue;
    }
    std::vector<BinRule> cuts;
    for (; done < end; ++done) {
      cuts.push_back(
          {as_reals(VECTOR_ELT(special, done)), find_common[done] != 0});
    }
    for (const auto& cut :
         bin_numbers(table, weight, as_reals(field(rules, "given")), cuts,
                     workers, own)) {
      curve.push_back(static_cast<int>(cut.curve));
      size.push_back(static_cast<int>(cut.bins.size()));
      for (const Bin& bin : cut.bins) {
        bins.insert(bins.end(), {bin.at, bin.low, bin.high, bin.share});
      }
    }
  }
  return Rcpp::List::create(Named("codes") = codes, Named("curve") = curve,
                            Named("size") = size, Named("bins") = bins);
}

SEXP core_count_cells(SEXP rows, SEXP designs, SEXP threading) {
  const BinnedRows own = as_rows(rows);
  const std::vector<Design> terms = as_designs(designs, rows);
  Workers workers = as_workers(threading);
  Rcpp::NumericMatrix counts =
      zero_matrix(own.classes(), design_starts(terms).back());
  count_cells(own, terms, workers, counts.begin());
  return counts;
}

SEXP core_row_keys(SEXP rows, SEXP designs, SEXP marks) {
  const BinnedRows own = as_rows(rows);
  Rcpp::NumericVector keys(own.rows());
  row_keys(own, as_designs(designs, rows), as_reals(marks), keys.begin());
  return keys;
}

SEXP core_counted_terms(SEXP sample, SEXP designs, SEXP counts, SEXP rule,
                        SEXP threading) {
  const BinnedRows rows = as_rows(sample);
  const std::vector<Design> own = as_designs(designs, sample);
  NewTerms terms(rows, length(own), design_starts(own).back());
  Workers workers = as_workers(threading);
  counted_terms(rows, own, as_reals(counts),
                {is_set(rule, "normal"), Rf_asReal(field(rule, "laplace")),
                 as_reals(field(rule, "trend"))},
                workers, terms.held_out(), terms.table());
  return terms.as_list();
}

SEXP core_linear_learner(SEXP sample, SEXP rule, SEXP threading) {
  const BinnedRows rows = as_rows(sample);
  const LinearColumns columns{as_integers(field(sample, "bins")),
                              as_reals(field(rule, "value")),
                              as_reals(field(rule, "height"))};
  NewTerms terms(rows, 1, columns.height.size);
  Workers workers = as_workers(threading);
  linear_learner(rows, as_integers(field(sample, "fold")), columns, workers,
                 terms.held_out(), terms.table());
  return terms.as_list();
}

// One term from the rows x classes `scores`.
SEXP core_score_term(SEXP sample, SEXP scores) {
  const BinnedRows rows = as_rows(sample);
  const HeldOutLayout layout(rows);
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
    layout.set(terms.held_out(), i, own.data());
  }
  return terms.as_list();
}

// The sums of the terms that share each 1-based `tie`. A tie of 0 is in none.
SEXP core_tie_terms(SEXP sample, SEXP held_out, SEXP tie, SEXP threading) {
  const BinnedRows rows = as_rows(sample);
  const Index size = HeldOutLayout(rows).term_size();
  const std::vector<const float*> terms = as_held_out(held_out, size);
  const auto place = as_integers(tie);
  require(place.size == length(terms) && !terms.empty(),
          "Each term needs a tie.");
  NewTerms sums(rows, *std::max_element(place.begin(), place.end()), 0);
  const Workers workers = as_workers(threading);
  const float one = 1;
  for (Index t = 0; t < place.size; ++t) {
    if (place[t] < 1) continue;
    workers.ops().add_columns({&terms[t], 1, 0, size}, &one,
                              sums.held_out() + (place[t] - 1) * size);
  }
  return sums.as_list();
}

// list(gradient, loss), and in `full` the `prob` and `curvature` too.
SEXP core_stacking_loss(SEXP sample, SEXP held_out, SEXP parameters, bool full,
                        SEXP threading) {
  const BinnedRows rows{as_labels(sample), {}};
  rows.check({});
  const auto terms = as_held_out(held_out, HeldOutLayout(rows).term_size());
  const StackingLoss loss(rows, terms, as_reals(parameters));
  Rcpp::NumericMatrix prob = new_matrix(full ? rows.rows() : 0, rows.classes());
  Workers workers = as_workers(threading);
  Reals sums = loss.evaluate(workers, full ? prob.begin() : nullptr);
  const double value = sums.back();
  sums.pop_back();
  return Rcpp::List::create(
      Named("gradient") = sums, Named("loss") = value, Named("prob") = prob,
      Named("curvature") = full ? loss.curvature(prob.begin()) : Reals());
}

SEXP core_table_evidence(SEXP rows, SEXP designs, SEXP prob, SEXP threading) {
  Workers workers = as_workers(threading);
  const Reals evidence = table_evidence(
      as_rows(rows), as_designs(designs, rows), as_reals(prob), workers);
  return Rcpp::List::create(Named("evidence") = evidence,
                            Named("threshold") = evidence_threshold(evidence));
}

// The tables of the designs that are `used` stand side by side.
SEXP core_backfit(SEXP rows, SEXP designs, SEXP problem, SEXP threading) {
  const Rcpp::Function after_round(field(problem, "after_round"));
  const BackfitProblem own{
      as_designs(designs, rows),
      as_reals(field(problem, "prob")),
      as_reals(field(problem, "start")),
      {as_reals(field(problem, "at")), as_reals(field(problem, "residual")),
       as_reals(field(problem, "variance"))},
      as_count(field(problem, "new_pairs")),
      as_count(field(problem, "rounds")),
      [&] { after_round(); }};
  Workers workers = as_workers(threading);
  std::vector<bool> used;
  Reals table;
  CellSums sums;
  for (const auto& term : backfit(as_rows(rows), own, workers)) {
    used.push_back(!term.table.empty());
    table.insert(table.end(), term.table.begin(), term.table.end());
    sums.append(term.sums);
  }
  return Rcpp::List::create(Named("used") = used, Named("table") = table,
                            Named("residual") = sums.residual,
                            Named("variance") = sums.variance);
}

// `axes` has a list of them for each term, and `trend` a number for each entry.
SEXP core_squared_errors(SEXP problem, SEXP threading) {
  SEXP axes = field(problem, "axes");
  auto trend = as_reals(field(problem, "trend"));
  require(TYPEOF(axes) == VECSXP, "Each term needs its axes.");
  std::vector<Design> designs(Rf_xlength(axes));
  for (Index t = 0; t < length(designs); ++t) {
    Design& design = designs[t];
    const std::vector<Axis> own = as_axes(VECTOR_ELT(axes, t));
    for (Index a = 0; a < length(own); ++a) {
      Margin& margin = a == 0 ? design.first : design.second;
      margin.feature = a;
      margin.size = own[a].size();
      margin.ordered = own[a].numeric ? own[a].regular : 0;
    }
    design.first.position = take(trend, design.cells());
  }
  Workers workers = as_workers(threading);
  return Rcpp::wrap(squared_errors(designs, as_reals(field(problem, "table")),
                                   as_reals(field(problem, "residual")),
                                   as_reals(field(problem, "variance")),
                                   workers));
}

SEXP core_fit_points(SEXP rows, SEXP designs, SEXP prior, SEXP threading) {
  Workers workers = as_workers(threading);
  const FittedPoints fit = fit_points(
      as_rows(rows), as_designs(designs, rows),
      {as_reals(field(prior, "mean")), as_integers(field(prior, "free")),
       as_reals(field(prior, "spread"))},
      workers);
  return Rcpp::List::create(Named("values") = fit.values,
                            Named("counts") = fit.counts,
                            Named("residual") = fit.sums.residual,
                            Named("information") = fit.sums.variance);
}

// `plan` holds the fields of WordWeightPlan.
SEXP core_word_weights(SEXP source, SEXP labels, SEXP plan, SEXP threading) {
  auto [table, rows, workers] = Training(source, labels, threading);
  const WordWeightPlan own{
      as_integers(field(plan, "row")), as_integers(field(plan, "fold")),
      as_reals(field(plan, "weight")), is_set(plan, "presence"),
      Rf_asReal(field(plan, "tolerance"))};
  Rcpp::NumericMatrix scores = new_matrix(own.row.size, rows.classes);
  Rcpp::NumericMatrix slope = new_matrix(rows.classes, table.features());
  fit_word_weights(table, rows, own, workers, {scores.begin(), scores.size()},
                   {slope.begin(), slope.size()});
  return Rcpp::List::create(Rcpp::Named("scores") = scores,
                            Rcpp::Named("slope") = slope);
}
