// A table of counts, copied row by row for fits that pass over it many times.
// Single precision halves the memory that each pass has to move.
#ifndef NBAYES_CORE_FIT_DOCUMENTS_H_
#define NBAYES_CORE_FIT_DOCUMENTS_H_

#include <vector>

#include "core/data/table.h"
#include "core/runtime/workers.h"

namespace nbayes {

// Keeps the features that two or more rows hold, as terms 1 and up. Term 0 is
// an intercept, with a count of 1 in every row.
class Documents {
 public:
  struct Entry {
    int term;
    float count;
  };

  Documents(const Table& table, bool presence, Workers& workers);

  Index rows() const { return length(start_) - 1; }
  Index terms() const { return length(feature_); }
  Index entries() const { return length(entries_); }
  Index feature_of(Index term) const { return feature_[term]; }
  Span<const Entry> row(Index i) const {
    return {&entries_[start_[i]], start_[i + 1] - start_[i]};
  }

  // Arrays by term hold this many numbers for each, to give room to `classes`.
  static Index lanes_for(Index classes) {
    return classes == 1 ? 1 : 4 * ceil_div(classes, 4);
  }
  // out = the sum over the row's entries of count * by_term[term]
  void multiply(Index i, const float* by_term, Index lanes, float* out) const;
  // by_term[term] += (count, or its `square`) * factor, for each entry
  void scatter(Index i, const float* factor, Index lanes, float* by_term,
               bool square = false) const;

 private:
  std::vector<Index> start_;
  std::vector<Entry> entries_;
  std::vector<Index> feature_;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_DOCUMENTS_H_
