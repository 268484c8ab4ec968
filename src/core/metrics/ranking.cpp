#include "core/metrics/ranking.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numeric>

#include "core/data/sort.h"
#include "core/metrics/losses.h"

namespace nbayes {
namespace {

// Outside these, a probability has too few digits left to order rows by.
constexpr double kNearZero = 1e-290;
constexpr double kNearOne = 1 - 1e-9;
constexpr Index kTaskRows = 16384;

// Unlike a vector's, its pages cost nothing until they are written.
template <typename T>
using Buffer = std::unique_ptr<T[]>;

// Numbers in the order of the log odds. Most are the probability itself, which
// needs no logarithm. The log odds at either end lie outside 0 to 1.
class RankValues {
 public:
  RankValues(Span<const double> scores, Span<const double> prob, Index rows,
             Workers& workers)
      : scores_(scores), prob_(prob), rows_(rows), ends_(new Ends[rows]) {
    workers.run_each(rows, kTaskRows, static_cast<double>(prob.size),
                     [this](Index row) { prepare(row); });
  }

  double at(Index row, Index k) const {
    const double p = prob_[k * rows_ + row];
    if (p > kNearOne) return ends_[row].top_odds;
    return p < kNearZero ? scores_[k * rows_ + row] - ends_[row].log_total : p;
  }

 private:
  struct Ends {
    double log_total;
    double top_odds;
  };

  void prepare(Index row) {
    double least = 1;
    double most = 0;
    for (Index cell = row; cell < prob_.size; cell += rows_) {
      least = std::min(least, prob_[cell]);
      most = std::max(most, prob_[cell]);
    }
    if (least >= kNearZero && most <= kNearOne) return;
    double top = -kInfinity;
    double second = -kInfinity;
    for (Index cell = row; cell < prob_.size; cell += rows_) {
      second = std::max(second, std::min(top, scores_[cell]));
      top = std::max(top, scores_[cell]);
    }
    ends_[row] = {top - std::log(most), kInfinity};
    if (most <= kNearOne || second == -kInfinity) return;
    double rest = 0;
    for (Index cell = row; cell < prob_.size; cell += rows_) {
      // A class further behind than this cannot change the sum.
      const double behind = scores_[cell] - second;
      if (behind <= 0 && behind > -50) rest += std::exp(behind);
    }
    ends_[row].top_odds = top - second - std::log(rest);
  }

  Span<const double> scores_;
  Span<const double> prob_;
  Index rows_;
  Buffer<Ends> ends_;  // Set for the rows that need them.
};

// Running sums of one class's placements: for each of its rows, the share of
// the other class that ranks above it.
struct Placements {
  double total = 0;
  double weight = 0;
  double sum = 0;
  double squares = 0;

  double share(double more) const { return (weight + more) / total; }

  void add(double more, double placement) {
    weight += more;
    sum += more * placement;
    squares += more * placement * placement;
  }

  double mean_variance() const {
    const double mean = sum / total;
    const double spread = std::max(squares / total - mean * mean, 0.0);
    return total > 1 ? spread / (total - 1) : kNaN;
  }
};

// Ranks one class at a time, in buffers that it keeps between them.
class Ranker {
 public:
  Ranker(const RankValues& values, Span<const double> prob,
         const Labels& labels, const std::vector<double>& totals)
      : values_(values),
        prob_(prob),
        labels_(labels),
        totals_(totals),
        items_(new Ranked[labels.code.size]),
        spare_(new Ranked[labels.code.size]) {}

  Ranking rank(Index k, bool with_cutoffs) {
    sort_rows(k);
    Ranking result = areas(k);
    if (with_cutoffs) {
      compare_with_rivals(k, result);
      count_probabilities(choose_cutoffs(k), k, result);
    }
    return result;
  }

 private:
  Index rows() const { return labels_.code.size; }

  double weight_of_others(Index k) const {
    return std::accumulate(totals_.begin(), totals_.begin() + k, 0.0) +
           std::accumulate(totals_.begin() + k + 1, totals_.end(), 0.0);
  }

  template <typename Visit>
  void each_row(Index k, const Visit& visit) const {
    for (Index i = 0; i < rows(); ++i) {
      const Index truth = labels_.class_of(i);
      if (truth < 0) continue;
      visit(Ranked{descending_key(values_.at(i, k)), static_cast<int>(i),
                   static_cast<int>(truth)});
    }
  }

