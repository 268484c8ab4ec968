#include "core/fit/counted.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nbayes {
namespace {

// Kernels stop at this many bandwidths.
constexpr double kReach = 5;
// Keeps the logarithms finite when `laplace` is 0.
constexpr double kLeastAdded = 1e-3;
// A pair also gets so many observations of each class, spread as they are
// expected.
constexpr double kPairObservations = 10;
// The least variance of a normal curve, as a share of that of all classes.
constexpr double kLeastVariance = 0.05 * 0.05;
// These centre a pair, unless its two features are nearly the same.
constexpr int kSweeps = 20;
// A class that should have no observation this near cannot lose one by
// rounding.
constexpr double kTiny = 1e-9;

// Spreads an array of (run, bins, blocks) along the bins. The kernel is 1 at
// its centre, so an observation adds its own weight to its own cell.
Reals spread(const Margin& margin, Index run, const Reals& from) {
  Reals to = from;
  const Index block = run * margin.size;
  for (Index a = 0; a < margin.ordered; ++a) {
    for (Index b = a + 1; b < margin.ordered; ++b) {
      const double z = margin.position[b] - margin.position[a];
      if (!(z < kReach)) break;
      const double kernel = std::exp(static_cast<float>(-z * z / 2));
      for (Index start = 0; start < length(from); start += block) {
        for (Index i = start; i < start + run; ++i) {
          to[i + a * run] += kernel * from[i + b * run];
          to[i + b * run] += kernel * from[i + a * run];
        }
      }
    }
  }
  return to;
}

// The observations that a normal curve puts under the kernel at x. One
// observation of the variance of all classes keeps a tiny class from a spike.
double normal_count(const Moments& own, double overall, double x) {
  if (!(own.weight > kTiny)) return 0;
  const double variance = std::max((std::max(own.squares, 0.0) + overall) /
                                       std::max(own.weight, 1.0),
                                   kLeastVariance * overall) +
                          1e-100;
  const double squared = (x - own.mean) * (x - own.mean) / variance;
  return own.weight / std::sqrt(variance) *
         std::exp(static_cast<float>(-std::min(squared, 150.0) / 2));
}

// A cell's expected count is across x down / total. For one feature those are
// the cell's count of all classes, the class's count, and the count of all.
class CountedTerm {
 public:
  CountedTerm(const Design& design, Index classes, const double* counts,
              CountRule rule);
  void store(const BinnedRows& sample, float* held_out, double* table) const;

 private:
  void fit_normals(const Reals& counts);
  void centre(double* table) const;
  void remove_trend(double* table) const;
  // With `gone` observations fewer in the cell, of which `own` are of class k.
  double term(Index cell, Index k, double gone, double own) const;

