#include <cmath>
#include <numeric>

#include "harness.h"

namespace nbayes::testing {
namespace {

double draw_value(Values values, double chance, double size) {
  if (chance < 0.05) return kNaN;
  if (values == Values::kLevels) return 1 + std::floor(kLevels * size);
  if (chance < 0.35) return 0;
  if (values == Values::kReals) return 6 * size - 2;
  // Some counts are fractions, or too large for the table of factorials.
  return chance < 0.4 ? 600 * size : std::ceil(5 * size);
}

}  // namespace

Data::Data(Shape shape, Values values)
    : Shape(shape),
      kind(values),
      cells(uniform(rows * features, 0, 1)),
      code(rows),
      weight(uniform(rows, 0, 4)),
      position_(features),
      backwards_(rows) {
  const Reals chance = uniform(rows * features, 0, 1);
  for (Index i = 0; i < length(cells); ++i) {
    cells[i] = draw_value(values, chance[i], cells[i]);
  }
  const Reals label = uniform(rows, 1, static_cast<double>(classes + 1));
  for (Index i = 0; i < rows; ++i) {
    code[i] = i % 29 == 28 ? kMissingInt : static_cast<int>(label[i]);
    weight[i] = std::floor(2 * weight[i]) / 2;
  }
  std::iota(position_.begin(), position_.end(), 1);
  std::iota(backwards_.rbegin(), backwards_.rend(), 1);
  store_forms();
}

void Data::set(Index row, Index feature, double value) {
  cells[feature * rows + row] = value;
  store_forms();
}

void Data::store_forms() {
  const Index levels = kind == Values::kLevels ? length(cells) : 0;
  reversed_.resize(cells.size());
  integers_.resize(levels);
  reversed_integers_.resize(levels);
  start_.assign(features + 1, 0);
  stored_row_.clear();
  stored_value_.clear();
  for (Index j = 0; j < features; ++j) {
    for (Index i = 0; i < rows; ++i) {
      const double value = at(i, j);
      const Index mirror = j * rows + rows - 1 - i;
      reversed_[mirror] = value;
      if (levels > 0) {
        reversed_integers_[mirror] = integers_[j * rows + i] =
            std::isnan(value) ? kMissingInt : static_cast<int>(value);
      }
      // A sparse matrix may store a zero.
      if (value == 0 && i % 11 != 0) continue;
      stored_row_.push_back(static_cast<int>(i));
      stored_value_.push_back(value);
    }
    start_[j + 1] = static_cast<int>(stored_row_.size());
  }
  stored_row_.shrink_to_fit();
  stored_value_.shrink_to_fit();
}

std::vector<Form> Data::forms() const {
  std::vector<Form> all = {Form::kColumns, Form::kMatrix, Form::kSelected};
  if (kind != Values::kLevels) all.push_back(Form::kSparse);
  return all;
}

Table Data::table(Form form) const {
  if (form == Form::kSparse) {
    return Table::of_sparse(
        {view(start_), view(stored_row_), view(stored_value_)}, rows,
        view(position_));
  }
  const bool selected = form == Form::kSelected;
  Column all;
  all.size = length(cells);
  if (kind == Values::kLevels) {
    all.kind = Column::Kind::kInteger;
    all.integer = (selected ? reversed_integers_ : integers_).data();
  } else {
    all.kind = Column::Kind::kReal;
    all.real = (selected ? reversed_ : cells).data();
  }
  Table matrix = Table::of_matrix(all, rows, features, view(position_));
  if (selected) matrix.select_rows(view(backwards_));
  if (form != Form::kColumns) return matrix;
  std::vector<Column> columns(features);
  for (Index j = 0; j < features; ++j) columns[j] = matrix.column(j);
  return Table::of_columns(columns, rows, view(position_));
}

Labels Data::labels(bool weighted) const {
  return {view(code), weighted ? view(weight) : Span<const double>{}, classes};
}

}  // namespace nbayes::testing
