#include "core/fit/backfitting.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/fit/monotone.h"
#include "core/fit/smoother.h"

namespace nbayes {
namespace {

// Every so many rounds, all terms are weighed and their priors chosen. Pairs
// wait for the second time, when the single features have had their say.
constexpr int kRoundsPerReview = 3;
// The search for a prior gives noise about this log Bayes factor.
constexpr double kLeastThreshold = 1;
// A pair is weighed again only if it came this near to its threshold.
constexpr double kNearThreshold = 0.25;
// A term rests until the next review once a step gains less than this share of
// the log loss of one case, for each case.
constexpr double kLeastGain = 2e-5;
// The share of a Newton step that is taken. Less than all of it shares an
// effect among correlated terms. Several classes each move as if the others did
// not, which can double a step.
constexpr double kRateOfTwo = 0.7;
constexpr double kRateOfMany = 0.5;
// No cell moves further in one step, as the sums say little of so far off.
constexpr double kMostStep = 4;

double total_weight(const BinnedRows& rows) {
  const Span<const double> weight = rows.labels.weight;
  return std::accumulate(weight.begin(), weight.end(), 0.0);
}

struct Term {
  const Design* design = nullptr;
  Index first = 0;  // Where its columns x cells start.
  bool started = false;
  bool rests = false;
  double threshold = 0;
  double evidence = kInfinity;  // Until it is weighed.
  Reals applied;     // The table less its start; empty until it has one.
  CellSums sampled;  // The sums at the start, if there are more rows.
  Reals coverage;    // How far each cell's rows at hand stand for those.
  std::optional<Smoother> smoother;
};

class Backfitter {
 public:
  Backfitter(const BinnedRows& rows, const BackfitProblem& problem,
             Workers& workers);
  std::vector<FittedTable> run();

 private:
  void start_monotone(Term& term);
  void start_more_rows(Term& term);
  CellSums with_more_rows(const Term& term, CellSums sums) const;
  Reals table(const Term& term, Reals applied) const;
  void set_thresholds(bool pairs);
  void review(bool pairs);
  void visit(Term& term, bool reviewed);