  const Design& design_;
  Index classes_;
  CountRule rule_;
  Reals pooled_;    // cells, unsmoothed
  Reals observed_;  // classes x cells
  Reals across_;    // classes x bins of the first margin
  Reals down_;      // classes x bins of the second
  Reals total_;     // classes
  double all_ = kTiny;
  std::vector<Moments> normals_;
  double overall_ = 0;
};

CountedTerm::CountedTerm(const Design& design, Index classes,
                         const double* counts, CountRule rule)
    : design_(design),
      classes_(classes),
      rule_(rule),
      pooled_(design.cells()),
      observed_(counts, counts + classes * design.cells()),
      across_(classes * design.first.size),
      down_(classes * design.second.size),
      total_(classes) {
  const Index width = design.first.size;
  for (Index c = 0; c < design.cells(); ++c) {
    const Index a = c % width;
    const Index b = c / width;
    for (Index k = 0; k < classes; ++k) {
      const double count = counts[c * classes + k];
      across_[a * classes + k] += count;
      down_[b * classes + k] += count;
      total_[k] += count;
      pooled_[c] += count;
    }
    all_ += pooled_[c];
  }
  if (rule.normal) {
    fit_normals(across_);
  } else {
    observed_ = spread(design.second, classes * width,
                       spread(design.first, classes, observed_));
  }
  if (design.is_pair()) {
    across_ = spread(design.first, classes, across_);
    down_ = spread(design.second, classes, down_);
    return;
  }
  for (Index c = 0; c < width; ++c) {
    const double* own = &observed_[c * classes];
    std::fill_n(&across_[c * classes], classes,
                std::accumulate(own, own + classes, 0.0));
  }
}

void CountedTerm::fit_normals(const Reals& counts) {
  const Margin& margin = design_.first;
  normals_.resize(classes_);
  Moments all;
  for (Index k = 0; k < classes_; ++k) {
    for (Index c = 0; c < margin.ordered; ++c) {
      normals_[k].add({counts[c * classes_ + k], margin.position[c], 0});
    }
    all.add(normals_[k]);
  }
  overall_ = all.squares / (all.weight + kTiny);
  for (Index c = 0; overall_ > 0 && c < margin.ordered; ++c) {
    for (Index k = 0; k < classes_; ++k) {
      observed_[c * classes_ + k] =
          normal_count(normals_[k], overall_, margin.position[c]);
    }
  }
}

double CountedTerm::term(Index cell, Index k, double gone, double own) const {
  const Index a = cell % design_.first.size;
  const Index b = cell / design_.first.size;
  double observed = observed_[cell * classes_ + k] - own;
  double across = across_[a * classes_ + k];
  double total = total_[k] - own;
  if (overall_ > 0 && a < design_.first.ordered) {
    // The curve moves with the observation, and does not just lose its weight.
    Moments rest = normals_[k];
    const double x = design_.first.position[a];
    const double gap = x - rest.mean;
    rest.weight -= own;
    const double pull = own / std::max(rest.weight, kTiny);
    rest.mean -= gap * pull;
    rest.squares -= gap * gap * (own + own * pull);
    observed = own > 0 ? normal_count(rest, overall_, x) : observed;
    total = all_ - gone;
  } else if (design_.is_pair()) {
    across -= own;
  } else {
    across -= gone;
    total = all_ - gone;
  }
  const double expected = std::max(across, 0.0) *
                          std::max(down_[b * classes_ + k] - own, 0.0) /
                          std::max(total, kTiny);
  // Equal additions would pull a rare cell toward even odds. These pull it
  // toward the base rate, until the class is expected there.
  const double share = total_[k] * static_cast<double>(classes_) / all_;
  const double added =
      std::max(rule_.laplace, kLeastAdded) *
          std::min(share + expected + kTiny, 1.0) +
      (design_.is_pair() ? expected * kPairObservations / std::max(total, 1e-3)
                         : 0);
  return std::log(static_cast<float>((std::max(observed, 0.0) + added) /
                                     (expected + added)));
}

// A single feature's term averages 0 over the rows. A pair's does so in each
// bin of either feature, over the smoothed counts. Both sides take half steps
// at once, so that their order does not count.
void CountedTerm::centre(double* table) const {
  const Index width = design_.first.size;
  const bool pair = design_.is_pair();
  Reals weight = pooled_;
  // These and the `means` are by bin of the first side, and then of the second.
  Reals totals(width + design_.second.size, kTiny);
  for (Index c = 0; c < design_.cells(); ++c) {
    const double* own = &observed_[c * classes_];
    if (pair) weight[c] = std::accumulate(own, own + classes_, 0.0);
    totals[c % width] += weight[c];
    totals[width + c / width] += weight[c];
  }
  for (int sweep = 0; sweep < (pair ? kSweeps : 1); ++sweep) {
    Reals means(classes_ * length(totals));
    const auto each_entry = [&](const auto& visit) {
      for (Index b = width, c = 0; b < length(totals); ++b) {
        for (Index a = 0; a < width; ++a, ++c) {
          for (Index k = 0; k < classes_; ++k) {
            visit(weight[c], table[c * classes_ + k], means[a * classes_ + k],
                  means[b * classes_ + k]);
          }
        }
      }
    };
    each_entry([](double rows, double entry, double& across, double& down) {
      across += rows * entry;
      down += rows * entry;
    });
    for (Index i = 0; i < length(means); ++i) means[i] /= totals[i / classes_];
    each_entry([pair](double, double& entry, double across, double down) {
      entry -= pair ? (across + down) / 2 : down;
    });
  }
}

void CountedTerm::remove_trend(double* table) const {
  const Span<const double> trend = rule_.trend;
  Reals slope(classes_);
  double squares = kTiny;
  for (Index c = 0; c < design_.cells(); ++c) {
    squares += pooled_[c] * trend[c] * trend[c];
    for (Index k = 0; k < classes_; ++k) {
      slope[k] += pooled_[c] * trend[c] * table[c * classes_ + k];
    }
  }
  for (Index i = 0; i < design_.cells() * classes_; ++i) {
    table[i] -= slope[i % classes_] / squares * trend[i / classes_];
  }
}

void CountedTerm::store(const BinnedRows& sample, float* held_out,
                        double* table) const {
  const Index cells = design_.cells();
  for (Index i = 0; i < cells * classes_; ++i) {
    table[i] = term(i / classes_, i % classes_, 0, 0);
  }
  Reals removed(table, table + cells * classes_);
  centre(table);
  if (!rule_.trend.empty()) remove_trend(table);
  for (Index i = 0; i < length(removed); ++i) removed[i] -= table[i];
  // What the other classes get must not depend on the observation, or it would
  // tell of the observation's class. So they all lose one observation of the
  // mean weight.
  Reals others(table, table + cells * classes_);
  for (Index i = 0; !design_.is_pair() && i < length(others); ++i) {
    others[i] = term(i / classes_, i % classes_, 1, 0) - removed[i];
  }
  const HeldOutLayout layout(sample);
  Reals values(classes_);
  // Most observations weigh what the last one of their class and cell did.
  Reals last_weight(cells * classes_);
  Reals last_term(cells * classes_);
  design_.each(sample, 0, sample.rows(), [&](Index i, Index cell) {
    if (cell == cells) return;
    const Index k = sample.class_of(i);
    const Index at = cell * classes_ + k;
    const double weight = sample.labels.weight[i];
    if (last_weight[at] != weight) {
      last_weight[at] = weight;
      last_term[at] = term(cell, k, weight, weight) - removed[at];
    }
    std::copy_n(&others[cell * classes_], classes_, values.begin());
    values[k] = last_term[at];
    layout.set(held_out, i, values.data());
  });
}

}  // namespace

void counted_terms(const BinnedRows& sample, const std::vector<Design>& designs,
                   Span<const double> counts, CountRule rule, Workers& workers,
                   float* held_out, double* tables) {
  const std::vector<Index> start = design_starts(designs);
  const Index classes = sample.classes();
  const Index size = HeldOutLayout(sample).term_size();
  require(counts.size == start.back() * classes &&
              (rule.trend.empty() || rule.trend.size == start.back()),
          "Each cell needs its counts.");
  const auto count_term = [&](Index g) {
    const Index first = start[g] * classes;
    CountRule own = rule;
    if (!own.trend.empty()) own.trend.data += start[g];
    CountedTerm(designs[g], classes, counts.data + first, own)
        .store(sample, held_out + g * size, tables + first);
  };
  workers.run(length(designs),
              static_cast<double>(length(designs) * size + 50 * counts.size),
              count_term);
}

}  // namespace nbayes
