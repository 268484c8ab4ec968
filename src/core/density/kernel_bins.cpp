#include <algorithm>
#include <array>
#include <cmath>

#include "core/density/kernel_plan.h"
#include "core/stats/statistics.h"

namespace nbayes {
namespace {

constexpr Index kPilotValues = 512;
constexpr double kMostWindowCells = 1 << 15;
constexpr Index kRowsAhead = 96;
constexpr Index kClassesAtOnce = 8;
constexpr Index kRowsPerTurn = 1 << 15;

// Some rows of a column, in place. Values that are not finite are missing.
struct Values {
  const double* column;
  const int* row;
  const double* weight;  // Follows `row`; null for 1 each.
  Index size;

  double at(Index i) const { return column[row[i]]; }
  double weight_of(Index i) const { return weight == nullptr ? 1 : weight[i]; }

  // Calls visit(i, value, weight), with the test for weights outside the loop.
  template <typename Visit>
  void each(Index begin, Index end, const Visit visit) const {
    const auto loop = [=, own = *this](const auto weigh) {
      for (Index i = begin; i < end; ++i) {
        prefetch(own.column, own.row[std::min(i + kRowsAhead, own.size - 1)]);
        visit(i, own.at(i), weigh(i));
      }
    };
    if (weight == nullptr) {
      loop([](Index /*i*/) { return 1.0; });
    } else {
      loop([all = weight](Index i) { return all[i]; });
    }
  }

  Sample present() const {
    Sample sample{std::vector<double>(size),
                  std::vector<double>(weight == nullptr ? 0 : size)};
    Index kept = 0;
    each(0, size, [&](Index /*i*/, double value, double value_weight) {
      sample.at[kept] = value;
      if (weight != nullptr) sample.weight[kept] = value_weight;
      kept += static_cast<Index>(std::isfinite(value));
    });
    sample.at.resize(kept);
    sample.weight.resize(weight == nullptr ? 0 : kept);
    return sample;
  }
};

// `step` is that on which the values have been joined already.
Bins bin_by_plan(const Sample& sorted, const BinPlan& plan, double step) {
  const Index count = length(sorted.at);
  if (count <= kMostExactValues) return {sorted, plan.iqr, step};
  Sample cells;
  for (Index begin = 0, i = 0; i <= count; ++i) {
    if (i < count && !plan.unjoined.holds(i, sorted.weight[i])) continue;
    if (i > begin) {
      join_cells({&sorted.at[begin], i - begin},
                 {&sorted.weight[begin], i - begin}, plan.step, cells);
    }
    if (i < count) cells.add(sorted.at[i], sorted.weight[i]);
    begin = i + 1;
  }
  // A copy, which has no spare capacity.
  return {cells, plan.iqr, length(cells.at) < count ? plan.step : step};
}

// The lattice that a few of the values suggest, and the cells of it that
// should hold the bulk.
struct Window {
  Window(const Values& values, LatticeRule rule) {
    if (values.size <= kMostExactValues) return;
    Sample pilot;
    for (Index i = 0; i < kPilotValues; ++i) {
      const double value = values.at(i * values.size / kPilotValues);
      if (std::isfinite(value)) pilot.at.push_back(value);
    }
    if (pilot.at.empty()) return;
    sort_and_tally(pilot);
    const Ranks ranks(pilot);
    const double low = ranks.quantile(0.25);
    const double high = ranks.quantile(0.75);
    // The pilot's IQR may be too wide by a few standard errors.
    step = step_for(rule, 0.8 * (high - low));
    if (step == 0) return;
    const double centre = (low + (high - low) / 2) / step;
    const double spare = (high - low) / step;
    first = std::floor(std::max(pilot.at.front() / step - spare,
                                centre - kMostWindowCells / 2));
    const double width = pilot.at.back() / step + spare + 1 - first;
    if (width > 0) size = static_cast<Index>(std::min(width, kMostWindowCells));
  }

