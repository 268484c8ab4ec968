// A change multiplies the probabilities by a factor per cell, so no row needs
// an exponential. Floats halve the memory that each pass reads.
#include "core/fit/residuals.h"

#include <algorithm>
#include <cmath>

namespace nbayes {
namespace {

// The width that every processor has. Passes are bound by their scattered sums,
// which wider vectors do not speed up.
constexpr Index kWidth = 4;
using Four = float __attribute__((vector_size(kWidth * sizeof(float))));

// Keep every product, and its square, within the normal floats.
constexpr float kLeast = 1e-15F;
constexpr double kMostChange = 25;
// The rows whose sums share one tally of floats. Their number follows from the
// data alone, so the order of additions never depends on the threads.
constexpr Index kBlockRows = 32 * kFitTileRows;
constexpr Index kLeastBlocks = 2;
constexpr Index kMostBlocks = 64;

Four load(const float* from) {
  Four v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

void store(float* to, Four v) { std::memcpy(to, &v, sizeof v); }

Four at_least(Four v, float bound) {
  const Four bounds = bound - Four{};
  return v > bounds ? v : bounds;
}

// The quasi-likelihood's sums. A pair has the greater dispersion of its two.
CellSums over_dispersion(CellSums sums, const BinnedRows& rows,
                         const Design& design) {
  if (rows.dispersion.empty()) return sums;
  const double dispersion =
      std::max(rows.dispersion[design.first.feature],
               design.is_pair() ? rows.dispersion[design.second.feature] : 0);
  for (double& sum : sums.residual) sum /= dispersion;
  for (double& sum : sums.variance) sum /= dispersion;
  return sums;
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
      sum += load(p + k) * load(times + k);
    const float scale = 1 / ((sum[0] + sum[1]) + (sum[2] + sum[3]));
    for (Index k = 0; k < lanes; k += kWidth) {
      store(p + k, at_least(load(p + k) * load(times + k) * scale, kLeast));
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
      const Four q = 1 / (1 + load(odds + i));
      const Four p = load(odds + i) * q;
      const Four truth = load(&truth_[begin + i]);
      const Four error = truth * q - (1 - truth) * p;
      const Four weight = load(&weight_[begin + i]);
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
      const Four p = load(state + k);
      const Four error = load(truth + k) - p;
      store(own + k, load(own + k) + weight * error);
      store(own + lanes + k,
            load(own + lanes + k) + weight * (p * (1 - p) + error * error));
    }
  });
}

void Residuals::collect(const Tally& tally, CellSums& sums) const {
  const Index count = columns();
  const Index cells = length(tally) / (2 * lanes_) - 1;
  sums.residual.resize(count * cells);
  sums.variance.resize(count * cells);
  for (Index c = 0; c < cells; ++c) {
    for (Index k = 0; k < count; ++k) {
      sums.residual[c * count + k] += tally[2 * c * lanes_ + k];
      sums.variance[c * count + k] +=
          std::max(tally[(2 * c + 1) * lanes_ + k], 0.0F) / 2;
    }
  }
}

void Residuals::pass(const Design* design, Workers& workers, CellSums* sums) {
  const Index rows = rows_.rows();
  const Index tiles = ceil_div(rows, kFitTileRows);
  const Index cells = design == nullptr ? 0 : design->cells();
  const Index blocks = std::clamp<Index>(
      rows / (4 * cells + kFitTileRows), 1,
      std::clamp(rows / kBlockRows / 2 * 2, kLeastBlocks, kMostBlocks));
  std::vector<Tally> tallies(blocks);
  workers.run(blocks, static_cast<double>(rows * (lanes_ + 2)), [&](Index b) {
    tallies[b].resize(2 * lanes_ * (cells + 1));
    for (Index t = b * tiles / blocks; t < (b + 1) * tiles / blocks; ++t) {
      const Index begin = t * kFitTileRows;
      const Index end = std::min(begin + kFitTileRows, rows);
      if (waiting_ != nullptr) move_rows(begin, end);
      if (design != nullptr) tally_rows(*design, begin, end, tallies[b]);
    }
  });
  waiting_ = nullptr;
  if (sums == nullptr) return;
  for (const Tally& tally : tallies) collect(tally, *sums);
}

void Residuals::settle(Workers& workers) {
  if (waiting_ != nullptr) pass(nullptr, workers, nullptr);
}

CellSums Residuals::sum(const Design& design, Workers& workers) {
  CellSums sums;
  pass(&design, workers, &sums);
  return over_dispersion(std::move(sums), rows_, design);
}

CellSums Residuals::sum_settled(const Design& design) const {
  CellSums sums;
  const Index rows = rows_.rows();
  const Index block = kBlockRows * (1 + design.cells() / kFitTileRows);
  for (Index first = 0; first < std::max<Index>(rows, 1); first += block) {
    Tally tally(2 * lanes_ * (design.cells() + 1));
    const Index end = std::min(first + block, rows);
    for (Index begin = first; begin < end; begin += kFitTileRows) {
      tally_rows(design, begin, std::min(begin + kFitTileRows, end), tally);
    }
    collect(tally, sums);
  }
  return over_dispersion(std::move(sums), rows_, design);
}

}  // namespace nbayes