  const BinnedRows& rows_;
  const BackfitProblem& problem_;
  Workers& workers_;
  Residuals residuals_;
  double weight_;
  Index pairs_left_;
  std::vector<Term> terms_;
  std::vector<Term*> moving_;
};

Backfitter::Backfitter(const BinnedRows& rows, const BackfitProblem& problem,
                       Workers& workers)
    : rows_(rows),
      problem_(problem),
      workers_(workers),
      residuals_(rows, problem.prob),
      weight_(total_weight(rows)),
      pairs_left_(problem.new_pairs),
      terms_(problem.designs.size()) {
  const std::vector<Index> start = design_starts(problem.designs);
  const Index columns = residuals_.columns();
  const Index more = problem.more.residual.size;
  require(problem.more.variance.size == more && problem.more.at.size == more &&
              (more == 0 ||
               (more == start.back() * columns && more == problem.start.size)),
          "The sums of the other rows must cover every cell.");
  for (Index g = 0; g < length(terms_); ++g) {
    Term& term = terms_[g];
    term.design = &problem.designs[g];
    term.first = start[g] * columns;
    term.started = start[g + 1] * columns <= problem.start.size;
    require(columns == 1 || !is_monotone(*term.design),
            "A monotone term needs two classes.");
    if (term.started) term.applied.resize(term.design->cells() * columns);
  }
  residuals_.start(problem.designs, more > 0 ? problem.more.at : problem.start,
                   workers);
  for (Term& term : terms_) {
    if (more > 0) {
      start_more_rows(term);
    } else if (term.started && is_monotone(*term.design)) {
      start_monotone(term);
    }
  }
}

// Every later step stays between two tables that are monotone.
void Backfitter::start_monotone(Term& term) {
  Reals next = table(term, term.applied);
  make_monotone(*term.design, residuals_.sum(*term.design, workers_).variance,
                next);
  for (Index i = 0; i < length(next); ++i) {
    term.applied[i] = next[i] - problem_.start[term.first + i];
  }
  residuals_.add(*term.design, term.applied, workers_);
}

// The rows at hand never stand for all of a cell's variance, and for less the
// fewer they are. Otherwise a step along what they miss would have no bound.
void Backfitter::start_more_rows(Term& term) {
  term.sampled = residuals_.sum(*term.design, workers_);
  const double* variance = &problem_.more.variance[term.first];
  const Index size = length(term.applied);
  const double of_one_row = std::accumulate(variance, variance + size, 1e-9) /
                            static_cast<double>(rows_.rows());
  for (Index i = 0; i < size; ++i) {
    const Index cell = term.first + i;
    const double most = variance[i] * variance[i] / (variance[i] + of_one_row);
    term.coverage.push_back(
        std::sqrt(std::min(most / (term.sampled.variance[i] + 1e-9), 1.0)));
    term.applied[i] = problem_.more.at[cell] - problem_.start[cell];
  }
}

Reals Backfitter::table(const Term& term, Reals applied) const {
  for (Index i = 0; term.started && i < length(applied); ++i) {
    applied[i] += problem_.start[term.first + i];
  }
  return applied;
}

// The other rows follow the term by its quadratic approximation, and follow the
// other terms as the rows at hand do.
CellSums Backfitter::with_more_rows(const Term& term, CellSums sums) const {
  const MoreRows& more = problem_.more;
  for (Index i = 0; i < length(term.coverage); ++i) {
    const Index cell = term.first + i;
    const double coverage = term.coverage[i];
    const double moved = problem_.start[cell] + term.applied[i] - more.at[cell];
    const double others =
        more.variance[cell] - coverage * coverage * term.sampled.variance[i];
    sums.residual[i] = more.residual[cell] - others * moved +
                       coverage * (sums.residual[i] - term.sampled.residual[i]);
    sums.variance[i] = more.variance[cell];
  }
  return sums;
}

void Backfitter::set_thresholds(bool pairs) {
  Reals evidence;
  for (const Term& term : terms_) {
    if (term.design->is_pair() == pairs) evidence.push_back(term.evidence);
  }
  const double threshold = evidence_threshold(evidence);
  for (Term& term : terms_) {
    if (term.design->is_pair() == pairs) term.threshold = threshold;
  }
}

// Weighs the terms that stand still, and lets those that pass their threshold
// move.
void Backfitter::review(bool pairs) {
  std::vector<Term*> still;
  for (Term& term : terms_) {
    const bool may_join = term.started || pairs_left_ > 0;
    const bool is_due =
        !term.design->is_pair() ||
        (pairs && term.evidence > kNearThreshold * term.threshold);
    if (!term.smoother && may_join && is_due) still.push_back(&term);
  }
  residuals_.settle(workers_);
  const auto weigh = [&](Index t) {
    Term& term = *still[t];
    const CellSums sums =
        with_more_rows(term, residuals_.sum_settled(*term.design));
    term.evidence =
        Smoother(*term.design, sums, weight_).weigh(sums, term.applied, 0);
  };
  workers_.run(length(still),
               static_cast<double>(length(still) * (rows_.rows() + 5000)),
               weigh);
  set_thresholds(false);
  if (pairs) set_thresholds(true);
  const auto is_before = [](const Term* a, const Term* b) {
    if (a->design->is_pair() != b->design->is_pair())
      return b->design->is_pair();
    return a->evidence > b->evidence;
  };
  for (Term* term : still) {
    if (term->evidence > term->threshold) moving_.push_back(term);
  }
  std::stable_sort(moving_.begin(), moving_.end(), is_before);
}

void Backfitter::visit(Term& term, bool reviewed) {
  const Design& design = *term.design;
  const bool joins = term.applied.empty();
  if ((joins && pairs_left_ == 0) || (term.rests && !reviewed)) return;
  const CellSums sums = with_more_rows(term, residuals_.sum(design, workers_));
  const bool first = !term.smoother;
  if (first) term.smoother.emplace(design, sums, weight_);
  if (reviewed)
    term.evidence = term.smoother->weigh(sums, term.applied, term.threshold);
  // The terms before it may have taken what it had to say.
  if (first && term.evidence <= term.threshold) {
    term.smoother.reset();
    return;
  }
  pairs_left_ -= Index{joins};
  term.applied.resize(sums.residual.size());
  Reals step = table(term, term.smoother->solve(sums, term.applied));
  if (is_monotone(design)) make_monotone(design, sums.variance, step);
  const Reals now = table(term, term.applied);
  double rate = residuals_.columns() == 1 ? kRateOfTwo : kRateOfMany;
  for (Index i = 0; i < length(step); ++i) {
    step[i] -= now[i];
    rate = std::min(rate, kMostStep / (std::abs(step[i]) + 1e-9));
  }
  double gain = 0;
  for (Index i = 0; i < length(step); ++i) {
    step[i] *= rate;
    term.applied[i] += step[i];
    gain += sums.variance[i] * step[i] * step[i];
  }
  term.rests = gain < kLeastGain * weight_;
  for (Index i = 0; i < length(term.coverage); ++i) step[i] *= term.coverage[i];
  residuals_.add(design, step, workers_);
}

std::vector<FittedTable> Backfitter::run() {
  for (int round = 0; round < problem_.rounds; ++round) {
    const bool reviewed = round % kRoundsPerReview == 0;
    // Where nothing has moved, a review would find what the last one did.
    if (reviewed && (round <= kRoundsPerReview || !moving_.empty())) {
      review(round > 0);
    }
    for (Term* term : moving_) visit(*term, reviewed);
    const auto stands = [](const Term* term) { return !term->smoother; };
    moving_.erase(std::remove_if(moving_.begin(), moving_.end(), stands),
                  moving_.end());
    if (problem_.after_round) problem_.after_round();
  }
  residuals_.settle(workers_);
  std::vector<FittedTable> result(terms_.size());
  const auto finish = [&](Index g) {
    const Term& term = terms_[g];
    if (term.applied.empty()) return;
    result[g] = {table(term, term.applied),
                 with_more_rows(term, residuals_.sum_settled(*term.design))};
  };
  workers_.run(length(terms_),
               static_cast<double>(length(terms_) * rows_.rows()), finish);
  return result;
}

}  // namespace

double evidence_threshold(const Reals& evidence) {
  const double tries = std::log1p(evidence.size());
  const auto sure = std::count_if(evidence.begin(), evidence.end(),
                                  [&](double own) { return own > tries; });
  return std::max(tries - std::log1p(sure), kLeastThreshold);
}

std::vector<FittedTable> backfit(const BinnedRows& rows,
                                 const BackfitProblem& problem,
                                 Workers& workers) {
  return Backfitter(rows, problem, workers).run();
}

Reals table_evidence(const BinnedRows& rows, const std::vector<Design>& designs,
                     Span<const double> prob, Workers& workers) {
  const Residuals residuals(rows, prob);
  const double weight = total_weight(rows);
  Reals evidence(designs.size());
  const auto weigh = [&](Index g) {
    const CellSums sums = residuals.sum_settled(designs[g]);
    evidence[g] = Smoother(designs[g], sums, weight).weigh(sums, {}, 0);
  };
  workers.run_each(length(designs), 8,
                   static_cast<double>(length(designs) * (rows.rows() + 1000)),
                   weigh);
  return evidence;
}

Reals squared_errors(const std::vector<Design>& designs,
                     Span<const double> tables, Span<const double> residual,
                     Span<const double> variance, Workers& workers) {
  const std::vector<Index> start = design_starts(designs);
  const Index columns = tables.size / std::max<Index>(start.back(), 1);
  require(columns > 0 && columns * start.back() == tables.size &&
              residual.size == tables.size && variance.size == tables.size,
          "Each cell needs its sums.");
  Reals errors(tables.size);
  const auto judge = [&](Index g) {
    const auto own = [&](Span<const double> all) {
      return Reals(all.data + start[g] * columns,
                   all.data + start[g + 1] * columns);
    };
    const CellSums sums{own(residual), own(variance)};
    // A row in doubt adds a quarter to its variance.
    const double weight =
        4 * std::accumulate(sums.variance.begin(), sums.variance.end(), 0.0);
    const Reals error =
        Smoother(designs[g], sums, weight).squared_error(sums, own(tables));
    std::copy(error.begin(), error.end(), &errors[start[g] * columns]);
  };
  workers.run(length(designs), 500 * static_cast<double>(tables.size), judge);
  return errors;
}

}  // namespace nbayes
