#include <cmath>

#include "core/stats/statistics.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

// Calls visit(feature, class, value, weight) for each cell of a labelled row.
template <typename Visit>
void for_each_cell(const Data& data, bool weighted, const Visit& visit) {
  for (Index j = 0; j < data.features; ++j) {
    for (Index i = 0; i < data.rows; ++i) {
      if (data.code[i] == kMissingInt) continue;
      visit(j, data.code[i] - 1, data.at(i, j), weighted ? data.weight[i] : 1);
    }
  }
}

// The weights, then the means, then the sums of squares.
Reals two_pass_moments(const Data& data, bool weighted) {
  const Index cells = data.classes * data.features;
  Reals result(3 * cells);
  for_each_cell(data, weighted, [&](Index j, Index k, double x, double weight) {
    if (std::isnan(x)) return;
    result[j * data.classes + k] += weight;
    result[cells + j * data.classes + k] += weight * x;
  });
  for (Index cell = 0; cell < cells; ++cell) {
    if (result[cell] > 0) result[cells + cell] /= result[cell];
  }
  for_each_cell(data, weighted, [&](Index j, Index k, double x, double weight) {
    const Index cell = j * data.classes + k;
    const double gap = x - result[cells + cell];
    if (!std::isnan(x)) result[2 * cells + cell] += weight * gap * gap;
  });
  return result;
}

void expect_moments(const Data& data, bool weighted) {
  const Index cells = data.classes * data.features;
  const Reals wanted = two_pass_moments(data, weighted);
  for (const Form form : data.forms()) {
    const auto collect = form == Form::kSparse ? sparse_moments : dense_moments;
    expect_of_every_engine(wanted, "moments", [&](Workers& workers) {
      Reals got(3 * cells);
      collect(data.table(form), data.labels(weighted), workers,
              {got.data(), got.data() + cells, got.data() + 2 * cells});
      return got;
    });
  }
}

void expect_sums(const Data& data, bool weighted, bool binary) {
  const Index cells = data.classes * data.features;
  Reals wanted(2 * cells);
  for_each_cell(data, weighted, [&](Index j, Index k, double x, double weight) {
    const Index cell = j * data.classes + k;
    if (std::isnan(x)) {
      wanted[cells + cell] += weight;
    } else if (x != 0) {
      wanted[cell] += binary ? weight : weight * x;
    }
  });
  for (const Form form : data.forms()) {
    const auto collect = form == Form::kSparse ? sparse_sums : dense_sums;
    expect_of_every_engine(wanted, "sums", [&](Workers& workers) {
      Reals got(2 * cells);
      std::vector<int> found(data.features);
      collect(data.table(form), data.labels(weighted), workers,
              {got.data(), got.data() + cells, found.data(), binary});
      expect(found == std::vector<int>(data.features), "good counts are found");
      return got;
    });
  }
}

void expect_level_counts(const Data& data, bool weighted) {
  Reals wanted(data.classes * kLevels * data.features);
  for_each_cell(data, weighted, [&](Index j, Index k, double x, double weight) {
    if (std::isnan(x)) return;
    const Index level = j * kLevels + static_cast<Index>(x) - 1;
    wanted[level * data.classes + k] += weight;
  });
  std::vector<Index> first(data.features + 1);
  for (Index j = 0; j < length(first); ++j) first[j] = j * kLevels;
  for (const Form form : data.forms()) {
    expect_of_every_engine(wanted, "level counts", [&](Workers& workers) {
      Reals got(wanted.size());
      level_counts(data.table(form), data.labels(weighted), first, workers,
                   got.data());
      return got;
    });
  }
}

const Test moments("moments equal two passes", [] {
  for_each_shape(Values::kReals, [](const Data& data) {
    expect_moments(data, false);
    expect_moments(data, true);
  });
});

const Test sums("sums equal a loop", [] {
  for_each_shape(Values::kCounts, [](const Data& data) {
    expect_sums(data, false, true);
    expect_sums(data, true, false);
  });
});

const Test levels("level counts equal a loop", [] {
  for_each_shape(Values::kLevels, [](const Data& data) {
    expect_level_counts(data, false);
    expect_level_counts(data, true);
  });
});

const Test bad_counts("sums report infinite and negative counts", [] {
  Data data({20, 3, 2}, Values::kCounts);
  data.set(3, 0, kInfinity);
  data.set(19, 2, -1);
  for (const Form form : data.forms()) {
    const auto collect = form == Form::kSparse ? sparse_sums : dense_sums;
    Reals sum(6);
    std::vector<int> found(3);
    Workers workers = threaded_workers();
    collect(data.table(form), data.labels(false), workers,
            {sum.data(), nullptr, found.data(), false});
    expect(found == std::vector<int>{kFoundInfinite, 0, kFoundNegative},
           "the findings");
  }
});

}  // namespace
}  // namespace nbayes::testing
