// Backfitting with over-relaxation, which correlated features need.
#include "core/fit/points.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fit/monotone.h"

namespace nbayes {
namespace {

// In log odds: a quarter of a point on the usual scale.
constexpr double kTolerance = 0.0087;
constexpr int kMostSweeps = 200;
// After so many sweeps in one direction, a step is 1.5 times Newton's.
constexpr double kRelaxSweeps = 6;
// Pooling does not move a cell of this weight.
constexpr double kHeldWeight = 1e15;

struct FreeTerm {
  const Design* design;
  Index start;
  double least_variance;
  double variance;
};

// The term's change in one step. It also updates the variance of its prior.
Reals step_term(FreeTerm& term, const CellSums& sums, const PointsPrior& prior,
                const Reals& values, double relax) {
  const Index cells = term.design->cells();
  const double* value = &values[term.start];
  const double* mean = &prior.mean[term.start];
  const int* free = &prior.free[term.start];
  Reals next(value, value + cells);
  Reals weight(cells, kHeldWeight);
  double squares = term.least_variance;
  double degrees = 1;
  for (Index c = 0; c < cells; ++c) {
    if (free[c] == 0) continue;
    const double precision = free[c] / term.variance;
    const double gap = mean[c] - value[c];
    weight[c] = sums.variance[c] + precision;
    next[c] += relax * (sums.residual[c] + precision * gap) / weight[c];
    squares += free[c] * gap * gap;
    degrees += free[c] * sums.variance[c] / weight[c];
  }
  term.variance = std::max(term.least_variance, squares / degrees);
  if (is_monotone(*term.design)) make_monotone(*term.design, weight, next);
  for (Index c = 0; c < cells; ++c) {
    next[c] = free[c] == 0 ? 0 : next[c] - value[c];
  }
  return next;
}

// Terms can trade their means for ever without moving any row's score.
double mean_change(const Reals& change, const Reals& weight) {
  return std::inner_product(change.begin(), change.end(), weight.begin(), 0.0) /
         std::accumulate(weight.begin(), weight.end(), 1e-300);
}

}  // namespace

FittedPoints fit_points(const BinnedRows& rows,
                        const std::vector<Design>& designs,
                        const PointsPrior& prior, Workers& workers) {
  const std::vector<Index> start = design_starts(designs);
  require(prior.mean.size == start.back() && prior.free.size == start.back() &&
              prior.spread.size == length(designs) && rows.classes() == 2,
          "The points do not fit the bins.");
  std::vector<FreeTerm> terms;
  for (Index t = 0; t < length(designs); ++t) {
    const int* free = prior.free.data;
    if (std::count(free + start[t], free + start[t + 1], 0) <
        designs[t].cells()) {
      const double variance = prior.spread[t] * prior.spread[t];
      terms.push_back({&designs[t], start[t], variance, variance});
    }
  }
  Reals values(prior.mean.begin(), prior.mean.end());
  Reals last(values.size());
  std::vector<CellSums> latest(designs.size());
  const Reals even{0.5, 0.5};
  Residuals residuals(rows, view(even));
  residuals.start(designs, prior.mean, workers);
  double run = 0;
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    const double relax = 1 + run / (run + kRelaxSweeps);
    double largest = 0;
    double agreement = 0;
    double shift = 0;
    for (FreeTerm& term : terms) {
      CellSums& sums = latest[term.design - designs.data()];
      sums = residuals.sum(*term.design, workers);
      const Reals change = step_term(term, sums, prior, values, relax);
      residuals.add(*term.design, change, workers);
      const double mean = mean_change(change, sums.variance);
      shift += mean;
      for (Index c = 0; c < length(change); ++c) {
        values[term.start + c] += change[c];
        agreement += change[c] * last[term.start + c];
        last[term.start + c] = change[c];
        largest = std::max(largest, std::abs(change[c] - mean));
      }
    }
    // Where longer steps were needed, each leaves more of the way to go.
    if (std::max(largest, std::abs(shift)) < kTolerance * (2 - relax)) break;
    run = agreement > 0 ? run + 1 : run / 2;
  }
  FittedPoints fit{values, Reals(2 * values.size()), {}};
  count_cells(rows, designs, workers, fit.counts.data());
  for (Index t = 0; t < length(designs); ++t) {
    CellSums& sums = latest[t];
    if (sums.residual.empty()) sums = residuals.sum(designs[t], workers);
    fit.sums.append(sums);
  }
  return fit;
}

}  // namespace nbayes
