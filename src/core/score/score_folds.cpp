#include <algorithm>

#include "core/score/score.h"
#include "core/stats/statistics.h"

namespace nbayes {
namespace {

constexpr Index kTileRows = 512;
// A stretch gives each fold most of a tile, and stays in the cache while the
// folds take turns on it.
constexpr Index kRowsPerFold = 448;

// Scores the 1-based `rows`, at most a tile of them, with one fold's model.
void score_selection(const FoldModel& model, std::vector<Table>& tables,
                     Span<const int> rows, TermScorer& scorer,
                     Span<double> scores) {
  const ScoreTile tile = scorer.start_tile(rows.size, model.offset);
  for (Index g = 0; g < length(tables); ++g) {
    tables[g].select_rows(rows);
    if (const auto* binned = std::get_if<BinnedTerms>(&model.terms[g].shape)) {
      scorer.binned().add(*binned, tables[g], 0, tile);
      continue;
    }
    for (Index j = 0; j < tables[g].features(); ++j) {
      scorer.add(model.terms[g], j, tables[g], j, 0, tile);
    }
  }
  for (Index k = 0; k < tile.classes; ++k) {
    double* column = scores.data + k * (scores.size / tile.classes);
    for (Index i = 0; i < rows.size; ++i) {
      column[rows[i] - 1] = tile.of_class(k)[i];
    }
  }
}

void check_sizes(const std::vector<FoldModel>& models,
                 const std::vector<Table>& tables, Index rows, Index cells) {
  for (const FoldModel& model : models) {
    require(model.terms.size() == tables.size() && !model.offset.empty() &&
                model.offset.size * rows == cells,
            "A fold's model does not match the data.");
    for (Index g = 0; g < length(tables); ++g) {
      model.terms[g].check(model.offset.size, tables[g].features());
    }
  }
}

}  // namespace

void score_folds(const std::vector<FoldModel>& models,
                 const std::vector<Table>& tables, Span<const int> fold,
                 Workers& workers, Span<double> scores) {
  const Index folds = length(models);
  const Index rows = fold.size;
  require(folds > 0 && rows > 0, "There must be a fold and a row.");
  check_sizes(models, tables, rows, scores.size);
  const Index classes = scores.size / rows;
  const Index stretch = folds * kRowsPerFold;
  const Labels by_fold{fold, {}, folds};
  const auto score_stretch = [&](Index task) {
    ClassOrder order;
    const Index begin = task * stretch;
    order.sort(by_fold, begin, std::min(stretch, rows - begin));
    for (int& row : order.row) row += static_cast<int>(begin + 1);
    std::vector<Table> own = tables;
    TermScorer scorer(classes, kTileRows, workers.ops());
    for (Index f = 0; f < folds; ++f) {
      const Index end = order.start[f + 1];
      for (Index i = order.start[f]; i < end; i += kTileRows) {
        workers.checkpoint();
        const Span<const int> tile{&order.row[i], std::min(kTileRows, end - i)};
        score_selection(models[f], own, tile, scorer, scores);
      }
    }
  };
  workers.run(ceil_div(rows, stretch), static_cast<double>(scores.size),
              score_stretch);
}

}  // namespace nbayes
