// Linear discriminant analysis on columns that are functions of one feature's
// cells, so that its score folds into the features' own tables.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/fit/calibration.h"

namespace nbayes {
namespace {

using Reals = std::vector<double>;

constexpr double kClip = 3;
constexpr Index kTileRows = 512;

// From Tukey's lambda distribution, by two of Newton's steps.
double normal_quantile(double p) {
  double z = 4.91 * (std::pow(p, 0.14) - std::pow(1 - p, 0.14));
  for (int step = 0; step < 2; ++step) {
    z -= (std::erfc(-z * 0.7071067811865476) / 2 - p) * 2.5066282746310002 *
         std::exp(z * z / 2);
  }
  return z;
}

// To mean 0 and variance 1 over the rows. False if the values are constant.
bool standardise(Reals& value, const Reals& count) {
  Moments sum;
  for (Index c = 0; c < length(value); ++c) sum.add({count[c], value[c], 0});
  if (!(sum.squares > 0)) return false;
  const double scale = std::sqrt(sum.weight / sum.squares);
  for (double& own : value) own = (own - sum.mean) * scale;
  return true;
}

struct LinearColumn {
  Index feature;
  Reals value;  // By cell. A missing value is 0.
};

class Analysis {
 public:
  Analysis(const Sample& sample, const Cells& cells, const Discriminant& rule,
           Workers& workers);
  void solve(Index version, float* held_out, double* table) const;

 private:
  void add_columns(Index feature);
  template <typename Visit>
  void each_value(const LinearColumn& column, const Visit& visit) const;
  void sum_column(Index column);
  void rank_columns(Index version);
  void multiply_columns();
  Reals cholesky(Index version) const;
  void store(Index version, const Reals& slope, Index keep, float* term,
             double* table) const;
  const double* means(Index column, Index version) const {
    return &mean_[(column * kVersions + version) * classes_];
  }

