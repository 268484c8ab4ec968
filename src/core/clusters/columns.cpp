#include "core/clusters/columns.h"

#include <array>
#include <numeric>
#include <utility>

namespace nbayes {
namespace {

// A sparse table is read by column only if filling in its zeros costs little.
constexpr Index kMostSparseColumns = 256;
constexpr Index kMostCellsPerStored = 32;

// For each row, a whole number that only equal rows share.
std::vector<double> fingerprints(const Table& sparse, Workers& workers) {
  std::vector<std::uint64_t> hash(sparse.rows());
  for (Index j = 0; j < sparse.features(); ++j) {
    if (j % RowColumns::kTileRows == 0) workers.checkpoint();
    const Column stored = sparse.column(j);
    for (Index e = 0; e < stored.size; ++e) {
      if (stored.real[e] == 0) continue;
      hash[stored.integer[e]] += hash_cell(stored.real[e], j);
    }
  }
  std::vector<double> prints(hash.size());
  for (Index i = 0; i < length(hash); ++i) {
    prints[i] = static_cast<double>(hash[i] >> 11U);
  }
  return prints;
}

}  // namespace

void RowColumns::add(Table table, const std::vector<int>& levels,
                     Workers& workers) {
  const Index features = table.features();
  require(table.rows() == rows_, "The data and the classes differ in length.");
  require(levels.empty() || length(levels) == features,
          "Each feature needs its levels.");
  const Index before = std::exchange(features_, features_ + features);
  if (table.is_sparse()) {
    for (Index j = 0; j < features; ++j) table.check_sparse_column(j);
    if (features > kMostSparseColumns ||
        features * rows_ > kMostCellsPerStored * table.sparse().value.size) {
      columns_.push_back({Kind::kText, length(texts_), 0, 0, before});
      texts_.push_back(fingerprints(table, workers));
      return;
    }
  }
  for (Index j = 0; j < features; ++j) {
    columns_.push_back({levels.empty() ? Kind::kNumber : Kind::kLevel,
                        length(tables_), j, levels.empty() ? 0 : levels[j],
                        before + j});
  }
  tables_.push_back(std::move(table));
}

const double* RowColumns::read(Index column, Index begin, Index count,
                               double* buffer) const {
  const Place& place = columns_[column];
  if (place.kind == Kind::kText) return &texts_[place.source][begin];
  const Table& table = tables_[place.source];
  if (place.kind == Kind::kNumber) {
    return table.read(place.feature, begin, count, buffer);
  }
  std::array<int, kTileRows> scratch;  // NOLINT(*-member-init)
  const LevelCodes codes = table.read_levels(place.feature, begin, count,
                                             place.levels, scratch.data());
  for (Index i = 0; i < count; ++i) {
    buffer[i] = static_cast<double>(codes.level(i));
  }
  return buffer;
}

double RowColumns::value(Index column, Index row) const {
  double buffer = 0;
  return *read(column, row, 1, &buffer);
}

std::vector<Index> RowColumns::all() const {
  std::vector<Index> columns(size());
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

std::vector<std::uint64_t> RowColumns::hash_rows(
    const std::vector<Index>& columns, Workers& workers) const {
  constexpr Index kTilesPerTask = 32;
  std::vector<std::uint64_t> hash(rows_);
  const auto hash_tile = [&](Index tile) {
    std::array<double, kTileRows> buffer{};
    const Index begin = tile * kTileRows;
    const Index count = std::min(kTileRows, rows_ - begin);
    for (const Index j : columns) {
      const double* x = read(j, begin, count, buffer.data());
      for (Index i = 0; i < count; ++i) hash[begin + i] += hash_cell(x[i], j);
    }
  };
  workers.run_each(ceil_div(rows_, kTileRows), kTilesPerTask,
                   static_cast<double>(rows_ * length(columns)), hash_tile);
  return hash;
}

}  // namespace nbayes
