#include "core/score/reasons.h"

#include <algorithm>
#include <cmath>

namespace nbayes {
namespace {

struct Reason {
  double gap;
  int value;
};

bool is_stronger(const Reason& a, const Reason& b) {
  return a.gap > b.gap || (a.gap == b.gap && a.value < b.value);
}

bool all_within(Span<const int> codes, Index most) {
  return std::all_of(codes.data, codes.data + codes.size,
                     [most](int code) { return code >= 1 && code <= most; });
}

}  // namespace

std::vector<int> leading_values(const Evidence& evidence, Index top,
                                Span<double> others) {
  const Index count = evidence.row.size;
  const Index rows = evidence.best.size;
  const Index classes = evidence.classes;
  require(top >= 0 && count < INT_MAX &&
              evidence.values.size == count * classes &&
              evidence.second.size == rows && others.size == rows * classes &&
              all_within(evidence.row, rows) &&
              all_within(evidence.best, classes) &&
              all_within(evidence.second, classes),
          "The evidence does not match its rows and classes.");
  const auto at = [&](Index value, Index k) {
    return evidence.values[k * count + value];
  };

  // A counting sort by row, after which row r ends at end[r].
  std::vector<Index> end(rows + 1);
  for (Index i = 0; i < count; ++i) ++end[evidence.row[i]];
  for (Index r = 0; r < rows; ++r) end[r + 1] += end[r];
  std::vector<Reason> reasons(count);
  for (int i = 0; i < count; ++i) {
    const Index r = evidence.row[i] - 1;
    const double gap =
        at(i, evidence.best[r] - 1) - at(i, evidence.second[r] - 1);
    // NaN has no place in an order, and would break the sort.
    reasons[end[r]++] = {std::isnan(gap) ? -kInfinity : gap, i};
  }

  std::vector<int> kept;
  auto first = reasons.begin();
  for (Index r = 0; r < rows; ++r) {
    const auto last = reasons.begin() + end[r];
    const auto rest = first + std::min<Index>(top, last - first);
    std::partial_sort(first, rest, last, is_stronger);
    for (; first != rest; ++first) kept.push_back(first->value + 1);
    for (; first != last; ++first) {
      for (Index k = 0; k < classes; ++k) {
        others[k * rows + r] += at(first->value, k);
      }
    }
  }
  return kept;
}

}  // namespace nbayes