  // The keys' first bits cut the rows into buckets that fit the cache.
  void sort_rows(Index k) {
    const unsigned bits = rows() > 16384 ? 16 : 8;
    const unsigned shift = 64 - bits;
    std::vector<int> next((std::size_t{1} << bits) + 1);
    each_row(k, [&](const Ranked& item) { ++next[(item.key >> shift) + 1]; });
    std::partial_sum(next.begin(), next.end(), next.begin());
    each_row(k, [&](const Ranked& item) {
      items_[next[item.key >> shift]++] = item;
    });
    count_ = 0;
    for (const Index end : next) {
      sort_by_key(items_.get() + count_, spare_.get(), end - count_);
      count_ = end;
    }
  }

  // Calls visit(begin, end, own, all) for each run of tied rows, from the most
  // probable down, with the run's weight in class k and in all the classes.
  template <typename Visit>
  void each_tie(Index k, const Visit& visit) const {
    for (Index begin = 0, end = 0; begin < count_; begin = end) {
      double own = 0;
      double all = 0;
      do {
        const double weight = labels_.weight_of(items_[end].row);
        own += weight * static_cast<double>(items_[end].truth == k);
        all += weight;
      } while (++end < count_ && items_[end].key == items_[begin].key);
      visit(begin, end, own, all);
    }
  }

  Ranking areas(Index k) const {
    Ranking result;
    if (totals_[k] == 0) return result;
    // For each class, its rows' weight times the share of class k above them.
    std::vector<double> beaten(labels_.classes);
    double found = 0;
    double passed = 0;
    double precisions = 0;
    each_tie(k, [&](Index begin, Index end, double own, double all) {
      const double above = (found + own / 2) / totals_[k];
      for (Index i = begin; i < end; ++i) {
        beaten[items_[i].truth] += labels_.weight_of(items_[i].row) * above;
      }
      found += own;
      passed += all;
      precisions += own * (found / passed);
    });
    beaten[k] = 0;
    double pairs = 0;
    double pair_areas = 0;
    for (Index j = 0; j < prob_.size / rows(); ++j) {
      if (j == k || totals_[j] == 0) continue;
      pair_areas += beaten[j] / totals_[j];
      ++pairs;
    }
    result.auc = std::accumulate(beaten.begin(), beaten.end(), 0.0) /
                 weight_of_others(k);
    result.pairwise_auc = pair_areas / pairs;
    result.average_precision = precisions / totals_[k];
    return result;
  }

  void compare_with_rivals(Index k, Ranking& result) const {
    const Index columns = prob_.size / rows();
    const auto is_rival = [&](Index j) { return j != k && j < columns; };
    double rivals = 0;
    for (Index j = 0; j < columns; ++j) rivals += is_rival(j) ? totals_[j] : 0;
    Placements found{totals_[k]};
    Placements passed{rivals};
    double widest = 0;
    double last_tenth = 0;
    Index last_row = -1;
    each_tie(k, [&](Index begin, Index end, double own, double /*all*/) {
      double rival = 0;
      for (Index i = begin; i < end; ++i) {
        rival += labels_.weight_of(items_[i].row) *
                 static_cast<double>(is_rival(items_[i].truth));
      }
      if (own + rival == 0) return;
      // Ties fall in the tenth that holds their middle.
      const double middle = found.weight + passed.weight + (own + rival) / 2;
      const double tenth = std::floor(10 * middle / (found.total + rivals));
      if (tenth > last_tenth && last_row >= 0) {
        result.deciles.push_back(last_row);
      }
      last_tenth = tenth;
      last_row = items_[begin].row;
      const double own_above = found.share(own / 2);
      found.add(own, passed.share(rival / 2));
      passed.add(rival, own_above);
      widest = std::max(widest, std::abs(found.share(0) - passed.share(0)));
    });
    if (found.total == 0 || rivals == 0) return;
    result.ks = widest;
    result.auc_se = std::sqrt(found.mean_variance() + passed.mean_variance());
  }

