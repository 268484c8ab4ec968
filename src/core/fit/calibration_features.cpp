// The terms of single features. Arrays are classes x versions x cells.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/fit/calibration.h"

namespace nbayes {
namespace {

using Reals = std::vector<double>;

constexpr double kRootTwoPi = 2.5066282746310002;
// A Gaussian kernel this wide holds a tenth of the ranks, as a decile bin does.
constexpr double kRankBandwidth = 0.1 / kRootTwoPi;
// As shares of the knots' range, and of the feature's variance.
constexpr double kLeastBandwidth = 1.0 / 512;
constexpr double kLeastVariance = 0.05 * 0.05;
// Kernels stop at this many bandwidths.
constexpr double kReach = 6;

class Feature {
 public:
  Feature(const Sample& sample, const Cells& cells, Index feature);

  bool has_levels() const { return std::isnan(knots_[0]); }
  // These give each class's probability of each cell, or a multiple of it.
  Reals level_shares(double laplace) const;
  Reals kernel_shares(const double* bandwidth, double tail_rows) const;
  Reals gaussian_shares() const;
  Reals rank_shares() const;

  // Turns shares into a term.
  void store(Reals shares, Span<const double> floor, const TermLayout& layout,
             float* held_out, double* table) const;

 private:
  void count_versions(const double* whole);
  double tail_width(Index cell, double rows) const;
  void spread(Index from, Index k, double h, const Reals& width, Reals& kernel,
              Reals& density) const;
  double all_rows(Index cell) const {
    return pooled_[cell * kVersions + kFolds];
  }

