// The one file that includes Eigen, which is slow to compile.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "calibration.h"

namespace nbayes {
namespace {

using Eigen::Map;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// A tile is read twice, the second time from the cache.
constexpr Index kTileRows = 256;
constexpr Index kMostBlocks = 16;

// Adds the loss and gradient of `count` rows from `begin` to `sums`, which
// holds the gradient by the weights, that by the offsets, and the loss.
void add_tile(const WeightedTerms& model, const Labels& labels, Index begin,
              Index count, double* sums) {
  const Index rows = labels.code.size;
  const Index classes = labels.classes;
  const Index width = model.weights.size / classes;
  const Map<const MatrixXd> all(model.terms.data, rows, width * classes);
  const Map<const MatrixXd> weights(model.weights.data, width, classes);
  const auto terms = [&](Index k) {
    return all.block(begin, k * width, count, width);
  };

  MatrixXd score(count, classes);
  for (Index k = 0; k < classes; ++k) {
    score.col(k).setConstant(model.offset[k]);
    score.col(k).noalias() += terms(k) * weights.col(k);
  }
  const VectorXd best = score.rowwise().maxCoeff();
  score.colwise() -= best;
  MatrixXd residual = score.array().exp();
  const VectorXd total = residual.rowwise().sum();
  for (Index i = 0; i < count; ++i) {
    const Index k = labels.class_of(begin + i);
    const double weight = k < 0 ? 0 : labels.weight_of(begin + i);
    residual.row(i) *= weight / total[i];
    if (k < 0) continue;
    residual(i, k) -= weight;
    sums[(width + 1) * classes] += weight * (std::log(total[i]) - score(i, k));
  }
  for (Index k = 0; k < classes; ++k) {
    const VectorXd slope = terms(k).transpose() * residual.col(k);
    Map<VectorXd>(sums + k * width, width) += slope;
    sums[width * classes + k] += residual.col(k).sum();
  }
}

}  // namespace

double weighted_log_loss(const WeightedTerms& model, const Labels& labels,
                         Workers& workers, double* gradient) {
  const Index rows = labels.code.size;
  const Index classes = labels.classes;
  require(classes > 0 && model.offset.size == classes &&
              model.weights.size % classes == 0 &&
              model.terms.size == rows * model.weights.size &&
              (labels.weight.empty() || labels.weight.size == rows),
          "The terms, their weights and the classes differ in size.");
  // Each block keeps its own sums. Their number follows from the rows alone,
  // so the order of additions never depends on the threads.
  const Index tiles = ceil_div(rows, kTileRows);
  const Index blocks = std::clamp<Index>(tiles, 1, kMostBlocks);
  const Index size = model.weights.size + classes;
  MatrixXd sums = MatrixXd::Zero(size + 1, blocks);
  const auto add_block = [&](Index block) {
    const Index end = (block + 1) * tiles / blocks;
    for (Index tile = block * tiles / blocks; tile < end; ++tile) {
      workers.checkpoint();
      const Index begin = tile * kTileRows;
      add_tile(model, labels, begin, std::min(kTileRows, rows - begin),
               sums.col(block).data());
    }
  };
  workers.run(blocks, static_cast<double>(model.terms.size), add_block);
  const VectorXd total = sums.rowwise().sum();
  std::copy_n(total.data(), size, gradient);
  return total[size];
}

}  // namespace nbayes
