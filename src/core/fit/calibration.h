// Fitted weights. A sample of the rows is dealt into folds. Each kind of term
// is estimated in several versions: without each fold in turn, and then from
// all rows. A sampled row takes its terms from the version that lacks it, and
// the weights are fitted to those. Tables have the class varying fastest.
#ifndef NBAYES_CORE_FIT_CALIBRATION_H_
#define NBAYES_CORE_FIT_CALIBRATION_H_

#include <cstdint>
#include <vector>

#include "core/data/grid.h"
#include "core/data/table.h"
#include "core/runtime/workers.h"

namespace nbayes {

inline constexpr Index kFolds = 5;
inline constexpr Index kVersions = kFolds + 1;

// Columns of the training rows. `levels` is empty for numbers, and otherwise
// holds each feature's number of levels.
struct Features {
  Table table;
  std::vector<int> levels;

  // As Table::read(), with a level as its 0-based number.
  const double* read(Index feature, Index begin, Index count,
                     double* buffer) const;
};

// Independent cases. A row that stands for several is listed once for each.
struct Cases {
  std::vector<int> row;  // 1-based.
  std::vector<double> weight;
  // By class, the effective number of cases among all the rows.
  std::vector<double> effective;
};

// About `size` cases in all, and `least` of each class that has so many.
struct Quota {
  double size;
  double least;
};

// Draws cases, with more than its share from a rare class. Equal rows and
// weights count as one case, unless chance can explain them. The draw depends
// on the rows' values, and not on their order.
Cases draw_cases(const std::vector<Features>& data, const Labels& labels,
                 Quota quota, Workers& workers);

// The sampled rows. Every one has a class, a weight and a 1-based fold.
struct Sample {
  Labels labels;
  Span<const int> fold;

  Index rows() const { return fold.size; }
  Index classes() const { return labels.classes; }
  Index class_of(Index row) const { return labels.code[row] - 1; }
  Index fold_of(Index row) const { return fold[row] - 1; }
  void check() const;
};

// How the out-of-fold terms of a sample are stored: as floats, since fitting is
// bound by memory, in a padded column for each term and class. Two classes need
// only one column, of the second's term less the first's.
struct TermLayout {
  explicit TermLayout(const Sample& sample);

  Index term_size() const { return stride * columns; }
  // Adds `share` of a row's `values`, one per class, to the term at `term`.
  template <typename T>
  void add(float* term, Index row, const T* values, T share = 1) const {
    if (columns < classes) {
      term[row] += static_cast<float>(share * (values[1] - values[0]));
      return;
    }
    for (Index k = 0; k < columns; ++k) {
      term[k * stride + row] += static_cast<float>(share * values[k]);
    }
  }

  Index classes;
  Index columns;
  Index stride;
};

// A table of classes x versions x cells, with `lanes` numbers to a cell.
struct VersionedShape {
  Index classes;
  Index lanes;
  Index cells;
};

// Centres each version across the classes, and then over the rows, of which
// `pooled` has the versions x cells counts. A usual value then says little.
template <typename T>
void centre_term(T* term, const double* pooled, VersionedShape shape) {
  const auto [classes, lanes, cells] = shape;
  std::vector<double> sum(classes);
  for (Index v = 0; v < kVersions; ++v) {
    sum.assign(classes, 0);
    double rows = 1e-300;
    for (Index c = 0; c < cells; ++c) {
      T* own = term + c * lanes + v * classes;
      T mean = 0;
      for (Index k = 0; k < classes; ++k) mean += own[k];
      mean /= static_cast<T>(classes);
      const double count = pooled[c * kVersions + v];
      rows += count;
      for (Index k = 0; k < classes; ++k) sum[k] += count * (own[k] -= mean);
    }
    for (double& own : sum) own /= rows;
    for (Index c = 0; c < cells; ++c) {
      T* own = term + c * lanes + v * classes;
      for (Index k = 0; k < classes; ++k) own[k] -= static_cast<T>(sum[k]);
    }
  }
}

// A feature's cells are its levels, or the knots between which its terms are
// linear. Feature j owns the cells first[j] to first[j + 1].
struct Cells {
  std::vector<Index> first;
  Span<const double> knots;   // One per cell; NaN for a level.
  Span<const double> counts;  // classes x cells, of all the rows.
  // rows x features: each sampled value's 0-based place among its cells, with a
  // fraction between two knots, or NaN.
  Span<const double> place;

