#include "core/data/table.h"

#include <algorithm>
#include <utility>

namespace nbayes {
namespace {

double as_real(int value) { return value == kMissingInt ? kNaN : value; }

void scatter(const Column& column, Index begin, Index count, double* buffer) {
  std::fill_n(buffer, count, 0.0);
  const int* end = column.integer + column.size;
  for (const int* row = std::lower_bound(column.integer, end, begin);
       row != end && *row < begin + count; ++row) {
    buffer[*row - begin] = column.real[row - column.integer];
  }
}

}  // namespace

Table::Table(Form form, Index rows, Index columns, Span<const int> position)
    : form_(form), rows_(rows), position_(position) {
  require(rows >= 0, "The data has a negative number of rows.");
  for (Index j = 0; j < position.size; ++j) {
    require(position[j] == kMissingInt ||
                (position[j] >= 0 && position[j] <= columns),
            "A feature points past the last column of the data.");
  }
}

Table Table::of_columns(std::vector<Column> columns, Index rows,
                        Span<const int> position) {
  Table table(Form::kColumns, rows, length(columns), position);
  for (const Column& column : columns) {
    require(column.kind == Column::Kind::kAbsent || column.size == rows,
            "The columns of the data differ in length.");
  }
  table.columns_ = std::move(columns);
  return table;
}

Table Table::of_matrix(Column cells, Index rows, Index columns,
                       Span<const int> position) {
  Table table(Form::kMatrix, rows, columns, position);
  require(cells.size == rows * columns,
          "The matrix does not have the cells that its dimensions call for.");
  table.cells_ = cells;
  return table;
}

Table Table::of_sparse(SparseMatrix matrix, Index rows,
                       Span<const int> position) {
  const Span<const int> start = matrix.start;
  require(rows >= 0 && start.size >= 1 && start[0] == 0 &&
              std::is_sorted(start.begin(), start.end()) &&
              start[start.size - 1] <= matrix.row.size &&
              matrix.row.size == matrix.value.size,
          kMalformedSparse);
  Table table(Form::kSparse, rows, start.size - 1, position);
  table.sparse_ = matrix;
  return table;
}

void Table::select_rows(Span<const int> selection) {
  require(!is_sparse(), "Rows of a sparse matrix cannot be selected in place.");
  for (Index i = 0; i < selection.size; ++i) {
    require(selection[i] >= 1 && selection[i] <= rows_,
            "A selected row lies outside the data.");
  }
  selected_ = true;
  selection_ = selection;
}

Column Table::column(Index feature) const {
  Column column;
  if (position_[feature] == kMissingInt) return column;
  const Index j = position_[feature] - 1;
  if (j < 0) {
    column.kind = Column::Kind::kZeros;
  } else if (form_ == Form::kColumns) {
    column = columns_[j];
  } else if (form_ == Form::kMatrix) {
    column = cells_;
    column.size = rows_;
    if (column.real != nullptr) column.real += j * rows_;
    if (column.integer != nullptr) column.integer += j * rows_;
  } else {
    column.kind = Column::Kind::kSparse;
    column.real = sparse_.value.data + sparse_.start[j];
    column.integer = sparse_.row.data + sparse_.start[j];
    column.size = sparse_.start[j + 1] - sparse_.start[j];
  }
  return column;
}

void Table::check_sparse_column(Index feature) const {
  const Column stored = column(feature);
  if (stored.kind != Column::Kind::kSparse || stored.size == 0) return;
  const int* row = stored.integer;
  // Blocks of a fixed length, which compilers vectorise at -O2.
  constexpr Index kBlock = 32;
  int unsorted = 0;
  Index i = 1;
  for (; i + kBlock <= stored.size; i += kBlock) {
    for (Index b = 0; b < kBlock; ++b) {
      unsorted |= static_cast<int>(row[i + b - 1] >= row[i + b]);
    }
  }
  for (; i < stored.size; ++i)
    unsorted |= static_cast<int>(row[i - 1] >= row[i]);
  require(unsorted == 0 && row[0] >= 0 && row[stored.size - 1] < rows_,
          kMalformedSparse);
}

const double* Table::read(Index feature, Index begin, Index count,
                          double* buffer) const {
  const Column source = column(feature);
  switch (source.kind) {
    case Column::Kind::kAbsent:
      std::fill_n(buffer, count, kNaN);
      break;
    case Column::Kind::kZeros:
      std::fill_n(buffer, count, 0.0);
      break;
    case Column::Kind::kSparse:
      scatter(source, begin, count, buffer);
      break;
    case Column::Kind::kReal:
      if (!selected_) return source.real + begin;
      for (Index i = 0; i < count; ++i) {
        buffer[i] = source.real[selection_[begin + i] - 1];
      }
      break;
    case Column::Kind::kInteger:
      for (Index i = 0; i < count; ++i) {
        const Index row = selected_ ? selection_[begin + i] - 1 : begin + i;
        buffer[i] = as_real(source.integer[row]);
      }
      break;
  }
  return buffer;
}

LevelCodes Table::read_levels(Index feature, Index begin, Index count,
                              Index levels, int* buffer) const {
  const Column source = column(feature);
  const Span<const int> map = source.level_of_code;
  LevelCodes codes{buffer, static_cast<unsigned>(source.first_code),
                   static_cast<unsigned>(source.mapped ? map.size : levels),
                   map.data, static_cast<unsigned>(levels)};
  if (source.kind == Column::Kind::kAbsent) {
    std::fill_n(buffer, count, kMissingInt);
    return codes;
  }
  require(source.kind == Column::Kind::kInteger,
          "A categorical feature was given a column without levels.");
  if (!selected_) codes.code = source.integer + begin;
  for (Index i = 0; selected_ && i < count; ++i) {
    buffer[i] = source.integer[selection_[begin + i] - 1];
  }
  return codes;
}

const double* Table::address(Index feature, Index begin) const {
  if (feature >= features() || selected_) return nullptr;
  const Column source = column(feature);
  return source.kind == Column::Kind::kReal ? source.real + begin : nullptr;
}

}  // namespace nbayes