  double step = 0;
  double first = 0;
  Index size = 0;
};

// In pairs, so that a value costs two updates and not four, on one cache line.
struct alignas(2 * sizeof(Two)) Cell {
  Two sums{};  // The weight, and the offsets from the cell's edge in steps.
  Two ends{kInfinity, kInfinity};  // The least value, and the least -value.

  void add(double value, double offset, double value_weight) {
    sums += Two{value_weight, value_weight * offset};
    const Two own{value, -value};
    ends = ends < own ? ends : own;
  }
  double weight() const { return sums[0]; }
  double offset() const { return sums[1] / sums[0]; }
  double low() const { return ends[0]; }
  double high() const { return -ends[1]; }
};

// Spares a large sample the sort. One pass joins its values on the window's
// lattice, and a second fetches those that must stay apart after all. Values
// outside the window stay apart too, so heavy tails cost memory by their number
// and not by their range.
class Condenser {
 public:
  Condenser(const Values& values, LatticeRule rule)
      : values_(values),
        rule_(rule),
        window_(values, rule),
        cells_(window_.size + 1),
        place_(window_.size > 0 ? values.size : 0) {}

  // Takes in that one of `parts` equal parts of the values.
  void fill(Index part, Index parts) {
    if (window_.size == 0) return;
    fill_cells(values_.size * part / parts, values_.size * (part + 1) / parts);
  }

  Bins finish() {
    if (window_.size > 0) {
      open_cells();
      const Sample sorted = in_order();
      const BinPlan plan = plan_bins(sorted, rule_);
      if (step_ <= plan.step && values_.size - missing_ > kMostExactValues) {
        return bin_by_plan(sorted, plan, step_);
      }
    }
    Sample sample = values_.present();
    if (sample.at.empty()) return {};
    sort_and_tally(sample);
    return bin_by_plan(sample, plan_bins(sample, rule_), 0);
  }

 private:
  void open_cells() {
    sort_and_tally(loose_);
    const Sample rough = in_order();
    const Unjoined unjoined{Ranks(rough)};
    std::vector<std::uint8_t> opened(window_.size + 1);
    for (Index i = 0, place = 0; place < window_.size; ++place) {
      Cell& cell = cells_[place];
      if (!(cell.low() < cell.high())) continue;
      while (rough.at[i] < cell.low()) ++i;
      if (unjoined.holds(i, cell.weight())) {
        opened[place] = 1;
        cell = {};
      } else {
        step_ = window_.step;
      }
    }
    fetch_opened(opened.data());
    sort_and_tally(loose_);
  }

  Sample in_order() const {
    Sample sorted;
    sorted.reserve(window_.size + length(loose_.at));
    Index next = 0;
    const auto add_loose_below = [&](double bound) {
      for (; next < length(loose_.at) && loose_.at[next] < bound; ++next) {
        sorted.add(loose_.at[next], loose_.weight[next]);
      }
    };
    for (Index place = 0; place < window_.size; ++place) {
      const Cell& cell = cells_[place];
      if (cell.weight() == 0) continue;
      add_loose_below(cell.low());
      const double edge = window_.first + static_cast<double>(place);
      const double mean = (edge + cell.offset()) * window_.step;
      sorted.add(std::clamp(mean, cell.low(), cell.high()), cell.weight());
    }
    add_loose_below(kInfinity);
    return sorted;
  }

