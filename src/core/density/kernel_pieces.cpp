// Fits a log density with quadratic pieces, halving each until it fits. A lone
// value's log kernel is itself a quadratic, so gaps and tails take few pieces
// however wide they are, where no even grid would do.
#include <algorithm>
#include <cmath>

#include "core/density/kernel.h"

namespace nbayes {
namespace {

// A tenth of the promised error, as a piece is checked at two points only.
constexpr double kTolerance = 5e-4;
// Past this many bandwidths, the outermost value's curvature is close enough.
constexpr double kTailBandwidths = 64;
constexpr Index kMostUnjoined = 256;
constexpr double kRounding = 1e-14;
constexpr double kNarrowestBandwidths = 1.0 / 1024;

// The log density at both ends and the middle of an interval.
struct Interval {
  double from;
  double to;
  double left;
  double middle;
  double right;
};

class PieceFitter {
 public:
  PieceFitter(const KernelSum& sum, Workers& workers)
      : sum_(sum), workers_(workers) {}

  std::vector<Piece> fit() {
    if (sum_.kernel == Kernel::kGaussian) {
      fit_gaussian();
    } else {
      fit_compact();
    }
    return std::move(pieces_);
  }

 private:
  // Starts from cells of a power-of-two lattice, so that the classes of a
  // feature come to share most of their knots.
  void fit_gaussian() {
    const double lowest = sum_.at[0];
    const double highest = sum_.at[sum_.at.size - 1];
    const double margin = kTailBandwidths * sum_.bandwidth;
    const double step =
        std::ldexp(1.0, std::ilogb(highest - lowest + 2 * margin));
    const double first = std::floor((lowest - margin) / step);
    const double last = std::ceil((highest + margin) / step);
    require(std::isfinite(last - first),
            "A kernel's bandwidth is out of scale with its values.");
    add_tail(first * step, lowest);
    const int cells = static_cast<int>(last - first);
    for (int i = 0; i < cells; ++i) {
      const double from = (first + i) * step;
      fit_between(from, from + step, 0);
    }
    add_tail(last * step, highest);
  }

  void add_tail(double origin, double outermost) {
    const double precision = 1 / (sum_.bandwidth * sum_.bandwidth);
    pieces_.push_back({origin, sum_.log_density(origin),
                       (outermost - origin) * precision, -precision / 2});
  }

  // Knots go wherever the density jumps or reaches zero.
  void fit_compact() {
    const Span<const double> at = sum_.at;
    const double reach = sum_.reach();
    const bool jumps = sum_.kernel == Kernel::kRectangular;
    std::vector<double> edges;
    for (Index i = 0; i < at.size; ++i) {
      if (jumps || i == 0 || at[i] - at[i - 1] >= 2 * reach) {
        edges.push_back(at[i] - reach);
      }
      if (jumps || i + 1 == at.size || at[i + 1] - at[i] >= 2 * reach) {
        edges.push_back(at[i] + reach);
      }
    }
    sort_distinct(edges);
    add_flat(edges.front(), -kInfinity);
    for (Index i = 0; i + 1 < length(edges); ++i) {
      const double width = edges[i + 1] - edges[i];
      const double middle = sum_.log_density(edges[i] + width / 2);
      if (jumps || middle == -kInfinity) {
        add_flat(edges[i], middle);
      } else {
        fit_between(edges[i], edges[i + 1], width * 1e-12);
      }
    }
    add_flat(edges.back(), -kInfinity);
  }

  void add_flat(double origin, double value) {
    pieces_.push_back({origin, value, 0, 0});
  }

  void fit_between(double from, double to, double inset) {
    refine({from, to, sum_.log_density(from + inset),
            sum_.log_density(from + (to - from) / 2),
            sum_.log_density(to - inset)});
  }

  void refine(const Interval& part) {
    if (++visits_ % 256 == 0) workers_.checkpoint();
    const double width = part.to - part.from;
    const double centre = part.from + width / 2;
    const double near = part.from + width / 4;
    if (width <= kNarrowestBandwidths * sum_.bandwidth ||
        !(near > part.from && near < centre)) {
      add_flat(part.from, part.middle);
      return;
    }
    const double first = sum_.log_density(near);
    const double third = sum_.log_density(centre + width / 4);
    if (fits(part, first, third)) {
      const double bend = 2 * (part.left - 2 * part.middle + part.right);
      pieces_.push_back({part.from, part.left,
                         (part.right - part.left - bend) / width,
                         bend / width / width});
      return;
    }
    refine({part.from, centre, part.left, first, part.middle});
    refine({centre, part.to, part.middle, third, part.right});
  }

