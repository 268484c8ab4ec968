// Scores a sparse matrix from its stored cells alone. Every row starts with the
// terms of a row of zeros, and each stored cell adds its difference from that.
#ifndef NBAYES_CORE_SCORE_SPARSE_SCORE_H_
#define NBAYES_CORE_SCORE_SPARSE_SCORE_H_

#include <array>
#include <vector>

#include "core/runtime/workers.h"
#include "core/score/terms.h"

namespace nbayes {

// Decides which features are scored by their stored cells and which a tile at
// a time, and holds what the threads share.
class SparsePlan {
 public:
  // A group's terms as zero + step + slope * x + square * x^2 + factorial *
  // log(x!) at a stored x. Any of them may be empty.
  struct Part {
    Index group = 0;
    const Table* table = nullptr;
    bool counts = false;
    std::vector<Index> features;
    Span<const double> zero;
    Span<const double> step;
    Span<const double> slope;
    Span<const double> square;
    Span<const double> factorial;
    Span<const double> limit;
    std::vector<double> storage;
  };

  SparsePlan(const std::vector<Group>& groups, Span<const double> offset,
             Workers& workers);

  const std::vector<Part>& parts() const { return parts_; }
  const std::vector<Index>& tiled_features(Index group) const {
    return tiled_[group];
  }
  // The caller's offset, plus the terms of zeros for the parts' features.
  Span<const double> offset() const { return view(offset_); }
  // How many rows each of `threads` scores at a time.
  Index block_rows(Index tile_rows, int threads) const;
  // Roughly how many values a call will read.
  double cells(Index rows) const;

 private:
  void add_group(Index group, const Table& table, const Terms& terms);

  std::vector<Part> parts_;
  std::vector<std::vector<Index>> tiled_;
  std::vector<double> offset_;
};

// One thread's walk down the columns, through consecutive blocks of rows.
class SparseScorer {
 public:
  SparseScorer(const SparsePlan& plan, Index first_row, Workers& workers,
               Findings& found);
  void score_block(Index begin, Index end);
  // Adds the last block's scores for the tile that starts at row `begin`.
  void add_to(Index begin, ScoreTile tile) const;

 private:
  struct Cursor {
    int next;
    int end;
  };
  void score_part(const SparsePlan::Part& part, Cursor* cursors);
  Index add_any_cells(const SparsePlan::Part& part, Index feature,
                      const CellRun& cells);

  const SparsePlan& plan_;
  Workers& workers_;
  Findings& found_;
  std::vector<Cursor> cursors_;
  AlignedDoubles scores_;
  ScoreBlock block_;
  // Scratch space for add_any_cells().
  static constexpr Index kCellsPerBatch = 256;
  std::array<double, kCellsPerBatch> values_{};
  std::array<double, kCellsPerBatch> factors_{};
};

}  // namespace nbayes

#endif  // NBAYES_CORE_SCORE_SPARSE_SCORE_H_
