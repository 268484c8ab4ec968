#include "core/fit/points.h"

#include <algorithm>
#include <numeric>

#include "bindings/convert.h"

using nbayes::as_integers;
using nbayes::as_reals;
using nbayes::field;
using nbayes::Index;
using nbayes::length;
using nbayes::require;
using Rcpp::Named;

// `rows` is list(class, weights, bins, dispersion), where `bins` has a column
// of 1-based bins for each axis. `terms` has the `size`, `ordered` bins and
// `direction` of each axis, and whether it is the `second` of a pair. `prior`
// is a PointsPrior, whose first design is the baseline.
SEXP core_fit_points(SEXP rows, SEXP terms, SEXP prior, SEXP threading) {
  const auto size = as_integers(field(terms, "size"));
  const auto ordered = as_integers(field(terms, "ordered"));
  const auto direction = as_integers(field(terms, "direction"));
  const auto second = as_integers(field(terms, "second"));
  require(size.size > 0 && ordered.size == size.size &&
              direction.size == size.size && second.size == size.size,
          "The axes do not fit the terms.");
  std::vector<int> codes(size.data, size.data + size.size);
  for (int& own : codes) ++own;
  const nbayes::BinnedRows binned{
      {as_integers(field(rows, "class")), as_reals(field(rows, "weights")), 2},
      as_integers(field(rows, "bins")),
      as_reals(field(rows, "dispersion"))};
  require(binned.dispersion.size == size.size, "Each axis needs a dispersion.");
  binned.check({codes.data(), size.size});

  std::vector<int> bin(*std::max_element(codes.begin(), codes.end()));
  std::iota(bin.begin(), bin.end(), -1);
  const std::vector<int> zeros(codes[0]);
  std::vector<nbayes::Design> designs(1);
  designs[0].first = {0, {zeros.data(), length(zeros)}, 1, 0, {}, 0};
  for (Index a = 0; a < size.size; ++a) {
    require(ordered[a] >= 0 && ordered[a] < size[a], "An axis has no bins.");
    if (second[a] == 0) designs.emplace_back();
    auto& margin =
        second[a] == 0 ? designs.back().first : designs.back().second;
    margin.feature = a;
    margin.bin = {bin.data(), codes[a]};
    margin.size = size[a];
    margin.ordered = ordered[a];
    margin.direction = direction[a];
  }

  nbayes::Workers workers = nbayes::as_workers(threading);
  const double even[] = {0.5, 0.5};
  nbayes::Residuals residuals(binned, {even, 2});
  const nbayes::Reals values = nbayes::fit_points(
      designs,
      {as_reals(field(prior, "mean")), as_integers(field(prior, "free")),
       as_reals(field(prior, "spread"))},
      residuals, workers);
  // By cell: the weight of either class, the residual and its variance.
  nbayes::Reals counts(2 * values.size());
  nbayes::CellSums all;
  nbayes::count_cells(binned, designs, workers, counts.data());
  for (Index t = 0; t < length(designs); ++t) {
    const nbayes::CellSums sums = residuals.sum(designs[t], workers);
    all.residual.insert(all.residual.end(), sums.residual.begin(),
                        sums.residual.end());
    all.variance.insert(all.variance.end(), sums.variance.begin(),
                        sums.variance.end());
  }
  return Rcpp::List::create(Named("values") = values, Named("counts") = counts,
                            Named("residual") = all.residual,
                            Named("information") = all.variance);
}
