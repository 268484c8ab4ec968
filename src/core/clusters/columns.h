// The columns of all of a model's sources, as one table in which rows are
// compared.
#ifndef NBAYES_CORE_CLUSTERS_COLUMNS_H_
#define NBAYES_CORE_CLUSTERS_COLUMNS_H_

#include <cmath>
#include <cstdint>
#include <vector>

#include "core/data/table.h"
#include "core/runtime/workers.h"

namespace nbayes {

// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
inline std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27U)) * 0x94D049BB133111EB;
  return x ^ (x >> 31U);
}

// Equal for equal values. All missing values are equal, as are both zeros.
inline std::uint64_t value_bits(double value) {
  return bits_of(std::isnan(value) ? kNaN : value + 0.0);
}

// A row's hash is the sum of those of its cells.
inline std::uint64_t hash_cell(double value, Index column) {
  return scramble(value_bits(value) + (column + 1) * 0x9E3779B97F4A7C15);
}

class RowColumns {
 public:
  // A text, or any wide sparse table, is one column that tells its rows apart.
  enum class Kind : std::uint8_t { kNumber, kLevel, kText };
  static constexpr Index kTileRows = 512;

  explicit RowColumns(Index rows) : rows_(rows) {}

  // `levels` has each feature's number of levels, and is empty for numbers.
  void add(Table table, const std::vector<int>& levels, Workers& workers);

  Index rows() const { return rows_; }
  Index size() const { return length(columns_); }
  Kind kind(Index column) const { return columns_[column].kind; }
  // The first feature that a column holds, among those of all the tables.
  Index feature(Index column) const { return columns_[column].overall; }

  // As Table::read(), for up to kTileRows rows.
  const double* read(Index column, Index begin, Index count,
                     double* buffer) const;
  double value(Index column, Index row) const;

  std::vector<Index> all() const;
  // A hash of each row's values in these columns.
  std::vector<std::uint64_t> hash_rows(const std::vector<Index>& columns,
                                       Workers& workers) const;

 private:
  struct Place {
    Kind kind;
    Index source;  // Among the texts or the tables.
    Index feature;
    Index levels;
    Index overall;
  };

  Index rows_;
  Index features_ = 0;
  std::vector<Place> columns_;
  std::vector<Table> tables_;
  std::vector<std::vector<double>> texts_;
};

}  // namespace nbayes

#endif  // NBAYES_CORE_CLUSTERS_COLUMNS_H_
