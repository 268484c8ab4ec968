#include <algorithm>
#include <numeric>

#include "core/stats/statistics.h"

namespace nbayes {
namespace {

constexpr Index kTileRows = 2048;
constexpr Index kFeaturesPerTask = 128;
constexpr Index kMostRowBlocks = 16;

// Each block of rows keeps its own partial moments. Their number follows from
// the data alone, so the order of additions never depends on the threads.
Index row_blocks(Index rows, Index classes) {
  const Index least_rows = std::max(8 * kTileRows, 256 * classes);
  return std::clamp<Index>(rows / least_rows, 1, kMostRowBlocks);
}

// Adds a tile of one column to each class's total. `next` is prefetched.
void add_tile(const double* x, const double* next, const ClassOrder& order,
              const VectorOps& ops, Moments* total) {
  for (Index k = 0; k + 1 < length(order.start); ++k) {
    const Index from = order.start[k];
    const Index size = order.start[k + 1] - from;
    if (size == 0) continue;
    const double* weight = order.weight.empty() ? nullptr : &order.weight[from];
    total[k].add(ops.moments(x, &order.row[from], weight, size, next + from));
  }
}

}  // namespace

void ClassOrder::sort(const Labels& labels, Index begin, Index count) {
  start.assign(labels.classes + 1, 0);
  labels.specialise([=, size = start.data() + 1](const auto own) {
    for (Index i = begin; i < begin + count; ++i) {
      const Index k = own.class_of(i);
      if (k >= 0) ++size[k];
    }
  });
  std::partial_sum(start.begin(), start.end(), start.begin());
  row.resize(start.back());
  std::vector<Index> filled(start);
  labels.specialise(
      [=, next = filled.data(), out = row.data()](const auto own) {
        for (Index i = 0; i < count; ++i) {
          const Index k = own.class_of(begin + i);
          if (k >= 0) out[next[k]++] = static_cast<int>(i);
        }
      });
  weight.resize(labels.weight.empty() ? 0 : row.size());
  for (Index i = 0; i < length(weight); ++i) {
    weight[i] = labels.weight[begin + row[i]];
  }
}

void dense_moments(const Table& table, const Labels& labels, Workers& workers,
                   const MomentArrays& out) {
  const Index rows = table.rows();
  const Index features = table.features();
  const Index classes = labels.classes;
  const Index cells = classes * features;
  const Index blocks = row_blocks(rows, classes);
  const Index block_rows = ceil_div(rows, blocks);
  // With many classes, a longer tile keeps each class's run worth a call.
  const Index tile_rows = std::clamp(128 * classes, kTileRows, 16 * kTileRows);
  std::vector<Moments> partial(blocks * cells);

  const auto summarise = [&](Index task) {
    const Index block = task % blocks;
    const Index first = task / blocks * kFeaturesPerTask;
    const Index last = std::min(features, first + kFeaturesPerTask);
    const Index end = std::min(rows, (block + 1) * block_rows);
    ClassOrder order;
    std::vector<double> buffer(std::min(tile_rows, rows));
    for (Index begin = block * block_rows; begin < end; begin += tile_rows) {
      workers.checkpoint();
      const Index count = std::min(tile_rows, end - begin);
      order.sort(labels, begin, count);
      for (Index j = first; j < last; ++j) {
        const double* x = table.read(j, begin, count, buffer.data());
        const double* next = table.address(j + 1, begin);
        add_tile(x, next == nullptr ? x : next, order, workers.ops(),
                 &partial[block * cells + j * classes]);
      }
    }
  };
  workers.run(blocks * ceil_div(features, kFeaturesPerTask),
              static_cast<double>(rows * features), summarise);

  for (Index cell = 0; cell < cells; ++cell) {
    Moments total;
    for (Index block = 0; block < blocks; ++block) {
      total.add(partial[block * cells + cell]);
    }
    out.set(cell, total);
  }
}

}  // namespace nbayes
