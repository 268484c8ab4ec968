// Estimates a fitted model's fill from a sample of its training rows.
#ifndef NBAYES_CORE_FIT_FILL_ESTIMATE_H_
#define NBAYES_CORE_FIT_FILL_ESTIMATE_H_

#include <vector>

#include "core/runtime/workers.h"
#include "core/score/fill.h"

namespace nbayes {

// A piecewise or lookup feature that may be filled.
struct FillCandidate {
  Index group;
  Index feature;
  Index axis;     // Its place among the axes of the model's pairs, or -1.
  bool predicts;  // Whether others may be predicted from it.
};

struct FillEstimate {
  Fill fill;
  std::vector<double> inflation;  // Each candidate's variance inflation factor.
  // By candidate, what its missing values add beside their fill, if it is new.
  std::vector<std::vector<double>> missing_terms;
};

// `groups` hold the sample. Every row has a class, and a weight that counts its
// cases. `offset` is each class's score before any feature.
FillEstimate estimate_fill(const std::vector<Group>& groups,
                           Span<const double> offset, const Labels& labels,
                           const std::vector<FillCandidate>& candidates,
                           Workers& workers);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_FILL_ESTIMATE_H_
