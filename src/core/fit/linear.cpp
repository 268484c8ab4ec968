// A version of the analysis is that without one fold, or last that of all
// folds.
#include "core/fit/linear.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nbayes {
namespace {

// Added to the variances, which are about 1.
constexpr double kRidge = 0.005;
// A level that one class alone has does not vary within the classes, and would
// decide every row that holds it. So a level's variance also gains what this
// many cases with a wrong value would give it, up to a limit.
constexpr double kWrongCases = 300;
constexpr double kMostLevelRidge = 0.5;
// F statistics closer than this are equal, whatever order summed them.
constexpr double kLeastGap = 1e-9;

struct LinearColumn {
  Index feature;
  Index first;    // Where the cells of the feature start.
  Index level;    // The one cell where it is not 0, or -1.
  Matrix mean;    // classes x versions
  Reals within;   // By version: the variance within the classes.
  Reals between;  // And the share of all variance that is not.
};

class Analysis {
 public:
  Analysis(const BinnedRows& sample, Span<const int> fold,
           const LinearColumns& columns, Workers& workers);
  void add_term(LinearRule rule, float* held_out, double* table);

 private:
  double value(const LinearColumn& column, Index cell) const {
    if (column.level < 0) return given_.value[column.first + cell];
    return cell == column.level ? given_.height[column.first + cell] : 0;
  }
  void describe(LinearColumn& column) const;
  std::vector<Index> best_columns(Index version, Index keep) const;
  Matrix read(const std::vector<Index>& columns, Index fold,
              bool weighted) const;
  Matrix slopes(Index version, const std::vector<Index>& best,
                const Matrix& products, const std::vector<Index>& slot,
                double shrinkage) const;
  void store(Index v, const std::vector<Index>& best, const Matrix& slope,
             float* held_out, double* table) const;

  const BinnedRows& sample_;
  const LinearColumns& given_;
  Workers& workers_;
  Index classes_;
  Index folds_ = 0;
  std::vector<std::vector<Index>> fold_rows_;
  Matrix weight_;  // classes x versions
  std::vector<LinearColumn> columns_;
};

Analysis::Analysis(const BinnedRows& sample, Span<const int> fold,
                   const LinearColumns& columns, Workers& workers)
    : sample_(sample),
      given_(columns),
      workers_(workers),
      classes_(sample.classes()) {
  for (Index i = 0; i < fold.size; ++i) {
    require(fold[i] >= 1, "Each case needs a fold.");
    folds_ = std::max<Index>(folds_, fold[i]);
  }
  fold_rows_.resize(folds_);
  weight_ = Matrix(classes_, folds_ + 1);
  for (Index i = 0; i < fold.size; ++i) {
    fold_rows_[fold[i] - 1].push_back(i);
    for (Index v = 0; v <= folds_; ++v) {
      if (v + 1 == fold[i]) continue;
      weight_(sample.class_of(i), v) += sample.labels.weight[i];
    }
  }
  for (Index j = 0, first = 0; j < columns.cells.size; ++j) {
    const double* own = &columns.value[first];
    if (std::any_of(own, own + columns.cells[j],
                    [](double x) { return x != 0; })) {
      columns_.push_back({j, first, -1, {}, {}, {}});
    }
    for (Index c = 0; c < columns.cells[j]; ++c) {
      if (columns.height[first + c] == 0) continue;
      columns_.push_back({j, first, c, {}, {}, {}});
    }
    first += columns.cells[j];
  }
  workers.run_each(length(columns_), 8,
                   3 * static_cast<double>(length(columns_) * sample.rows()),
                   [&](Index c) { describe(columns_[c]); });
}

void Analysis::describe(LinearColumn& column) const {
  column.mean = Matrix(classes_, folds_ + 1);
  column.within = column.between = Reals(folds_ + 1);
  const int* codes = sample_.column(column.feature);
  Reals sum(classes_);
  for (Index f = 0; f < folds_; ++f) {
    std::fill(sum.begin(), sum.end(), 0.0);
    double squares = 0;
    for (const Index i : fold_rows_[f]) {
      const double x = value(column, codes[i]);
      sum[sample_.class_of(i)] += sample_.labels.weight[i] * x;
      squares += sample_.labels.weight[i] * x * x;
    }
    for (Index v = 0; v <= folds_; ++v) {
      if (v == f) continue;
      column.within[v] += squares;
      for (Index k = 0; k < classes_; ++k) column.mean(k, v) += sum[k];
    }
  }
  for (Index v = 0; v <= folds_; ++v) {
    Moments means;
    for (Index k = 0; k < classes_; ++k) {
      column.mean(k, v) /= std::max(weight_(k, v), 1e-300);
      means.add({weight_(k, v), column.mean(k, v), 0});
    }
    for (Index k = 0; k < classes_; ++k) {
      if (weight_(k, v) == 0) column.mean(k, v) = means.mean;
    }
    const double all =
        column.within[v] - means.weight * means.mean * means.mean;
    column.between[v] = all > 1e-9 ? means.squares / all : 0;
    column.within[v] =
        std::max(all - means.squares, 0.0) / std::max(means.weight, 1e-300);
  }
}

// Columns that tie for the last place are all left out, since only their names
// could choose among them.
std::vector<Index> Analysis::best_columns(Index version, Index keep) const {
  Reals shares;
  for (const LinearColumn& own : columns_)
    shares.push_back(own.between[version]);
  double bar = -1;
  if (keep < length(shares)) {
    std::nth_element(shares.begin(), shares.end() - keep - 1, shares.end());
    bar = *(shares.end() - keep - 1) + kLeastGap;
  }
  std::vector<Index> best;
  for (Index c = 0; c < length(columns_); ++c) {
    if (columns_[c].between[version] > bar) best.push_back(c);
  }
  return best;
}

// columns x the cases of a fold, each times the root of its weight if asked.
Matrix Analysis::read(const std::vector<Index>& columns, Index fold,
                      bool weighted) const {
  const std::vector<Index>& rows = fold_rows_[fold];
  Matrix values(length(columns), length(rows));
  for (Index i = 0; i < values.columns; ++i) {
    const double root =
        weighted ? std::sqrt(sample_.labels.weight[rows[i]]) : 1;
    for (Index c = 0; c < values.rows; ++c) {
      const LinearColumn& column = columns_[columns[c]];
      values(c, i) =
          root * value(column, sample_.column(column.feature)[rows[i]]);
    }
  }
  return values;
}

// best x classes. `products` has the version's sums for the column in each
// `slot`, and is empty if no covariance is needed.
Matrix Analysis::slopes(Index version, const std::vector<Index>& best,
                        const Matrix& products, const std::vector<Index>& slot,
                        double shrinkage) const {
  const Index count = length(best);
  const double* weight = &weight_.values[version * classes_];
  const double all = std::accumulate(weight, weight + classes_, 1e-300);
  Matrix covariance(count, count);
  Matrix result(count, classes_);
  for (Index a = 0; a < count; ++a) {
    const LinearColumn& own = columns_[best[a]];
    const double* mean = &own.mean.values[version * classes_];
    const double centre = std::accumulate(mean, mean + classes_, 0.0) /
                          static_cast<double>(classes_);
    for (Index k = 0; k < classes_; ++k) result(a, k) = mean[k] - centre;
    covariance(a, a) =
        own.within[version] + kRidge +
        (own.level < 0 ? 0 : std::min(kWrongCases / all, kMostLevelRidge));
    for (Index b = 0; b < a && products.rows > 0; ++b) {
      double sum = products(slot[best[a]], slot[best[b]]);
      for (Index k = 0; k < classes_; ++k) {
        sum -= weight[k] * mean[k] * columns_[best[b]].mean(k, version);
      }
      covariance(a, b) = covariance(b, a) = (1 - shrinkage) * sum / all;
    }
  }
  solve_positive(covariance, result);
  return result;
}

// Scores the fold that version v lacks, or else fills the table. Both are
// centred over the version's own cases.
void Analysis::store(Index v, const std::vector<Index>& best,
                     const Matrix& slope, float* held_out,
                     double* table) const {
  const HeldOutLayout layout(sample_);
  const double* weight = &weight_.values[v * classes_];
  const double all = std::accumulate(weight, weight + classes_, 1e-300);
  const Index rows = v < folds_ ? length(fold_rows_[v]) : 0;
  Matrix scores(classes_, rows);
  Reals middle(classes_);
  for (Index a = 0; a < slope.rows; ++a) {
    const LinearColumn& column = columns_[best[a]];
    const auto add = [&](double x, double* score) {
      for (Index k = 0; x != 0 && k < classes_; ++k)
        score[k] += slope(a, k) * x;
    };
    const double centre =
        std::inner_product(weight, weight + classes_,
                           &column.mean.values[v * classes_], 0.0) /
        all;
    add(centre, middle.data());
    const int* codes = sample_.column(column.feature);
    for (Index i = 0; i < rows; ++i) {
      add(value(column, codes[fold_rows_[v][i]]), &scores(0, i));
    }
    for (Index c = 0; v == folds_ && c < given_.cells[column.feature]; ++c) {
      add(value(column, c) - centre, table + (column.first + c) * classes_);
    }
  }
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < classes_; ++k) scores(k, i) -= middle[k];
    layout.set(held_out, fold_rows_[v][i], &scores(0, i));
  }
}

