// The axes of a table over two features, and the bin of each value on them.
#ifndef NBAYES_CORE_DATA_GRID_H_
#define NBAYES_CORE_DATA_GRID_H_

#include "core/data/table.h"

namespace nbayes {

// A number's bin is the count of breaks at or below it. A level's is its place
// among the levels.
struct Axis {
  static Axis of_breaks(Span<const double> breaks) {
    return {true, breaks.size + 1, breaks};
  }
  static Axis of_levels(Index levels) { return {false, levels, {}}; }

  void add_missing_bin() {
    has_missing = true;
    ++size;
  }

  // Whether the breaks ascend and the bins can be numbered with an int.
  bool is_whole() const;

  bool numeric = false;
  Index size = 0;
  Span<const double> breaks;
  bool has_missing = false;  // Whether the last bin is for missing values.
  Span<const double> special = {};  // Numbers that count as missing.
  double low = -kInfinity;          // A number outside these is in no bin.
  double high = kInfinity;
};

// Writes the 0-based bins of a feature's `count` rows from `begin`, and
// kMissingInt for a value in no bin, such as an unknown level. An infinity
// counts as missing.
void bin_rows(const Axis& axis, const Table& table, Index feature, Index begin,
              Index count, int* bins);

}  // namespace nbayes

#endif  // NBAYES_CORE_DATA_GRID_H_
