// A change multiplies the probabilities by a factor per cell, so no row needs
// an exponential. Floats halve the memory that each pass reads.
#include "core/fit/residuals.h"

#include <algorithm>
#include <cmath>

namespace nbayes {
namespace {

// The width that every processor has. Passes are bound by their scattered sums,
// which wider vectors do not speed up.
constexpr Index kWidth = sizeof(Four) / sizeof(float);

// Keep every product, and its square, within the normal floats.
constexpr float kLeast = 1e-15F;
constexpr double kMostChange = 25;
// The rows whose sums share one tally of floats. Their number follows from the
// data alone, so the order of additions never depends on the threads.
constexpr Index kBlockRows = 32 * kFitTileRows;
constexpr Index kLeastBlocks = 2;
constexpr Index kMostBlocks = 64;

Four at_least(Four v, float bound) {
  const Four bounds = bound - Four{};
  return v > bounds ? v : bounds;
}

}  // namespace

Residuals::Residuals(const BinnedRows& rows, Span<const double> prob)
    : rows_(rows),
      classes_(rows.classes()),
      lanes_(classes_ == 2 ? 1 : ceil_div(classes_, kWidth) * kWidth),
      state_(lanes_ * rows.rows() + kWidth),
      weight_(rows.labels.weight.data, rows.labels.weight.data + rows.rows()),
      truth_(classes_ == 2 ? rows.rows() + kWidth : lanes_ * classes_) {
  const Index given = prob.size / classes_;
  require(given * classes_ == prob.size && (given == 1 || given == rows.rows()),
          "The probabilities and the rows differ in size.");
  weight_.resize(rows.rows() + kWidth);
  for (Index i = 0; i < rows.rows(); ++i) {
    const auto p = [&](Index k) {
      return std::max(static_cast<float>(prob[k * given + (given > 1 ? i : 0)]),
                      kLeast);
    };
    if (classes_ == 2) {
      state_[i] = p(1) / p(0);
      truth_[i] = static_cast<float>(rows.class_of(i));
      continue;
    }
    for (Index k = 0; k < classes_; ++k) state_[i * lanes_ + k] = p(k);
  }
  for (Index k = 0; classes_ != 2 && k < classes_; ++k) {
    truth_[k * lanes_ + k] = 1;
  }
}

void Residuals::set_row(Index row, const double* change) {
  float* state = &state_[row * lanes_];
  if (lanes_ == 1) {
    *state = static_cast<float>(
        std::clamp<double>(*state * std::exp(*change), kLeast, 1 / kLeast));
    return;
  }
  const double most = *std::max_element(change, change + classes_);
  float sum = 0;
  for (Index k = 0; k < classes_; ++k) {
    const double behind = std::max(change[k] - most, -2 * kMostChange);
    state[k] *= std::exp(static_cast<float>(behind));
    sum += state[k];
  }
  for (Index k = 0; k < classes_; ++k)
    state[k] = std::max(state[k] / sum, kLeast);
}

void Residuals::start(const std::vector<Design>& designs,
                      Span<const double> tables, Workers& workers) {
  const Index count = columns();
  const Index rows = rows_.rows();
  const auto start_tile = [&](Index tile) {
    const Index begin = tile * kFitTileRows;
    const Index end = std::min(begin + kFitTileRows, rows);
    Reals change((end - begin) * count);
    Index first = 0;
    for (const Design& design : designs) {
      const Index cells = design.cells();
      if (first + cells * count > tables.size) break;
      design.each(rows_, begin, end, [&](Index i, Index cell) {
        for (Index k = 0; cell < cells && k < count; ++k) {
          change[(i - begin) * count + k] += tables[first + cell * count + k];
        }
      });
      first += cells * count;
    }
    for (Index i = begin; i < end; ++i)
      set_row(i, &change[(i - begin) * count]);
  };
  workers.run(ceil_div(rows, kFitTileRows),
              static_cast<double>(rows * count * length(designs)), start_tile);
}

void Residuals::add(const Design& design, const Reals& table,
                    Workers& workers) {
  settle(workers);
  waiting_ = &design;
  factor_.assign(lanes_ * (design.cells() + 1), 0);
  const Index count = columns();
  for (Index c = 0; c <= design.cells(); ++c) {
    for (Index k = 0; k < count; ++k) {
      const double change = c < design.cells() ? table[c * count + k] : 0;
      factor_[c * lanes_ + k] = std::exp(
          static_cast<float>(std::clamp(change, -kMostChange, kMostChange)));
    }
  }
}

void Residuals::move_rows(Index begin, Index end) {
  const float* factor = factor_.data();
  float* state = state_.data();
  const Index lanes = lanes_;
  if (lanes == 1) {
    waiting_->each(rows_, begin, end, [=](Index i, Index cell) {
      state[i] =
          std::min(std::max(state[i] * factor[cell], kLeast), 1 / kLeast);
    });
    return;
  }
  waiting_->each(rows_, begin, end, [=](Index i, Index cell) {
    float* p = state + i * lanes;
    const float* times = factor + cell * lanes;
    Four sum{};
    for (Index k = 0; k < lanes; k += kWidth)
      sum += load<Four>(p + k) * load<Four>(times + k);
    const float scale = 1 / ((sum[0] + sum[1]) + (sum[2] + sum[3]));
    for (Index k = 0; k < lanes; k += kWidth) {
      store(p + k, at_least(load<Four>(p + k) * load<Four>(times + k) * scale,
                            kLeast));
    }
  });
}

// A cell of the tally has its lanes of residuals, and then of twice the
// variance.
void Residuals::tally_rows(const Design& design, Index begin, Index end,
                           Tally& tally) const {
  float* sums = tally.data();
  const Index lanes = lanes_;
  if (lanes == 1) {
    float residual[kFitTileRows];
    float variance[kFitTileRows];
    // Whole vectors would read rows that another thread is moving.
    float odds[kFitTileRows + kWidth];
    std::fill_n(std::copy(&state_[begin], &state_[end], odds), kWidth, 1.0F);
    for (Index i = 0; i < end - begin; i += kWidth) {
      const Four q = 1 / (1 + load<Four>(odds + i));
      const Four p = load<Four>(odds + i) * q;
      const Four truth = load<Four>(&truth_[begin + i]);
      const Four error = truth * q - (1 - truth) * p;
      const Four weight = load<Four>(&weight_[begin + i]);
      store(residual + i, weight * error);
      store(variance + i, weight * (p * q + error * error));
    }
    design.each(rows_, begin, end, [&](Index i, Index cell) {
      sums[2 * cell] += residual[i - begin];
      sums[2 * cell + 1] += variance[i - begin];
    });
    return;
  }
  design.each(rows_, begin, end, [&](Index i, Index cell) {
    const float* state = &state_[i * lanes];
    const float* truth = &truth_[rows_.class_of(i) * lanes];
    const float weight = weight_[i];
    float* own = sums + 2 * cell * lanes;
    for (Index k = 0; k < lanes; k += kWidth) {
      const Four p = load<Four>(state + k);
      const Four error = load<Four>(truth + k) - p;
      store(own + k, load<Four>(own + k) + weight * error);
      store(own + lanes + k, load<Four>(own + lanes + k) +
                                 weight * (p * (1 - p) + error * error));
    }
  });
}

// The quasi-likelihood's sums. A pair has the greater dispersion of its two.
CellSums Residuals::collect(const Design& design,
                            const std::vector<Tally>& tallies) const {
  const Index count = columns();
  CellSums sums{Reals(count * design.cells()), Reals(count * design.cells())};
  for (const Tally& tally : tallies) {
    for (Index c = 0; c < design.cells(); ++c) {
      for (Index k = 0; k < count; ++k) {
        sums.residual[c * count + k] += tally[2 * c * lanes_ + k];
        sums.variance[c * count + k] +=
            std::max(tally[(2 * c + 1) * lanes_ + k], 0.0F) / 2;
      }
    }
  }
  if (rows_.dispersion.empty()) return sums;
  const double dispersion =
      std::max(rows_.dispersion[design.first.feature],
               design.is_pair() ? rows_.dispersion[design.second.feature] : 0);
  for (double& sum : sums.residual) sum /= dispersion;
  for (double& sum : sums.variance) sum /= dispersion;
  return sums;
}

void Residuals::settle(Workers& workers) {
  if (waiting_ == nullptr) return;
  const Index rows = rows_.rows();
  workers.run(ceil_div(rows, kBlockRows),
              static_cast<double>(rows * (lanes_ + 2)), [&](Index b) {
                move_rows(b * kBlockRows, std::min((b + 1) * kBlockRows, rows));
              });
  waiting_ = nullptr;
}

CellSums Residuals::sum(const Design& design, Workers& workers) {
  const Index rows = rows_.rows();
  const Index tiles = ceil_div(rows, kFitTileRows);
  const Index blocks = std::clamp<Index>(
      rows / (4 * design.cells() + kFitTileRows), 1,
      std::clamp(rows / kBlockRows / 2 * 2, kLeastBlocks, kMostBlocks));
  std::vector<Tally> tallies(blocks);
  workers.run(blocks, static_cast<double>(rows * (lanes_ + 2)), [&](Index b) {
    tallies[b].resize(2 * lanes_ * (design.cells() + 1));
    for (Index t = b * tiles / blocks; t < (b + 1) * tiles / blocks; ++t) {
      const Index begin = t * kFitTileRows;
      const Index end = std::min(begin + kFitTileRows, rows);
      if (waiting_ != nullptr) move_rows(begin, end);
      tally_rows(design, begin, end, tallies[b]);
    }
  });
  waiting_ = nullptr;
  return collect(design, tallies);
}

CellSums Residuals::sum_settled(const Design& design) const {
  const Index rows = rows_.rows();
  const Index block = kBlockRows * (1 + design.cells() / kFitTileRows);
  std::vector<Tally> tallies;
  for (Index begin = 0; begin < rows; begin += kFitTileRows) {
    if (begin % block == 0)
      tallies.emplace_back(2 * lanes_ * (design.cells() + 1));
    tally_rows(design, begin, std::min(begin + kFitTileRows, rows),
               tallies.back());
  }
  return collect(design, tallies);
}

}  // namespace nbayes
