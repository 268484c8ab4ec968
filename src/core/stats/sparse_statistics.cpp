// Statistics of a sparse matrix, from its stored cells alone.
#include <algorithm>
#include <cmath>

#include "core/runtime/eigen.h"
#include "core/stats/statistics.h"

namespace nbayes {
namespace {

using SparseMap = Eigen::Map<const Eigen::SparseMatrix<double>>;

constexpr Index kFeaturesPerTask = 64;

SparseMap map_matrix(const Table& table) {
  const SparseMatrix& matrix = table.sparse();
  const Index columns = matrix.start.size - 1;
  return {table.rows(),      columns,         matrix.start[columns],
          matrix.start.data, matrix.row.data, matrix.value.data};
}

// Each row's 0-based class, or the largest Code if the row does not count. One
// more such row at the end stands in for every row outside the matrix.
template <typename Code>
std::vector<Code> row_classes(const Labels& labels) {
  std::vector<Code> classes(labels.code.size + 1,
                            std::numeric_limits<Code>::max());
  for (Index i = 0; i < labels.code.size; ++i) {
    classes[i] = static_cast<Code>(labels.class_of(i));
  }
  return classes;
}

// Calls visit(class, value, weight) for the feature's stored cells.
template <typename Code, typename Visit>
void for_each_cell(const Table& table, Index feature, const Labels& labels,
                   const Code* class_of, const Visit visit) {
  if (table.position(feature) <= 0) return;
  const SparseMap matrix = map_matrix(table);
  const Index column = table.position(feature) - 1;
  labels.specialise([&matrix, column, class_of, visit](const auto own) {
    // The rows are checked here, since a pass of its own would read them twice.
    const auto last = static_cast<std::size_t>(own.code.size);
    Index previous = -1;
    Index descents = 0;
    for (SparseMap::InnerIterator cell(matrix, column); cell; ++cell) {
      descents |= cell.row() - previous - 1;
      previous = cell.row();
      prefetch(&cell.value(), 2 * kCellsAhead);
      const auto row =
          static_cast<Index>(std::min<std::size_t>(cell.row(), last));
      const Index k = class_of[row];
      if (__builtin_expect(k < own.classes, 1))
        visit(k, cell.value(), own.weight_of(row));
    }
    require(descents >= 0 && previous < own.code.size, kMalformedSparse);
  });
}

template <typename Visit>
void for_each_feature(const Table& table, Workers& workers,
                      const Visit& visit) {
  workers.run_each(table.features(), kFeaturesPerTask,
                   static_cast<double>(table.sparse().row.size), visit);
}

}  // namespace

void sparse_sums(const Table& table, const Labels& labels, Workers& workers,
                 const SumArrays& out) {
  const auto add_columns = [&](const auto& class_of) {
    for_each_feature(table, workers, [&](Index j) {
      const Index first = j * labels.classes;
      const auto add = [=](Index k, double value, double weight) {
        out.add(first + k, j, value, weight);
      };
      for_each_cell(table, j, labels, class_of.data(), add);
    });
  };
  // A column looks its rows up at random, and bytes stay in the cache.
  if (labels.classes <= UINT8_MAX) {
    add_columns(row_classes<std::uint8_t>(labels));
  } else {
    add_columns(row_classes<std::uint32_t>(labels));
  }
}

void sparse_moments(const Table& table, const Labels& labels, Workers& workers,
                    const MomentArrays& out) {
  const Index classes = labels.classes;
  const auto class_of = row_classes<std::uint32_t>(labels);
  std::vector<double> class_weight(classes);
  for (Index i = 0; i < table.rows(); ++i) {
    if (class_of[i] < classes) class_weight[class_of[i]] += labels.weight_of(i);
  }
  for_each_feature(table, workers, [&](Index j) {
    std::vector<Moments> moments(classes);
    // Added in the order of class_weight, so a full column leaves exactly 0.
    std::vector<double> stored(classes);
    const auto add = [&](Index k, double value, double weight) {
      stored[k] += weight;
      if (!std::isnan(value)) moments[k].add({weight, value, 0});
    };
    for_each_cell(table, j, labels, class_of.data(), add);
    for (Index k = 0; k < classes; ++k) {
      moments[k].add({class_weight[k] - stored[k], 0, 0});
      out.set(j * classes + k, moments[k]);
    }
  });
}

}  // namespace nbayes
