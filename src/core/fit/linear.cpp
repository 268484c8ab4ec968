#include "core/fit/linear.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace nbayes {
namespace {

// The covariances are shrunk by half when there is this share of a row to a
// column.
constexpr double kRowsPerColumn = 0.5;
// Added to the variances, which are about 1.
constexpr double kRidge = 0.001;
// A level that one class alone has does not vary within the classes, and would
// decide every row that holds it. So a level's variance also gains what this
// many rows with a wrong value would give it, up to a limit.
constexpr double kWrongRows = 300;
constexpr double kMostLevelRidge = 0.5;

struct Regressor {
  Index feature;
  Index first;  // Where the bins of the feature start.
  Index bins;
  Index level;  // The one bin where it is not 0, or -1.
  double height;
  const double* values;

  double at(Index bin) const {
    if (level < 0) return values[bin];
    return bin == level ? height : 0;
  }
  double level_ridge(double rows) const {
    return level < 0 ? 0 : std::min(kWrongRows / rows, kMostLevelRidge);
  }
};

std::vector<Regressor> list_columns(const LinearColumns& given) {
  std::vector<Regressor> columns;
  for (Index j = 0, first = 0; j < given.bins.size; first += given.bins[j++]) {
    const Index bins = given.bins[j];
    for (Index v = first; v < given.value.size; v += given.height.size) {
      const double* values = &given.value[v];
      if (std::any_of(values, values + bins, [](double x) { return x != 0; })) {
        columns.push_back({j, first, bins, -1, 0, values});
      }
    }
    for (Index b = 0; b < bins; ++b) {
      const double height = given.height[first + b];
      if (height != 0) columns.push_back({j, first, bins, b, height, nullptr});
    }
  }
  return columns;
}

struct Summary {
  const Regressor* column;
  Reals means;  // By class.
  double mean = 0;
  double variance = 0;
  double between = 0;  // The sum of squares between the classes.
  double unit = 0;     // One over the root of the diagonal that shrinking adds.
};

// From the classes x bins `counts` of its feature, and the classes' `totals`.
Summary summarise(const Regressor& column, const Reals& counts,
                  const Reals& totals, double total) {
  const Index classes = length(totals);
  Summary own{&column, Reals(classes)};
  double squares = 0;
  for (Index b = 0; b < column.bins; ++b) {
    const double x = column.at(b);
    for (Index k = 0; k < classes; ++k) {
      own.means[k] += counts[b * classes + k] * x;
      squares += counts[b * classes + k] * x * x;
    }
  }
  own.mean = std::accumulate(own.means.begin(), own.means.end(), 0.0) / total;
  own.variance = squares / total - own.mean * own.mean;
  for (Index k = 0; k < classes; ++k) {
    own.means[k] = totals[k] > 0 ? own.means[k] / totals[k] : own.mean;
    own.between += totals[k] * std::pow(own.means[k] - own.mean, 2);
  }
  return own;
}

// `errors` has each kept column's scaled deviations from its class means.
void add_discriminant(const std::vector<Summary>& kept, const Matrix& errors,
                      Index classes, double* table) {
  Matrix slopes(length(kept), classes);
  for (Index j = 0; j < length(kept); ++j) {
    const Reals& means = kept[j].means;
    const double centre = std::accumulate(means.begin(), means.end(), 0.0) /
                          static_cast<double>(classes);
    for (Index k = 0; k < classes; ++k) {
      slopes(j, k) = (means[k] - centre) * kept[j].unit;
    }
  }
  solve_ridge(errors, slopes);
  for (Index j = 0; j < length(kept); ++j) {
    const Regressor& column = *kept[j].column;
    for (Index b = 0; b < column.bins; ++b) {
      const double value = (column.at(b) - kept[j].mean) * kept[j].unit;
      for (Index k = 0; k < classes; ++k) {
        table[(column.first + b) * classes + k] += slopes(j, k) * value;
      }
    }
  }
}

// Adds to the classes x bins `table` the discriminant of these `rows`, centred
// over them.
void discriminate(const BinnedRows& sample, const std::vector<Index>& rows,
                  const std::vector<Regressor>& columns, double* table) {
  const Index classes = sample.classes();
  const Span<const double> weight = sample.labels.weight;
  Reals totals(classes);
  for (const Index i : rows) totals[sample.class_of(i)] += weight[i];
  const double total = std::accumulate(totals.begin(), totals.end(), 1e-300);
  const auto count = static_cast<double>(length(columns));
  const double shrinkage = count / (count + total / kRowsPerColumn);
  // Where the columns far outnumber the rows, most are noise, so one is kept
  // only if its chi-squared passes this. The cube spares other tables, in which
  // a column that tells nothing alone may tell much beside another.
  const double threshold = std::pow(shrinkage, 3) *
                           (static_cast<double>(classes - 1) + std::log(count));

  std::vector<Summary> kept;
  Reals roots;
  for (const Index i : rows) {
    roots.push_back(std::sqrt((1 - shrinkage) * weight[i] / total));
  }
  Matrix errors(length(rows), 0);
  errors.values.reserve(rows.size() * columns.size());
  Reals counts;
  Index counted = -1;
  for (const Regressor& column : columns) {
    const int* codes = sample.column(column.feature);
    if (column.feature != std::exchange(counted, column.feature)) {
      counts.assign(classes * column.bins, 0);
      for (const Index i : rows) {
        counts[codes[i] * classes + sample.class_of(i)] += weight[i];
      }
    }
    Summary own = summarise(column, counts, totals, total);
    if (own.variance < 1e-9 || own.between < threshold * own.variance) continue;
    const double within = std::max(own.variance - own.between / total, 0.0);
    own.unit =
        1 / std::sqrt(shrinkage * within + kRidge + column.level_ridge(total));
    const Index first = errors.rows * errors.columns++;
    errors.values.resize(first + errors.rows);
    for (Index r = 0; r < errors.rows; ++r) {
      const double mean = own.means[sample.class_of(rows[r])];
      errors.values[first + r] =
          (column.at(codes[rows[r]]) - mean) * roots[r] * own.unit;
    }
    kept.push_back(std::move(own));
  }
  add_discriminant(kept, errors, classes, table);
}

}  // namespace

