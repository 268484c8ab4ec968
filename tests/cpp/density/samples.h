#ifndef NBAYES_TESTS_DENSITY_SAMPLES_H_
#define NBAYES_TESTS_DENSITY_SAMPLES_H_

#include "core/density/kernel.h"
#include "harness.h"

namespace nbayes::testing {

// Bins a sample as the one class of a table with one column.
inline Bins bin_sample(const Sample& sample, LatticeRule rule) {
  Column column;
  column.kind = Column::Kind::kReal;
  column.real = sample.at.data();
  column.size = length(sample.at);
  const std::vector<int> position{1};
  const std::vector<int> code(column.size, 1);
  Workers workers = threaded_workers();
  return bin_table(Table::of_columns({column}, column.size, view(position)),
                   {view(code), view(sample.weight), 1}, {rule}, workers)[0];
}

}  // namespace nbayes::testing

#endif  // NBAYES_TESTS_DENSITY_SAMPLES_H_
