// Non-owning views of the caller's data, and the readers that turn any kind of
// column into a tile of doubles or of level numbers.
#ifndef NBAYES_CORE_TABLE_H_
#define NBAYES_CORE_TABLE_H_

#include <climits>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <vector>

namespace nbayes {

using Index = std::ptrdiff_t;

inline constexpr int kMissingInt = INT_MIN;
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

inline Index ceil_div(Index count, Index size) {
  return (count + size - 1) / size;
}

template <typename Container>
Index length(const Container& items) {
  return static_cast<Index>(items.size());
}

template <typename T>
struct Span {
  T* data = nullptr;
  Index size = 0;
  T& operator[](Index i) const { return data[i]; }
  bool empty() const { return size == 0; }
};

// A compressed-column matrix. Its row numbers are unchecked until
// Table::check_sparse_column() has seen the column.
struct SparseMatrix {
  Span<const int> start;
  Span<const int> row;
  Span<const double> value;
};

struct Column {
  enum class Kind : std::uint8_t { kAbsent, kZeros, kReal, kInteger, kSparse };
  Kind kind = Kind::kAbsent;
  const double* real = nullptr;
  const int* integer = nullptr;  // The row numbers, for kSparse.
  Index size = 0;
  // How an integer column is read as levels: its lowest code, and the 1-based
  // level of each code. With no map, codes are the levels in order.
  int first_code = 1;
  bool mapped = false;
  Span<const int> level_of_code;
};

// The columns that feed one group of features. Feature j reads the 1-based
// column `position[j]`; 0 stands for a column of zeros and kMissingInt for a
// column of missing values.
class Table {
 public:
  static Table of_columns(std::vector<Column> columns, Index rows,
                          Span<const int> position);
  static Table of_matrix(Column cells, Index rows, Index columns,
                         Span<const int> position);
  static Table of_sparse(SparseMatrix matrix, Index rows,
                         Span<const int> position);

  // Restricts a dense table to these 1-based rows, without copying it.
  void select_rows(Span<const int> selection);

  Index rows() const { return selected_ ? selection_.size : rows_; }
  Index features() const { return position_.size; }
  bool is_sparse() const { return form_ == Form::kSparse; }
  const SparseMatrix& sparse() const { return sparse_; }
  int position(Index feature) const { return position_[feature]; }
  Column column(Index feature) const;

  // Throws unless the feature's stored rows ascend within the matrix.
  void check_sparse_column(Index feature) const;

  // Returns `count` values from row `begin`, NaN where missing: in place when
  // they are stored as doubles, and otherwise in `buffer`.
  const double* read(Index feature, Index begin, Index count,
                     double* buffer) const;

  // Writes 0-based levels, or -1 where missing.
  void read_levels(Index feature, Index begin, Index count, Index levels,
                   int* out) const;

  // Hints that read() will soon ask for these rows.
  void prefetch(Index feature, Index begin, Index count) const;

 private:
  enum class Form : std::uint8_t { kColumns, kMatrix, kSparse };
  Table(Form form, Index rows, Index columns, Span<const int> position);

  Form form_;
  Index rows_;
  Span<const int> position_;
  std::vector<Column> columns_;
  Column cells_;
  SparseMatrix sparse_;
  bool selected_ = false;
  Span<const int> selection_;
};

// The class and weight of each training row.
struct Labels {
  Span<const int> code;       // 1-based; anything out of range skips the row.
  Span<const double> weight;  // Empty for a weight of 1 each.
  Index classes = 0;

  double weight_of(Index row) const { return weight.empty() ? 1 : weight[row]; }

  // The 0-based class, or -1 for a row that does not count.
  Index class_of(Index row) const {
    const Index k = static_cast<Index>(code[row]) - 1;
    return k >= 0 && k < classes && weight_of(row) > 0 ? k : -1;
  }
};

}  // namespace nbayes

#endif  // NBAYES_CORE_TABLE_H_