  // Finds the cells of a batch first, so that they arrive before their update.
  void fill_cells(Index begin, Index end) {
    constexpr Index kBatch = 128;
    const double per_step = 1 / window_.step;
    const double first = window_.first;
    const auto size = static_cast<double>(window_.size);
    Cell* cells = cells_.data();
    std::uint16_t* places = place_.data();
    const auto find = [=](Index i, double value, double weight) {
      double position = value * per_step - first;
      if (__builtin_expect(!(position >= 0 && position < size), 0)) {
        set_loose(value, weight);
        position = size;
      }
      places[i] = static_cast<std::uint16_t>(position);
      prefetch(cells, places[i]);
    };
    const Values own = values_;
    for (; begin < end; begin += kBatch) {
      const Index last = std::min(begin + kBatch, end);
      own.each(begin, last, find);
      for (Index i = begin; i < last; ++i) {
        const double offset = own.at(i) * per_step - first - places[i];
        cells[places[i]].add(own.at(i), offset, own.weight_of(i));
      }
    }
  }

  void set_loose(double value, double weight) {
    if (std::isfinite(value)) {
      loose_.add(value, weight);
    } else {
      ++missing_;
    }
  }

  // Lists a batch first, so that neither a branch nor a read has to wait.
  void fetch_opened(const std::uint8_t* opened) {
    constexpr Index kBatch = 2048;
    std::array<Index, kBatch> found{};
    const std::uint16_t* places = place_.data();
    for (Index begin = 0; begin < values_.size; begin += kBatch) {
      const Index end = std::min(begin + kBatch, values_.size);
      Index count = 0;
#pragma GCC unroll 8
      for (Index i = begin; i < end; ++i) {
        found[count] = i;
        count += opened[places[i]];
      }
      for (Index f = 0; f < count; ++f) {
        prefetch(values_.column, values_.row[found[f]]);
      }
      for (Index f = 0; f < count; ++f) {
        loose_.add(values_.at(found[f]), values_.weight_of(found[f]));
      }
    }
  }

  Values values_;
  LatticeRule rule_;
  Window window_;
  std::vector<Cell> cells_;  // The last takes what is outside, and is not read.
  std::vector<std::uint16_t> place_;  // Each value's cell, or one past them.
  Sample loose_;
  Index missing_ = 0;
  double step_ = 0;  // 0 if no distinct values were joined.
};

}  // namespace

std::vector<Bins> bin_table(const Table& table, const Labels& labels,
                            const std::vector<LatticeRule>& rules,
                            Workers& workers) {
  const Index rows = table.rows();
  const Index classes = labels.classes;
  ClassOrder order;
  order.sort(labels, 0, rows);
  std::vector<Bins> bins(classes * table.features());
  // With fewer columns than threads, the threads share out a column's classes.
  const Index shares = std::min(
      ceil_div(classes, kClassesAtOnce),
      ceil_div(workers.threads(), std::max<Index>(table.features(), 1)));
  const auto bin_share = [&](Index task) {
    const Index j = task / shares;
    table.check_sparse_column(j);
    const bool in_place = table.column(j).kind == Column::Kind::kReal;
    std::vector<double> buffer(in_place ? 0 : rows);
    const double* x = table.read(j, 0, rows, buffer.data());
    // Classes share the column's cache lines, so several take turns in it.
    const Index parts = ceil_div(rows, kRowsPerTurn);
    for (Index first = task % shares * kClassesAtOnce; first < classes;
         first += shares * kClassesAtOnce) {
      std::vector<Condenser> some;
      for (Index k = first; k < std::min(classes, first + kClassesAtOnce);
           ++k) {
        const Index from = order.start[k];
        const Values values{
            x, order.row.data() + from,
            order.weight.empty() ? nullptr : order.weight.data() + from,
            order.start[k + 1] - from};
        some.emplace_back(values, rules[j * classes + k]);
      }
      for (Index part = 0; part < parts; ++part) {
        workers.checkpoint();
        for (Condenser& own : some) own.fill(part, parts);
      }
      for (Index k = 0; k < length(some); ++k) {
        workers.checkpoint();
        bins[j * classes + first + k] = some[k].finish();
      }
    }
  };
  workers.run(shares * table.features(),
              10 * static_cast<double>(rows * table.features()), bin_share);
  return bins;
}

}  // namespace nbayes
