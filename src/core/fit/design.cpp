#include "core/fit/design.h"

#include <algorithm>
#include <cmath>

#include "core/clusters/columns.h"

namespace nbayes {

void BinnedRows::check(Span<const int> bins) const {
  bool whole = classes() > 0 && labels.weight.size == rows() &&
               codes.size == rows() * bins.size &&
               (dispersion.empty() || dispersion.size == bins.size);
  for (Index i = 0; whole && i < rows(); ++i) {
    whole = class_of(i) >= 0 && class_of(i) < classes();
  }
  for (Index j = 0; whole && j < bins.size; ++j) {
    const auto size = static_cast<unsigned>(bins[j]);
    whole = std::all_of(column(j), column(j) + rows(), [size](int code) {
      return static_cast<unsigned>(code) < size;
    });
  }
  require(whole, "Each row needs a class, a weight and a bin of each feature.");
}

void Design::place(const BinnedRows& rows, Index begin, Index count,
                   int* cell) const {
  const auto none = static_cast<int>(cells());
  const int* a = rows.column(first.feature) + begin;
  const int* a_bin = first.bin.data;
  if (!is_pair()) {
    for (Index i = 0; i < count; ++i) {
      cell[i] = a_bin[a[i]] < 0 ? none : a_bin[a[i]];
    }
    return;
  }
  const int* b = rows.column(second.feature) + begin;
  const int* b_bin = second.bin.data;
  const auto width = static_cast<int>(first.size);
  for (Index i = 0; i < count; ++i) {
    const int across = a_bin[a[i]];
    const int down = b_bin[b[i]];
    cell[i] = (across | down) < 0 ? none : across + width * down;
  }
}

std::vector<Index> design_starts(const std::vector<Design>& designs) {
  std::vector<Index> start{0};
  for (const Design& design : designs)
    start.push_back(start.back() + design.cells());
  return start;
}

void count_cells(const BinnedRows& rows, const std::vector<Design>& designs,
                 Workers& workers, double* counts) {
  const std::vector<Index> start = design_starts(designs);
  const Index classes = rows.classes();
  const auto count_design = [&](Index g) {
    Reals tally((designs[g].cells() + 1) * classes);
    designs[g].each(rows, 0, rows.rows(), [&](Index i, Index cell) {
      tally[cell * classes + rows.class_of(i)] += rows.labels.weight[i];
    });
    std::copy(tally.begin(), tally.end() - classes,
              counts + start[g] * classes);
  };
  workers.run(length(designs),
              static_cast<double>(rows.rows() * length(designs)), count_design);
}

void row_keys(const BinnedRows& rows, const std::vector<Design>& designs,
              Span<const double> marks, double* keys) {
  const std::vector<Index> start = design_starts(designs);
  require(marks.size == start.back(), "Each cell needs a mark.");
  for (Index g = 0; g < length(designs); ++g) {
    // Whole numbers add up exactly, in any order.
    Reals scattered(designs[g].cells() + 1);
    for (Index c = 0; c < designs[g].cells(); ++c) {
      const auto mark = static_cast<std::uint64_t>(marks[start[g] + c]);
      scattered[c] = static_cast<double>(scramble(mark) >> 34U);
    }
    designs[g].each(rows, 0, rows.rows(),
                    [&](Index i, Index cell) { keys[i] += scattered[cell]; });
  }
}

}  // namespace nbayes
