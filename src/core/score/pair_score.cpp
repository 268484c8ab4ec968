#include "core/score/pair_score.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

namespace nbayes {
namespace {

using Two = double __attribute__((vector_size(2 * sizeof(double))));

Two load_two(const double* from) {
  Two two;
  std::memcpy(&two, from, sizeof two);
  return two;
}

struct BinnedPair {
  const int* first;
  const int* second;
  Index height;
  const double* cells;
};

// Adds kPairs pairs in one pass over the scores. `Classes` is an Index or, to
// spare a row the loop, a constant.
template <std::size_t kPairs, typename Classes>
void add_some(const BinnedPair* given, Index rows, Classes classes,
              const double* zeros, double* scores) {
  std::array<BinnedPair, kPairs> pair{};
  std::copy_n(given, kPairs, pair.begin());
  for (Index i = 0; i < rows; ++i, scores += classes) {
    std::array<const double*, kPairs> term{};
#pragma GCC unroll 4
    for (std::size_t p = 0; p < kPairs; ++p) {
      // Negative if either bin is kMissingInt, since cells fit in an int.
      const Index cell = pair[p].first[i] + pair[p].second[i] * pair[p].height;
      term[p] = cell < 0 ? zeros : pair[p].cells + cell * classes;
    }
    Index k = 0;
    for (; k + 2 <= classes; k += 2) {
      Two sum = load_two(scores + k);
#pragma GCC unroll 4
      for (std::size_t p = 0; p < kPairs; ++p) sum += load_two(term[p] + k);
      std::memcpy(scores + k, &sum, sizeof sum);
    }
    if (k < classes) {
      double sum = scores[k];
#pragma GCC unroll 4
      for (std::size_t p = 0; p < kPairs; ++p) sum += term[p][k];
      scores[k] = sum;
    }
  }
}

template <typename Classes>
void add_all(const std::vector<BinnedPair>& pairs, Index rows, Classes classes,
             const double* zeros, double* scores) {
  constexpr Index kAtOnce = 2;
  Index j = 0;
  for (; j + kAtOnce <= length(pairs); j += kAtOnce) {
    add_some<kAtOnce>(&pairs[j], rows, classes, zeros, scores);
  }
  for (; j < length(pairs); ++j) {
    add_some<1>(&pairs[j], rows, classes, zeros, scores);
  }
}

}  // namespace

void PairScorer::add(const GridTerms& terms, const Table& table, Index begin,
                     ScoreTile scores) {
  const Index rows = scores.rows;
  const Index classes = scores.classes;
  bins_.resize(length(terms.axes) * rows);
  for (Index a = 0; a < length(terms.axes); ++a) {
    bin_rows(terms.axes[a], table, a, begin, rows, &bins_[a * rows]);
  }
  std::vector<BinnedPair> pairs(terms.first.size);
  for (Index j = 0; j < length(pairs); ++j) {
    pairs[j] = {&bins_[(terms.first[j] - 1) * rows],
                &bins_[(terms.second[j] - 1) * rows],
                terms.axes[terms.first[j] - 1].size,
                terms.cells.table.data + terms.cells.first[j] * classes};
  }
  zeros_.resize(classes);
  by_row_.resize(classes * rows);
  double* by_row = by_row_.data();
  for (Index k = 0; k < classes; ++k) {
    const double* score = scores.of_class(k);
    for (Index i = 0; i < rows; ++i) by_row[i * classes + k] = score[i];
  }
  if (classes == 2) {
    add_all(pairs, rows, std::integral_constant<Index, 2>(), zeros_.data(),
            by_row);
  } else {
    add_all(pairs, rows, classes, zeros_.data(), by_row);
  }
  for (Index k = 0; k < classes; ++k) {
    double* score = scores.of_class(k);
    for (Index i = 0; i < rows; ++i) score[i] = by_row[i * classes + k];
  }
}

}  // namespace nbayes
