#include "core/fit/word_weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <valarray>
#include <vector>

#include "core/clusters/patterns.h"
#include "core/fit/documents.h"

namespace nbayes {
namespace {

using Floats = std::valarray<float>;

// The intercept's stand-in for a ratio, which leaves it next to no penalty.
constexpr float kInterceptRatio = 10;
constexpr double kRounding = 1e-9;
constexpr int kMostFolds = 100;
constexpr int kMostSteps = 30;
constexpr int kMostConjugateGradients = 50;
constexpr int kMostHalvings = 30;

double dot(const Floats& a, const Floats& b) {
  double sum = 0;
  for (Index c = 0; c < length(a); ++c) sum += static_cast<double>(a[c]) * b[c];
  return sum;
}

// Minimises the log loss plus half the squared weights by Newton's method, with
// conjugate gradients for each step. A slope is a weight times its ratio. Of
// two classes only the first has a score, and the second stays at 0.
// L-BFGS would keep two dozen more arrays by term, and with a dozen classes it
// takes three times as long to reach the same loss.
class RidgeLogistic {
 public:
  RidgeLogistic(const Documents& documents, const Labels& labels,
                std::vector<int> rows, Workers& workers)
      : documents_(documents),
        labels_(labels),
        rows_(std::move(rows)),
        workers_(workers),
        scored_(labels.classes == 2 ? 1 : labels.classes),
        lanes_(Documents::lanes_for(scored_)),
        weight_(documents.terms() * lanes_),
        ratio_(weight_.size()),
        slope_(weight_.size()),
        score_(rows_.size() * lanes_),
        prob_(score_.size()),
        row_factor_(lanes_) {
    find_log_ratios();
  }

  Index scored() const { return scored_; }
  Index lanes() const { return lanes_; }

  // The terms x lanes slopes, with 0 for the intercept.
  Floats solve(double tolerance) {
    Floats step(weight_.size());
    Floats change(score_.size());
    double value = loss(step, change, 0);
    for (int steps = 0; steps < kMostSteps; ++steps) {
      const double descent = newton_step(step, change);
      float size = 1;
      double next = loss(step, change, size);
      for (int i = 0; !(next <= value - 0.01 * size * descent); ++i) {
        if (i == kMostHalvings) return slopes();
        size /= 2;
        next = loss(step, change, size);
      }
      weight_ += size * step;
      score_ += size * change;
      if (descent / 2 <= tolerance * next) break;
      value = next;
    }
    return slopes();
  }

 private:
  // Calls visit(row, its first lane in the arrays by row, its weight).
  template <typename Visit>
  void each_row(const Visit& visit) {
    for (Index r = 0; r < length(rows_); ++r) {
      if (r % 1024 == 0) workers_.checkpoint();
      visit(rows_[r], r * lanes_,
            static_cast<float>(labels_.weight_of(rows_[r])));
    }
  }

  Floats slopes() {
    weight_ *= ratio_;
    std::fill_n(&weight_[0], lanes_, 0);
    return std::move(weight_);
  }

  // The log of a class's share of each term over the other classes' share, with
  // 1 added to both counts.
  void find_log_ratios() {
    const Index classes = labels_.classes;
    const Index terms = documents_.terms();
    std::vector<double> sum(terms * classes);
    std::vector<int> held(terms);
    each_row([&](Index i, Index /*at*/, float weight) {
      const Span<const Documents::Entry> row = documents_.row(i);
      double* own = &sum[labels_.class_of(i)];
      for (Index c = 1; c < row.size; ++c) {
        own[row[c].term * classes] +=
            static_cast<double>(weight) * row[c].count;
        ++held[row[c].term];
      }
    });
    const auto each_share = [&](const auto& visit) {
      for (Index term = 1; term < terms; ++term) {
        if (held[term] < 2) continue;
        const double* own = &sum[term * classes];
        const double all = std::accumulate(own, own + classes, 0.0);
        for (Index k = 0; k < scored_; ++k) {
          visit(term, k, own[k] + 1, all - own[k] + 1);
        }
      }
    };
    std::vector<double> inside(scored_);
    std::vector<double> outside(scored_);
    each_share([&](Index /*term*/, Index k, double own, double others) {
      inside[k] += own;
      outside[k] += others;
    });
    std::fill_n(&ratio_[0], scored_, kInterceptRatio);
    each_share([&](Index term, Index k, double own, double others) {
      ratio_[term * lanes_ + k] =
          static_cast<float>(std::log(own / inside[k] * outside[k] / others));
    });
  }

