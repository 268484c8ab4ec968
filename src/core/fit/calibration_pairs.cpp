// The terms of pairs of features, and the search for those that matter.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/fit/calibration.h"

namespace nbayes {
namespace {

using Reals = std::vector<double>;
using Floats = std::vector<float>;

constexpr Index kTileRows = 1024;
constexpr Index kMostBlocks = 8;

// Calls visit(i, cell) for every `step`th row that has both of a pair's values.
// `bins` is rows x axes.
template <typename Visit>
void each_cell(const Pairs& pairs, Index pair, const int* bins, Index rows,
               Index step, const Visit& visit) {
  const int* a = bins + (pairs.first[pair] - 1) * rows;
  const int* b = bins + (pairs.second[pair] - 1) * rows;
  const Index width = pairs.axes[pairs.first[pair] - 1].size;
  for (Index i = 0; i < rows; i += step) {
    if ((a[i] | b[i]) >= 0) visit(i, a[i] + width * b[i]);
  }
}

void check_binned(const Sample& sample, const BinnedPairs& pairs) {
  sample.check();
  require(length(pairs.bins) == sample.rows() * length(pairs.axes),
          "The bins and the sample differ in length.");
}

// By axis, the bins x bins weights of a Gaussian kernel on the ranks. Levels
// have no neighbours, and get none.
std::vector<Floats> rank_kernels(const Sample& sample, const BinnedPairs& pairs,
                                 double bandwidth) {
  std::vector<Floats> kernels(pairs.axes.size());
  for (Index a = 0; a < length(kernels); ++a) {
    if (!pairs.axes[a].numeric) continue;
    const Index size = pairs.axes[a].size;
    Reals rank(size);
    for (Index i = 0; i < sample.rows(); ++i) {
      const int bin = pairs.bins[a * sample.rows() + i];
      if (bin >= 0) rank[bin] += sample.labels.weight[i];
    }
    double below = 1e-300;
    for (double& own : rank) {
      below += own;
      own = below - own / 2;
    }
    for (const double to : rank) {
      for (const double from : rank) {
        const double z = (to - from) / (bandwidth * below);
        kernels[a].push_back(
            z * z < 36 ? static_cast<float>(std::exp(-z * z / 2)) : 0);
      }
    }
  }
  return kernels;
}

// One pair's term in every version. A cell holds its classes x versions side by
// side, so that smoothing takes them all at once.
class PairTerm {
 public:
  // `whole` is null to count the sample alone.
  PairTerm(const Sample& sample, const BinnedPairs& pairs, Index pair,
           const double* whole);
  void estimate(const std::vector<Floats>& kernels,
                const PairSmoothing& smoothing, const VectorOps& ops);

  // Calls visit(i, term), with the row's out-of-fold term for each class.
  template <typename Visit>
  void each_row(const Visit& visit) const {
    each_cell(
        pairs_, pair_, pairs_.bins.data(), sample_.rows(), 1,
        [&](Index i, Index cell) { visit(i, at(cell, sample_.fold_of(i))); });
  }
  const float* at(Index cell, Index version) const {
    return &table_[cell * lanes_ + version * classes_];
  }

 private:
  void smooth(const Floats& kernel, Index size, Index run,
              const VectorOps& ops);

