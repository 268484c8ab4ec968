// Level counts and sums of dense columns. One task takes a whole column, so
// its additions keep the order of the rows.
#include <algorithm>
#include <array>

#include "core/stats/statistics.h"

namespace nbayes {
namespace {

constexpr Index kTileRows = 2048;

}  // namespace

void level_counts(const Table& table, const Labels& labels,
                  const std::vector<Index>& first_level, Workers& workers,
                  double* counts) {
  const Index classes = labels.classes;
  const Index rows = table.rows();
  const auto count_column = [&](Index j) {
    const Index levels = first_level[j + 1] - first_level[j];
    // Private, so that threads share no cache line.
    std::vector<double> tally(levels * classes);
    std::array<int, kTileRows> buffer;  // NOLINT: filled before it is read.
    for (Index begin = 0; begin < rows; begin += kTileRows) {
      workers.checkpoint();
      const Index count = std::min(kTileRows, rows - begin);
      const LevelCodes codes =
          table.read_levels(j, begin, count, levels, buffer.data());
      labels.specialise([=, cells = tally.data()](const auto own) {
        for (Index i = 0; i < count; ++i) {
          const Index k = own.class_of(begin + i);
          const Index level = codes.level(i);
          if (k < 0 || level < 0) continue;
          cells[level * classes + k] += own.weight_of(begin + i);
        }
      });
    }
    std::copy(tally.begin(), tally.end(), counts + first_level[j] * classes);
  };
  workers.run(table.features(), static_cast<double>(rows * table.features()),
              count_column);
}

void dense_sums(const Table& table, const Labels& labels, Workers& workers,
                const SumArrays& out) {
  const Index classes = labels.classes;
  const Index rows = table.rows();
  const auto sum_column = [&, labels](Index j) {
    // Private, so that threads share no cache line.
    std::vector<double> tally(2 * classes);
    const SumArrays own{tally.data(), tally.data() + classes, out.found,
                        out.binary};
    std::array<double, kTileRows> buffer;  // NOLINT: filled before it is read.
    for (Index begin = 0; begin < rows; begin += kTileRows) {
      workers.checkpoint();
      const Index count = std::min(kTileRows, rows - begin);
      const double* x = table.read(j, begin, count, buffer.data());
      for (Index i = 0; i < count; ++i) {
        const Index k = labels.class_of(begin + i);
        if (k >= 0) own.add(k, j, x[i], labels.weight_of(begin + i));
      }
    }
    std::copy_n(own.sum, classes, out.sum + j * classes);
    if (out.missing != nullptr) {
      std::copy_n(own.missing, classes, out.missing + j * classes);
    }
  };
  workers.run(table.features(), static_cast<double>(rows * table.features()),
              sum_column);
}

}  // namespace nbayes
