// Knots, and where the rows fall among them.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/data/search.h"
#include "core/fit/calibration.h"

namespace nbayes {
namespace {

constexpr Index kTileRows = 1024;
constexpr Index kQuantileSteps = 48;
constexpr Index kEvenSteps = 48;
constexpr Index kMostSorted = 2048;

// Quantiles follow the bulk of the values, and an even grid fills the gaps.
std::vector<double> choose_knots(const double* x, Index rows) {
  std::vector<double> sorted;
  double least = kInfinity;
  double most = -kInfinity;
  const Index step = ceil_div(std::max<Index>(rows, 1), kMostSorted);
  for (Index i = 0, wait = 0; i < rows; ++i) {
    if (!std::isfinite(x[i])) continue;
    least = std::min(least, x[i]);
    most = std::max(most, x[i]);
    if (wait-- > 0) continue;
    sorted.push_back(x[i]);
    wait = step - 1;
  }
  if (!(least < most) || !std::isfinite(most - least)) return {0};
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> knots = {least};
  const auto reach = [&](double next) {
    const double last = knots.back();
    const double gap = (most - least) / kEvenSteps;
    // Knots that differ by rounding alone would make a slope out of nothing.
    if (next - last <= 1e-13 * std::abs(next)) return;
    const auto pieces = static_cast<Index>((next - last) / gap + 0.7);
    for (Index p = 1; p < pieces; ++p) {
      const double between = last + (next - last) * static_cast<double>(p) /
                                        static_cast<double>(pieces);
      if (between > knots.back() && between < next) knots.push_back(between);
    }
    knots.push_back(next);
  };
  for (Index q = 1; q < kQuantileSteps; ++q) {
    const Index rank = (length(sorted) - 1) * q + kQuantileSteps / 2;
    reach(sorted[rank / kQuantileSteps]);
  }
  reach(most);
  return knots;
}

// Calls visit(i, left, share) for each value that is not missing: it lies
// `share` of the way from knot `left` to the next. There are at least 2 knots.
template <typename Visit>
void each_place(Span<const double> knots, const double* x, Index count,
                const Visit& visit) {
  const auto run = [&](const double* values, Index begin, Index size) {
    const auto piece = find_pieces(knots.data, knots.size - 1, values);
    for (Index s = 0; s < size; ++s) {
      if (std::isnan(values[s])) continue;
      const double* left = &knots[piece[s]];
      const double share = (values[s] - left[0]) / (left[1] - left[0]);
      visit(begin + s, piece[s], std::max(std::min(share, 1.0), 0.0));
    }
  };
  const Index whole = count - count % kSearches;
  for (Index i = 0; i < whole; i += kSearches) run(x + i, i, kSearches);
  std::array<double, kSearches> rest{};
  std::copy(x + whole, x + count, rest.begin());
  run(rest.data(), whole, count - whole);
}

}  // namespace

void Sample::check() const {
  bool whole = labels.classes > 0 && labels.code.size == rows() &&
               labels.weight.size == rows();
  for (Index i = 0; whole && i < rows(); ++i) {
    whole = labels.class_of(i) >= 0 && fold[i] >= 1 && fold[i] <= kFolds;
  }
  require(whole, "Each sampled row needs a class, a weight and a fold.");
}

TermLayout::TermLayout(const Sample& sample)
    : classes(sample.classes()),
      columns(classes == 2 ? 1 : classes),
      stride(padded_floats(sample.rows())) {
  sample.check();
}

void Cells::check(const Sample& sample) const {
  const Index rows = sample.rows();
  bool whole = !first.empty() && first.back() == knots.size &&
               counts.size == knots.size * sample.classes() &&
               place.size == rows * features();
  for (Index j = 0; whole && j < features(); ++j) {
    const auto last = static_cast<double>(size(j) - 1);
    for (Index i = j * rows; i < (j + 1) * rows; ++i) {
      whole = whole && !(place[i] < 0 || place[i] > last);
    }
  }
  require(whole, "The cells, their counts and the rows do not fit together.");
}

std::vector<std::vector<double>> place_rows(const Features& data,
                                            Workers& workers, double* place) {
  const Index rows = data.table.rows();
  std::vector<std::vector<double>> knots(data.table.features());
  const auto place_column = [&](Index j) {
    data.table.check_sparse_column(j);
    double* own = place + j * rows;
    if (!data.levels.empty()) {
      data.read(j, 0, rows, own);
      knots[j].assign(data.levels[j], kNaN);
      return;
    }
    std::vector<double> buffer(rows);
    const double* x = data.read(j, 0, rows, buffer.data());
    knots[j] = choose_knots(x, rows);
    std::fill_n(own, rows, kNaN);
    if (length(knots[j]) < 2) return;
    each_place({knots[j].data(), length(knots[j])}, x, rows,
               [&](Index i, Index left, double share) {
                 own[i] = static_cast<double>(left) + share;
               });
  };
  workers.run(length(knots), 20 * static_cast<double>(rows * length(knots)),
              place_column);
  return knots;
}

void knot_counts(const Table& table, const Labels& labels,
                 Span<const double> knots, const std::vector<Index>& first,
                 Workers& workers, double* counts) {
  require(length(first) == table.features() + 1 && first.back() == knots.size,
          "Each numeric feature needs its knots.");
  const Index classes = labels.classes;
  const Index rows = table.rows();
  const auto count_column = [&](Index j) {
    const Span<const double> own{knots.data + first[j],
                                 first[j + 1] - first[j]};
    if (own.size < 2) return;
    table.check_sparse_column(j);
    // Private, so that threads share no cache line.
    std::vector<double> tally(own.size * classes);
    std::array<double, kTileRows> buffer{};
    for (Index begin = 0; begin < rows; begin += kTileRows) {
      workers.checkpoint();
      const Index count = std::min(kTileRows, rows - begin);
      each_place(own, table.read(j, begin, count, buffer.data()), count,
                 [&](Index i, Index left, double share) {
                   const Index k = labels.class_of(begin + i);
                   if (k < 0) return;
                   const double weight = labels.weight_of(begin + i);
                   tally[left * classes + k] += weight * (1 - share);
                   tally[(left + 1) * classes + k] += weight * share;
                 });
    }
    std::copy(tally.begin(), tally.end(), counts + first[j] * classes);
  };
  workers.run(table.features(),
              10 * static_cast<double>(rows * table.features()), count_column);
}

}  // namespace nbayes
