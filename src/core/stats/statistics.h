// Raw, mergeable statistics of each class and feature. Every output is a
// zeroed classes x features array, with the class varying fastest. Results do
// not depend on the number of threads.
#ifndef NBAYES_CORE_STATS_STATISTICS_H_
#define NBAYES_CORE_STATS_STATISTICS_H_

#include <vector>

#include "core/data/table.h"
#include "core/runtime/workers.h"

namespace nbayes {

// The counted rows of a range, sorted by class once for use on every column.
struct ClassOrder {
  std::vector<int> row;        // Offsets from the start of the range.
  std::vector<double> weight;  // Follows `row`; empty without weights.
  std::vector<Index> start;    // Class k holds start[k] to start[k + 1].

  void sort(const Labels& labels, Index begin, Index count);
};

struct MomentArrays {
  double* weight;
  double* mean;  // Not finite if the class holds an infinity.
  double* squares;

  void set(Index cell, const Moments& moments) const {
    weight[cell] = moments.weight;
    mean[cell] = moments.mean;
    squares[cell] = moments.squares;
  }
};

struct SumArrays {
  double* sum;
  double* missing;  // The weight of missing values; null if not wanted.
  int* found;       // Per feature: kFoundInfinite and kFoundNegative.
  bool binary;      // Whether every non-zero value counts as 1.

  void add(Index cell, Index feature, double value, double weight) const {
    if (__builtin_expect(is_count(value), 1)) {
      sum[cell] += weight * (binary ? static_cast<double>(value != 0) : value);
    } else if (value == kInfinity || value == -kInfinity) {
      found[feature] |= kFoundInfinite;
    } else if (value < 0) {
      found[feature] |= kFoundNegative;
    } else if (value != 0 && missing != nullptr) {
      missing[cell] += weight;
    }
  }
};

void dense_moments(const Table& table, const Labels& labels, Workers& workers,
                   const MomentArrays& out);
void sparse_moments(const Table& table, const Labels& labels, Workers& workers,
                    const MomentArrays& out);

void dense_sums(const Table& table, const Labels& labels, Workers& workers,
                const SumArrays& out);
void sparse_sums(const Table& table, const Labels& labels, Workers& workers,
                 const SumArrays& out);

// Feature j owns columns first_level[j] to first_level[j + 1] of `counts`.
void level_counts(const Table& table, const Labels& labels,
                  const std::vector<Index>& first_level, Workers& workers,
                  double* counts);

}  // namespace nbayes

#endif  // NBAYES_CORE_STATS_STATISTICS_H_
