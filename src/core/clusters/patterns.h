// Rows that are equal in class and in their hash, and how often chance would
// make them so.
#ifndef NBAYES_CORE_CLUSTERS_PATTERNS_H_
#define NBAYES_CORE_CLUSTERS_PATTERNS_H_

#include <numeric>

#include "core/clusters/columns.h"

namespace nbayes {

// A pattern is known by its first row, and the arrays are by row.
struct Patterns {
  Patterns(const std::vector<std::uint64_t>& hash, const Labels& labels,
           Workers& workers);

  template <typename Visit>
  void each(const Visit& visit) const {
    for (Index i = 0; i < length(first); ++i) {
      if (first[i] == i) visit(i, Index{code[i]} - 1);
    }
  }
  double total() const {
    return std::accumulate(size.begin(), size.end(), 0.0);
  }

  std::vector<int> first;  // -1 for a row that does not count.
  // The rest is set at a pattern's first row, and 0 elsewhere.
  std::vector<int> code;
  std::vector<double> weight;
  std::vector<std::uint8_t> mixed;  // Whether another class has its values.
  std::vector<double> size;         // By class, the number of patterns.
};

// Those of the `asked` patterns that would occur at least `least` times on
// average, if each column were shuffled among a class's patterns.
std::vector<Index> likely_patterns(const RowColumns& columns,
                                   const Patterns& patterns,
                                   std::vector<Index> asked, double least,
                                   Workers& workers);

}  // namespace nbayes

#endif  // NBAYES_CORE_CLUSTERS_PATTERNS_H_