  const Sample& sample_;
  const BinnedPairs& pairs_;
  Index pair_;
  Index width_;
  Index height_;
  Index classes_;
  Index lanes_;
  Floats table_;
  Reals pooled_;
  Floats totals_;
};

PairTerm::PairTerm(const Sample& sample, const BinnedPairs& pairs, Index pair,
                   const double* whole)
    : sample_(sample),
      pairs_(pairs),
      pair_(pair),
      width_(pairs.axes[pairs.first[pair] - 1].size),
      height_(pairs.axes[pairs.second[pair] - 1].size),
      classes_(sample.classes()),
      lanes_(padded_floats(classes_ * kVersions)),
      table_(lanes_ * width_ * height_),
      pooled_(kVersions * width_ * height_),
      totals_(lanes_) {
  const Index cells = width_ * height_;
  Reals by_fold(cells * classes_ * kVersions);
  each_cell(pairs, pair, pairs.bins.data(), sample.rows(), 1,
            [&](Index i, Index cell) {
              by_fold[(cell * classes_ + sample.class_of(i)) * kVersions +
                      sample.fold_of(i)] += sample.labels.weight[i];
            });
  for (Index c = 0; c < cells; ++c) {
    for (Index k = 0; k < classes_; ++k) {
      const double* own = &by_fold[(c * classes_ + k) * kVersions];
      const double all = whole == nullptr
                             ? std::accumulate(own, own + kFolds, 0.0)
                             : whole[c * classes_ + k];
      for (Index v = 0; all > 0 && v < kVersions; ++v) {
        const double count = all - own[v];
        if (count < 1e-9) continue;
        table_[c * lanes_ + v * classes_ + k] = static_cast<float>(count);
        totals_[v * classes_ + k] += static_cast<float>(count);
        pooled_[c * kVersions + v] += count;
      }
    }
  }
}

// The table is blocks of `size` runs, and each run becomes a sum of them.
void PairTerm::smooth(const Floats& kernel, Index size, Index run,
                      const VectorOps& ops) {
  if (kernel.empty() || table_.empty()) return;
  Floats smoothed(table_.size());
  std::vector<const float*> runs(size);
  for (Index from = 0; from < size; ++from)
    runs[from] = table_.data() + from * run;
  for (Index to = 0; to < size; ++to) {
    const float* weight = &kernel[to * size];
    Index low = 0;
    Index end = size;
    while (weight[low] == 0) ++low;
    while (weight[end - 1] == 0) --end;
    for (Index begin = 0; begin < length(table_); begin += size * run) {
      ops.add_columns({&runs[low], end - low, begin, run}, weight + low,
                      &smoothed[begin + to * run]);
    }
  }
  table_.swap(smoothed);
}

void PairTerm::estimate(const std::vector<Floats>& kernels,
                        const PairSmoothing& smoothing, const VectorOps& ops) {
  smooth(kernels[pairs_.first[pair_] - 1], width_, lanes_, ops);
  smooth(kernels[pairs_.second[pair_] - 1], height_, lanes_ * width_, ops);
  Floats across(lanes_ * width_);
  Floats down(lanes_ * height_);
  Floats all(lanes_, 1e-30F);
  const Index used = classes_ * kVersions;
  for (Index b = 0; b < height_; ++b) {
    for (Index a = 0; a < width_; ++a) {
      const float* own = &table_[(b * width_ + a) * lanes_];
      for (Index lane = 0; lane < used; ++lane) {
        across[a * lanes_ + lane] += own[lane];
        down[b * lanes_ + lane] += own[lane];
      }
    }
    for (Index lane = 0; lane < used; ++lane)
      all[lane] += down[b * lanes_ + lane];
  }
  Floats spread(lanes_);
  for (Index lane = 0; lane < used; ++lane) {
    spread[lane] = static_cast<float>(smoothing.table_rows) /
                   std::max(totals_[lane], 1e-3F);
  }
  const auto limit = static_cast<float>(smoothing.limit);
  const float least = static_cast<float>(smoothing.cell_rows) + 1e-20F;
  for (Index b = 0; b < height_; ++b) {
    float* share = &down[b * lanes_];
    for (Index lane = 0; lane < used; ++lane) share[lane] /= all[lane];
    for (Index a = 0; a < width_; ++a) {
      float* own = &table_[(b * width_ + a) * lanes_];
      for (Index lane = 0; lane < used; ++lane) {
        const float expected = across[a * lanes_ + lane] * share[lane];
        const float added = least + expected * spread[lane];
        own[lane] = std::clamp(
            std::log((own[lane] + added) / (expected + added)), -limit, limit);
      }
    }
  }
  centre_term(table_.data(), pooled_.data(),
              {classes_, lanes_, width_ * height_});
}

// Each row's probabilities side by side.
Floats by_row(const Sample& sample, Span<const double> prob) {
  const Index rows = sample.rows();
  const Index classes = sample.classes();
  require(prob.size == rows * classes,
          "The probabilities and the sample differ in size.");
  Floats result(prob.size);
  for (Index k = 0; k < classes; ++k) {
    for (Index i = 0; i < rows; ++i) {
      result[i * classes + k] = static_cast<float>(prob[k * rows + i]);
    }
  }
  return result;
}

double pair_work(const Sample& sample, const std::vector<Index>& start) {
  return static_cast<double>(sample.classes()) *
         static_cast<double>(length(start) * sample.rows() +
                             100 * start.back());
}

}  // namespace

std::vector<Index> Pairs::starts() const {
  require(first.size == second.size, "Each pair needs two axes.");
  std::vector<Index> start(first.size + 1);
  for (Index p = 0; p < first.size; ++p) {
    require(std::min(first[p], second[p]) >= 1 &&
                std::max(first[p], second[p]) <= length(axes),
            "Each pair needs two axes.");
    start[p + 1] =
        start[p] + axes[first[p] - 1].size * axes[second[p] - 1].size;
    require(start[p + 1] <= INT_MAX, "The pairs have too many cells.");
  }
  return start;
}

void pair_counts(const Table& table, const Labels& labels, const Pairs& pairs,
                 Workers& workers, double* counts) {
  const std::vector<Index> start = pairs.starts();
  const Index axes = length(pairs.axes);
  require(table.features() == axes, "Each axis needs a feature.");
  for (Index a = 0; a < axes; ++a) table.check_sparse_column(a);
  const Index size = start.back() * labels.classes;
  // Each block keeps its own counts. Their number follows from the data alone,
  // so the order of additions never depends on the threads.
  const Index tiles = ceil_div(table.rows(), kTileRows);
  const Index blocks = std::clamp<Index>(
      table.rows() * pairs.first.size / (8 * size + 1), 1, kMostBlocks);
  std::vector<Reals> tallies(blocks);
  const auto count_block = [&](Index block) {
    tallies[block].resize(size);
    std::vector<int> bins(kTileRows * axes);
    std::array<Index, kTileRows> own_class{};
    std::array<double, kTileRows> weight{};
    for (Index t = block * tiles / blocks; t < (block + 1) * tiles / blocks;
         ++t) {
      workers.checkpoint();
      const Index begin = t * kTileRows;
      const Index rows = std::min(kTileRows, table.rows() - begin);
      for (Index a = 0; a < axes; ++a) {
        bin_rows(pairs.axes[a], table, a, begin, rows, &bins[a * rows]);
      }
      for (Index i = 0; i < rows; ++i) {
        const Index k = labels.class_of(begin + i);
        own_class[i] = std::max<Index>(k, 0);
        weight[i] = k < 0 ? 0 : labels.weight_of(begin + i);
      }
      for (Index p = 0; p < pairs.first.size; ++p) {
        double* tally = tallies[block].data() + start[p] * labels.classes;
        each_cell(pairs, p, bins.data(), rows, 1, [&](Index i, Index cell) {
          tally[cell * labels.classes + own_class[i]] += weight[i];
        });
      }
    }
  };
  workers.run(blocks, static_cast<double>(table.rows() * length(start)),
              count_block);
  for (const Reals& tally : tallies) {
    for (Index c = 0; c < size; ++c) counts[c] += tally[c];
  }
}

BinnedPairs bin_pairs(const Table& table, const Pairs& pairs,
                      Workers& workers) {
  const Index axes = length(pairs.axes);
  const Index rows = table.rows();
  require(table.features() == axes, "Each axis needs a feature.");
  BinnedPairs binned{pairs, std::vector<int>(rows * axes)};
  workers.run(axes, static_cast<double>(rows * axes), [&](Index a) {
    table.check_sparse_column(a);
    bin_rows(pairs.axes[a], table, a, 0, rows, binned.bins.data() + a * rows);
  });
  return binned;
}

void pair_terms(const Sample& sample, const BinnedPairs& pairs,
                Span<const double> counts, const PairSmoothing& smoothing,
                Workers& workers, float* held_out, double* tables) {
  check_binned(sample, pairs);
  const TermLayout layout(sample);
  const std::vector<Index> start = pairs.starts();
  const Index classes = sample.classes();
  require(counts.size == start.back() * classes, "Each pair needs its counts.");
  const auto kernels = rank_kernels(sample, pairs, smoothing.bandwidth);
  workers.run(pairs.first.size, pair_work(sample, start), [&](Index p) {
    PairTerm term(sample, pairs, p, counts.data + start[p] * classes);
    term.estimate(kernels, smoothing, workers.ops());
    term.each_row([&](Index i, const float* values) {
      layout.add(held_out + p * layout.term_size(), i, values);
    });
    for (Index c = start[p]; c < start[p + 1]; ++c) {
      std::copy_n(term.at(c - start[p], kFolds), classes, tables + c * classes);
    }
  });
}

void pair_scores(const Sample& sample, const BinnedPairs& pairs,
                 const PairSmoothing& smoothing, Span<const double> prob,
                 Workers& workers, double* z) {
  check_binned(sample, pairs);
  const Index classes = sample.classes();
  const Floats fitted = by_row(sample, prob);
  const double work = pair_work(sample, pairs.starts());
  const auto kernels = rank_kernels(sample, pairs, smoothing.bandwidth);
  workers.run(pairs.first.size, work, [&](Index p) {
    PairTerm term(sample, pairs, p, nullptr);
    term.estimate(kernels, smoothing, workers.ops());
    double score = 0;
    double variance = 1e-6;
    term.each_row([&](Index i, const float* values) {
      const float* own = &fitted[i * classes];
      // About the true class's term, so that a sure row loses no digits.
      const float truth = values[sample.class_of(i)];
      float mean = 0;
      float squares = 0;
      for (Index k = 0; k < classes; ++k) {
        const float behind = truth - values[k];
        mean += own[k] * behind;
        squares += own[k] * behind * behind;
      }
      score += sample.labels.weight[i] * mean;
      variance +=
          sample.labels.weight[i] * std::max(squares - mean * mean, 0.0F);
    });
    z[p] = score / std::sqrt(variance);
  });
}

void pair_residuals(const Sample& sample, const BinnedPairs& pairs,
                    Span<const double> prob, Index step, Workers& workers,
                    double* result) {
  check_binned(sample, pairs);
  require(step > 0, "The step must be positive.");
  const std::vector<Index> start = pairs.starts();
  const Index classes = sample.classes();
  const Floats fitted = by_row(sample, prob);
  // Each row has its residuals' variance, and then the residuals.
  const Index columns = TermLayout(sample).columns;
  constexpr Index kRun = 4;
  const Index width = ceil_div(columns + 1, kRun) * kRun;
  Floats rows(sample.rows() * width);
  for (Index i = 0; i < sample.rows(); ++i) {
    const auto weight = static_cast<float>(sample.labels.weight[i]);
    for (Index k = 0; k < columns; ++k) {
      const float p = fitted[i * classes + k];
      const float residual =
          weight * (static_cast<float>(k == sample.class_of(i)) - p);
      rows[i * width + k + 1] = residual;
      rows[i * width] +=
          (weight * weight * p * (1 - p) + residual * residual) / 2;
    }
  }
  const auto test_pair = [&](Index p) {
    using Run = float __attribute__((vector_size(kRun * sizeof(float))));
    Floats sums((start[p + 1] - start[p]) * width);
    each_cell(pairs, p, pairs.bins.data(), sample.rows(), step,
              [&](Index i, Index cell) {
                for (Index k = 0; k < width; k += kRun) {
                  Run sum;
                  Run own;
                  std::memcpy(&sum, &sums[cell * width + k], sizeof sum);
                  std::memcpy(&own, &rows[i * width + k], sizeof own);
                  sum += own;
                  std::memcpy(&sums[cell * width + k], &sum, sizeof sum);
                }
              });
    double statistic = 0;
    double freedom = 0;
    for (Index cell = 0; cell < length(sums); cell += width) {
      const float* own = &sums[cell];
      statistic += std::inner_product(own + 1, own + width, own + 1, 0.0) /
                   (own[0] + 0.5);
      freedom += own[0] / (own[0] + 0.5);
    }
    result[p] = statistic * static_cast<double>(classes - 1);
    result[pairs.first.size + p] = freedom * static_cast<double>(classes - 1);
  };
  const Index work = pairs.first.size * (sample.rows() / step);
  workers.run_each(pairs.first.size, 64, static_cast<double>(work), test_pair);
}

}  // namespace nbayes
