// Minimises the penalised log loss of weighted terms, by L-BFGS (Nocedal, 1980)
// on the weights that are not held at 0.
#include "core/fit/weights.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

namespace nbayes {
namespace {

// A tile is read twice, the second time from the cache.
constexpr Index kTileRows = 512;
constexpr Index kMostBlocks = 8;
constexpr Index kMemory = 12;
constexpr int kMostSteps = 200;
constexpr int kMostHalvings = 20;
constexpr Index kRowsForCurvature = 400;

class Loss {
 public:
  Loss(const CodedRows& sample, const WeightProblem& problem, Workers& workers,
       double* prob);

  Index weights() const { return problem_.centre.size - classes_; }
  // Fills `gradient` and the probabilities.
  double at(const Reals& x, Reals& gradient);
  // Roughly the second derivatives, at the last probabilities.
  Reals curvature() const;

 private:
  // What one block of rows needs. Their number follows from the rows alone, so
  // the order of additions never depends on the threads.
  struct Block {
    Reals sums;  // terms x columns, then by class, then the loss.
    std::vector<float> tile;
    AlignedDoubles scores;
  };
  void tie_terms();
  void add_tile(Index begin, const Reals& x, Block& block) const;
  Index parameter(Index term, Index column) const {
    return problem_.by_class ? column * terms_ + term : term;
  }

  const CodedRows& sample_;
  const WeightProblem& problem_;
  Workers& workers_;
  double* prob_;
  TermLayout layout_;
  Index classes_;
  Index terms_;
  std::vector<std::vector<float>> tied_;
  std::vector<const float*> columns_;  // terms x columns
  std::vector<float> weights_;
  std::vector<Block> blocks_;
};

Loss::Loss(const CodedRows& sample, const WeightProblem& problem,
           Workers& workers, double* prob)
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
void Loss::tie_terms() {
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

void Loss::add_tile(Index begin, const Reals& x, Block& block) const {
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

double Loss::at(const Reals& x, Reals& gradient) {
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

Reals Loss::curvature() const {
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

double dot(const Reals& a, const Reals& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add_times(Reals& sum, double times, const Reals& other) {
  for (Index p = 0; p < length(sum); ++p) sum[p] += times * other[p];
}

// One step, and what it did to the gradient.
struct Change {
  Reals step;
  Reals slope;
};

// The two loops of L-BFGS. `scale` is the inverse curvature, or 0 where a
// weight is held.
Reals descent(const Reals& gradient, const Reals& scale,
              const std::deque<Change>& changes) {
  const Index size = length(gradient);
  const auto free_part = [&](Reals values) {
    for (Index p = 0; p < size; ++p) values[p] = scale[p] > 0 ? values[p] : 0;
    return values;
  };
  struct Used {
    Change change;
    double product;
    double times;
  };
  std::vector<Used> used;
  Reals direction = free_part(gradient);
  double gain = 1;
  for (const Change& change : changes) {
    Change own{free_part(change.step), free_part(change.slope)};
    const double product = dot(own.step, own.slope);
    if (!(product > 1e-12)) continue;
    if (used.empty()) {
      double squares = 0;
      for (Index p = 0; p < size; ++p) {
        squares += scale[p] * own.slope[p] * own.slope[p];
      }
      gain = product / squares;
    }
    const double times = dot(own.step, direction) / product;
    add_times(direction, -times, own.slope);
    used.push_back({std::move(own), product, times});
  }
  for (Index p = 0; p < size; ++p) direction[p] *= gain * scale[p];
  for (auto own = used.rbegin(); own != used.rend(); ++own) {
    add_times(direction,
              own->times - dot(own->change.slope, direction) / own->product,
              own->change.step);
  }
  return direction;
}

struct Point {
  Reals x;
  Reals gradient;
  double value = 0;
};

// Shortens the step until the loss falls. False if it never does.
bool search_line(Loss& loss, const Point& from, const Reals& direction,
                 double length, Point& to) {
  for (int tries = 0; tries < kMostHalvings; ++tries) {
    to.x = from.x;
    add_times(to.x, -length, direction);
    for (Index p = 0; p < loss.weights(); ++p) to.x[p] = std::max(to.x[p], 0.0);
    to.value = loss.at(to.x, to.gradient);
    if (to.value < from.value) return true;
    // To the least of the parabola through what is known.
    const double promised = length * dot(from.gradient, direction);
    const double share = promised / (2 * (to.value - from.value + promised));
    length *= share > 0.1 ? std::min(share, 0.5) : 0.1;
    if (promised < 1e-9) break;
  }
  return false;
}

}  // namespace

double fit_weights(const CodedRows& sample, const WeightProblem& problem,
                   Workers& workers, double* parameters, double* prob) {
  Loss loss(sample, problem, workers, prob);
  const Index size = problem.centre.size;
  Point best{Reals(parameters, parameters + size), Reals(size)};
  best.value = loss.at(best.x, best.gradient);
  Point next = best;
  Reals curvature = loss.curvature();
  std::deque<Change> changes;
  // The gains of single steps vary, so their recent mean decides.
  double gain = kInfinity;
  for (int step = 0; step < kMostSteps && gain > problem.tolerance; ++step) {
    if (step == 3 || step == 10) curvature = loss.curvature();
    Reals scale(size);
    for (Index p = 0; p < size; ++p) {
      const bool held =
          p < loss.weights() && best.x[p] <= 0 && best.gradient[p] >= 0;
      scale[p] = held ? 0 : 1 / curvature[p];
    }
    // The diagonal knows nothing of correlated terms, so it overshoots.
    const double length = changes.empty() ? 0.3 : 1;
    if (!search_line(loss, best, descent(best.gradient, scale, changes), length,
                     next)) {
      loss.at(best.x, next.gradient);
      if (changes.empty()) break;
      changes.clear();
      continue;
    }
    changes.push_front({next.x, next.gradient});
    add_times(changes.front().step, -1, best.x);
    add_times(changes.front().slope, -1, best.gradient);
    if (nbayes::length(changes) > kMemory) changes.pop_back();
    const double gained = best.value - next.value;
    gain = step < 2
               ? kInfinity
               : (step == 2 ? 4 * problem.tolerance : gain / 2) + gained / 2;
    std::swap(best, next);
  }
  std::copy(best.x.begin(), best.x.end(), parameters);
  return best.value;
}

}  // namespace nbayes
