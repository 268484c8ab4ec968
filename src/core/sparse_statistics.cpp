// Statistics of a sparse matrix, from its stored cells alone. Eigen is slow to
// compile, so its maps stay in this file.
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>

#include "statistics.h"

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

// Calls visit(class, value, weight) for the feature's stored cells.
template <typename Visit>
void for_each_cell(const Table& table, Index feature, const Labels& labels,
                   const Visit visit) {
  if (table.position(feature) <= 0) return;
  table.check_sparse_column(feature);
  const SparseMap matrix = map_matrix(table);
  const Index column = table.position(feature) - 1;
  labels.specialise([&matrix, column, visit](const auto own) {
    for (SparseMap::InnerIterator cell(matrix, column); cell; ++cell) {
      const Index k = own.class_of(cell.row());
      if (k >= 0) visit(k, cell.value(), own.weight_of(cell.row()));
    }
  });
}

template <typename Visit>
void for_each_feature(const Table& table, Workers& workers,
                      const Visit& visit) {
  const Index features = table.features();
  const auto visit_block = [&](Index task) {
    const Index last = std::min(features, (task + 1) * kFeaturesPerTask);
    for (Index j = task * kFeaturesPerTask; j < last; ++j) visit(j);
  };
  workers.run(ceil_div(features, kFeaturesPerTask),
              static_cast<double>(table.sparse().row.size), visit_block);
}

}  // namespace

void sparse_sums(const Table& table, const Labels& labels, Workers& workers,
                 const SumArrays& out) {
  for_each_feature(table, workers, [&](Index j) {
    const Index first = j * labels.classes;
    for_each_cell(table, j, labels, [=](Index k, double value, double weight) {
      out.add(first + k, j, value, weight);
    });
  });
}

void sparse_moments(const Table& table, const Labels& labels, Workers& workers,
                    const MomentArrays& out) {
  const Index classes = labels.classes;
  std::vector<double> class_weight(classes);
  for (Index i = 0; i < table.rows(); ++i) {
    const Index k = labels.class_of(i);
    if (k >= 0) class_weight[k] += labels.weight_of(i);
  }
  for_each_feature(table, workers, [&](Index j) {
    std::vector<Moments> moments(classes);
    // Added in the order of class_weight, so a full column leaves exactly 0.
    std::vector<double> stored(classes);
    for_each_cell(table, j, labels, [&](Index k, double value, double weight) {
      stored[k] += weight;
      if (!std::isnan(value)) moments[k].add({weight, value, 0});
    });
    for (Index k = 0; k < classes; ++k) {
      moments[k].add({class_weight[k] - stored[k], 0, 0});
      out.set(j * classes + k, moments[k]);
    }
  });
}

}  // namespace nbayes
