#include "core/clusters/patterns.h"

#include <array>

#include "core/data/dictionary.h"
#include "core/data/sort.h"

namespace nbayes {
namespace {

// How full the lattice is that the values lie on: 1 for ages in years, and
// about 0 for measurements, which recur only in copies.
double lattice_fill(std::vector<double> values) {
  sort_distinct(values);
  if (values.size() < 2) return 1;
  std::adjacent_difference(values.begin(), values.end(), values.begin());
  const auto gaps = values.begin() + 1;
  const auto median = gaps + (length(values) - 1) / 2;
  std::nth_element(gaps, median, values.end());
  return *std::min_element(gaps, values.end()) / *median;
}

// For each `asked` pattern, how many of its class have its value in a column.
// Its own counts only as far as that could be met again.
std::vector<double> count_alike(const RowColumns& columns, Index column,
                                const Patterns& patterns,
                                const std::vector<Index>& asked) {
  constexpr Index kTileRows = RowColumns::kTileRows;
  const RowColumns::Kind kind = columns.kind(column);
  const auto key = [&](double value, Index row) {
    return scramble(value_bits(value)) + patterns.code[row];
  };
  KeyTable table;
  std::vector<double> counts;
  std::vector<double> numbers;
  std::array<double, kTileRows> buffer{};
  for (Index begin = 0; begin < columns.rows(); begin += kTileRows) {
    const Index count = std::min(kTileRows, columns.rows() - begin);
    const double* x = columns.read(column, begin, count, buffer.data());
    for (Index i = 0; i < count; ++i) {
      if (patterns.code[begin + i] == 0) continue;
      const int found = table.find(key(x[i], begin + i));
      if (found != kNotFound) {
        ++counts[found];
        continue;
      }
      table.add(key(x[i], begin + i), 0, static_cast<int>(counts.size()));
      counts.push_back(0);
      if (kind == RowColumns::Kind::kNumber && std::isfinite(x[i])) {
        numbers.push_back(x[i]);
      }
    }
  }
  const double own =
      kind == RowColumns::Kind::kText ? 0 : lattice_fill(std::move(numbers));
  std::vector<double> alike(asked.size());
  std::transform(asked.begin(), asked.end(), alike.begin(), [&](Index row) {
    return counts[table.find(key(columns.value(column, row), row))] + own;
  });
  return alike;
}

}  // namespace

Patterns::Patterns(const std::vector<std::uint64_t>& hash, const Labels& labels,
                   Workers& workers)
    : first(hash.size(), -1),
      code(hash.size()),
      weight(hash.size()),
      mixed(hash.size()),
      size(labels.classes) {
  constexpr Index kAhead = 16;
  constexpr Index kRowsPerCheck = 1 << 14;
  const Index rows = length(hash);
  // Slots hold only a row number, so they take a quarter of a KeyTable's room.
  Index mask = 1;
  while (mask < rows + rows / 2) mask = 2 * mask + 1;
  std::vector<int> slots(mask + 1, -1);
  for (Index i = 0; i < rows; ++i) {
    if (i % kRowsPerCheck == 0) workers.checkpoint();
    if (i + kAhead < rows) __builtin_prefetch(&slots[hash[i + kAhead] & mask]);
    const Index k = labels.class_of(i);
    if (k < 0) continue;
    bool met = false;
    std::size_t slot = hash[i] & mask;
    for (; slots[slot] >= 0; slot = (slot + 1) & mask) {
      const int other = slots[slot];
      if (hash[other] != hash[i]) continue;
      if (code[other] == labels.code[i]) break;
      mixed[other] = 1;
      met = true;
    }
    if (slots[slot] < 0) {
      slots[slot] = static_cast<int>(i);
      code[i] = labels.code[i];
      mixed[i] = static_cast<std::uint8_t>(met);
      ++size[k];
    }
    first[i] = slots[slot];
    weight[first[i]] += labels.weight_of(i);
  }
}

std::vector<Index> likely_patterns(const RowColumns& columns,
                                   const Patterns& patterns,
                                   std::vector<Index> asked, double least,
                                   Workers& workers) {
  std::vector<double> chance(asked.size(), 1);
  for (Index j = 0; j < columns.size() && !asked.empty(); ++j) {
    workers.checkpoint();
    const std::vector<double> alike = count_alike(columns, j, patterns, asked);
    Index kept = 0;
    for (Index a = 0; a < length(asked); ++a) {
      const double size = patterns.size[patterns.code[asked[a]] - 1];
      chance[kept] = chance[a] * alike[a] / size;
      asked[kept] = asked[a];
      if (chance[kept] * size >= least) ++kept;
    }
    asked.resize(kept);
  }
  return asked;
}

}  // namespace nbayes
