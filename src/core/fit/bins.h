// Cuts each column into bins, once. Every later step sees only the bins.
#ifndef NBAYES_CORE_FIT_BINS_H_
#define NBAYES_CORE_FIT_BINS_H_

#include <vector>

#include "core/data/table.h"
#include "core/runtime/workers.h"

namespace nbayes {

struct Bin {
  double at;  // The mean of its values.
  double low;
  double high;
  // The given weight of the rows, if each is shared between the bins on either
  // side of it as a curve through the bins shares it.
  double share;
};

// The bins along a curve, ascending, and then one for each special value.
// Missing values have the bin after those.
struct NumberBins {
  std::vector<Bin> bins;
  Index curve = 0;
};

struct BinRule {
  Span<const double> special;  // Values with a bin of their own.
  bool find_common = true;     // Whether the rows may make others special.
};

// Writes the rows x features 0-based `codes`. The `weight` counts
// observations, and the `given` one is the user's.
std::vector<NumberBins> bin_numbers(const Table& table,
                                    Span<const double> weight,
                                    Span<const double> given,
                                    const std::vector<BinRule>& rules,
                                    Workers& workers, int* codes);

// The bins of a factor are its levels, one for others, and one for missing
// values.
void bin_levels(const Table& table, Span<const int> levels, Workers& workers,
                int* codes);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_BINS_H_
