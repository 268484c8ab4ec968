#include "vector_ops.h"

#include <cmath>
#include <cstdint>
#include <cstring>

// Windows stays at the baseline: its GCC does not align the stack for AVX.
#if defined(__x86_64__) && !defined(_WIN32)
#define NBAYES_HAS_AVX2
#endif

namespace nbayes {
namespace {

namespace baseline {
constexpr const char* kName = "baseline";
constexpr Index kLanes = 2;
#define NBAYES_TARGET
#include "vector_kernels.h"
#undef NBAYES_TARGET
}  // namespace baseline

#ifdef NBAYES_HAS_AVX2
namespace avx2 {
constexpr const char* kName = "avx2";
constexpr Index kLanes = 4;
#define NBAYES_TARGET __attribute__((target("avx2,fma")))
#include "vector_kernels.h"
#undef NBAYES_TARGET
}  // namespace avx2
#endif

}  // namespace

const VectorOps& baseline_ops() { return baseline::kOps; }

const VectorOps& fastest_ops() {
#ifdef NBAYES_HAS_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return avx2::kOps;
  }
#endif
  return baseline::kOps;
}

}  // namespace nbayes
