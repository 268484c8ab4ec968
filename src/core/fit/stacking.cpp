// Minimises the penalised log loss of weighted terms, by L-BFGS (Nocedal, 1980)
// on the weights that are not held at 0.
#include "core/fit/stacking.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

namespace nbayes {
namespace {

constexpr Index kMemory = 12;
constexpr int kMostSteps = 200;
constexpr int kMostHalvings = 20;

double dot(const Reals& a, const Reals& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add_times(Reals& sum, double times, const Reals& other) {
  for (Index p = 0; p < length(sum); ++p) sum[p] += times * other[p];
}

// One step, and what it did to the gradient.
struct Change {
  Reals step;
  Reals slope;
};

// The two loops of L-BFGS. `scale` is the inverse curvature, or 0 where a
// weight is held.
Reals descent(const Reals& gradient, const Reals& scale,
              const std::deque<Change>& changes) {
  const Index size = length(gradient);
  const auto free_part = [&](Reals values) {
    for (Index p = 0; p < size; ++p) values[p] = scale[p] > 0 ? values[p] : 0;
    return values;
  };
  struct Used {
    Change change;
    double product;
    double times;
  };
  std::vector<Used> used;
  Reals direction = free_part(gradient);
  double gain = 1;
  for (const Change& change : changes) {
    Change own{free_part(change.step), free_part(change.slope)};
    const double product = dot(own.step, own.slope);
    if (!(product > 1e-12)) continue;
    if (used.empty()) {
      double squares = 0;
      for (Index p = 0; p < size; ++p) {
        squares += scale[p] * own.slope[p] * own.slope[p];
      }
      gain = product / squares;
    }
    const double times = dot(own.step, direction) / product;
    add_times(direction, -times, own.slope);
    used.push_back({std::move(own), product, times});
  }
  for (Index p = 0; p < size; ++p) direction[p] *= gain * scale[p];
  for (auto own = used.rbegin(); own != used.rend(); ++own) {
    add_times(direction,
              own->times - dot(own->change.slope, direction) / own->product,
              own->change.step);
  }
  return direction;
}

struct Point {
  Reals x;
  Reals gradient;
  double value = 0;
};

// Shortens the step until the loss falls. False if it never does.
bool search_line(StackingLoss& loss, const Point& from, const Reals& direction,
                 double length, Point& to) {
  for (int tries = 0; tries < kMostHalvings; ++tries) {
    to.x = from.x;
    add_times(to.x, -length, direction);
    for (Index p = 0; p < loss.weights(); ++p) to.x[p] = std::max(to.x[p], 0.0);
    to.value = loss.at(to.x, to.gradient);
    if (to.value < from.value) return true;
    // To the least of the parabola through what is known.
    const double promised = length * dot(from.gradient, direction);
    const double share = promised / (2 * (to.value - from.value + promised));
    length *= share > 0.1 ? std::min(share, 0.5) : 0.1;
    if (promised < 1e-9) break;
  }
  return false;
}

}  // namespace

double stack_learners(const BinnedRows& sample, const StackingProblem& problem,
                      Workers& workers, double* parameters, double* prob) {
  StackingLoss loss(sample, problem, workers, prob);
  const Index size = problem.centre.size;
  Point best{Reals(parameters, parameters + size), Reals(size)};
  best.value = loss.at(best.x, best.gradient);
  Point next = best;
  Reals curvature = loss.curvature();
  std::deque<Change> changes;
  // The gains of single steps vary, so their recent mean decides.
  double gain = kInfinity;
  for (int step = 0; step < kMostSteps && gain > problem.tolerance; ++step) {
    if (step == 3 || step == 10) curvature = loss.curvature();
    Reals scale(size);
    for (Index p = 0; p < size; ++p) {
      const bool held =
          p < loss.weights() && best.x[p] <= 0 && best.gradient[p] >= 0;
      scale[p] = held ? 0 : 1 / curvature[p];
    }
    // The diagonal knows nothing of correlated terms, so it overshoots.
    const double length = changes.empty() ? 0.3 : 1;
    if (!search_line(loss, best, descent(best.gradient, scale, changes), length,
                     next)) {
      loss.at(best.x, next.gradient);
      if (changes.empty()) break;
      changes.clear();
      continue;
    }
    changes.push_front({next.x, next.gradient});
    add_times(changes.front().step, -1, best.x);
    add_times(changes.front().slope, -1, best.gradient);
    if (nbayes::length(changes) > kMemory) changes.pop_back();
    const double gained = best.value - next.value;
    gain = step < 2
               ? kInfinity
               : (step == 2 ? 4 * problem.tolerance : gain / 2) + gained / 2;
    std::swap(best, next);
  }
  std::copy(best.x.begin(), best.x.end(), parameters);
  return best.value;
}

}  // namespace nbayes
