#include "core/score/binned.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "core/data/search.h"

namespace nbayes {
namespace {

// Replaces a row's scores by update(scores, k), two classes at a time.
template <typename Classes, typename Update>
inline __attribute__((always_inline)) void update_row(double* scores,
                                                      Classes classes,
                                                      const Update& update) {
  Index k = 0;
  for (; k + 2 <= classes; k += 2) {
    store(scores + k, update(load<Two>(scores + k), k));
  }
  if (k < classes) scores[k] = update(scores[k], k);
}

// Calls visit(classes) with a constant where that spares each row a loop.
template <typename Visit>
void specialise(Index classes, const Visit& visit) {
  if (classes == 2) {
    visit(std::integral_constant<Index, 2>());
  } else {
    visit(classes);
  }
}

template <typename Classes>
void add_entries(const double* table, const int* entry, Index rows,
                 Classes classes, double* scores) {
  for (Index i = 0; i < rows; ++i, scores += classes) {
    const double* own = table + entry[i] * classes;
    update_row(scores, classes, [=](auto sum, Index k) {
      return sum + load<decltype(sum)>(own + k);
    });
  }
}

// `bins` has the knot that starts each regular value's line.
template <typename Classes>
void add_curve(Span<const double> knots, const double* table, const double* x,
               const int* bins, Index rows, Classes classes, double* scores) {
  constexpr double kLeastGap = std::numeric_limits<double>::denorm_min();
  for (Index i = 0; i < rows; ++i, scores += classes) {
    const Index left = std::min<Index>(bins[i], knots.size - 2);
    // Halved, so that no difference overflows.
    const double from = knots[left] / 2;
    const double gap = std::max(kLeastGap, knots[left + 1] / 2 - from);
    const double onward = std::min(gap, std::max(0.0, x[i] / 2 - from)) / gap;
    const double* low = table + bins[i] * classes;
    const double* high = low + (bins[i] == left) * classes;
    update_row(scores, classes, [=](auto sum, Index k) {
      using Lanes = decltype(sum);
      const Lanes start = load<Lanes>(low + k);
      return sum + (start + onward * (load<Lanes>(high + k) - start));
    });
  }
}

struct BinnedPair {
  const int* first;
  const int* second;
  int height;
  Span<const double> table;
};

// Adds kPairs pairs to the rows from `begin` to `end`, in one pass.
template <std::size_t kPairs, typename Classes>
void add_some_pairs(const BinnedPair* given, Index begin, Index end,
                    Classes classes, double* scores) {
  std::array<BinnedPair, kPairs> pair{};
  std::copy_n(given, kPairs, pair.begin());
  for (Index i = begin; i < end; ++i) {
    std::array<const double*, kPairs> own{};
#pragma GCC unroll 4
    for (std::size_t p = 0; p < kPairs; ++p) {
      const Index entry = pair[p].first[i] + pair[p].second[i] * pair[p].height;
      own[p] = pair[p].table.data + entry * classes;
    }
    update_row(scores + i * classes, classes, [&](auto sum, Index k) {
#pragma GCC unroll 4
      for (const double* term : own) sum += load<decltype(sum)>(term + k);
      return sum;
    });
  }
}

// The tables outgrow the cache, and a row would wait for each entry. So while
// some pairs are added, the next ones' tables are fetched a share at a time.
template <typename Classes>
void add_pairs(const std::vector<BinnedPair>& pairs, Index rows,
               Classes classes, double* scores) {
  constexpr Index kAtOnce = 2;
  constexpr Index kRunRows = 64;
  constexpr Index kLine = 8;
  const Index count = length(pairs);
  const Index runs = rows / kRunRows;
  Index j = 0;
  for (; j + kAtOnce <= count; j += kAtOnce) {
    for (Index run = 0; run < runs; ++run) {
      for (Index p = j + kAtOnce; p < std::min(j + 2 * kAtOnce, count); ++p) {
        const Span<const double> next = pairs[p].table;
        const Index lines = std::min(next.size / kLine / runs + 1, kRunRows);
        for (Index line = run * lines; line < (run + 1) * lines; ++line) {
          prefetch(next.data, line * kLine);
        }
      }
      add_some_pairs<kAtOnce>(&pairs[j], run * kRunRows, (run + 1) * kRunRows,
                              classes, scores);
    }
    add_some_pairs<kAtOnce>(&pairs[j], runs * kRunRows, rows, classes, scores);
  }
  for (; j < count; ++j) add_some_pairs<1>(&pairs[j], 0, rows, classes, scores);
}

}  // namespace

bool BinnedTerms::is_whole(Index classes) const {
  const auto is_axis = [&](Index a) { return a >= 0 && a < length(axes); };
  // A curve reads its knots, and any other term its breaks.
  std::vector<bool> reads_breaks(axes.size());
  for (const Term& term : terms) {
    if (!is_axis(term.first) || (term.is_pair() && !is_axis(term.second))) {
      return false;
    }
    const Axis& axis = axes[term.first];
    const Index width = term.is_pair() ? axes[term.second].size() : 1;
    if (axis.size() > INT_MAX / width ||
        term.table.size != classes * axis.size() * width) {
      return false;
    }
    if (!term.interpolates) {
      reads_breaks[term.first] = true;
      if (term.is_pair()) reads_breaks[term.second] = true;
    } else if (term.is_pair() || axis.knots.empty() || !ascends(axis.knots)) {
      return false;
    }
  }
  for (Index a = 0; a < length(axes); ++a) {
    if (!axes[a].is_whole() || (reads_breaks[a] && !ascends(axes[a].breaks))) {
      return false;
    }
  }
  return true;
}

void BinnedScorer::start(ScoreTile scores) {
  rows_ = scores.rows;
  classes_ = scores.classes;
  numbers_.resize(rows_);
  bins_.resize(rows_);
  by_row_.resize(classes_ * rows_);
  for (Index k = 0; k < classes_; ++k) {
    const double* score = scores.of_class(k);
    for (Index i = 0; i < rows_; ++i) by_row_[i * classes_ + k] = score[i];
  }
}

void BinnedScorer::finish(ScoreTile scores) const {
  for (Index k = 0; k < classes_; ++k) {
    double* score = scores.of_class(k);
    for (Index i = 0; i < rows_; ++i) score[i] = by_row_[i * classes_ + k];
  }
}

// Returns whether a value was infinite.
bool BinnedScorer::add_single(const Axis& axis, const Term& term,
                              const Table& table, Index column, Index begin) {
  int* bins = bins_.data();
  if (!term.interpolates || axis.regular == 1) {
    const bool infinite = bin_rows(axis, table, column, begin, rows_, bins);
    specialise(classes_, [&](auto classes) {
      add_entries(term.table.data, bins, rows_, classes, by_row_.data());
    });
    return infinite;
  }
  const double* x = table.read(column, begin, rows_, numbers_.data());
  BreakSearch({&axis.knots[1], axis.regular - 2}, rows_).count(x, rows_, bins);
  const bool infinite = set_irregular_bins(axis, x, rows_, bins);
  specialise(classes_, [&](auto classes) {
    add_curve(axis.knots, term.table.data, x, bins, rows_, classes,
              by_row_.data());
  });
  return infinite;
}

std::vector<Index> BinnedScorer::add(const BinnedTerms& terms,
                                     const Table& table, Index begin,
                                     ScoreTile scores) {
  start(scores);
  std::vector<Index> infinite;
  // Each axis of the pairs is binned once, into its own column.
  std::vector<Index> column(terms.axes.size(), kNoAxis);
  Index columns = 0;
  for (const Term& term : terms.terms) {
    const Index a = term.first;
    if (term.is_pair()) {
      if (column[a] == kNoAxis) column[a] = columns++;
      if (column[term.second] == kNoAxis) column[term.second] = columns++;
    } else if (add_single(terms.axes[a], term, table, a, begin)) {
      infinite.push_back(a);
    }
  }
  pair_bins_.resize(columns * rows_);
  const auto bins_of = [&](Index a) {
    return pair_bins_.data() + column[a] * rows_;
  };
  for (Index a = 0; a < length(column); ++a) {
    if (column[a] != kNoAxis &&
        bin_rows(terms.axes[a], table, a, begin, rows_, bins_of(a))) {
      infinite.push_back(a);
    }
  }
  std::vector<BinnedPair> pairs;
  pairs.reserve(columns > 0 ? terms.terms.size() : 0);
  for (const Term& term : terms.terms) {
    if (!term.is_pair()) continue;
    pairs.push_back({bins_of(term.first), bins_of(term.second),
                     static_cast<int>(terms.axes[term.first].size()),
                     term.table});
  }
  specialise(classes_, [&](auto classes) {
    add_pairs(pairs, rows_, classes, by_row_.data());
  });
  finish(scores);
  return infinite;
}

void BinnedScorer::add_term(const BinnedTerms& terms, const Term& term,
                            const Table& table, Index column, Index begin,
                            ScoreTile scores) {
  start(scores);
  if (term.is_pair()) {
    const LevelCodes entries = table.read_levels(
        column, begin, rows_, term.table.size / classes_, bins_.data());
    for (Index i = 0; i < rows_; ++i) {
      bins_[i] = static_cast<int>(entries.level(i));
      require(bins_[i] >= 0, "A value is none of its pair's entries.");
    }
    add_entries(term.table.data, bins_.data(), rows_, classes_, by_row_.data());
  } else {
    add_single(terms.axes[term.first], term, table, column, begin);
  }
  finish(scores);
}

}  // namespace nbayes
