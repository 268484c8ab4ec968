// The passes over rows that calibration makes.
#ifndef NBAYES_CORE_CALIBRATION_H_
#define NBAYES_CORE_CALIBRATION_H_

#include <vector>

#include "table.h"
#include "workers.h"

namespace nbayes {

// Shares each value's weight between the knots on either side of it, and adds
// it to the classes x knots `counts`. Feature j owns the ascending knots
// first[j] to first[j + 1]; a value beyond them goes to the nearest end.
void knot_counts(const Table& table, const Labels& labels,
                 Span<const double> knots, const std::vector<Index>& first,
                 Workers& workers, double* counts);

// Class k scores offset[k] + sum over t of weights[t, k] * terms[row, t, k].
// In both arrays the first index varies fastest.
struct WeightedTerms {
  Span<const double> terms;
  Span<const double> weights;
  Span<const double> offset;
};

// The summed log loss of the softmax of the scores. `gradient` gets its
// derivatives: by the weights, and then by the offsets.
double weighted_log_loss(const WeightedTerms& model, const Labels& labels,
                         Workers& workers, double* gradient);

}  // namespace nbayes

#endif  // NBAYES_CORE_CALIBRATION_H_