void Analysis::add_term(LinearRule rule, float* held_out, double* table) {
  std::vector<std::vector<Index>> best;
  std::vector<Index> used;
  std::vector<Index> slot(columns_.size(), -1);
  for (Index v = 0; v <= folds_; ++v) {
    best.push_back(best_columns(v, rule.keep));
    for (const Index c : best.back()) {
      if (slot[c] >= 0) continue;
      slot[c] = length(used);
      used.push_back(c);
    }
  }
  const auto work = static_cast<double>(length(used) * sample_.rows());
  std::vector<Matrix> products(folds_);
  workers_.run(rule.shrinkage < 1 ? folds_ : 0, 10 * work,
               [&](Index f) { products[f] = gram(read(used, f, true)); });
  workers_.run(folds_ + 1, work, [&](Index v) {
    if (best[v].empty()) return;
    Matrix sums(products[0].rows, products[0].rows);
    for (Index f = 0; f < folds_; ++f) {
      for (Index i = 0; f != v && i < length(sums.values); ++i) {
        sums.values[i] += products[f].values[i];
      }
    }
    const Matrix slope = slopes(v, best[v], sums, slot, rule.shrinkage);
    store(v, best[v], slope, held_out, table);
  });
}

}  // namespace

void linear_terms(const BinnedRows& sample, Span<const int> fold,
                  const LinearColumns& columns,
                  const std::vector<LinearRule>& rules, Workers& workers,
                  float* held_out, double* tables) {
  const Index cells = std::accumulate(
      columns.cells.data, columns.cells.data + columns.cells.size, Index{0});
  require(fold.size == sample.rows() && fold.size > 0 &&
              columns.value.size == cells && columns.height.size == cells,
          "Each case needs a fold, and each cell its columns.");
  Analysis analysis(sample, fold, columns, workers);
  for (const LinearRule& rule : rules) {
    analysis.add_term(rule, held_out, tables);
    held_out += HeldOutLayout(sample).term_size();
    tables += cells * sample.classes();
  }
}

}  // namespace nbayes
