#include "core/fit/stacking.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace nbayes {
namespace {

// A tile is read twice, the second time from the cache.
constexpr Index kTileRows = 512;
// The blocks follow from the rows alone, so the order of additions never
// depends on the threads.
constexpr Index kMostBlocks = 8;
constexpr Index kRowsForCurvature = 400;

}  // namespace

StackingLoss::StackingLoss(const BinnedRows& sample,
                           const std::vector<const float*>& terms,
                           Span<const double> parameters)
    : sample_(sample), layout_(sample), terms_(length(terms)) {
  const Index weights = terms_ * layout_.columns;
  require(parameters.size == weights + sample.classes(),
          "The terms, their weights and the classes differ in size.");
  for (Index p = 0; p < weights; ++p) {
    columns_.push_back(terms[p % terms_] + p / terms_ * layout_.stride);
    weights_.push_back(static_cast<float>(parameters[p]));
  }
  intercepts_.assign(&parameters[weights], parameters.end());
}

void StackingLoss::add_tile(Index begin, const VectorOps& ops,
                            AlignedDoubles& buffer, Reals& sums,
                            double* prob) const {
  const Index classes = sample_.classes();
  const Index rows = std::min(kTileRows, sample_.rows() - begin);
  const Index padded = padded_floats(rows);
  const auto columns = [&](Index c) {
    return FloatColumns{columns_.data() + c * terms_, terms_, begin, padded};
  };
  const Index skipped = classes - layout_.columns;
  const ScoreTile scores{buffer.data(), padded, classes, padded};
  std::array<float, kTileRows> tile{};
  for (Index k = 0; k < classes; ++k) {
    if (k >= skipped) {
      ops.add_columns(columns(k - skipped),
                      weights_.data() + (k - skipped) * terms_, tile.data());
    }
    double* own = scores.of_class(k);
    for (Index i = 0; i < padded; ++i) own[i] = intercepts_[k] + tile[i];
    tile.fill(0);
  }
  ops.softmax(scores, false);
  for (Index k = 0; prob != nullptr && k < classes; ++k) {
    std::copy_n(scores.of_class(k), rows, prob + k * sample_.rows() + begin);
  }
  const double* weight = &sample_.labels.weight[begin];
  // Rows of equal weight share one logarithm, of their product.
  double product = 1;
  for (Index i = 0; i < rows; ++i) {
    double& own = scores.of_class(sample_.class_of(begin + i))[i];
    product *= std::max(own, 1e-200);
    own -= 1;
    if (product > 1e-100 && i + 1 < rows && weight[i + 1] == weight[i])
      continue;
    sums.back() -= weight[i] * std::log(product);
    product = 1;
  }
  for (Index k = 0; k < classes; ++k) {
    const double* own = scores.of_class(k);
    double sum = 0;
    for (Index i = 0; i < rows; ++i) {
      // Floats below their normal range are slow.
      const double residual = weight[i] * own[i];
      tile[i] = static_cast<float>(residual + 1e-25);
      sum += residual;
    }
    sums[columns_.size() + k] += sum;
    if (k < skipped) continue;
    ops.dot_columns(columns(k - skipped), tile.data(),
                    &sums[(k - skipped) * terms_]);
  }
}

Reals StackingLoss::evaluate(Workers& workers, double* prob) const {
  const Index tiles = ceil_div(sample_.rows(), kTileRows);
  const Index blocks = std::min(tiles, kMostBlocks);
  Reals total(columns_.size() + sample_.classes() + 1);
  std::vector<Reals> sums(blocks, total);
  // A thread starts for every pass, so it must have much to do.
  const Index work = (terms_ + 30) * layout_.term_size() / 16;
  workers.run(blocks, static_cast<double>(work), [&](Index b) {
    AlignedDoubles buffer(std::min(kTileRows, layout_.stride) *
                          sample_.classes());
    for (Index t = b * tiles / blocks; t < (b + 1) * tiles / blocks; ++t) {
      add_tile(t * kTileRows, workers.ops(), buffer, sums[b], prob);
    }
  });
  for (const Reals& own : sums) {
    for (Index p = 0; p < length(own); ++p) total[p] += own[p];
  }
  return total;
}

Reals StackingLoss::curvature(const double* prob) const {
  const Index rows = sample_.rows();
  const Index classes = sample_.classes();
  const Index step = ceil_div(std::max<Index>(rows, 1), kRowsForCurvature);
  const Index skipped = classes - layout_.columns;
  Reals result(columns_.size() + classes);
  Reals spread(rows);
  for (Index k = 0; k < classes; ++k) {
    for (Index i = 0; i < rows; i += step) {
      const double p = prob[k * rows + i];
      spread[i] = static_cast<double>(step) * sample_.labels.weight[i] *
                  (p * (1 - p) + 1e-3 / static_cast<double>(classes));
      result[columns_.size() + k] += spread[i];
    }
    for (Index t = 0; k >= skipped && t < terms_; ++t) {
      const Index p = (k - skipped) * terms_ + t;
      for (Index i = 0; i < rows; i += step) {
        result[p] += spread[i] * columns_[p][i] * columns_[p][i];
      }
    }
  }
  return result;
}

}  // namespace nbayes
