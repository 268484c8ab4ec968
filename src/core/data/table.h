// Non-owning views of the caller's data, and the readers that turn any kind of
// column into a tile of doubles or of level numbers.
#ifndef NBAYES_CORE_DATA_TABLE_H_
#define NBAYES_CORE_DATA_TABLE_H_

#include <cstdint>
#include <vector>

#include "core/runtime/base.h"

namespace nbayes {

inline constexpr const char* kMalformedSparse =
    "The sparse matrix is malformed: its slots do not describe a matrix. "
    "Rebuild it with Matrix::sparseMatrix().";

// A compressed-column matrix. Its row numbers are unchecked: a reader checks
// them as it goes, or calls Table::check_sparse_column() first.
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
  // level of each code, which is kMissingInt for a missing value and 0 for an
  // unknown label. With no map, codes are the levels in order.
  int first_code = 1;
  bool mapped = false;
  Span<const int> level_of_code;
};

// A run of a categorical column's codes.
struct LevelCodes {
  const int* code;
  unsigned first;
  unsigned codes;  // How many there are, from `first` on.
  const int* map;  // Null if the codes are the levels.
  unsigned levels;

  // The 0-based level of row i, or -1 if it is missing or not a known level.
  Index level(Index i) const {
    const unsigned offset = static_cast<unsigned>(code[i]) - first;
    if (offset >= codes) {
      require(code[i] == kMissingInt,
              "A factor holds a code that is none of its levels. "
              "Rebuild it with factor().");
      return -1;
    }
    if (map == nullptr) return offset;
    const unsigned mapped = static_cast<unsigned>(map[offset]) - 1;
    return mapped < levels ? static_cast<Index>(mapped) : -1;
  }

  // For a row that has no level, tells a missing value from an unknown label.
  bool is_missing(Index i) const {
    return code[i] == kMissingInt ||
           map[static_cast<unsigned>(code[i]) - first] == kMissingInt;
  }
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

  // The same rows of a categorical feature with this many levels.
  LevelCodes read_levels(Index feature, Index begin, Index count, Index levels,
                         int* buffer) const;

  // Where read() will find these rows, for prefetching; null if it must copy.
  const double* address(Index feature, Index begin) const;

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
    const Index k = static_cast<unsigned>(code[row]) - 1U;
    return k < classes && weight_of(row) > 0 ? k : -1;
  }

  // Calls visit(labels) with a copy that the compiler knows to be weighted or
  // not, so that a loop over rows tests it once and not on every row.
  template <typename Visit>
  void specialise(const Visit& visit) const {
    if (weight.empty()) {
      visit(Unweighted{code, classes});
    } else {
      visit(*this);
    }
  }

  struct Unweighted {
    Span<const int> code;
    Index classes = 0;
    static double weight_of(Index /*row*/) { return 1; }
    Index class_of(Index row) const {
      const Index k = static_cast<unsigned>(code[row]) - 1U;
      return k < classes ? k : -1;
    }
  };
};

}  // namespace nbayes

#endif  // NBAYES_CORE_DATA_TABLE_H_
