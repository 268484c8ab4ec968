#ifndef NBAYES_CORE_METRICS_KEY_SORT_H_
#define NBAYES_CORE_METRICS_KEY_SORT_H_

#include <cstdint>
#include <cstring>

#include "core/runtime/base.h"

namespace nbayes {

struct Ranked {
  std::uint64_t key;
  int row;
  int truth;
};

// An integer that is the smaller for the larger of two values.
inline std::uint64_t descending_key(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return value < 0 ? bits : ~bits & (~std::uint64_t{0} >> 1U);
}

// `spare` has room for as many items. Equal keys keep their order.
void sort_by_key(Ranked* items, Ranked* spare, Index count);

}  // namespace nbayes

#endif  // NBAYES_CORE_METRICS_KEY_SORT_H_
