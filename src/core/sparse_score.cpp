#include "sparse_score.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace nbayes {
namespace {

constexpr Index kBlockScores = 1 << 17;
constexpr Index kQueueSize = 512;
constexpr Index kColumnsAhead = 6;
constexpr Index kMostEntriesPerCell = 4;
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

bool is_plain_count(double x) { return x >= 0 && x <= kCountLimit; }

// Each column's cells lie far from the last one's, in too short a run for the
// processor to notice, so fetch the `share` of them that the block should need.
inline __attribute__((always_inline)) void prefetch_cells(const int* row,
                                                          const double* value,
                                                          int left,
                                                          double share) {
  const int cells = std::min({static_cast<int>(share * left) + 8, left, 128});
  for (int i = 0; i < cells; i += 8) {
    prefetch(value, i);
    prefetch(row, i);
  }
}

}  // namespace

FoundBits::FoundBits(const std::vector<Group>& groups) {
  for (const Group& group : groups) bits_.emplace_back(group.table.features());
}

std::vector<Finding> FoundBits::findings() const {
  std::vector<Finding> result;
  for (Index g = 0; g < length(bits_); ++g) {
    for (Index j = 0; j < length(bits_[g]); ++j) {
      const int found = bits_[g][j];
      if (found != 0) result.push_back({g, j, found});
    }
  }
  return result;
}

SparsePlan::SparsePlan(const std::vector<Group>& groups,
                       Span<const double> offset, Workers& workers)
    : tiled_(groups.size()), offset_(offset.data, offset.data + offset.size) {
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

Index SparsePlan::block_rows(Index tile_rows) const {
  if (parts_.empty()) return tile_rows;
  return tile_rows * ceil_div(kBlockScores, tile_rows * length(offset_));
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
                           Workers& workers, FoundBits& found)
    : plan_(plan),
      workers_(workers),
      found_(found),
      classes_(plan.offset().size) {
  for (const Part& part : plan.parts()) {
    queue_.resize(kQueueSize + kMostEntriesPerCell + kEntriesAhead);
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
  block_begin_ = begin;
  scores_.assign((end - begin) * classes_, 0);
  Cursor* cursors = cursors_.data();
  for (const Part& part : plan_.parts()) {
    score_part(part, cursors, end);
    cursors += part.features.size();
  }
  flush();
}

// Cells are queued and added in batches: most columns hold too few cells of a
// block to pay for a call into the vector code.
void SparseScorer::score_part(const Part& part, Cursor* cursors, Index end) {
  const int* row = part.table->sparse().row.data;
  const double* value = part.table->sparse().value.data;
  const bool slope_only = part.counts && part.step.empty() &&
                          part.factorial.empty() && !part.slope.empty();
  const Index features = length(part.features);
  const Index classes = classes_;
  const Index begin = block_begin_;
  double* scores = scores_.data();
  SparseEntry* queue = queue_.data();
  const double share = static_cast<double>(end - begin) /
                       static_cast<double>(part.table->rows() - begin);
  for (Index f = 0; f < features; ++f) {
    if (f + kColumnsAhead < features) {
      const Cursor soon = cursors[f + kColumnsAhead];
      prefetch_cells(row + soon.next, value + soon.next, soon.end - soon.next,
                     share);
    }
    const Index j = part.features[f];
    const double* slope = slope_only ? &part.slope[j * classes] : nullptr;
    int next = cursors[f].next;
    const int last = cursors[f].end;
    while (next < last && row[next] < end) {
      // A loop with no calls takes the ordinary cells of a multinomial.
      SparseEntry* slot = queue + queued_;
      const Index room = std::min<Index>(kQueueSize - queued_, last - next);
      const int stop = slope_only ? next + static_cast<int>(room) : next;
      for (; next < stop && row[next] < end && is_plain_count(value[next]);
           ++next) {
        *slot++ = {scores + (row[next] - begin) * classes, slope, value[next]};
      }
      queued_ = slot - queue;
      if (queued_ < kQueueSize && next < last && row[next] < end) {
        add_cell(part, j, scores + (row[next] - begin) * classes, value[next]);
        ++next;
      }
      if (queued_ >= kQueueSize) flush();
    }
    cursors[f].next = next;
  }
}

void SparseScorer::add_cell(const Part& part, Index feature, double* scores,
                            double value) {
  const auto enqueue = [&](Span<const double> coefficients, double factor) {
    if (coefficients.empty()) return;
    queue_[queued_++] = {scores, &coefficients[feature * classes_], factor};
  };
  if (std::isinf(value)) found_.add(part.group, feature, kFoundInfinite);
  if (!std::isfinite(value)) {
    enqueue(part.zero, -1);
  } else if (part.counts && value < 0) {
    found_.add(part.group, feature, kFoundNegative);
  } else if (value != 0) {
    const double limit = part.counts ? kCountLimit : part.limit[feature];
    const double x = std::max(-limit, std::min(value, limit));
    enqueue(part.step, 1);
    enqueue(part.slope, x);
    enqueue(part.square, x * x);
    if (!part.factorial.empty()) enqueue(part.factorial, log_factorial(x));
  }
}

void SparseScorer::flush() {
  workers_.ops().add_entries(queue_.data(), queued_, classes_);
  queued_ = 0;
}

void SparseScorer::add_to(Index begin, ScoreTile tile) const {
  if (plan_.parts().empty()) return;
  const double* scores = &scores_[(begin - block_begin_) * classes_];
  for (Index i = 0; i < tile.rows; ++i) {
    for (Index k = 0; k < classes_; ++k) {
      tile.of_class(k)[i] += scores[i * classes_ + k];
    }
  }
}

}  // namespace nbayes