void linear_learner(const BinnedRows& sample, Span<const int> fold,
                    const LinearColumns& given, Workers& workers,
                    float* held_out, double* table) {
  const Index bins =
      std::accumulate(given.bins.begin(), given.bins.end(), Index{0});
  require(fold.size == sample.rows() && fold.size > 0 && bins > 0 &&
              given.value.size % bins == 0 && given.height.size == bins,
          "Each row needs a fold, and each bin its columns.");
  const std::vector<Regressor> columns = list_columns(given);
  const Index classes = sample.classes();
  const Index folds = *std::max_element(fold.begin(), fold.end());
  const HeldOutLayout layout(sample);
  // Fold 0 is empty, and so gives the fit of all the rows.
  const auto leave_out = [&](Index f) {
    std::vector<Index> rows;
    for (Index i = 0; i < fold.size; ++i) {
      if (fold[i] != f) rows.push_back(i);
    }
    Reals own(f == 0 ? 0 : classes * bins);
    discriminate(sample, rows, columns, f == 0 ? table : own.data());
    Reals score(classes);
    for (Index i = 0; f > 0 && i < fold.size; ++i) {
      if (fold[i] != f) continue;
      std::fill(score.begin(), score.end(), 0.0);
      for (Index j = 0, first = 0; j < given.bins.size;
           first += given.bins[j++]) {
        const double* term = &own[(first + sample.column(j)[i]) * classes];
        for (Index k = 0; k < classes; ++k) score[k] += term[k];
      }
      layout.set(held_out, i, score.data());
    }
  };
  workers.run(folds + 1, 10 * static_cast<double>(length(columns) * fold.size),
              leave_out);
}

}  // namespace nbayes