  Index features() const { return length(first) - 1; }
  Index size(Index feature) const {
    return first[feature + 1] - first[feature];
  }
  void check(const Sample& sample) const;
};

// Chooses each feature's knots, and writes the rows x features `place`.
std::vector<std::vector<double>> place_rows(const Features& data,
                                            Workers& workers, double* place);

// Shares each value's weight between the knots on either side of it, and adds
// it to the classes x knots `counts`. Feature j owns the ascending knots
// first[j] to first[j + 1]; a value beyond them goes to the nearest end.
void knot_counts(const Table& table, const Labels& labels,
                 Span<const double> knots, const std::vector<Index>& first,
                 Workers& workers, double* counts);

struct Smoothing {
  // By feature: 1 for the term of levels or the Gaussian's, and 3 for those of
  // the kernel density, the Gaussian and the ranks.
  Span<const int> terms;
  Span<const double> bandwidth;  // classes x features
  Span<const double> floor;      // How far a class can fall behind the best.
  double laplace = 0;
  double tail_rows = 0;  // A kernel widens until it reaches this many rows.
};

// The terms of single features, centred across the classes and over the rows.
// `held_out` and `tables` start as zeros, and take the terms in order.
void feature_terms(const Sample& sample, const Cells& cells,
                   const Smoothing& smoothing, Workers& workers,
                   float* held_out, double* tables);

struct Discriminant {
  bool ranks = false;  // Normal scores, or else clipped standard scores.
  // One term for each of these ascending numbers of columns. Each version ranks
  // the columns by their F statistics in its own rows.
  Span<const int> keep;
  double shrinkage = 0;  // The share taken off each covariance of two columns.
  double ridge = 0;
  Index most_levels = 0;  // A feature with more is left out.
};

// Linear discriminant scores, from a column for each number and each level.
// `table`, classes x cells, gets the last term. Both outputs start as zeros.
void linear_terms(const Sample& sample, const Cells& cells,
                  const Discriminant& rule, Workers& workers, float* held_out,
                  double* table);

// Pairs of axes, numbered from 1. Each has a table, first axis fastest.
struct Pairs {
  std::vector<Axis> axes;
  Span<const int> first;
  Span<const int> second;

  // Where each pair's cells start. Throws unless the axes exist.
  std::vector<Index> starts() const;
};

// Adds the rows' weights to the classes x cells `counts`.
void pair_counts(const Table& table, const Labels& labels, const Pairs& pairs,
                 Workers& workers, double* counts);

struct BinnedPairs : Pairs {
  std::vector<int> bins;  // rows x axes, as bin_rows() gives them.
};

BinnedPairs bin_pairs(const Table& table, const Pairs& pairs, Workers& workers);

struct PairSmoothing {
  double bandwidth = 0;   // As a share of the ranks.
  double cell_rows = 0;   // Added to each cell's observed and expected count.
  double table_rows = 0;  // The same, spread over the table as expected.
  double limit = 0;
};

// The log of each cell's observed over expected count, centred as above.
// `counts` is of all rows. Both outputs start as zeros.
void pair_terms(const Sample& sample, const BinnedPairs& pairs,
                Span<const double> counts, const PairSmoothing& smoothing,
                Workers& workers, float* held_out, double* tables);

// Each pair's score statistic: the z of giving its out-of-fold term a weight,
// in a model that gives the sample the rows x classes `prob`.
void pair_scores(const Sample& sample, const BinnedPairs& pairs,
                 const PairSmoothing& smoothing, Span<const double> prob,
                 Workers& workers, double* z);

// A far cheaper look, at every `step`th row: the chi-squared statistic of the
// residuals in each pair's cells, and then its degrees of freedom.
void pair_residuals(const Sample& sample, const BinnedPairs& pairs,
                    Span<const double> prob, Index step, Workers& workers,
                    double* result);

// Class k scores offset[k] + intercept[k] + the sum of weight x term.
struct WeightProblem {
  std::vector<const float*> terms;
  // Each term's 1-based weight, or 0 to leave it out.
  Span<const int> tie;
  Span<const double> offset;
  // The loss gains penalty * (x - centre)^2. Both follow the parameters: the
  // weights, or weights x classes, and then the intercepts.
  Span<const double> centre;
  Span<const double> penalty;
  bool by_class = false;
  double tolerance = 0;  // The least gain per step that is worth another.
};

// Minimises the penalised log loss from the start in `parameters`, with weights
// of 0 or more. Writes the rows x classes `prob`, and returns the loss.
double fit_weights(const Sample& sample, const WeightProblem& problem,
                   Workers& workers, double* parameters, double* prob);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_CALIBRATION_H_
