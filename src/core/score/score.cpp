#include "core/score/score.h"

#include <algorithm>
#include <cmath>

#include "core/score/sparse_score.h"

namespace nbayes {
namespace {

constexpr Index kTileRows = 512;
constexpr Index kTasksPerThread = 8;

constexpr const char* kNotFinite =
    "The model is damaged: it gives scores that are not numbers. Fit it again.";

// The first class with the highest probability.
void pick_best(ScoreTile scores, int* out) {
  double* best = scores.of_class(0);
  std::fill_n(out, scores.rows, 1);
  for (Index k = 1; k < scores.classes; ++k) {
    const double* score = scores.of_class(k);
    const int label = static_cast<int>(k + 1);
    for (Index i = 0; i < scores.rows; ++i) {
      out[i] += (label - out[i]) & -static_cast<int>(score[i] > best[i]);
      best[i] = std::max(best[i], score[i]);
    }
  }
}

// The first class with the least expected cost.
void pick_cheapest(ScoreTile prob, Span<const double> cost, int* out) {
  const Index classes = prob.classes;
  for (Index i = 0; i < prob.rows; ++i) {
    double least = kInfinity;
    out[i] = 1;
    for (Index predicted = 0; predicted < classes; ++predicted) {
      double expected = 0;
      for (Index truth = 0; truth < classes; ++truth) {
        expected += prob.of_class(truth)[i] * cost[predicted * classes + truth];
      }
      if (expected < least) {
        least = expected;
        out[i] = static_cast<int>(predicted + 1);
      }
    }
  }
}

// Puts a class ahead of all the others, or behind them.
void apply_cutoff(double* prob, Index rows, double cutoff) {
  for (Index i = 0; i < rows; ++i) prob[i] = prob[i] >= cutoff ? 2 : -1;
}

Index count_blank(ScoreTile scores, Span<const double> offset) {
  Index count = 0;
  for (Index i = 0; i < scores.rows; ++i) {
    Index k = 0;
    while (k < scores.classes && scores.of_class(k)[i] == offset[k]) ++k;
    count += static_cast<Index>(k == scores.classes);
  }
  return count;
}

void copy_out(ScoreTile scores, Index begin, Index rows, double* matrix) {
  for (Index k = 0; k < scores.classes; ++k) {
    std::copy_n(scores.of_class(k), scores.rows, matrix + k * rows + begin);
  }
}

void check_request(const Prediction& out, Index classes) {
  require(classes > 0, "The model is damaged: it has no classes.");
  require(out.cost.empty() || out.cost.size == classes * classes,
          "`cost` must have a row and a column per class.");
  require(out.cutoff_class <= classes, "`cutoff` names no class.");
}

void finish_tile(ScoreTile scores, Index begin, Index rows,
                 const VectorOps& ops, const Prediction& out) {
  using Type = Prediction::Type;
  if (out.type != Type::kLogJoint) {
    require(ops.softmax(scores, out.type == Type::kLogProb), kNotFinite);
  }
  if (out.type != Type::kClass) {
    copy_out(scores, begin, rows, out.matrix);
  } else if (out.cost.empty()) {
    if (out.cutoff_class > 0) {
      apply_cutoff(scores.of_class(out.cutoff_class - 1), scores.rows,
                   out.cutoff);
    }
    pick_best(scores, out.classes + begin);
  } else {
    pick_cheapest(scores, out.cost, out.classes + begin);
  }
}

// Copies the row's first score, which keeps R's NA apart from NaN.
void leave_missing(Index row, Index rows, Span<const double> scores,
                   const Prediction& out) {
  if (out.classes != nullptr) out.classes[row] = kMissingInt;
  for (Index i = row; out.matrix != nullptr && i < scores.size; i += rows) {
    out.matrix[i] = scores[row];
  }
}

// A tile's scores stay in the first cache. But a tile brings in the whole table
// of each curve and pair, so with those it is as long as the second allows.
Index rows_per_tile(const std::vector<Group>& groups, Index classes) {
  constexpr Index kMostScores = 1 << 14;
  constexpr Index kMostTiles = 8;
  const bool has_tables =
      std::any_of(groups.begin(), groups.end(), [](const Group& group) {
        return std::holds_alternative<PiecewiseTerms>(group.terms.shape) ||
               std::holds_alternative<BinnedTerms>(group.terms.shape);
      });
  const Index tiles = has_tables ? kMostScores / (kTileRows * classes) : 1;
  return kTileRows * std::clamp<Index>(tiles, 1, kMostTiles);
}

// Adds the features that the plan scores a tile at a time.
void add_tiled(const std::vector<Group>& groups, const SparsePlan& plan,
               TermScorer& scorer, Index begin, ScoreTile tile,
               Workers& workers, Findings& found) {
  for (Index g = 0; g < length(groups); ++g) {
    const auto& [terms, table] = groups[g];
    if (const auto* binned = std::get_if<BinnedTerms>(&terms.shape)) {
      for (const Index axis :
           scorer.binned().add(*binned, table, begin, tile)) {
        found[{g, axis}] |= kFoundInfinite;
      }
      continue;
    }
    for (const Index j : plan.tiled_features(g)) {
      if (j % 256 == 255) workers.checkpoint();
      const int bits = scorer.add(terms, j, table, j, begin, tile);
      if (bits != 0) found[{g, j}] |= bits;
    }
  }
}

// Calls visit(scorer, begin, end) for each tile's worth of the rows.
template <typename Visit>
void each_tile(Index rows, Index classes, Workers& workers,
               const Visit& visit) {
  constexpr Index kTaskRows = 32 * kTileRows;
  const auto visit_tiles = [&](Index task) {
    const Index end = std::min(rows, (task + 1) * kTaskRows);
    TermScorer scorer(classes, std::min(rows, kTileRows), workers.ops());
    for (Index begin = task * kTaskRows; begin < end; begin += kTileRows) {
      workers.checkpoint();
      visit(scorer, begin, std::min(begin + kTileRows, end));
    }
  };
  workers.run(ceil_div(rows, kTaskRows), static_cast<double>(rows * classes),
              visit_tiles);
}

}  // namespace

Findings score_rows(const std::vector<Group>& groups, Index rows,
                    Span<const double> offset, Workers& workers,
                    const Prediction& out, const Imputation& imputation) {
  const Index classes = offset.size;
  check_request(out, classes);
  for (const Group& group : groups) {
    group.terms.check(classes, group.table.features());
    require(group.table.rows() == rows, "The data's columns differ in length.");
  }
  imputation.check(groups, classes);
  const SparsePlan plan(groups, offset, workers);

  // A row's score does not depend on its neighbours, so the borders between
  // tasks can follow the number of threads.
  // Each task of a sparse matrix starts with a search in every column, so there
  // are few of them.
  const Index tasks =
      workers.threads() * (plan.parts().empty() ? kTasksPerThread : 1);
  const Index tile_rows = rows_per_tile(groups, classes);
  const Index block_rows = plan.block_rows(tile_rows, workers.threads());
  const Index task_rows = std::max(kTileRows / 2, ceil_div(rows, tasks));
  std::vector<Findings> by_task(ceil_div(rows, task_rows));
  const auto score_task = [&](Index task) {
    const Index first = task * task_rows;
    const Index end = std::min(rows, first + task_rows);
    TermScorer scorer(classes, std::min(end - first, tile_rows), workers.ops());
    SparseScorer sparse(plan, first, workers, by_task[task]);
    for (Index block = first; block < end; block += block_rows) {
      const Index block_end = std::min(end, block + block_rows);
      sparse.score_block(block, block_end);
      for (Index begin = block; begin < block_end; begin += tile_rows) {
        workers.checkpoint();
        const ScoreTile tile = scorer.start_tile(
            std::min(tile_rows, block_end - begin), plan.offset());
        add_tiled(groups, plan, scorer, begin, tile, workers, by_task[task]);
        sparse.add_to(begin, tile);
        imputation.add(groups, begin, tile);
        if (out.blank_rows != nullptr) {
          *out.blank_rows += count_blank(tile, offset);
        }
        finish_tile(tile, begin, rows, workers.ops(), out);
      }
    }
  };
  workers.run(length(by_task), plan.cells(rows) * static_cast<double>(classes),
              score_task);
  Findings found;
  for (const Findings& own : by_task) {
    for (const auto& [place, bits] : own) found[place] |= bits;
  }
  return found;
}

void finish_scores(Span<const double> scores, Index classes, Workers& workers,
                   const Prediction& out) {
  check_request(out, classes);
  const Index rows = scores.size / classes;
  const auto finish = [&](TermScorer& scorer, Index begin, Index end) {
    const ScoreTile tile = scorer.start_tile(end - begin, {});
    for (Index k = 0; k < classes; ++k) {
      const double* column = &scores[k * rows];
      std::transform(column + begin, column + end, tile.of_class(k),
                     [](double x) { return std::isnan(x) ? 0 : x; });
    }
    finish_tile(tile, begin, rows, workers.ops(), out);
    for (Index i = begin; i < end; ++i) {
      if (std::isnan(scores[i])) leave_missing(i, rows, scores, out);
    }
  };
  each_tile(rows, classes, workers, finish);
}

void score_values(const Terms& terms, Index features, Span<const int> feature,
                  const Table& values, Index classes, Workers& workers,
                  double* out) {
  const Index rows = values.rows();
  const auto* binned = std::get_if<BinnedTerms>(&terms.shape);
  terms.check(classes, binned == nullptr ? features : length(binned->axes));
  require(binned == nullptr || length(binned->terms) == features,
          "The model is damaged: its terms do not match their names.");
  require(classes > 0 && values.features() == 1 &&
              (feature.size == 1 || feature.size == rows),
          "Each value needs one feature.");
  const auto feature_of = [&](Index row) -> Index {
    return feature[feature.size == 1 ? 0 : row];
  };
  const auto score_runs = [&](TermScorer& scorer, Index begin, Index end) {
    for (Index next = begin; begin < end; begin = next) {
      const Index j = feature_of(begin);
      require(j >= 1 && j <= features, "A value names no feature.");
      while (next < end && feature_of(next) == j) ++next;
      const ScoreTile tile = scorer.start_tile(next - begin, {});
      scorer.add(terms, j - 1, values, 0, begin, tile);
      copy_out(tile, begin, rows, out);
    }
  };
  each_tile(rows, classes, workers, score_runs);
}

}  // namespace nbayes
