#include "core/fit/fill_estimate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/fit/fill_regression.h"
#include "core/score/score.h"

namespace nbayes {
namespace {

using Reals = std::vector<double>;

// Only the features with the largest terms take part, which bounds the work.
constexpr Index kMostInputs = 128;
// A fill whose spread in log odds is below this changes no decision.
constexpr double kLeastFill = 0.1;
// A regression needs this share of the rows that have its target.
constexpr double kLeastComplete = 0.25;
// The precision of a constant's prior, which decides where classes separate.
constexpr double kConstantPrecision = 0.25;
// The same for the effect of being missing, which may rest on a few rows.
constexpr double kMissingPrecision = 1;
constexpr double kConstantTolerance = 0.005;
constexpr int kMostConstantSteps = 30;
// Whether to fill missing values turns on the rows that had them, and on this
// many more of those that did not, with the value hidden.
constexpr double kHiddenCases = 5;
// Each of the former must gain this much log likelihood. Values often go
// missing together, and the errors of many needless fills add up.
constexpr double kLeastGain = 0.02;

struct Input : FillInput {
  FillCandidate candidate{};
  Index place = 0;  // Among the candidates.
  double variance = 0;
  Reals summary;
};

struct Filled {
  FillTarget target;
  Reals missing_term;  // Empty if the fit's stands.
};

// The weighted mean of value(row).
template <typename Value>
double mean_of(const Reals& weight, const Value& value) {
  double sum = 0;
  double total = 0;
  for (Index i = 0; i < length(weight); ++i) {
    if (weight[i] == 0) continue;
    sum += weight[i] * value(i);
    total += weight[i];
  }
  return total > 0 ? sum / total : 0;
}

double sum_of(const Reals& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

Reals known_weights(Reals weight, const Reals& summary) {
  for (Index i = 0; i < length(weight); ++i) {
    if (std::isnan(summary[i])) weight[i] = 0;
  }
  return weight;
}

// Drops the inputs that no target reads.
void drop_unread(Fill& fill) {
  std::vector<FillInput> read;
  std::vector<Index> place(fill.inputs.size(), -1);
  const auto keep = [&](Index& input) {
    if (place[input] < 0) {
      place[input] = length(read);
      read.push_back(fill.inputs[input]);
    }
    input = place[input];
  };
  for (FillTarget& target : fill.targets) {
    keep(target.input);
    for (Index& input : target.from) keep(input);
  }
  fill.inputs = read;
}

// The sample, its scores and the summaries of its features.
class Sample {
 public:
  Sample(const std::vector<Group>& groups, Span<const double> offset,
         const Labels& labels, Workers& workers)
      : groups_(groups),
        labels_(labels),
        ops_(workers.ops()),
        rows_(labels.code.size),
        classes_(offset.size),
        weight_(labels.weight.data, labels.weight.data + rows_),
        share_(WithinClasses({}, labels).share),
        scores_(rows_ * classes_) {
    score_rows(groups, rows_, offset, workers,
               {Prediction::Type::kLogJoint, nullptr, scores_.data(), {}});
    for (const Group& group : groups) {
      const auto* grid = std::get_if<GridTerms>(&group.terms.shape);
      if (grid == nullptr) continue;
      grid_ = grid;
      bins_.resize(length(grid->axes) * rows_);
      for (Index a = 0; a < length(grid->axes); ++a) {
        bin_rows(grid->axes[a], group.table, a, 0, rows_, &bins_[a * rows_]);
      }
    }
  }

  void summarise(const std::vector<FillCandidate>& candidates,
                 Workers& workers);
  const std::vector<Input>& inputs() const { return inputs_; }
  // Nothing, if the fill would not matter.
  std::optional<Filled> target(Index input, std::vector<Index> from) const;

 private:
  Input leading_classes(const FillCandidate& candidate,
                        FillReader& reader) const;
  Reals slopes(ScoreTile terms, const Reals& summary, const Reals& known) const;
  void regress(FillTarget& target, const Reals& known) const;
  void hide(const Input& input, ScoreTile terms, ScoreTile scores) const;
  Reals keep_shares(ScoreTile scores, const Reals& weight, const Reals& wanted,
                    double precision) const;
  Reals losses(ScoreTile scores) const;

  const std::vector<Group>& groups_;
  const Labels& labels_;
  const VectorOps& ops_;
  Index rows_;
  Index classes_;
  Reals weight_;
  Reals share_;
  Reals scores_;  // rows x classes
  const GridTerms* grid_ = nullptr;
  std::vector<int> bins_;  // rows x axes
  std::vector<Input> inputs_;
};

// The two classes that the feature sets furthest apart.
Input Sample::leading_classes(const FillCandidate& candidate,
                              FillReader& reader) const {
  Input input{{candidate.group, candidate.feature, 0, 0}, candidate, 0, 0, {}};
  const ScoreTile terms = reader.terms(input, 0, rows_);
  const auto furthest_from = [&](const double* other) {
    Index best = 0;
    input.variance = 0;
    for (Index k = 0; k < classes_; ++k) {
      const double* own = terms.of_class(k);
      if (share_[k] == 0 || own == other) continue;
      const double spread = mean_of(weight_, [&](Index i) {
        return (own[i] - other[i]) * (own[i] - other[i]);
      });
      if (spread <= input.variance) continue;
      best = k;
      input.variance = spread;
    }
    return best;
  };
  Reals middle(rows_);
  for (Index k = 0; k < classes_; ++k) {
    for (Index i = 0; i < rows_; ++i) {
      middle[i] += share_[k] * terms.of_class(k)[i];
    }
  }
  input.high = furthest_from(middle.data());
  input.low = furthest_from(terms.of_class(input.high));
  return input;
}

void Sample::summarise(const std::vector<FillCandidate>& candidates,
                       Workers& workers) {
  FillReader reader(groups_, classes_, rows_, ops_);
  for (const FillCandidate& candidate : candidates) {
    workers.checkpoint();
    Input input = leading_classes(candidate, reader);
    input.place = &candidate - candidates.data();
    if (input.variance > 0) inputs_.push_back(input);
  }
  std::stable_sort(
      inputs_.begin(), inputs_.end(),
      [](const Input& a, const Input& b) { return a.variance > b.variance; });
  inputs_.resize(std::min(length(inputs_), kMostInputs));
  for (Input& input : inputs_) input.summary = reader.summary(input, 0, rows_);
}

// Of each class's term on the summary, less their average by the shares.
Reals Sample::slopes(ScoreTile terms, const Reals& summary,
                     const Reals& known) const {
  const auto times_summary = [&](const double* x) {
    return mean_of(known, [&](Index i) { return x[i] * summary[i]; });
  };
  const double square = times_summary(summary.data());
  Reals slope(classes_);
  double average = 0;
  for (Index k = 0; k < classes_ && square > 0; ++k) {
    slope[k] = times_summary(terms.of_class(k)) / square;
    average += share_[k] * slope[k];
  }
  for (Index k = 0; k < classes_; ++k) {
    slope[k] = share_[k] > 0 ? slope[k] - average : 0;
  }
  return slope;
}

// On complete rows alone: a few imputed ones would blur a close relation.
void Sample::regress(FillTarget& target, const Reals& known) const {
  Reals complete = known;
  std::vector<Index> kept;
  std::vector<const double*> columns;
  for (const Index input : target.from) {
    Reals fewer = known_weights(complete, inputs_[input].summary);
    if (sum_of(fewer) < kLeastComplete * sum_of(known)) continue;
    complete.swap(fewer);
    kept.push_back(input);
    columns.push_back(inputs_[input].summary.data());
  }
  target.from = kept;
  columns.push_back(inputs_[target.input].summary.data());
  regress_patterns(
      {columns, {labels_.code, {complete.data(), rows_}, classes_}}, target);
}

// Adds each row's scores, less the input's term, and its pairs where it is
// known.
void Sample::hide(const Input& input, ScoreTile terms, ScoreTile scores) const {
  const auto is_known = [&](Index i) { return !std::isnan(input.summary[i]); };
  for (Index k = 0; k < classes_; ++k) {
    for (Index i = 0; i < rows_; ++i) {
      scores.of_class(k)[i] += scores_[k * rows_ + i] - terms.of_class(k)[i];
    }
  }
  const Index axis = input.candidate.axis;
  for (Index j = 0; grid_ != nullptr && j < grid_->first.size; ++j) {
    const Index first = grid_->first[j] - 1;
    const Index second = grid_->second[j] - 1;
    if (first != axis && second != axis) continue;
    for (Index i = 0; i < rows_; ++i) {
      const Index a = bins_[first * rows_ + i];
      const Index b = bins_[second * rows_ + i];
      if (a < 0 || b < 0 || !is_known(i)) continue;
      const Index cell =
          grid_->cells.first[j] + a + b * grid_->axes[first].size;
      for (Index k = 0; k < classes_; ++k) {
        scores.of_class(k)[i] -= grid_->cells.table[cell * classes_ + k];
      }
    }
  }
}

// The shifts of the scores that give each class its `wanted` weight of the
// rows. All classes take a Newton step at once, so each goes half way.
Reals Sample::keep_shares(ScoreTile scores, const Reals& weight,
                          const Reals& wanted, double precision) const {
  ops_.softmax(scores, false);
  const ScoreTile prob = scores;
  Reals shift(classes_);
  Reals scale(rows_);
  double largest = kInfinity;
  for (int step = 0; step < kMostConstantSteps && largest > kConstantTolerance;
       ++step) {
    std::fill(scale.begin(), scale.end(), 0);
    for (Index k = 0; k < classes_; ++k) {
      const double odds = std::exp(shift[k]);
      for (Index i = 0; i < rows_; ++i) scale[i] += odds * prob.of_class(k)[i];
    }
    for (double& total : scale) total = 1 / total;
    largest = 0;
    for (Index k = 0; k < classes_; ++k) {
      const double odds = std::exp(shift[k]);
      double gradient = wanted[k] - precision * shift[k];
      double curvature = precision;
      for (Index i = 0; i < rows_; ++i) {
        const double p = odds * prob.of_class(k)[i] * scale[i];
        gradient -= weight[i] * p;
        curvature += weight[i] * p * (1 - p);
      }
      const double move = std::clamp(gradient / curvature / 2, -0.5, 0.5);
      shift[k] += move;
      largest = std::max(largest, std::abs(move));
    }
  }
  return shift;
}

// Each row's log loss. The scores become log probabilities.
Reals Sample::losses(ScoreTile scores) const {
  ops_.softmax(scores, true);
  Reals loss(rows_);
  for (Index i = 0; i < rows_; ++i) {
    loss[i] = -scores.of_class(labels_.code[i] - 1)[i];
  }
  return loss;
}

std::optional<Filled> Sample::target(Index input,
                                     std::vector<Index> from) const {
  const Input& own = inputs_[input];
  const Reals known = known_weights(weight_, own.summary);
  FillReader reader(groups_, classes_, rows_, ops_);
  Reals missing(rows_);
  Reals present = weight_;
  const Presence* found = reader.presence(own, 0, rows_);
  for (Index i = 0; found != nullptr && i < rows_; ++i) {
    if (found[i] == Presence::kMissing) std::swap(missing[i], present[i]);
  }
  // The fit has already allowed for a factor whose levels are mostly new.
  if (sum_of(known) <= kLeastComplete * sum_of(present)) return {};
  const ScoreTile terms = reader.terms(own, 0, rows_);
  FillTarget target{
      input, true, std::move(from), slopes(terms, own.summary, known), {}, {}};
  regress(target, known);

  TermScorer tiles(classes_, rows_, ops_);
  FillTarget::Summaries summaries{};
  for (Index a = 0; a < length(target.from); ++a) {
    summaries[a] = inputs_[target.from[a]].summary.data();
  }
  const auto filled = [&] {
    const ScoreTile scores = tiles.start_tile(rows_, {});
    hide(own, terms, scores);
    for (Index i = 0; i < rows_; ++i) target.add(summaries, i, scores);
    return scores;
  };
  Reals wanted(classes_);
  for (Index i = 0; i < rows_; ++i) wanted[labels_.code[i] - 1] += present[i];
  const Reals shift =
      keep_shares(filled(), present, wanted, kConstantPrecision);
  for (Index cell = 0; cell < length(target.constant); ++cell) {
    target.constant[cell] += shift[cell % classes_];
  }
  const auto [least, most] =
      std::minmax_element(target.constant.begin(), target.constant.end());
  if (target.from.empty() && *most - *least < kLeastFill) return {};
  if (sum_of(missing) == 0) return Filled{target, {}};

  // The fit gave missing values an effect with no fill. Its rival is the fill,
  // with an effect that keeps the classes that the fit expects of those rows:
  // the fit has seen all of them, and this sample only some.
  const auto add_to_missing = [&](ScoreTile scores, const auto& term) {
    for (Index i = 0; i < rows_; ++i) {
      for (Index k = 0; missing[i] > 0 && k < classes_; ++k) {
        scores.of_class(k)[i] += term(k, i);
      }
    }
    return scores;
  };
  const ScoreTile bare = tiles.start_tile(rows_, {});
  hide(own, terms, bare);
  const Reals without = losses(add_to_missing(
      bare, [&](Index k, Index i) { return terms.of_class(k)[i]; }));
  for (Index k = 0; k < classes_; ++k) {
    const auto prob = [&](Index i) { return std::exp(bare.of_class(k)[i]); };
    wanted[k] = sum_of(missing) * mean_of(missing, prob);
  }
  const Reals effect =
      keep_shares(filled(), missing, wanted, kMissingPrecision);
  const Reals with = losses(
      add_to_missing(filled(), [&](Index k, Index) { return effect[k]; }));
  const auto gain = [&](Index i) { return without[i] - with[i]; };
  const double total = kHiddenCases * mean_of(known, gain) +
                       sum_of(missing) * (mean_of(missing, gain) - kLeastGain);
  if (total > 0) return Filled{target, effect};
  target.missing = false;
  if (!std::holds_alternative<LookupTerms>(groups_[own.group].terms.shape)) {
    return {};
  }
  return Filled{target, {}};
}

}  // namespace

FillEstimate estimate_fill(const std::vector<Group>& groups,
                           Span<const double> offset, const Labels& labels,
                           const std::vector<FillCandidate>& candidates,
                           Workers& workers) {
  Sample sample(groups, offset, labels, workers);
  sample.summarise(candidates, workers);
  Fill fill;
  std::vector<const double*> columns;
  std::vector<bool> allowed;
  for (const Input& input : sample.inputs()) {
    fill.inputs.push_back({input.group, input.feature, input.high, input.low});
    columns.push_back(input.summary.data());
    allowed.push_back(input.candidate.predicts);
  }
  const WithinClasses all(columns, labels);
  std::vector<std::optional<Filled>> targets(all.size);
  constexpr Index kPassesPerTarget = 20;
  const Index work = all.size * labels.code.size * offset.size;
  workers.run(
      all.size, static_cast<double>(work * kPassesPerTarget), [&](Index j) {
        targets[j] = sample.target(
            j, choose_predictors(all, j, allowed, kLeastFill * kLeastFill));
      });
  Reals inflation(candidates.size(), 1);
  std::vector<Reals> missing_terms(candidates.size());
  for (Index j = 0; j < all.size; ++j) {
    const Index place = sample.inputs()[j].place;
    inflation[place] = variance_inflation(all, j);
    if (const std::optional<Filled>& filled = targets[j]; filled) {
      fill.targets.push_back(filled->target);
      missing_terms[place] = filled->missing_term;
    }
  }
  drop_unread(fill);
  return {fill, inflation, missing_terms};
}

}  // namespace nbayes
