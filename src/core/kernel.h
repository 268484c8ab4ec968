// Kernel densities: bins as the statistics, the kernel sum over them, and the
// quadratic pieces that stand in for its logarithm when rows are scored.
#ifndef NBAYES_CORE_KERNEL_H_
#define NBAYES_CORE_KERNEL_H_

#include <cstdint>
#include <vector>

#include "table.h"
#include "workers.h"

namespace nbayes {

// Values of one class in one column. An empty `weight` means 1 each.
struct Sample {
  std::vector<double> at;
  std::vector<double> weight;

  double weight_of(Index i) const { return weight.empty() ? 1 : weight[i]; }

  // Calls visit(i, value, weight), with the test for weights outside the loop.
  template <typename Visit>
  void each(const Visit visit) const {
    const double* x = at.data();
    const double* w = weight.data();
    const Index count = length(at);
    if (weight.empty()) {
      for (Index i = 0; i < count; ++i) visit(i, x[i], 1.0);
    } else {
      for (Index i = 0; i < count; ++i) visit(i, x[i], w[i]);
    }
  }
};

// The occupied cells of a lattice, in order, each as its weight and the mean
// of its values. Bins are a sample too, so merging is binning them again.
struct Bins {
  Sample cells;
  double iqr = 0;  // Of the values that were binned, by R's quantile type 7.
};

// The lattice is much finer than min(bandwidth, per_iqr * IQR), and its step
// is a power of two, so the lattices of different fits nest.
struct LatticeRule {
  double bandwidth;
  double per_iqr;
};

Bins bin_sample(const Sample& sample, LatticeRule rule);

// The bins of each class and feature, with the class varying fastest.
std::vector<Bins> bin_table(const Table& table, const Labels& labels,
                            const std::vector<LatticeRule>& rules,
                            Workers& workers);

// In the order of stats::density()'s `kernel`.
enum class Kernel : std::uint8_t {
  kGaussian,
  kEpanechnikov,
  kRectangular,
  kTriangular,
  kBiweight,
  kCosine,
  kOptcosine
};

class KernelSum {
 public:
  // `at` ascends. `bandwidth` is the kernel's standard deviation.
  KernelSum(Span<const double> at, Span<const double> weight, double bandwidth,
            Kernel kernel, const VectorOps& ops);

  // -Inf where a compact kernel gives zero, and finite for the Gaussian.
  double log_density(double x) const;

  Span<const double> at() const { return at_; }
  double bandwidth() const { return bandwidth_; }
  Kernel kernel() const { return kernel_; }
  double reach() const;  // Half the width of a compact kernel.
  Index first_from(double x) const;

 private:
  double gaussian_log_sum(double x) const;
  double compact_log_sum(double x) const;

  Span<const double> at_;
  Span<const double> weight_;
  double bandwidth_;
  Kernel kernel_;
  const VectorOps* ops_;
  double total_ = 0;
};

// From `origin` on, the log density is value + t * (slope + t * curvature),
// with t = x - origin. A first piece runs leftwards from its origin instead.
struct Piece {
  double origin;
  double value;
  double slope;
  double curvature;
};

// With the Gaussian kernel the pieces are within 0.005 * (1 + z^2) of the log
// density, z being the distance to the nearest value in bandwidths.
std::vector<Piece> fit_pieces(const KernelSum& sum, Workers& workers);

// The origins of all the classes' pieces, so that one search serves them all.
std::vector<double> shared_knots(Span<const std::vector<Piece>> classes);

// Writes the classes x 3 x knots coefficients of PiecewiseTerms.
void restate_pieces(Span<const std::vector<Piece>> classes,
                    const std::vector<double>& knots, double* coefficients);

}  // namespace nbayes

#endif  // NBAYES_CORE_KERNEL_H_
