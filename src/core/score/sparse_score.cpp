#include "core/score/sparse_score.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace nbayes {
namespace {

// Most columns have few cells in a block, and each visit to one waits for
// memory. So a block is as long as this share of the matrix's size allows,
// while its scores stay in the last cache.
constexpr double kScoresPerCell = 0.05;
constexpr double kLeastBlockScores = 1 << 17;
constexpr double kMostBlockScores = 1 << 19;
constexpr Index kColumnsAhead = 6;
constexpr Index kMostPrefetched = 40;
// Further from zero than this, a Gaussian's term at zero would cancel away the
// digits of its terms at the data. Such a column is not sparse anyway.
constexpr double kMostZeroDistance = 100;

using Part = SparsePlan::Part;

void describe(const LinearTerms& terms, Part& part) {
  part.counts = true;
  part.zero = terms.base;
  part.step = terms.step;
  part.slope = terms.slope;
  part.factorial = terms.factorial;
}

void describe(const QuadraticTerms& terms, Part& part) {
  const Index cells = terms.mean.size;
  part.storage.resize(3 * cells);
  double* zero = part.storage.data();
  double* slope = zero + cells;
  double* square = slope + cells;
  for (Index cell = 0; cell < cells; ++cell) {
    const double z = terms.mean[cell] * terms.scale[cell];
    zero[cell] = terms.peak[cell] - z * z;
    slope[cell] = 2 * z * terms.scale[cell];
    square[cell] = -terms.scale[cell] * terms.scale[cell];
  }
  part.zero = {zero, cells};
  part.slope = {slope, cells};
  part.square = {square, cells};
  part.limit = terms.limit;
}

bool is_near_zero(const QuadraticTerms& terms, Index feature, Index classes) {
  for (Index cell = feature * classes; cell < (feature + 1) * classes; ++cell) {
    if (!(std::abs(terms.mean[cell] * terms.scale[cell]) < kMostZeroDistance)) {
      return false;
    }
  }
  return true;
}

void check_columns(const Table& table, Workers& workers) {
  constexpr Index kFeaturesPerTask = 256;
  workers.run_each(table.features(), kFeaturesPerTask,
                   static_cast<double>(table.sparse().row.size),
                   [&](Index j) { table.check_sparse_column(j); });
}

Index padded(Index classes) {
  return ceil_div(classes, kClassPadding) * kClassPadding;
}

// Each column's cells lie far from the last one's, in too short a run for the
// processor to notice, so fetch the `share` of them that the block should need.
inline __attribute__((always_inline)) void prefetch_cells(const int* row,
                                                          const double* value,
                                                          Index left,
                                                          double share) {
  const auto needed = static_cast<Index>(share * static_cast<double>(left));
  for (Index i = 0; i < std::min({needed + 8, left, kCellsAhead}); i += 8) {
    prefetch(value, i);
    prefetch(row, i);
  }
}

// A rare term's cells are too few for add_cells() to look ahead among them.
inline __attribute__((always_inline)) void prefetch_scores(
    const int* row, Index left, const ScoreBlock& scores) {
  for (Index i = 0; i < std::min(left, kScoresAhead) && row[i] < scores.end;
       ++i) {
    const Index first = (row[i] - scores.begin) * scores.stride;
    for (Index k = 0; k < std::min(scores.classes, kMostPrefetched); k += 8) {
      prefetch(scores.data, first + k);
    }
  }
}

}  // namespace

SparsePlan::SparsePlan(const std::vector<Group>& groups,
                       Span<const double> offset, Workers& workers)
    : tiled_(groups.size()), offset_(offset.begin(), offset.end()) {
  for (Index g = 0; g < length(groups); ++g) {
    if (groups[g].table.is_sparse()) check_columns(groups[g].table, workers);
    add_group(g, groups[g].table, groups[g].terms);
  }
}

void SparsePlan::add_group(Index group, const Table& table,
                           const Terms& terms) {
  const Index classes = length(offset_);
  const auto* linear = std::get_if<LinearTerms>(&terms.shape);
  const auto* quadratic = std::get_if<QuadraticTerms>(&terms.shape);
  const bool by_cell = table.is_sparse() && !terms.floor &&
                       (linear != nullptr || quadratic != nullptr);
  if (!by_cell) tiled_[group].reserve(table.features());
  Part part;
  part.group = group;
  part.table = &table;
  if (by_cell && linear != nullptr) describe(*linear, part);
  if (by_cell && quadratic != nullptr) describe(*quadratic, part);
  for (Index j = 0; j < table.features(); ++j) {
    if (table.position(j) == kMissingInt) continue;
    if (!by_cell ||
        (quadratic != nullptr && !is_near_zero(*quadratic, j, classes))) {
      tiled_[group].push_back(j);
      continue;
    }
    if (table.column(j).size > 0) part.features.push_back(j);
    for (Index k = 0; k < classes && !part.zero.empty(); ++k) {
      offset_[k] += part.zero[j * classes + k];
    }
  }
  if (by_cell) parts_.push_back(std::move(part));
}

Index SparsePlan::block_rows(Index tile_rows, int threads) const {
  if (parts_.empty()) return tile_rows;
  const double scores = std::clamp(kScoresPerCell * cells(0) / threads,
                                   kLeastBlockScores, kMostBlockScores);
  return tile_rows * ceil_div(static_cast<Index>(scores),
                              tile_rows * padded(length(offset_)));
}

