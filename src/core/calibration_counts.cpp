#include <algorithm>
#include <array>
#include <cmath>

#include "calibration.h"

namespace nbayes {
namespace {

constexpr Index kTileRows = 1024;

// The last of the first `pieces` knots at or below each value, or else the
// first. All values take each step together, so that their loads overlap.
void find_pieces(const double* knots, Index pieces, Span<const double> x,
                 int* piece) {
  std::fill_n(piece, x.size, 0);
  for (Index left = pieces; left > 1; left -= left / 2) {
    const int half = static_cast<int>(left / 2);
    for (Index i = 0; i < x.size; ++i) {
      piece[i] += half & -static_cast<int>(knots[piece[i] + half] <= x[i]);
    }
  }
}

}  // namespace

void knot_counts(const Table& table, const Labels& labels,
                 Span<const double> knots, const std::vector<Index>& first,
                 Workers& workers, double* counts) {
  require(length(first) == table.features() + 1 && first.back() == knots.size,
          "Each numeric feature needs its knots.");
  const Index classes = labels.classes;
  const Index rows = table.rows();
  const auto count_column = [&](Index j) {
    const Index size = first[j + 1] - first[j];
    if (size < 2) return;
    table.check_sparse_column(j);
    const double* own = &knots[first[j]];
    // Private, so that threads share no cache line.
    std::vector<double> tally(size * classes);
    std::array<double, kTileRows> buffer{};
    std::array<int, kTileRows> piece{};
    for (Index begin = 0; begin < rows; begin += kTileRows) {
      workers.checkpoint();
      const Index count = std::min(kTileRows, rows - begin);
      const double* x = table.read(j, begin, count, buffer.data());
      find_pieces(own, size - 1, {x, count}, piece.data());
      for (Index i = 0; i < count; ++i) {
        const Index k = labels.class_of(begin + i);
        if (k < 0 || std::isnan(x[i])) continue;
        const Index left = piece[i];
        const double share = std::clamp(
            (x[i] - own[left]) / (own[left + 1] - own[left]), 0.0, 1.0);
        const double weight = labels.weight_of(begin + i);
        tally[left * classes + k] += weight * (1 - share);
        tally[(left + 1) * classes + k] += weight * share;
      }
    }
    std::copy(tally.begin(), tally.end(), counts + first[j] * classes);
  };
  workers.run(table.features(),
              10 * static_cast<double>(rows * table.features()), count_column);
}

}  // namespace nbayes
