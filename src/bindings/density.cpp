// The bins of kernel densities, and their pieces.
#include <algorithm>
#include <cmath>

#include "bindings/convert.h"
#include "core/density/kernel.h"

using namespace nbayes;
using Rcpp::Named;

namespace {

constexpr const char* kDamagedBins =
    "The model is damaged: its kernel bins do not match its features.";

}  // namespace

SEXP core_bins(SEXP source, SEXP labels, SEXP lattice, SEXP threading) {
  auto [table, rows, workers] = Training(source, labels, threading);
  const Index count = rows.classes * table.features();
  const auto bandwidth = as_reals(field(lattice, "bandwidth"));
  const auto per_iqr = as_reals(field(lattice, "per_iqr"));
  require(bandwidth.size == count && per_iqr.size == count, kDamagedBins);
  std::vector<LatticeRule> rules(count);
  for (Index i = 0; i < count; ++i) rules[i] = {bandwidth[i], per_iqr[i]};
  const auto bins = bin_table(table, rows, rules, workers);

  Rcpp::IntegerVector size(count);
  Rcpp::NumericVector iqr(count);
  Rcpp::NumericVector step(count);
  Index total = 0;
  for (const Bins& cell : bins) total += length(cell.cells.at);
  Rcpp::NumericVector at(Rcpp::no_init(total));
  Rcpp::NumericVector weight(Rcpp::no_init(total));
  for (Index i = 0, next = 0; i < count; next += size[i++]) {
    const Sample& cells = bins[i].cells;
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

// `bandwidth` is classes x features; a feature whose first is NA gets one flat
// piece. Returns the sizes alone if the coefficients would pass `max_cells`.
SEXP core_kernel_pieces(SEXP bins, SEXP bandwidth, SEXP kernel,
                        double max_cells, SEXP threading) {
  const std::vector<Index> start = as_starts(field(bins, "size"));
  const auto at = as_reals(field(bins, "at"));
  const auto weight = as_reals(field(bins, "weight"));
  const auto width = as_reals(bandwidth);
  require(at.size == start.back() && weight.size == at.size &&
              Rf_isMatrix(bandwidth) == TRUE && width.size > 0 &&
              width.size == length(start) - 1,
          kDamagedBins);
  const int code = as_count(kernel) - 1;
  require(code >= 0 && code <= static_cast<int>(Kernel::kOptcosine),
          "The model is damaged: its kernel is unknown.");
  const Index classes = Rf_nrows(bandwidth);
  const Index features = width.size / classes;
  Workers workers = as_workers(threading);
  std::vector<std::vector<Piece>> pieces(width.size);
  workers.run(width.size, 2e4 * static_cast<double>(width.size), [&](Index i) {
    if (std::isnan(width[i - i % classes])) {
      pieces[i] = {{0, 0, 0, 0}};
      return;
    }
    const Index size = start[i + 1] - start[i];
    const KernelSum sum({at.data + start[i], size},
                        {weight.data + start[i], size}, width[i],
                        static_cast<Kernel>(code), workers.ops());
    pieces[i] = fit_pieces(sum, workers);
  });

  const auto of_feature = [&](Index j) {
    return Span<const std::vector<Piece>>{&pieces[j * classes], classes};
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