  // The loss at `size` times a step of the weights and its change of the
  // scores. It leaves the probabilities there in `prob_`.
  double loss(const Floats& step, const Floats& change, float size) {
    double value = dot(weight_, weight_) / 2 +
                   size * (dot(weight_, step) + size * dot(step, step) / 2);
    each_row([&](Index i, Index at, float weight) {
      float* prob = &prob_[at];
      for (Index k = 0; k < scored_; ++k) {
        prob[k] = score_[at + k] + size * change[at + k];
      }
      const Index truth = labels_.class_of(i);
      const float right = truth < scored_ ? prob[truth] : 0;
      const float best = scored_ == 1 ? std::max(prob[0], 0.0F)
                                      : *std::max_element(prob, prob + scored_);
      // Numbers too small to be normal floats are very slow to add.
      const auto odds = [&](float x) {
        return std::exp(std::max(x - best, -30.0F));
      };
      double total = scored_ == 1 ? odds(0) : 0;
      for (Index k = 0; k < scored_; ++k) total += prob[k] = odds(prob[k]);
      const auto inverse = static_cast<float>(1 / total);
      for (Index k = 0; k < scored_; ++k) prob[k] *= inverse;
      value += weight * (best - right + std::log(total));
    });
    return value;
  }

  // Minus the gradient, and the inverse of the Hessian's diagonal.
  void differentiate(Floats& descent, Floats& preconditioner) {
    Floats curvature(lanes_);
    each_row([&](Index i, Index at, float weight) {
      const Index truth = labels_.class_of(i);
      for (Index k = 0; k < scored_; ++k) {
        const float prob = prob_[at + k];
        row_factor_[k] = weight * (static_cast<float>(k == truth) - prob);
        curvature[k] = weight * prob * (1 - prob);
      }
      documents_.scatter(i, &row_factor_[0], lanes_, &descent[0]);
      documents_.scatter(i, &curvature[0], lanes_, &preconditioner[0], true);
    });
    descent = ratio_ * descent - weight_;
    preconditioner = 1.0F / (1.0F + ratio_ * ratio_ * preconditioner);
  }

  // Writes the Hessian times `direction`, and the change that it makes to the
  // scores.
  void hessian_times(const Floats& direction, Floats& product, Floats& change) {
    slope_ = ratio_ * direction;
    product = 0;
    each_row([&](Index i, Index at, float weight) {
      const float* prob = &prob_[at];
      float* moved = &change[at];
      documents_.multiply(i, &slope_[0], lanes_, moved);
      const float mean = std::inner_product(prob, prob + scored_, moved, 0.0F);
      for (Index k = 0; k < scored_; ++k) {
        row_factor_[k] = weight * prob[k] * (moved[k] - mean);
      }
      documents_.scatter(i, &row_factor_[0], lanes_, &product[0]);
    });
    product = ratio_ * product + direction;
  }

  // Writes a step and its change of the scores. Returns how fast the loss falls
  // along it.
  double newton_step(Floats& step, Floats& change) {
    const Index size = length(weight_);
    Floats residual(size);
    Floats preconditioner(size);
    Floats direction(size);
    Floats product(size);
    Floats moved(change.size());
    differentiate(residual, preconditioner);
    step = 0;
    change = 0;
    double descent = 0;
    double last_norm = kInfinity;
    for (int count = 1; count <= kMostConjugateGradients; ++count) {
      product = preconditioner * residual;
      const double norm = dot(product, residual);
      direction = product + static_cast<float>(norm / last_norm) * direction;
      hessian_times(direction, product, moved);
      const double distance = norm / dot(direction, product);
      if (!(distance > 0 && distance < kInfinity)) break;
      const auto factor = static_cast<float>(distance);
      step += factor * direction;
      change += factor * moved;
      residual -= factor * product;
      descent += distance * norm;
      // Nash and Sofer's rule (1990): stop once an iteration gains much less
      // than the mean of them all.
      if (count * distance * norm <= descent / 2) break;
      last_norm = norm;
    }
    return descent;
  }

