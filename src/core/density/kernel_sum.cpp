#include <algorithm>
#include <cmath>

#include "core/density/kernel.h"

namespace nbayes {
namespace {

constexpr double kPi = 3.14159265358979323846;
constexpr double kSqrtHalf = 0.70710678118654752440;
// The values left out of a Gaussian sum add less than this share to it.
constexpr double kNeglectedShare = 1e-5;

// The density on (-1, 1) of a compact kernel.
double compact_density(Kernel kernel, double u) {
  switch (kernel) {
    case Kernel::kEpanechnikov:
      return 0.75 * (1 - u * u);
    case Kernel::kTriangular:
      return 1 - std::abs(u);
    case Kernel::kBiweight:
      return 15.0 / 16 * (1 - u * u) * (1 - u * u);
    case Kernel::kCosine:
      return (1 + std::cos(kPi * u)) / 2;
    case Kernel::kOptcosine:
      return kPi / 4 * std::cos(kPi * u / 2);
    default:
      return 0.5;
  }
}

// The variances of those, in the order of Kernel. The Gaussian's is not read.
constexpr double kVariance[] = {1,
                                1.0 / 5,
                                1.0 / 3,
                                1.0 / 6,
                                1.0 / 7,
                                1.0 / 3 - 2 / (kPi * kPi),
                                1 - 8 / (kPi * kPi)};

}  // namespace

KernelSum::KernelSum(Span<const double> values, Span<const double> weights,
                     double width, Kernel shape, const VectorOps& ops)
    : at(values), weight(weights), bandwidth(width), kernel(shape), ops_(ops) {
  bool valid = at.size > 0 && at.size == weight.size && bandwidth > 0 &&
               std::isnormal(bandwidth);
  for (Index i = 0; valid && i < at.size; ++i) {
    valid =
        std::isfinite(at[i]) && weight[i] > 0 && (i == 0 || at[i - 1] <= at[i]);
    total_ += weight[i];
  }
  require(valid && std::isfinite(total_),
          "The model is damaged: a kernel's bins or bandwidth are not valid.");
}

double KernelSum::reach() const {
  return bandwidth / std::sqrt(kVariance[static_cast<int>(kernel)]);
}

Index KernelSum::first_from(double x) const {
  return std::lower_bound(at.begin(), at.end(), x) - at.data;
}

double KernelSum::log_density(double x) const {
  return kernel == Kernel::kGaussian ? gaussian_log_sum(x) : compact_log_sum(x);
}

// The nearest value's term is factored out, so the sum cannot underflow.
double KernelSum::gaussian_log_sum(double x) const {
  Index nearest = first_from(x);
  if (nearest == at.size ||
      (nearest > 0 && x - at[nearest - 1] < at[nearest] - x)) {
    --nearest;
  }
  const double distance = x - at[nearest];
  const double z = distance / bandwidth;
  const double margin =
      2 * std::log(total_ / weight[nearest] / kNeglectedShare);
  const double radius = bandwidth * std::sqrt(z * z + margin);
  const Index begin = std::min(nearest, first_from(x - radius));
  const Index end = std::max(nearest + 1, first_from(x + radius));
  const double sum =
      ops_.gaussian_sum(at.data + begin, weight.data + begin, end - begin, x,
                        distance, kSqrtHalf / bandwidth);
  return std::log(sum / total_ / (bandwidth * std::sqrt(2 * kPi))) - z * z / 2;
}

double KernelSum::compact_log_sum(double x) const {
  const double half_width = reach();
  double sum = 0;
  for (Index i = first_from(x - half_width);
       i < at.size && at[i] <= x + half_width; ++i) {
    const double u = (x - at[i]) / half_width;
    if (std::abs(u) < 1) sum += weight[i] * compact_density(kernel, u);
  }
  return std::log(sum / total_ / half_width);
}

}  // namespace nbayes
