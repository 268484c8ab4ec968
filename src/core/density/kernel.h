// Kernel densities: bins as the statistics, the kernel sum over them, and the
// quadratic pieces that stand in for its logarithm when rows are scored.
#ifndef NBAYES_CORE_DENSITY_KERNEL_H_
#define NBAYES_CORE_DENSITY_KERNEL_H_

#include <cstdint>
#include <vector>

#include "core/data/sort.h"
#include "core/data/table.h"
#include "core/runtime/workers.h"

namespace nbayes {

// The largest power of two up to `step`, or 0 if there is none to divide by.
double lattice_step(double step);

// Adds to `cells` the mean and weight of the ascending values in each cell of a
// lattice. A step of 0 joins nothing.
void join_cells(Span<const double> at, Span<const double> weight, double step,
                Sample& cells);

// Ascending values with their weights. Each is a value of the data, or the mean
// of some that share a cell of a lattice. Bins are a sample too, so merging is
// binning them again, and steps are powers of two, so that the lattices nest.
struct Bins {
  Sample cells;
  double iqr = 0;   // Of the values that were binned, by R's quantile type 7.
  double step = 0;  // Of the lattice; 0 if no distinct values were joined.
};

// The bandwidth will be min(bandwidth, per_iqr * IQR), or more.
struct LatticeRule {
  double bandwidth;
  double per_iqr;
};

// Moving a value to its cell's mean then changes the log density by under
// (1 + z^2) / 8000.
inline constexpr double kCellsPerBandwidth = 32;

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

struct KernelSum {
  // `at` ascends. `bandwidth` is the kernel's standard deviation.
  KernelSum(Span<const double> values, Span<const double> weights, double width,
            Kernel shape, const VectorOps& ops);

  // -Inf where a compact kernel gives zero, and finite for the Gaussian.
  double log_density(double x) const;

  double reach() const;  // Half the width of a compact kernel.
  Index first_from(double x) const;

  const Span<const double> at;
  const Span<const double> weight;
  const double bandwidth;
  const Kernel kernel;

 private:
  double gaussian_log_sum(double x) const;
  double compact_log_sum(double x) const;

  const VectorOps& ops_;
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

#endif  // NBAYES_CORE_DENSITY_KERNEL_H_
