// Intra-class correlations: how alike two observations of one cluster are, from
// 0 if no more than any two, to 1 if they are equal.
#ifndef NBAYES_CORE_CLUSTERS_CORRELATION_H_
#define NBAYES_CORE_CLUSTERS_CORRELATION_H_

#include "core/clusters/columns.h"

namespace nbayes {

class Clusters {
 public:
  // By row: its `cluster`, and the `count` of observations that it stands for.
  // A row of count 0 is in none.
  Clusters(Span<const int> cluster, Span<const double> count);

  // Of the indicators of the levels, pooled. A level is -1 or more.
  double of_levels(const std::vector<double>& level) const;
  // Clusters may differ in mean or in spread, and this gives the larger.
  double of_numbers(std::vector<double> x) const;
  // By feature. Those of a text get 1.
  std::vector<double> of_columns(const RowColumns& columns,
                                 Workers& workers) const;

 private:
  // Of one cluster's deviations from the overall mean.
  struct Squares {
    double of_sum = 0;
    double summed = 0;
  };
  template <typename Measure>
  double correlation(const Measure& squares_of) const;
  double centred_correlation(std::vector<double>& x) const;

  Span<const double> count_;
  double total_ = 0;
  std::vector<int> rows_;     // Those that count, by cluster.
  std::vector<Index> start_;  // Where each cluster starts, and the last ends.
};

}  // namespace nbayes

#endif  // NBAYES_CORE_CLUSTERS_CORRELATION_H_
