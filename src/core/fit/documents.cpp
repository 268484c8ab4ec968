#include "core/fit/documents.h"

#include <algorithm>
#include <numeric>
#include <type_traits>

namespace nbayes {
namespace {

// Counts are held below this, so that sums of their squares fit a float.
constexpr double kLargestCount = 1e12;

// Calls visit(row, count) for each of a feature's counts above zero.
template <typename Visit>
void each_count(const Table& table, Index feature, std::vector<double>& buffer,
                const Visit& visit) {
  const Column column = table.column(feature);
  const bool stored = column.kind == Column::Kind::kSparse;
  if (table.is_sparse() && !stored) return;
  const Index size = stored ? column.size : table.rows();
  if (!stored) buffer.resize(size);
  const double* x =
      stored ? column.real : table.read(feature, 0, size, buffer.data());
  for (Index i = 0; i < size; ++i) {
    if (x[i] > 0 && x[i] < kInfinity)
      visit(stored ? column.integer[i] : i, x[i]);
  }
}

// A run of lanes whose length the compiler knows, so that it stays in
// registers.
template <typename Pack, Index kPacks>
struct Run {
  static constexpr Index kWidth = std::is_same_v<Pack, float> ? 1 : 4;

  static void multiply(Span<const Documents::Entry> row, const float* by_term,
                       Index lanes, float* out) {
    Pack sum[kPacks] = {};
    for (const Documents::Entry entry : row) {
      const float* own = by_term + entry.term * lanes;
#pragma GCC unroll 8
      for (Index p = 0; p < kPacks; ++p) {
        sum[p] += entry.count * load<Pack>(own + p * kWidth);
      }
    }
#pragma GCC unroll 8
    for (Index p = 0; p < kPacks; ++p) store(out + p * kWidth, sum[p]);
  }

  static void scatter(Span<const Documents::Entry> row, const float* factor,
                      Index lanes, float* by_term, bool square) {
    Pack packs[kPacks];
#pragma GCC unroll 8
    for (Index p = 0; p < kPacks; ++p)
      packs[p] = load<Pack>(factor + p * kWidth);
    for (const Documents::Entry entry : row) {
      float* own = by_term + entry.term * lanes;
      const float count = square ? entry.count * entry.count : entry.count;
#pragma GCC unroll 8
      for (Index p = 0; p < kPacks; ++p) {
        store(own + p * kWidth,
              load<Pack>(own + p * kWidth) + count * packs[p]);
      }
    }
  }
};

// Calls visit(run, first lane) for runs that cover the lanes from `first` on.
template <Index kPacks = 8, typename Visit>
void each_run(Index lanes, const Visit& visit, Index first = 0) {
  if constexpr (kPacks == 0) {
    if (first < lanes) visit(Run<float, 1>{}, first);
  } else {
    for (; first + 4 * kPacks <= lanes; first += 4 * kPacks) {
      visit(Run<Four, kPacks>{}, first);
    }
    each_run<kPacks - 1>(lanes, visit, first);
  }
}

}  // namespace

Documents::Documents(const Table& table, bool presence, Workers& workers)
    : start_(table.rows() + 1, 1), feature_(1, -1) {
  std::vector<double> buffer;
  for (Index j = 0; j < table.features(); ++j) {
    if (j % 256 == 0) workers.checkpoint();
    table.check_sparse_column(j);
    Index held = 0;
    Index last = 0;
    each_count(table, j, buffer, [&](Index i, double /*count*/) {
      ++start_[i];
      ++held;
      last = i;
    });
    if (held == 1) --start_[last];
    if (held > 1) feature_.push_back(j);
  }
  // Each row fills from its end, which leaves `start_` at its start.
  start_.back() = 0;
  std::partial_sum(start_.begin(), start_.end(), start_.begin());
  entries_.resize(start_.back());
  for (Index term = terms() - 1; term > 0; --term) {
    if (term % 256 == 0) workers.checkpoint();
    each_count(table, feature_[term], buffer, [&](Index i, double count) {
      entries_[--start_[i]] = {
          static_cast<int>(term),
          static_cast<float>(presence ? 1 : std::min(count, kLargestCount))};
    });
  }
  for (Index i = 0; i < rows(); ++i) entries_[--start_[i]] = {0, 1};
}

void Documents::multiply(Index i, const float* by_term, Index lanes,
                         float* out) const {
  each_run(lanes, [&](auto run, Index k) {
    decltype(run)::multiply(row(i), by_term + k, lanes, out + k);
  });
}

void Documents::scatter(Index i, const float* factor, Index lanes,
                        float* by_term, bool square) const {
  each_run(lanes, [&](auto run, Index k) {
    decltype(run)::scatter(row(i), factor + k, lanes, by_term + k, square);
  });
}

}  // namespace nbayes
