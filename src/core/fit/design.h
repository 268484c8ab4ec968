// What every stage of the fit reads: rows as bins, and how each term's design
// maps those to the cells of its table.
// Tables have the class varying fastest, and then the first margin.
#ifndef NBAYES_CORE_FIT_DESIGN_H_
#define NBAYES_CORE_FIT_DESIGN_H_

#include <cstdint>
#include <vector>

#include "core/data/table.h"
#include "core/fit/algebra.h"
#include "core/runtime/workers.h"

namespace nbayes {

inline constexpr Index kFitTileRows = 1024;

// Every row has a class and a weight, which may be 0.
struct BinnedRows {
  Labels labels;
  Span<const int> codes;  // rows x features: the 0-based bin of each value.
  // By feature, or empty for 1: the variance of its sums, over what their
  // weights imply. Clustered rows tell more of features that vary within them.
  Span<const double> dispersion = {};

  Index rows() const { return labels.code.size; }
  Index classes() const { return labels.classes; }
  Index class_of(Index row) const { return labels.code[row] - 1; }
  const int* column(Index feature) const {
    return codes.data + feature * rows();
  }
  // Throws unless the rows are whole, for features with so many `bins`.
  void check(Span<const int> bins) const;
};

// One side of a table, whose bins may each join several of a feature's. The
// first `ordered` lie along a line, and the others have no neighbours.
struct Margin {
  Index feature = -1;   // None for the second side of a single feature.
  Span<const int> bin;  // By bin of the feature: its own, or -1 for none.
  Index size = 1;
  Index ordered = 0;
  Span<const double> position;  // By bin, in bandwidths.
  int direction = 0;  // 1 if a term may only rise along the line, -1 only fall.
};

// The term of one feature, whose second margin has a single bin, or of a pair.
struct Design {
  Margin first;
  Margin second;

  bool is_pair() const { return second.feature >= 0; }
  Index cells() const { return first.size * second.size; }
  // Writes the cells of `count` rows. A row that is in none gets cells().
  void place(const BinnedRows& rows, Index begin, Index count, int* cell) const;

  // Calls visit(row, cell) for each row from `begin` up to `end`.
  template <typename Visit>
  void each(const BinnedRows& rows, Index begin, Index end,
            const Visit& visit) const {
    int cell[kFitTileRows];
    for (; begin < end; begin += kFitTileRows) {
      const Index count = std::min(kFitTileRows, end - begin);
      place(rows, begin, count, cell);
      for (Index i = 0; i < count; ++i) visit(begin + i, Index{cell[i]});
    }
  }
};

// Where the cells of each design start, when they stand side by side.
std::vector<Index> design_starts(const std::vector<Design>& designs);

// Adds the weights of the rows to the classes x cells `counts`.
void count_cells(const BinnedRows& rows, const std::vector<Design>& designs,
                 Workers& workers, double* counts);

// A number for each row that follows from the `marks` of its cells, and from no
// order of the features. `marks` has the cells of the designs side by side.
void row_keys(const BinnedRows& rows, const std::vector<Design>& designs,
              Span<const double> marks, double* keys);

// How the held-out values of base learners are stored: as floats, since fitting
// their weights is bound by memory, in a padded column for each term and class.
// Two classes need only one column, of the term of the second less the first.
struct HeldOutLayout {
  explicit HeldOutLayout(const BinnedRows& sample)
      : classes(sample.classes()),
        columns(classes == 2 ? 1 : classes),
        stride(padded_floats(sample.rows())) {}

  Index term_size() const { return stride * columns; }
  // Writes the `values` of a row, one per class, to the term at `term`.
  void set(float* term, Index row, const double* values) const {
    if (columns < classes) {
      term[row] = static_cast<float>(values[1] - values[0]);
      return;
    }
    for (Index k = 0; k < columns; ++k) {
      term[k * stride + row] = static_cast<float>(values[k]);
    }
  }

  Index classes;
  Index columns;
  Index stride;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_DESIGN_H_
