#include "core/fit/monotone.h"

namespace nbayes {
namespace {

// A cell with no rows follows its neighbours.
constexpr double kLeastWeight = 1e-6;
// Pooling along one margin can undo the order along the other, by less each
// time.
constexpr int kTurns = 4;

// Pools adjacent violators in each line of cells, which are `step` apart.
void pool_lines(const Margin& margin, Index step, Index lines, Index line_step,
                const Reals& weight, Reals& table) {
  struct Pool {
    double value;
    double weight;
    Index end;
  };
  for (Index line = 0; margin.direction != 0 && line < lines; ++line) {
    std::vector<Pool> pools;
    for (Index b = 0; b < margin.ordered; ++b) {
      const Index cell = line * line_step + b * step;
      Pool own{table[cell], weight[cell] + kLeastWeight, b + 1};
      while (!pools.empty() &&
             margin.direction * (own.value - pools.back().value) < 0) {
        own.weight += pools.back().weight;
        own.value +=
            (pools.back().value - own.value) * pools.back().weight / own.weight;
        pools.pop_back();
      }
      pools.push_back(own);
    }
    Index b = 0;
    for (const Pool& pool : pools) {
      for (; b < pool.end; ++b) table[line * line_step + b * step] = pool.value;
    }
  }
}

}  // namespace

void make_monotone(const Design& design, const Reals& weight, Reals& table) {
  const Margin& first = design.first;
  const Margin& second = design.second;
  const bool both = first.direction != 0 && second.direction != 0;
  for (int turn = 0; turn < (both ? kTurns : 1); ++turn) {
    pool_lines(second, first.size, first.size, 1, weight, table);
    pool_lines(first, 1, second.size, first.size, weight, table);
  }
  // A running extreme along the second margin keeps the order along the first.
  for (Index c = first.size; both && c < first.size * second.ordered; ++c) {
    const double before = table[c - first.size];
    if (second.direction * (table[c] - before) < 0) table[c] = before;
  }
}

}  // namespace nbayes