  const Sample& sample_;
  const double* place_;
  const double* knots_;
  Index size_;
  Index classes_;
  Index lanes_;  // classes x versions
  Reals counts_;
  Reals totals_;  // By lane.
  Reals pooled_;  // versions x cells
  Reals at_;      // The knots, from 0 to 1.
};

Feature::Feature(const Sample& sample, const Cells& cells, Index feature)
    : sample_(sample),
      place_(cells.place.data + feature * sample.rows()),
      knots_(cells.knots.data + cells.first[feature]),
      size_(cells.size(feature)),
      classes_(sample.classes()),
      lanes_(classes_ * kVersions),
      counts_(lanes_ * size_),
      totals_(lanes_),
      pooled_(kVersions * size_),
      at_(size_) {
  count_versions(&cells.counts[cells.first[feature] * classes_]);
  for (Index c = 0; c < size_; ++c) {
    at_[c] = (knots_[c] - knots_[0]) / (knots_[size_ - 1] - knots_[0]);
  }
  // A class with no value gets the counts of all classes together.
  for (Index lane = 0; lane < lanes_; ++lane) {
    if (totals_[lane] > 0) continue;
    for (Index c = 0; c < size_; ++c) {
      counts_[c * lanes_ + lane] = pooled_[c * kVersions + lane / classes_];
      totals_[lane] += counts_[c * lanes_ + lane];
    }
  }
}

void Feature::count_versions(const double* whole) {
  for (Index i = 0; i < sample_.rows(); ++i) {
    if (std::isnan(place_[i])) continue;
    const auto left = static_cast<Index>(place_[i]);
    const double share = place_[i] - static_cast<double>(left);
    const double weight = sample_.labels.weight[i];
    double* own = &counts_[left * lanes_ + sample_.fold_of(i) * classes_ +
                           sample_.class_of(i)];
    own[0] += weight * (1 - share);
    if (share > 0) own[lanes_] += weight * share;
  }
  for (Index c = 0; c < size_; ++c) {
    for (Index v = 0; v < kVersions; ++v) {
      for (Index k = 0; k < classes_; ++k) {
        double& count = counts_[c * lanes_ + v * classes_ + k];
        count = whole[c * classes_ + k] - count;
        if (!(count > 1e-9)) count = 0;
        totals_[v * classes_ + k] += count;
        pooled_[c * kVersions + v] += count;
      }
    }
  }
}

Reals Feature::level_shares(double laplace) const {
  Reals shares(counts_.size());
  const double added = laplace * static_cast<double>(size_);
  for (Index c = 0; c < size_; ++c) {
    for (Index lane = 0; lane < lanes_; ++lane) {
      shares[c * lanes_ + lane] = (counts_[c * lanes_ + lane] + laplace) /
                                  std::max(totals_[lane] + added, 1e-300);
    }
  }
  return shares;
}

// How far from a knot one must go to have met this many rows of any class.
double Feature::tail_width(Index cell, double rows) const {
  Index low = cell;
  Index high = cell;
  double width = 0;
  for (double met = all_rows(cell); met < rows && high - low < size_ - 1;) {
    const double down = low > 0 ? at_[cell] - at_[low - 1] : kInfinity;
    const double up = high + 1 < size_ ? at_[high + 1] - at_[cell] : kInfinity;
    width = std::min(down, up);
    met += all_rows(down < up ? --low : ++high);
  }
  return width;
}

// Adds class k's count at a knot to `density`, under a kernel of bandwidth `h`
// that has mass 1 over the cells' `width`. `kernel` is scratch space.
void Feature::spread(Index from, Index k, double h, const Reals& width,
                     Reals& kernel, Reals& density) const {
  std::array<double, kVersions> count{};
  for (Index v = 0; v < kVersions; ++v) {
    count[v] = counts_[from * lanes_ + v * classes_ + k];
  }
  if (*std::max_element(count.begin(), count.end()) == 0) return;
  Index low = from;
  while (low > 0 && at_[from] - at_[low - 1] < kReach * h) --low;
  Index end = low;
  double mass = 0;
  for (; end < size_ && at_[end] - at_[from] < kReach * h; ++end) {
    const auto z = static_cast<float>((at_[end] - at_[from]) / h);
    kernel[end] = std::exp(-z * z / 2);
    mass += kernel[end] * width[end];
  }
  for (double& own : count) own /= mass;
  for (Index to = low; to < end; ++to) {
    double* sum = &density[to * lanes_ + k];
#pragma GCC unroll 6
    for (Index v = 0; v < kVersions; ++v) {
      sum[v * classes_] += count[v] * kernel[to];
    }
  }
}

// Spreads each knot's count over the cells, and adds one uniform row.
Reals Feature::kernel_shares(const double* bandwidth, double tail_rows) const {
  const double range = knots_[size_ - 1] - knots_[0];
  Reals width(size_);
  for (Index c = 0; c < size_; ++c) {
    width[c] =
        (at_[std::min(c + 1, size_ - 1)] - at_[std::max<Index>(c - 1, 0)]) / 2;
  }
  const double all = std::accumulate(
      &totals_[kFolds * classes_], &totals_[kFolds * classes_] + classes_, 0.0);
  tail_rows = std::min(tail_rows, std::sqrt(all) / 2);
  Reals density(counts_.size());
  Reals kernel(size_);
  for (Index from = 0; from < size_; ++from) {
    const double least = std::max(tail_width(from, tail_rows), kLeastBandwidth);
    for (Index k = 0; k < classes_; ++k) {
      spread(from, k, std::max(least, bandwidth[k] / range), width, kernel,
             density);
    }
  }
  for (Index c = 0; c < size_; ++c) {
    for (Index lane = 0; lane < lanes_; ++lane) {
      double& own = density[c * lanes_ + lane];
      own = (own + 1) / (totals_[lane] + 1);
    }
  }
  return density;
}

Reals Feature::gaussian_shares() const {
  const auto moments = [&](const double* count, Index stride) {
    Moments sum;
    for (Index c = 0; c < size_; ++c) {
      sum.weight += count[c * stride];
      sum.mean += count[c * stride] * at_[c];
    }
    sum.mean /= std::max(sum.weight, 1e-300);
    for (Index c = 0; c < size_; ++c) {
      sum.squares += count[c * stride] * std::pow(at_[c] - sum.mean, 2);
    }
    return sum;
  };
  const Moments all = moments(&pooled_[kFolds], kVersions);
  const double overall =
      std::max(all.squares / std::max(all.weight, 1e-300), 1e-100);
  Reals density(counts_.size());
  for (Index lane = 0; lane < lanes_; ++lane) {
    const Moments own = moments(&counts_[lane], lanes_);
    // One row of the variance of all classes keeps a tiny class from a spike.
    const double variance =
        std::max((own.squares + overall) / std::max(own.weight, 1.0),
                 kLeastVariance * overall);
    const double peak = own.weight / (kRootTwoPi * std::sqrt(variance));
    for (Index c = 0; c < size_; ++c) {
      const double squared = std::pow(at_[c] - own.mean, 2) / variance;
      const double height =
          std::exp(static_cast<float>(-std::min(squared, 150.0) / 2));
      density[c * lanes_ + lane] = (peak * height + 1) / (own.weight + 1);
    }
  }
  return density;
}

// The smooth form of ten quantile bins with a count of 1 added to each.
Reals Feature::rank_shares() const {
  Reals rank(size_);
  double below = 0;
  for (Index c = 0; c < size_; ++c) {
    rank[c] = below + all_rows(c) / 2;
    below += all_rows(c);
  }
  const double h = kRankBandwidth * below;
  Reals near = counts_;
  for (Index a = 0; a < size_; ++a) {
    for (Index b = a + 1; b < size_ && rank[b] - rank[a] < kReach * h; ++b) {
      const auto z = static_cast<float>((rank[b] - rank[a]) / h);
      const double kernel = std::exp(-z * z / 2);
      for (Index lane = 0; lane < lanes_; ++lane) {
        near[a * lanes_ + lane] += kernel * counts_[b * lanes_ + lane];
        near[b * lanes_ + lane] += kernel * counts_[a * lanes_ + lane];
      }
    }
  }
  for (Index c = 0; c < size_; ++c) {
    for (Index lane = 0; lane < lanes_; ++lane) {
      double& own = near[c * lanes_ + lane];
      own = (own + 1) / (totals_[lane] + 10);
    }
  }
  return near;
}

void Feature::store(Reals shares, Span<const double> floor,
                    const TermLayout& layout, float* held_out,
                    double* table) const {
  for (Index start = 0; start < length(shares); start += classes_) {
    double* own = &shares[start];
    const double best =
        std::max(*std::max_element(own, own + classes_), 1e-300);
    for (Index k = 0; k < classes_; ++k) {
      const auto ratio = static_cast<float>(std::max(own[k] / best, 1e-30));
      own[k] = std::max<double>(std::log(ratio), -floor[k]);
    }
  }
  centre_term(shares.data(), pooled_.data(), {classes_, lanes_, size_});
  for (Index i = 0; i < sample_.rows(); ++i) {
    if (std::isnan(place_[i])) continue;
    const auto left = static_cast<Index>(place_[i]);
    const double share = place_[i] - static_cast<double>(left);
    const double* own = &shares[left * lanes_ + sample_.fold_of(i) * classes_];
    layout.add(held_out, i, own, 1 - share);
    if (share > 0) layout.add(held_out, i, own + lanes_, share);
  }
  for (Index c = 0; c < size_; ++c) {
    std::copy_n(&shares[c * lanes_ + kFolds * classes_], classes_,
                table + c * classes_);
  }
}

}  // namespace

void feature_terms(const Sample& sample, const Cells& cells,
                   const Smoothing& smoothing, Workers& workers,
                   float* held_out, double* tables) {
  const TermLayout layout(sample);
  cells.check(sample);
  const Index classes = sample.classes();
  const Index features = cells.features();
  require(smoothing.terms.size == features && smoothing.floor.size == classes &&
              smoothing.bandwidth.size == classes * features,
          "Each feature needs its terms and bandwidths.");
  std::vector<Index> terms_before(features + 1);
  std::vector<Index> cells_before(features + 1);
  for (Index j = 0; j < features; ++j) {
    const Index terms = smoothing.terms[j];
    require(terms == 1 || terms == 3, "A feature has one term or three.");
    terms_before[j + 1] = terms_before[j] + terms;
    cells_before[j + 1] = cells_before[j] + terms * cells.size(j);
  }
  const auto make_terms = [&](Index j) {
    if (cells.size(j) < 2) return;
    const Feature feature(sample, cells, j);
    const auto store = [&](Index term, Reals shares) {
      feature.store(
          std::move(shares), smoothing.floor, layout,
          held_out + (terms_before[j] + term) * layout.term_size(),
          tables + (cells_before[j] + term * cells.size(j)) * classes);
    };
    if (feature.has_levels()) {
      store(0, feature.level_shares(smoothing.laplace));
    } else if (smoothing.terms[j] == 1) {
      store(0, feature.gaussian_shares());
    } else {
      store(0, feature.kernel_shares(&smoothing.bandwidth[j * classes],
                                     smoothing.tail_rows));
      store(1, feature.gaussian_shares());
      store(2, feature.rank_shares());
    }
  };
  const Index work =
      (terms_before.back() * sample.rows() + 100 * cells_before.back()) *
      classes;
  workers.run(features, static_cast<double>(work), make_terms);
}

}  // namespace nbayes