  const Sample& sample_;
  const Cells& cells_;
  const Discriminant& rule_;
  Workers& workers_;
  TermLayout layout_;
  Index classes_;
  std::vector<LinearColumn> columns_;
  Reals weight_;  // classes x versions
  Reals mean_;    // classes x versions x columns
  Reals f_;       // versions x columns
  std::array<std::vector<Index>, kVersions> ranked_;
  // The columns that some version keeps, times the root of each row's weight.
  // Rows are in the order of their folds, and each fold is padded.
  std::vector<Index> slot_of_column_;
  std::vector<Index> slot_of_row_;
  std::array<Index, kFolds + 1> fold_start_{};
  std::vector<float> values_;
  std::vector<const float*> kept_;
  Reals products_;  // kept x kept x folds, below the diagonal.
};

Analysis::Analysis(const Sample& sample, const Cells& cells,
                   const Discriminant& rule, Workers& workers)
    : sample_(sample),
      cells_(cells),
      rule_(rule),
      workers_(workers),
      layout_(sample),
      classes_(sample.classes()),
      weight_(classes_ * kVersions) {
  cells.check(sample);
  for (Index j = 0; j < cells.features(); ++j) add_columns(j);
  for (Index i = 0; i < sample.rows(); ++i) {
    for (Index v = 0; v < kVersions; ++v) {
      if (v == sample.fold_of(i)) continue;
      weight_[v * classes_ + sample.class_of(i)] += sample.labels.weight[i];
    }
  }
  mean_.resize(weight_.size() * columns_.size());
  f_.resize(kVersions * columns_.size());
  workers.run_each(length(columns_), 8,
                   5 * static_cast<double>(length(columns_) * sample.rows()),
                   [&](Index column) { sum_column(column); });
  for (Index v = 0; v < kVersions; ++v) rank_columns(v);
  multiply_columns();
}

void Analysis::add_columns(Index feature) {
  const Index size = cells_.size(feature);
  if (size < 2) return;
  const double* knots = &cells_.knots[cells_.first[feature]];
  Reals count(size);
  for (Index c = 0; c < size; ++c) {
    const double* own = &cells_.counts[(cells_.first[feature] + c) * classes_];
    count[c] = std::accumulate(own, own + classes_, 0.0);
  }
  const double all = std::accumulate(count.begin(), count.end(), 0.0);
  const auto add = [&](Reals value) {
    if (standardise(value, count))
      columns_.push_back({feature, std::move(value)});
  };
  Reals value(size);
  if (std::isnan(knots[0])) {
    if (size > rule_.most_levels) return;
    // Of two levels, one column says all.
    for (Index c = Index{size == 2}; c < size; ++c) {
      value[c] = 1;
      add(value);
      value[c] = 0;
    }
    return;
  }
  double below = 0;
  for (Index c = 0; c < size; ++c) {
    value[c] = rule_.ranks
                   ? normal_quantile((below + count[c] / 2 + 0.5) / (all + 1))
                   : (knots[c] - knots[0]) / (knots[size - 1] - knots[0]);
    below += count[c];
  }
  if (!rule_.ranks && standardise(value, count)) {
    for (double& own : value) own = std::clamp(own, -kClip, kClip);
  }
  add(std::move(value));
}

template <typename Visit>
void Analysis::each_value(const LinearColumn& column,
                          const Visit& visit) const {
  const double* place = &cells_.place[column.feature * sample_.rows()];
  const double* value = column.value.data();
  const Index last = length(column.value) - 2;
  for (Index i = 0; i < sample_.rows(); ++i) {
    if (std::isnan(place[i])) continue;
    const Index left = std::min(static_cast<Index>(place[i]), last);
    const double share = place[i] - static_cast<double>(left);
    visit(i, value[left] + share * (value[left + 1] - value[left]));
  }
}

void Analysis::sum_column(Index column) {
  Reals sum(classes_ * kVersions);
  std::array<double, kVersions> squares{};
  each_value(columns_[column], [&](Index i, double x) {
    const double weighted = sample_.labels.weight[i] * x;
    sum[sample_.fold_of(i) * classes_ + sample_.class_of(i)] += weighted;
    squares[sample_.fold_of(i)] += weighted * x;
  });
  for (Index v = 0; v < kVersions; ++v) {
    double* mean = &mean_[(column * kVersions + v) * classes_];
    double total = 0;
    for (Index fold = 0; fold < kFolds; ++fold) {
      if (fold == v) continue;
      total += squares[fold];
      for (Index k = 0; k < classes_; ++k) mean[k] += sum[fold * classes_ + k];
    }
    Moments between;
    for (Index k = 0; k < classes_; ++k) {
      const double weight = weight_[v * classes_ + k];
      mean[k] = weight > 0 ? mean[k] / weight : 0;
      between.add({weight, mean[k], 0});
    }
    // The share of the variance between the classes, which rises with F.
    total -= between.weight * between.mean * between.mean;
    f_[column * kVersions + v] = total > 1e-9 ? between.squares / total : 0;
  }
}

void Analysis::rank_columns(Index version) {
  std::vector<Index>& order = ranked_[version];
  order.resize(columns_.size());
  std::iota(order.begin(), order.end(), 0);
  const Index count =
      std::min<Index>(rule_.keep[rule_.keep.size - 1], length(order));
  std::partial_sort(order.begin(), order.begin() + count, order.end(),
                    [&](Index a, Index b) {
                      const double left = f_[a * kVersions + version];
                      const double right = f_[b * kVersions + version];
                      return left > right || (left == right && a < b);
                    });
  order.resize(count);
}

void Analysis::multiply_columns() {
  std::vector<Index> used;
  slot_of_column_.assign(columns_.size(), -1);
  for (const std::vector<Index>& order : ranked_) {
    for (const Index column : order) {
      if (slot_of_column_[column] >= 0) continue;
      slot_of_column_[column] = length(used);
      used.push_back(column);
    }
  }
  std::array<Index, kFolds> filled{};
  for (Index i = 0; i < sample_.rows(); ++i) {
    slot_of_row_.push_back(filled[sample_.fold_of(i)]++);
  }
  for (Index fold = 0; fold < kFolds; ++fold) {
    fold_start_[fold + 1] = fold_start_[fold] + padded_floats(filled[fold]);
  }
  Reals root(sample_.rows());
  for (Index i = 0; i < sample_.rows(); ++i) {
    slot_of_row_[i] += fold_start_[sample_.fold_of(i)];
    root[i] = std::sqrt(sample_.labels.weight[i]);
  }
  const Index stride = fold_start_[kFolds];
  const Index count = length(used);
  values_.resize(stride * count);
  for (Index c = 0; c < count; ++c) kept_.push_back(&values_[c * stride]);
  workers_.run(count, 3 * static_cast<double>(count * stride), [&](Index c) {
    each_value(columns_[used[c]], [&](Index i, double x) {
      values_[c * stride + slot_of_row_[i]] = static_cast<float>(root[i] * x);
    });
  });
  products_.resize(kFolds * count * count);
  const auto multiply_fold = [&](Index fold) {
    const Index end = fold_start_[fold + 1];
    for (Index begin = fold_start_[fold]; begin < end; begin += kTileRows) {
      workers_.checkpoint();
      const Index rows = std::min(kTileRows, end - begin);
      for (Index c = 0; c < count; ++c) {
        workers_.ops().dot_columns({kept_.data(), c + 1, begin, rows},
                                   kept_[c] + begin,
                                   &products_[(fold * count + c) * count]);
      }
    }
  };
  workers_.run(kFolds, static_cast<double>(count * count * stride) / 16,
               multiply_fold);
}

double dot(const double* a, const double* b, Index count) {
  std::array<double, 4> sum{};
  Index i = 0;
  for (; i + 4 <= count; i += 4) {
#pragma GCC unroll 4
    for (Index s = 0; s < 4; ++s) sum[s] += a[i + s] * b[i + s];
  }
  for (; i < count; ++i) sum[0] += a[i] * b[i];
  return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

// The factor of the shrunk covariance within classes, row by row. Its leading
// rows are the factor for the best columns alone.
Reals Analysis::cholesky(Index version) const {
  const std::vector<Index>& order = ranked_[version];
  const Index count = length(order);
  const Index kept = length(kept_);
  const double* weight = &weight_[version * classes_];
  const double all =
      std::max(std::accumulate(weight, weight + classes_, 0.0), 1e-300);
  const auto covariance = [&](Index a, Index b) {
    const auto [low, high] =
        std::minmax(slot_of_column_[a], slot_of_column_[b]);
    double sum = 0;
    for (Index fold = 0; fold < kFolds; ++fold) {
      if (fold != version) sum += products_[(fold * kept + high) * kept + low];
    }
    for (Index k = 0; k < classes_; ++k) {
      sum -= weight[k] * means(a, version)[k] * means(b, version)[k];
    }
    return sum / all;
  };
  Reals factor(count * count);
  for (Index a = 0; a < count; ++a) {
    double* row = &factor[a * count];
    for (Index b = 0; b < a && rule_.shrinkage < 1; ++b) {
      const double* other = &factor[b * count];
      row[b] = ((1 - rule_.shrinkage) * covariance(order[a], order[b]) -
                dot(row, other, b)) /
               other[b];
    }
    const double rest = covariance(order[a], order[a]) - dot(row, row, a);
    row[a] = std::sqrt(std::max(rest, 0.0) + rule_.ridge);
  }
  return factor;
}

void Analysis::solve(Index version, float* held_out, double* table) const {
  const std::vector<Index>& order = ranked_[version];
  const Index count = length(order);
  if (count == 0) return;
  const Reals factor = cholesky(version);
  Reals forward(count * classes_);
  for (Index a = 0; a < count; ++a) {
    const double* mean = means(order[a], version);
    const double centre = std::accumulate(mean, mean + classes_, 0.0) /
                          static_cast<double>(classes_);
    for (Index k = 0; k < classes_; ++k) {
      double* own = &forward[k * count];
      own[a] = (mean[k] - centre - dot(&factor[a * count], own, a)) /
               factor[a * count + a];
    }
  }
  const Index terms = rule_.keep.size;
  for (Index t = version == kFolds ? terms - 1 : 0; t < terms; ++t) {
    const Index keep = std::min<Index>(rule_.keep[t], count);
    Reals slope = forward;
    for (Index k = 0; k < classes_; ++k) {
      double* own = &slope[k * count];
      for (Index a = keep - 1; a >= 0; --a) {
        own[a] /= factor[a * count + a];
        for (Index b = 0; b < a; ++b) own[b] -= own[a] * factor[a * count + b];
      }
    }
    store(version, slope, keep, held_out + t * layout_.term_size(), table);
  }
}

// Scores the version's fold, or fills the table if the version has all rows.
void Analysis::store(Index version, const Reals& slope, Index keep, float* term,
                     double* table) const {
  const std::vector<Index>& order = ranked_[version];
  const Index count = length(order);
  if (version == kFolds) {
    for (Index a = 0; a < keep; ++a) {
      const LinearColumn& column = columns_[order[a]];
      double* own = table + cells_.first[column.feature] * classes_;
      for (const double value : column.value) {
        for (Index k = 0; k < classes_; ++k)
          *own++ += slope[k * count + a] * value;
      }
    }
    return;
  }
  const Index begin = fold_start_[version];
  const Index rows = fold_start_[version + 1] - begin;
  std::vector<const float*> columns(keep);
  for (Index a = 0; a < keep; ++a)
    columns[a] = kept_[slot_of_column_[order[a]]];
  std::vector<float> times(keep);
  std::vector<float> score(rows * classes_);
  for (Index k = 0; k < classes_; ++k) {
    for (Index a = 0; a < keep; ++a) {
      times[a] = static_cast<float>(slope[k * count + a]);
    }
    workers_.ops().add_columns({columns.data(), keep, begin, rows},
                               times.data(), score.data() + k * rows);
  }
  Reals own(classes_);
  for (Index i = 0; i < sample_.rows(); ++i) {
    if (sample_.fold_of(i) != version) continue;
    for (Index k = 0; k < classes_; ++k) {
      own[k] = score[k * rows + slot_of_row_[i] - begin];
    }
    layout_.add(term, i, own.data(), 1 / std::sqrt(sample_.labels.weight[i]));
  }
}

}  // namespace

void linear_terms(const Sample& sample, const Cells& cells,
                  const Discriminant& rule, Workers& workers, float* held_out,
                  double* table) {
  require(!rule.keep.empty() && rule.keep[0] > 0 && rule.ridge > 0 &&
              std::is_sorted(rule.keep.data, rule.keep.data + rule.keep.size),
          "The numbers of columns must ascend, and the ridge be positive.");
  const Analysis analysis(sample, cells, rule, workers);
  const auto most = static_cast<double>(
      std::min<Index>(rule.keep[rule.keep.size - 1], cells.knots.size));
  workers.run(kVersions, most * static_cast<double>(sample.rows()),
              [&](Index v) { analysis.solve(v, held_out, table); });
}

}  // namespace nbayes
