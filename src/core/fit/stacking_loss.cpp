#include "core/fit/stacking_loss.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nbayes {
namespace {

// A tile is read twice, the second time from the cache.
constexpr Index kTileRows = 512;
constexpr Index kMostBlocks = 8;
constexpr Index kRowsForCurvature = 400;

}  // namespace

StackingLoss::StackingLoss(const BinnedRows& sample,
                           const StackingProblem& problem, Workers& workers,
                           double* prob)
    : sample_(sample),
      problem_(problem),
      workers_(workers),
      prob_(prob),
      layout_(sample),
      classes_(sample.classes()),
      terms_(weights() / (problem.by_class ? classes_ : 1)) {
  require(terms_ >= 0 && problem.offset.size == classes_ &&
              problem.penalty.size == problem.centre.size &&
              problem.tie.size == length(problem.terms) &&
              (!problem.by_class ||
               (classes_ > 2 && terms_ * classes_ == weights())),
          "The terms, their weights and the classes differ in size.");
  tie_terms();
  weights_.resize(columns_.size());
  const Index most_rows = std::min(kTileRows, layout_.stride);
  blocks_.assign(std::min(ceil_div(sample.rows(), kTileRows), kMostBlocks),
                 {Reals(columns_.size() + classes_ + 1),
                  std::vector<float>(most_rows * layout_.columns),
                  AlignedDoubles(most_rows * classes_)});
}

// Terms that share a weight are summed once, and a single one is not copied.
void StackingLoss::tie_terms() {
  std::vector<std::vector<const float*>> members(terms_);
  for (Index t = 0; t < problem_.tie.size; ++t) {
    const Index tie = problem_.tie[t];
    require(tie >= 0 && tie <= terms_, "A term has no weight.");
    if (tie > 0) members[tie - 1].push_back(problem_.terms[t]);
  }
  tied_.resize(terms_);
  columns_.resize(terms_ * layout_.columns);
  for (Index t = 0; t < terms_; ++t) {
    const Index count = length(members[t]);
    if (count != 1) {
      workers_.checkpoint();
      tied_[t].resize(layout_.term_size());
      const std::vector<float> ones(count, 1);
      workers_.ops().add_columns(
          {members[t].data(), count, 0, layout_.term_size()}, ones.data(),
          tied_[t].data());
    }
    const float* term = count == 1 ? members[t][0] : tied_[t].data();
    for (Index c = 0; c < layout_.columns; ++c) {
      columns_[c * terms_ + t] = term + c * layout_.stride;
    }
  }
}

void StackingLoss::add_tile(Index begin, const Reals& x, Block& block) const {
  const VectorOps& ops = workers_.ops();
  const Index rows = std::min(kTileRows, sample_.rows() - begin);
  const Index padded = padded_floats(rows);
  const auto columns = [&](Index c) {
    return FloatColumns{columns_.data() + c * terms_, terms_, begin, padded};
  };
  const Index skipped = classes_ - layout_.columns;
  const ScoreTile scores{block.scores.data(), padded, classes_, padded};
  float* tile = block.tile.data();
  for (Index k = 0; k < classes_; ++k) {
    std::fill_n(tile, padded, 0.0F);
    if (k >= skipped) {
      ops.add_columns(columns(k - skipped),
                      weights_.data() + (k - skipped) * terms_, tile);
    }
    const double start = problem_.offset[k] + x[weights() + k];
    double* own = scores.of_class(k);
    for (Index i = 0; i < padded; ++i) own[i] = start + tile[i];
  }
  ops.softmax(scores, false);
  for (Index k = 0; k < classes_; ++k) {
    std::copy_n(scores.of_class(k), rows, prob_ + k * sample_.rows() + begin);
  }
  const double* weight = &sample_.labels.weight[begin];
  // Rows of equal weight share one logarithm, of their product.
  double loss = 0;
  double product = 1;
  for (Index i = 0; i < rows; ++i) {
    double& own = scores.of_class(sample_.class_of(begin + i))[i];
    product *= std::max(own, 1e-200);
    own -= 1;
    if (product > 1e-100 && i + 1 < rows && weight[i + 1] == weight[i])
      continue;
    loss -= weight[i] * std::log(product);
    product = 1;
  }
  block.sums.back() += loss;
  std::fill_n(tile, padded, 0.0F);
  for (Index k = 0; k < classes_; ++k) {
    const double* own = scores.of_class(k);
    double sum = 0;
    for (Index i = 0; i < rows; ++i) {
      // Floats below their normal range are slow.
      const double residual = weight[i] * own[i];
      tile[i] = static_cast<float>(residual + 1e-25);
      sum += residual;
    }
    block.sums[columns_.size() + k] += sum;
    if (k < skipped) continue;
    ops.dot_columns(columns(k - skipped), tile,
                    &block.sums[(k - skipped) * terms_]);
  }
}

double StackingLoss::at(const Reals& x, Reals& gradient) {
  for (Index c = 0; c < layout_.columns; ++c) {
    for (Index t = 0; t < terms_; ++t) {
      weights_[c * terms_ + t] = static_cast<float>(x[parameter(t, c)]);
    }
  }
  const Index tiles = ceil_div(sample_.rows(), kTileRows);
  const Index blocks = length(blocks_);
  // A thread starts for every pass, so it must have much to do.
  const Index work = (terms_ + 30) * layout_.term_size() / 16;
  workers_.run(blocks, static_cast<double>(work), [&](Index b) {
    Block& block = blocks_[b];
    std::fill(block.sums.begin(), block.sums.end(), 0.0);
    for (Index t = b * tiles / blocks; t < (b + 1) * tiles / blocks; ++t) {
      add_tile(t * kTileRows, x, block);
    }
  });
  double loss = 0;
  for (Index p = 0; p < length(x); ++p) {
    const double gap = x[p] - problem_.centre[p];
    loss += problem_.penalty[p] * gap * gap;
    gradient[p] = 2 * problem_.penalty[p] * gap;
  }
  for (const Block& block : blocks_) {
    for (Index c = 0; c < layout_.columns; ++c) {
      for (Index t = 0; t < terms_; ++t) {
        gradient[parameter(t, c)] += block.sums[c * terms_ + t];
      }
    }
    for (Index k = 0; k < classes_; ++k) {
      gradient[weights() + k] += block.sums[columns_.size() + k];
    }
    loss += block.sums.back();
  }
  return loss;
}

Reals StackingLoss::curvature() const {
  const Index rows = sample_.rows();
  const Index step = ceil_div(std::max<Index>(rows, 1), kRowsForCurvature);
  const Index skipped = classes_ - layout_.columns;
  Reals result(problem_.centre.size);
  Reals spread(rows);
  for (Index k = 0; k < classes_; ++k) {
    for (Index i = 0; i < rows; i += step) {
      const double p = prob_[k * rows + i];
      spread[i] = static_cast<double>(step) * sample_.labels.weight[i] *
                  (p * (1 - p) + 1e-3 / static_cast<double>(classes_));
      result[weights() + k] += spread[i];
    }
    for (Index t = 0; k >= skipped && t < terms_; ++t) {
      const float* column = columns_[(k - skipped) * terms_ + t];
      double sum = 0;
      for (Index i = 0; i < rows; i += step) {
        sum += spread[i] * column[i] * column[i];
      }
      result[parameter(t, k - skipped)] += sum;
    }
  }
  for (Index p = 0; p < length(result); ++p) {
    result[p] += 2 * problem_.penalty[p] + 1e-9;
  }
  return result;
}

}  // namespace nbayes