double SparsePlan::cells(Index rows) const {
  Index cells = rows;
  for (const std::vector<Index>& features : tiled_) {
    cells += rows * length(features);
  }
  for (const Part& part : parts_) cells += part.table->sparse().row.size;
  return static_cast<double>(cells);
}

SparseScorer::SparseScorer(const SparsePlan& plan, Index first_row,
                           Workers& workers, Findings& found)
    : plan_(plan),
      workers_(workers),
      found_(found),
      block_{nullptr, 0, 0, plan.offset().size, padded(plan.offset().size)} {
  for (const Part& part : plan.parts()) {
    cursors_.reserve(cursors_.size() + part.features.size());
    const int* rows = part.table->sparse().row.data;
    for (const Index j : part.features) {
      const Column column = part.table->column(j);
      const int* end = column.integer + column.size;
      const int* next = std::lower_bound(column.integer, end, first_row);
      cursors_.push_back(
          {static_cast<int>(next - rows), static_cast<int>(end - rows)});
    }
  }
}

void SparseScorer::score_block(Index begin, Index end) {
  if (plan_.parts().empty()) return;
  scores_.assign((end - begin) * block_.stride, 0);
  block_.data = scores_.data();
  block_.begin = begin;
  block_.end = end;
  Cursor* cursors = cursors_.data();
  for (const Part& part : plan_.parts()) {
    score_part(part, cursors);
    cursors += part.features.size();
  }
}

// Columns are taken in order, so that a row's sum is the same to the bit
// whatever the other rows hold.
void SparseScorer::score_part(const Part& part, Cursor* cursors) {
  const int* row = part.table->sparse().row.data;
  const double* value = part.table->sparse().value.data;
  // A multinomial's counts, and a Bernoulli's ones, need no preparing.
  const bool binary = part.slope.empty();
  const Span<const double> only = binary ? part.step : part.slope;
  const bool direct = part.counts && part.factorial.empty() && !only.empty() &&
                      (binary || part.step.empty());
  const double least = binary ? 1 : 0;
  const double most = binary ? 1 : kCountLimit;
  const Index features = length(part.features);
  const Index classes = block_.classes;
  const auto add_cells = workers_.ops().add_cells;
  const double share = static_cast<double>(block_.end - block_.begin) /
                       static_cast<double>(part.table->rows() - block_.begin);
  for (Index f = 0; f < features; ++f) {
    if (f + kColumnsAhead < features) {
      const Cursor soon = cursors[f + kColumnsAhead];
      prefetch_cells(row + soon.next, value + soon.next, soon.end - soon.next,
                     share);
      const Index first = part.features[f + kColumnsAhead] * classes;
      for (Index k = 0; k < classes; k += 8) prefetch(only.data, first + k);
    }
    if (f + 1 < features) {
      const Cursor next = cursors[f + 1];
      prefetch_scores(row + next.next, next.end - next.next, block_);
    }
    const Index j = part.features[f];
    Cursor& at = cursors[f];
    for (bool plain = direct; at.next < at.end && row[at.next] < block_.end;
         plain = false) {
      const CellRun cells{row + at.next, value + at.next, at.end - at.next,
                          least, most};
      at.next +=
          static_cast<int>(plain ? add_cells(cells, &only[j * classes], block_)
                                 : add_any_cells(part, j, cells));
    }
  }
}

// Adds a batch of cells with any values, a term at a time. Returns how many.
Index SparseScorer::add_any_cells(const Part& part, Index feature,
                                  const CellRun& cells) {
  const double limit = part.counts ? kCountLimit : part.limit[feature];
  double* x = values_.data();
  double* factors = factors_.data();
  bool missing = false;
  int found = 0;
  Index count = 0;
  for (; count < std::min(cells.size, kCellsPerBatch) &&
         cells.row[count] < block_.end;
       ++count) {
    const double value = cells.value[count];
    x[count] = 0;
    if (!std::isfinite(value)) {
      missing = true;
      if (std::isinf(value)) found |= kFoundInfinite;
    } else if (part.counts && value < 0) {
      found |= kFoundNegative;
    } else {
      x[count] = std::max(-limit, std::min(value, limit));
    }
  }
  if (found != 0) found_[{part.group, feature}] |= found;
  const auto add = [&](Span<const double> terms, const auto factor) {
    if (terms.empty()) return;
    for (Index i = 0; i < count; ++i) factors[i] = factor(i);
    workers_.ops().add_cells({cells.row, factors, count, -kInfinity, kInfinity},
                             &terms[feature * block_.classes], block_);
  };
  if (missing) {
    add(part.zero,
        [&](Index i) { return std::isfinite(cells.value[i]) ? 0 : -1; });
  }
  add(part.step, [&](Index i) { return x[i] == 0 ? 0 : 1; });
  add(part.slope, [&](Index i) { return x[i]; });
  add(part.square, [&](Index i) { return x[i] * x[i]; });
  add(part.factorial, [&](Index i) { return log_factorial(x[i]); });
  return count;
}

void SparseScorer::add_to(Index begin, ScoreTile tile) const {
  if (plan_.parts().empty()) return;
  const Index stride = block_.stride;
  const double* scores = &scores_[(begin - block_.begin) * stride];
  for (Index i = 0; i < tile.rows; ++i) {
    for (Index k = 0; k < tile.classes; ++k) {
      tile.of_class(k)[i] += scores[i * stride + k];
    }
  }
}

}  // namespace nbayes
