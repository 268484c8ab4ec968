// Finds where values fall among sorted breaks.
#ifndef NBAYES_CORE_DATA_SEARCH_H_
#define NBAYES_CORE_DATA_SEARCH_H_

#include <vector>

#include "core/data/table.h"

namespace nbayes {

// Counts the ascending `breaks` at or below a value, which is none for NaN.
class BreakSearch {
 public:
  // With enough `searches` to pay for it, a table of equal buckets takes each
  // one most of the way.
  BreakSearch(Span<const double> breaks, Index searches);

  void count(const double* x, Index size, int* counts) const;

 private:
  void fill_buckets(Index buckets);
  Index bucket(double x) const;
  template <bool kBuckets>
  void count_batch(const double* x, int* counts) const;

  Span<const double> breaks_;
  Index answers_;           // How many counts a search has to choose from.
  std::vector<int> least_;  // The first of those, by bucket.
  double low_ = 0;
  double per_unit_ = 0;
  // The end buckets. Given a constant, GCC would branch where it can clamp.
  double first_ = 0;
  double last_ = 0;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_DATA_SEARCH_H_
