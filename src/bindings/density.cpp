// The bins of kernel densities, and their pieces.
#include <algorithm>
#include <cmath>

#include "bindings/convert.h"
#include "core/density/kernel.h"

using nbayes::as_reals;
using nbayes::field;
using nbayes::Index;
using nbayes::length;
using nbayes::require;
using nbayes::Span;
using nbayes::zero_matrix;
using Rcpp::Named;

namespace {

constexpr const char* kDamagedBins =
    "The model is damaged: its kernel bins do not match its features.";

// A list(size, at, weight) of R, whose cell i holds the next size[i] values.
struct StoredBins {
  explicit StoredBins(SEXP bins)
      : start(nbayes::as_starts(field(bins, "size"))),
        at(as_reals(field(bins, "at"))),
        weight(as_reals(field(bins, "weight"))) {
    require(at.size == start.back() && weight.size == at.size, kDamagedBins);
  }

  Index cells() const { return length(start) - 1; }

  Span<const double> of_cell(Span<const double> values, Index cell) const {
    return {values.data + start[cell], start[cell + 1] - start[cell]};
  }

  nbayes::KernelSum sum(Index cell, double bandwidth, SEXP kernel,
                        const nbayes::VectorOps& ops) const {
    const int code = nbayes::as_count(kernel) - 1;
    require(code >= 0 && code <= static_cast<int>(nbayes::Kernel::kOptcosine),
            "The model is damaged: its kernel is unknown.");
    return {of_cell(at, cell), of_cell(weight, cell), bandwidth,
            static_cast<nbayes::Kernel>(code), ops};
  }

  std::vector<Index> start;
  Span<const double> at;
  Span<const double> weight;
};

std::vector<nbayes::LatticeRule> as_rules(SEXP lattice, Index cells) {
  const auto bandwidth = as_reals(field(lattice, "bandwidth"));
  const auto per_iqr = as_reals(field(lattice, "per_iqr"));
  require(bandwidth.size == cells && per_iqr.size == cells, kDamagedBins);
  std::vector<nbayes::LatticeRule> rules(cells);
  for (Index i = 0; i < cells; ++i) rules[i] = {bandwidth[i], per_iqr[i]};
  return rules;
}

SEXP wrap_bins(const std::vector<nbayes::Bins>& bins) {
  Rcpp::IntegerVector size(bins.size());
  Rcpp::NumericVector iqr(bins.size());
  Rcpp::NumericVector step(bins.size());
  Index total = 0;
  for (const nbayes::Bins& cell : bins) total += length(cell.cells.at);
  Rcpp::NumericVector at(Rcpp::no_init(total));
  Rcpp::NumericVector weight(Rcpp::no_init(total));
  for (Index i = 0, next = 0; i < length(bins); next += size[i++]) {
    const nbayes::Sample& cells = bins[i].cells;
    size[i] = static_cast<int>(cells.at.size());
    iqr[i] = bins[i].iqr;
    step[i] = bins[i].step;
    std::copy(cells.at.begin(), cells.at.end(), at.begin() + next);
    std::copy(cells.weight.begin(), cells.weight.end(), weight.begin() + next);
  }
  return Rcpp::List::create(Named("size") = size, Named("at") = at,
                            Named("weight") = weight, Named("iqr") = iqr,
                            Named("step") = step);
}

}  // namespace

SEXP core_bins(SEXP source, SEXP labels, SEXP lattice, SEXP threading) {
  const nbayes::Table table = nbayes::as_table(source);
  const nbayes::Labels rows = nbayes::as_labels(labels, table);
  const auto rules = as_rules(lattice, rows.classes * table.features());
  nbayes::Workers workers = nbayes::as_workers(threading);
  return wrap_bins(nbayes::bin_table(table, rows, rules, workers));
}

// Bins each cell's weighted values, which may come in any order.
SEXP core_rebin(SEXP points, SEXP lattice, SEXP threading) {
  const StoredBins stored(points);
  for (Index i = 0; i < stored.at.size; ++i) {
    require(std::isfinite(stored.at[i]) && std::isfinite(stored.weight[i]) &&
                stored.weight[i] > 0,
            kDamagedBins);
  }
  const auto rules = as_rules(lattice, stored.cells());
  std::vector<nbayes::Bins> bins(stored.cells());
  const auto bin_cell = [&](Index cell) {
    const auto at = stored.of_cell(stored.at, cell);
    const auto weight = stored.of_cell(stored.weight, cell);
    bins[cell] = nbayes::bin_sample({{at.data, at.data + at.size},
                                     {weight.data, weight.data + weight.size}},
                                    rules[cell]);
  };
  nbayes::as_workers(threading).run(
      stored.cells(), 50 * static_cast<double>(stored.at.size), bin_cell);
  return wrap_bins(bins);
}

// `bandwidth` is classes x features; a feature whose first is NA gets one flat
// piece. Returns the sizes alone if the coefficients would pass `max_cells`.
SEXP core_kernel_pieces(SEXP bins, SEXP bandwidth, SEXP kernel,
                        double max_cells, SEXP threading) {
  const StoredBins stored(bins);
  const auto width = as_reals(bandwidth);
  require(Rf_isMatrix(bandwidth) == TRUE && width.size == stored.cells() &&
              width.size > 0,
          kDamagedBins);
  const Index classes = Rf_nrows(bandwidth);
  const Index features = width.size / classes;
  nbayes::Workers workers = nbayes::as_workers(threading);
  std::vector<std::vector<nbayes::Piece>> pieces(width.size);
  std::vector<Index> fitted;
  std::vector<nbayes::KernelSum> sums;
  for (Index cell = 0; cell < width.size; ++cell) {
    if (std::isnan(width[cell - cell % classes])) {
      pieces[cell] = {{0, 0, 0, 0}};
    } else {
      fitted.push_back(cell);
      sums.push_back(stored.sum(cell, width[cell], kernel, workers.ops()));
    }
  }
  workers.run(
      length(sums), 2e4 * static_cast<double>(sums.size()),
      [&](Index i) { pieces[fitted[i]] = fit_pieces(sums[i], workers); });

  const auto of_feature = [&](Index j) {
    return Span<const std::vector<nbayes::Piece>>{&pieces[j * classes],
                                                  classes};
  };
  std::vector<std::vector<double>> knots(features);
  Rcpp::IntegerVector size(features);
  Index total = 0;
  for (Index j = 0; j < features; ++j) {
    knots[j] = shared_knots(of_feature(j));
    size[j] = static_cast<int>(knots[j].size());
    total += size[j];
  }
  if (static_cast<double>(3 * classes * total) > max_cells) {
    return Rcpp::List::create(Named("size") = size);
  }
  Rcpp::NumericVector all_knots(Rcpp::no_init(total));
  Rcpp::NumericMatrix coefficients = zero_matrix(3 * classes, total);
  for (Index j = 0, next = 0; j < features; next += size[j++]) {
    std::copy(knots[j].begin(), knots[j].end(), all_knots.begin() + next);
    restate_pieces(of_feature(j), knots[j],
                   coefficients.begin() + 3 * classes * next);
  }
  return Rcpp::List::create(Named("size") = size, Named("knots") = all_knots,
                            Named("coefficients") = coefficients);
}
