// From score terms to predictions, one tile of rows at a time.
#ifndef NBAYES_CORE_SCORE_SCORE_H_
#define NBAYES_CORE_SCORE_SCORE_H_

#include <atomic>
#include <cstdint>
#include <vector>

#include "core/data/table.h"
#include "core/runtime/workers.h"
#include "core/score/imputation.h"

namespace nbayes {

struct Prediction {
  enum class Type : std::uint8_t { kClass, kProb, kLogProb, kLogJoint };
  Type type = Type::kClass;
  int* classes = nullptr;    // For kClass: the 1-based class of each row.
  double* matrix = nullptr;  // Otherwise: rows x classes.
  Span<const double> cost;   // Optional: true class x predicted class.
  // Optional: the 1-based class that is the answer exactly where its
  // probability is at least `cutoff`.
  Index cutoff_class = 0;
  double cutoff = 0;
  // Optional: counts the rows to whose scores no feature added anything.
  std::atomic<Index>* blank_rows = nullptr;
};

// `offset` is each class's score before any feature.
Findings score_rows(const std::vector<Group>& groups, Index rows,
                    Span<const double> offset, Workers& workers,
                    const Prediction& out, const Imputation& imputation = {});

// The predictions of score_rows(), to the bit, from the rows x classes log
// joint scores that it gave. A row of missing scores has a missing result.
void finish_scores(Span<const double> scores, Index classes, Workers& workers,
                   const Prediction& out);

// Scores row i of a one-column table as the 1-based feature[i], and writes the
// rows x classes terms. `features` counts the terms of a binned group.
void score_values(const Terms& terms, Index features, Span<const int> feature,
                  const Table& values, Index classes, Workers& workers,
                  double* out);

struct FoldModel {
  std::vector<Terms> terms;  // One for each table.
  Span<const double> offset;
};

// Writes each row's log joint scores under the model of its 1-based `fold`,
// into a rows x classes matrix. A row with no fold is left as it is. The tables
// are dense.
void score_folds(const std::vector<FoldModel>& models,
                 const std::vector<Table>& tables, Span<const int> fold,
                 Workers& workers, Span<double> scores);

}  // namespace nbayes

#endif  // NBAYES_CORE_SCORE_SCORE_H_