  // Every distinct probability if they are few. Otherwise the whole percents,
  // and points at even steps along the ROC curve.
  std::vector<double> choose_cutoffs(Index k) const {
    constexpr int kPercents = 99;
    constexpr double kStepsPerAxis = 448;
    static_assert(kPercents + 2 * kStepsPerAxis + 2 <= kMostCutoffs);
    const double others = weight_of_others(k);
    std::vector<double> every;
    std::vector<double> spaced;
    double own_above = 0;
    double others_above = 0;
    double last_step = -1;
    each_tie(k, [&](Index begin, Index end, double own, double all) {
      const double& p = prob_[k * rows() + items_[begin].row];
      if (length(every) <= kMostCutoffs) every.push_back(p);
      own_above += own;
      others_above += all - own;
      const double path = (own_above > 0 ? own_above / totals_[k] : 0) +
                          (others_above > 0 ? others_above / others : 0);
      const double step = path * kStepsPerAxis;
      if (step >= last_step + 1 || end == count_) {
        spaced.push_back(p);
        last_step = std::floor(step);
      }
    });
    for (int i = 1; i <= kPercents; ++i) spaced.push_back(i / 100.0);
    std::vector<double> chosen = length(every) <= kMostCutoffs ? every : spaced;
    sort_distinct(chosen);
    return chosen;
  }

  // Compares the probabilities themselves, as a prediction with a cutoff does:
  // near 1, rounding can put them in another order than their log odds.
  void count_probabilities(const std::vector<double>& at, Index k,
                           Ranking& result) const {
    // The weight of the rows that reach exactly j of the cutoffs.
    std::vector<double> own(at.size() + 1);
    std::vector<double> others(at.size() + 1);
    for (Index i = 0; i < rows(); ++i) {
      const Index truth = labels_.class_of(i);
      if (truth < 0) continue;
      const double p = prob_[k * rows() + i];
      Index j = 0;
      for (Index left = length(at) + 1; left > 1; left -= left / 2) {
        j += left / 2 & -static_cast<Index>(at[j + left / 2 - 1] <= p);
      }
      const double weight = labels_.weight_of(i);
      own[j] += weight * static_cast<double>(truth == k);
      others[j] += weight * static_cast<double>(truth != k);
      require(p >= 0 && p <= 1, "A probability is not between 0 and 1.");
      ProbabilityBin& bin = result.bins[std::min(
          static_cast<int>(p * kProbabilityBins), kProbabilityBins - 1)];
      bin.rows += weight;
      bin.predicted += weight * p;
      bin.observed += weight * static_cast<double>(truth == k);
    }
    std::vector<double> below(others.size());
    std::partial_sum(others.begin(), others.end(), below.begin());
    std::partial_sum(own.rbegin(), own.rend(), own.rbegin());
    std::partial_sum(others.rbegin(), others.rend(), others.rbegin());
    for (Index j = 0; j < length(at) && own[j + 1] + others[j + 1] > 0; ++j) {
      result.cutoffs.push_back({at[j],
                                own[j + 1] / (own[j + 1] + others[j + 1]),
                                own[j + 1] / own[0], below[j] / below.back()});
    }
  }

  const RankValues& values_;
  Span<const double> prob_;
  const Labels& labels_;
  const std::vector<double>& totals_;
  Buffer<Ranked> items_;
  Buffer<Ranked> spare_;
  Index count_ = 0;
};

}  // namespace

std::vector<Ranking> rank_classes(Span<const double> scores,
                                  Span<const double> prob, const Labels& labels,
                                  bool with_cutoffs, Workers& workers) {
  const Index rows = labels.code.size;
  const Index columns = count_columns(prob, labels);
  require(
      scores.size == prob.size && columns <= labels.classes && rows <= INT_MAX,
      "The scores do not match the probabilities and the classes.");
  std::vector<double> totals(labels.classes);
  for (Index i = 0; i < rows; ++i) {
    const Index truth = labels.class_of(i);
    if (truth >= 0) totals[truth] += labels.weight_of(i);
  }
  const RankValues values(scores, prob, rows, workers);
  std::vector<Ranking> result(columns);
  const Index tasks = std::min<Index>(columns, workers.threads());
  workers.run(tasks, 20 * static_cast<double>(prob.size), [&](Index task) {
    Ranker ranker(values, prob, labels, totals);
    for (Index k = task; k < columns; k += tasks) {
      workers.checkpoint();
      result[k] = ranker.rank(k, with_cutoffs);
    }
  });
  return result;
}

}  // namespace nbayes
