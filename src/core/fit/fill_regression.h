// Regressions among the summaries of a fill, within the classes. That is how a
// linear discriminant is refitted without a feature, and it leaves alone the
// features that are independent there, as naive Bayes would.
#ifndef NBAYES_CORE_FIT_FILL_REGRESSION_H_
#define NBAYES_CORE_FIT_FILL_REGRESSION_H_

#include <vector>

#include "core/score/fill.h"

namespace nbayes {

// The class means of some columns, and their covariance within the classes. An
// unknown value counts as its class's mean.
struct WithinClasses {
  // `labels` has weights that count cases, and the columns have NaN if unknown.
  WithinClasses(const std::vector<const double*>& columns,
                const Labels& labels);

  Index size;
  double cases = 0;
  std::vector<double> share;       // Of each class.
  std::vector<double> mean;        // classes x size
  std::vector<double> covariance;  // size x size
};

// The columns that best predict `target`, and then those that could stand in
// for them. Each is `allowed`, and explains a variance of at least `least`.
std::vector<Index> choose_predictors(const WithinClasses& all, Index target,
                                     const std::vector<bool>& allowed,
                                     double least);

// The target's variance, over what is left of it given the best predictors.
double variance_inflation(const WithinClasses& all, Index target);

// Sets the target's weights and constants from the statistics of its predictors
// and, last, of itself. The constants are exact for a linear discriminant.
void regress_patterns(const WithinClasses& own, FillTarget& target);

}  // namespace nbayes

#endif  // NBAYES_CORE_FIT_FILL_REGRESSION_H_
