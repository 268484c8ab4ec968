// The bins of one feature, and the bin of each of its values.
#ifndef NBAYES_CORE_DATA_AXIS_H_
#define NBAYES_CORE_DATA_AXIS_H_

#include "core/data/table.h"

namespace nbayes {

// The regular bins come first, then each special value of a number or the
// "(other)" bin of a factor, and last the missing values. An infinity counts as
// missing. R/term-axis.R makes the list that this is a view of.
struct Axis {
  // A number's regular bin is the count of breaks at or below it.
  static Axis of_breaks(Span<const double> breaks,
                        Span<const double> special = {},
                        Span<const double> knots = {});
  // `bin` has the 1-based regular bin of each level, or 0 for "(other)".
  static Axis of_levels(Span<const int> bin);

  Index size() const { return regular + (numeric ? special.size : 1) + 1; }
  int missing_bin() const { return static_cast<int>(size() - 1); }
  // Given a 0-based level, or -1 for a label that is none of them.
  int level_bin(Index level) const {
    return level < 0 || bin[level] == 0 ? static_cast<int>(regular)
                                        : bin[level] - 1;
  }

  // Whether every value has a bin that an int can number.
  bool is_whole() const;

  bool numeric = false;
  Index regular = 0;
  Span<const double> breaks;
  Span<const double> special;
  Span<const double> knots;  // One for each regular bin, or none.
  Span<const int> bin;
};

// Ties are allowed, and NaN is not.
bool ascends(Span<const double> values);

// Gives the numbers that are special or missing their bins, and leaves the rest
// of `bins` alone. Returns whether one was infinite.
bool set_irregular_bins(const Axis& axis, const double* x, Index count,
                        int* bins);

// Writes the 0-based bins of a feature's `count` rows from `begin`. Returns
// whether a value was infinite.
bool bin_rows(const Axis& axis, const Table& table, Index feature, Index begin,
              Index count, int* bins);

}  // namespace nbayes

#endif  // NBAYES_CORE_DATA_AXIS_H_