  // Whether the quadratic through the ends and the middle meets the density at
  // the quarter points, on an interval too simple to hide anything between.
  bool fits(const Interval& part, double first, double third) const {
    const Span<const double> at = sum_.at;
    const Index begin = sum_.first_from(part.from);
    const Index inside = sum_.first_from(part.to) - begin;
    const double bandwidths = (part.to - part.from) / sum_.bandwidth;
    if (inside > 0 && bandwidths > (inside > 1 ? 2 : 1024)) return false;
    double z = 0;
    if (inside == 0 && sum_.kernel == Kernel::kGaussian) {
      const double behind = begin > 0 ? part.from - at[begin - 1] : kInfinity;
      const double ahead = begin < at.size ? at[begin] - part.to : kInfinity;
      z = std::min(behind, ahead) / sum_.bandwidth;
    }
    const double tolerance = kTolerance * (1 + z * z);
    // A piece is stated from its left end, where a huge value would round away
    // its digits at the other.
    if (std::abs(part.left) * kRounding > tolerance) return false;
    const double shared = 0.75 * part.middle;
    return std::abs(shared + (3 * part.left - part.right) / 8 - first) <=
               tolerance &&
           std::abs(shared + (3 * part.right - part.left) / 8 - third) <=
               tolerance;
  }

  const KernelSum& sum_;
  Workers& workers_;
  std::vector<Piece> pieces_;
  Index visits_ = 0;
};

}  // namespace

std::vector<Piece> fit_pieces(const KernelSum& sum, Workers& workers) {
  const Span<const double> at = sum.at;
  // Past this, squared distances overflow and no piece would ever fit.
  require((at[at.size - 1] - at[0]) / sum.bandwidth < 1e150 &&
              std::isnormal(sum.bandwidth * sum.bandwidth),
          "A kernel's bandwidth is out of scale with its values. "
          "Rescale the column, or choose another `bw`.");
  if (at.size <= kMostUnjoined) return PieceFitter(sum, workers).fit();
  // Bins are finer than this bandwidth needs, for the sake of later merges.
  // The Gaussian is smooth enough for cells twice as wide, which change its log
  // density by under (1 + z^2) / 2000.
  const double widen = sum.kernel == Kernel::kGaussian ? 2 : 1;
  Sample cells;
  join_cells(at, sum.weight,
             lattice_step(widen * sum.bandwidth / kCellsPerBandwidth), cells);
  const KernelSum joined(view(cells.at), view(cells.weight), sum.bandwidth,
                         sum.kernel, workers.ops());
  return PieceFitter(joined, workers).fit();
}

std::vector<double> shared_knots(Span<const std::vector<Piece>> classes) {
  std::vector<double> knots;
  for (Index k = 0; k < classes.size; ++k) {
    for (const Piece& piece : classes[k]) knots.push_back(piece.origin);
  }
  sort_distinct(knots);
  // The first knot stands twice: once for the piece that runs leftwards.
  const double first = knots.front();
  knots.insert(knots.begin(), first);
  knots.shrink_to_fit();
  return knots;
}

void restate_pieces(Span<const std::vector<Piece>> classes,
                    const std::vector<double>& knots, double* coefficients) {
  const Index count = classes.size;
  for (Index k = 0; k < count; ++k) {
    const std::vector<Piece>& pieces = classes[k];
    Index current = 0;
    for (Index i = 0; i < length(knots); ++i) {
      while (i > 0 && current + 1 < length(pieces) &&
             pieces[current + 1].origin <= knots[i]) {
        ++current;
      }
      const Piece& piece = pieces[current];
      const double t = knots[i] - piece.origin;
      double* out = coefficients + 3 * count * i + k;
      out[0] = piece.value + t * (piece.slope + t * piece.curvature);
      out[count] = piece.slope + 2 * t * piece.curvature;
      out[2 * count] = piece.curvature;
    }
  }
}

}  // namespace nbayes
