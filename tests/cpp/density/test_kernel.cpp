#include <algorithm>
#include <cmath>

#include "core/density/kernel.h"
#include "core/score/score.h"
#include "density/samples.h"
#include "harness.h"

namespace nbayes::testing {
namespace {

constexpr double kPi = 3.14159265358979323846;
constexpr double kBandwidth = 0.3;
constexpr LatticeRule kRule{kBandwidth, kInfinity};

// Cauchy values, whose tails leave wide gaps.
Reals heavy_tailed(Index count) {
  Reals values = uniform(count, -kPi / 2, kPi / 2);
  for (double& value : values) value = std::tan(value);
  return values;
}

// The distance to the nearest value in bandwidths, and the exact log density.
std::pair<double, double> exact_gaussian(const Reals& values, double x) {
  double z = kInfinity;
  for (const double at : values) z = std::min(z, std::abs(x - at) / kBandwidth);
  double sum = 0;
  for (const double at : values) {
    const double u = (x - at) / kBandwidth;
    sum += std::exp((z * z - u * u) / 2);
  }
  const double mean = sum / static_cast<double>(values.size());
  return {z, std::log(mean / kBandwidth / std::sqrt(2 * kPi)) - z * z / 2};
}

// From each class's values, through bins and pieces, to the scores of `x`.
Reals log_densities(const std::vector<Reals>& classes, Kernel kernel,
                    const Reals& x, Workers& workers) {
  const Index count = length(classes);
  std::vector<std::vector<Piece>> pieces(count);
  workers.run(count, kInfinity, [&](Index k) {
    const Sample cells = bin_sample({classes[k], {}}, kRule).cells;
    pieces[k] = fit_pieces(
        {view(cells.at), view(cells.weight), kBandwidth, kernel, workers.ops()},
        workers);
  });
  const Reals knots = shared_knots(view(pieces));
  Reals coefficients(3 * count * length(knots));
  restate_pieces(view(pieces), knots, coefficients.data());

  const Reals limit = {1e100};
  const std::vector<int> first = {1};
  Terms terms;
  terms.shape = PiecewiseTerms{
      view(knots), view(coefficients), view(limit), {0, length(knots)}};
  Column column;
  column.kind = Column::Kind::kReal;
  column.real = x.data();
  column.size = length(x);
  Reals result(count * length(x));
  score_values(terms, 1, view(first),
               Table::of_columns({column}, length(x), view(first)), count,
               workers, result.data());
  return result;
}

// Each bin is the mean of its values, so the weight and the sum are kept.
void expect_bins_keep_totals(const Data& data) {
  const Index cells = data.classes * data.features;
  Reals wanted(2 * cells);
  for (Index j = 0; j < data.features; ++j) {
    for (Index i = 0; i < data.rows; ++i) {
      if (data.code[i] == kMissingInt || std::isnan(data.at(i, j))) continue;
      const Index cell = j * data.classes + data.code[i] - 1;
      wanted[cell] += data.weight[i];
      wanted[cells + cell] += data.weight[i] * data.at(i, j);
    }
  }
  for (const Form form : {Form::kColumns, Form::kSparse}) {
    expect_of_every_engine(wanted, "totals of bins", [&](Workers& workers) {
      const auto bins = bin_table(data.table(form), data.labels(true),
                                  std::vector(cells, kRule), workers);
      Reals got(2 * cells);
      for (Index cell = 0; cell < cells; ++cell) {
        const Sample& own = bins[cell].cells;
        expect(std::is_sorted(own.at.begin(), own.at.end()), "bins ascend");
        for (Index i = 0; i < length(own.at); ++i) {
          got[cell] += own.weight[i];
          got[cells + cell] += own.weight[i] * own.at[i];
        }
      }
      return got;
    });
  }
}

const Test totals("bins keep the weight and the sum", [] {
  for_each_shape(Values::kReals, expect_bins_keep_totals);
});

const Test quartiles("the IQR equals that of the sorted values", [] {
  for (const Index count : {1, 2, 3, 4, 128, 129, 50000}) {
    Reals values = heavy_tailed(count);
    const double got = bin_sample({values, {}}, kRule).iqr;
    std::sort(values.begin(), values.end());
    const auto quantile = [&](double share) {
      const double rank = share * static_cast<double>(count - 1);
      const double below = values[static_cast<Index>(rank)];
      const double above = values[static_cast<Index>(std::ceil(rank))];
      return below + (rank - std::floor(rank)) * (above - below);
    };
    expect_near(got, quantile(0.75) - quantile(0.25), 1e-12, "IQR");
  }
});

const Test extremes("values at the ends of the doubles each keep a bin", [] {
  const Reals values = {-1.7e308, -1e150, 0, 1, 1e150, 1.7e308};
  expect(bin_sample({values, {}}, kRule).cells.at == values, "the bins");
});

const Test gaussian("Gaussian pieces keep their promised error", [] {
  const std::vector<Reals> classes = {
      {2}, {0, 0, 1000}, uniform(500, -3, 3), heavy_tailed(500)};
  const Reals x = heavy_tailed(1000);
  for (const VectorOps* ops : {&baseline_ops(), &fastest_ops()}) {
    Workers workers(3, *ops, [] {});
    const Reals got = log_densities(classes, Kernel::kGaussian, x, workers);
    for (Index i = 0; i < length(got); ++i) {
      const auto [z, wanted] =
          exact_gaussian(classes[i / length(x)], x[i % length(x)]);
      expect_near(got[i] - wanted, 0, 0.005 * (1 + z * z), "log density");
    }
  }
});

const Test every_kernel("every kernel has mass 1 and the bandwidth as sd", [] {
  constexpr double kStep = 1e-3;
  Reals x(10000);
  for (Index i = 0; i < length(x); ++i) {
    x[i] = (static_cast<double>(i) + 0.5) * kStep - 5;
  }
  Workers workers = threaded_workers();
  for (int code = 0; code <= static_cast<int>(Kernel::kOptcosine); ++code) {
    const Reals got =
        log_densities({{-2, 2}}, static_cast<Kernel>(code), x, workers);
    double mass = 0;
    double variance = 0;
    for (Index i = 0; i < length(x); ++i) {
      const double gap = std::abs(x[i]) - 2;
      mass += std::exp(got[i]) * kStep;
      variance += std::exp(got[i]) * kStep * gap * gap;
    }
    expect_near(mass, 1, 0.0025, "mass");
    expect_near(std::sqrt(variance) / kBandwidth, 1, 0.0025, "sd");
  }
});

}  // namespace
}  // namespace nbayes::testing
