// A weight per term: ridge logistic regression on each count times the term's
// naive Bayes log ratio (Wang and Manning, 2012). With more than two classes it
// is a softmax, and each class's ratio compares it with all the others.
#ifndef NBAYES_CORE_FIT_WORD_WEIGHTS_H_
#define NBAYES_CORE_FIT_WORD_WEIGHTS_H_

#include "core/data/table.h"
#include "core/runtime/workers.h"

namespace nbayes {

// The observations to score out of fold. A row may be several, and the weight
// that none takes always trains.
struct WordWeightPlan {
  Span<const int> row;        // 1-based.
  Span<const int> fold;       // 1-based.
  Span<const double> weight;  // On the scale of the labels' weights.
  bool presence = false;      // Whether a count that is not zero is taken as 1.
  // Stops once a step promises less than this share of the loss.
  double tolerance = 0;
};

// Writes the held-out rows x classes `scores`, and the classes x features
// `slope` of the fit on all rows. Both leave out the intercept. A term that
// fewer than two of a fit's rows hold has no slope.
void fit_word_weights(const Table& table, const Labels& labels,
                      const WordWeightPlan& plan, Workers& workers,
                      Span<double> scores, Span<double> slope);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_WORD_WEIGHTS_H_