  const Documents& documents_;
  const Labels& labels_;
  std::vector<int> rows_;
  Workers& workers_;
  Index scored_;
  Index lanes_;
  Floats weight_;  // This and the next two are by term.
  Floats ratio_;
  Floats slope_;
  Floats score_;  // This and the next are by row.
  Floats prob_;
  Floats row_factor_;
};

// Rows that are equal in class and counts.
Patterns find_copies(const Documents& documents, const Labels& labels,
                     Workers& workers) {
  std::vector<std::uint64_t> hash(documents.rows());
  for (Index i = 0; i < documents.rows(); ++i) {
    for (const auto [term, count] : documents.row(i)) {
      hash[i] += hash_cell(count, term);
    }
  }
  return {hash, labels, workers};
}

// The rows' weights without a fold's observations. One may stand for many
// copies of its row, so its weight is taken from all of them.
std::vector<double> weights_without(Index fold, const WordWeightPlan& plan,
                                    const Labels& labels,
                                    const Patterns& copies) {
  std::vector<double> left = copies.weight;
  for (Index s = 0; s < plan.row.size; ++s) {
    const int first = copies.first[plan.row[s] - 1];
    if (plan.fold[s] == fold && first >= 0) left[first] -= plan.weight[s];
  }
  std::vector<double> weight(left.size());
  for (Index i = 0; i < length(weight); ++i) {
    const int first = copies.first[i];
    const double share = first < 0 ? 0 : left[first] / copies.weight[first];
    weight[i] = share > kRounding ? share * labels.weight_of(i) : 0;
  }
  return weight;
}

}  // namespace

void fit_word_weights(const Table& table, const Labels& labels,
                      const WordWeightPlan& plan, Workers& workers,
                      Span<double> scores, Span<double> slope) {
  const Index classes = labels.classes;
  const Index held_out = plan.row.size;
  require(classes >= 2 && table.rows() > 0 &&
              labels.code.size == table.rows() && held_out > 0 &&
              plan.fold.size == held_out && plan.weight.size == held_out &&
              scores.size == held_out * classes &&
              slope.size == classes * table.features(),
          "The counts, the classes and the folds do not match.");
  for (Index s = 0; s < held_out; ++s) {
    require(plan.row[s] >= 1 && plan.row[s] <= table.rows() &&
                plan.fold[s] >= 1 && plan.fold[s] <= kMostFolds,
            "Each held-out row must lie in the data, and in a fold.");
  }
  const Documents documents(table, plan.presence, workers);
  const Patterns copies = find_copies(documents, labels, workers);
  std::fill_n(scores.data, scores.size, 0);
  std::fill_n(slope.data, slope.size, 0);

  // Task 0 is the fit on all rows. No fold's fit starts from it, which would
  // leak the fold's own classes into its scores.
  const auto fit_without = [&](Index task) {
    const std::vector<double> weight =
        weights_without(task, plan, labels, copies);
    const Labels rest{labels.code, view(weight), classes};
    std::vector<int> rows;
    for (int i = 0; i < table.rows(); ++i) {
      if (rest.class_of(i) >= 0) rows.push_back(i);
    }
    RidgeLogistic fit(documents, rest, std::move(rows), workers);
    const Floats slopes = fit.solve(plan.tolerance);
    Floats score(fit.lanes());
    for (Index s = 0; s < held_out; ++s) {
      if (plan.fold[s] != task) continue;
      documents.multiply(plan.row[s] - 1, &slopes[0], fit.lanes(), &score[0]);
      for (Index k = 0; k < fit.scored(); ++k)
        scores[k * held_out + s] = score[k];
    }
    for (Index term = 1; task == 0 && term < documents.terms(); ++term) {
      std::copy_n(&slopes[term * fit.lanes()], fit.scored(),
                  &slope[documents.feature_of(term) * classes]);
    }
  };
  workers.run(*std::max_element(plan.fold.begin(), plan.fold.end()) + 1,
              static_cast<double>(documents.entries() * classes * kMostSteps),
              fit_without);
}

}  // namespace nbayes
