#include "core/runtime/vector_ops.h"

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#define NBAYES_HAS_AVX2
#endif

// Windows aligns the stack to 16 bytes, yet GCC spills 32-byte vectors to it
// with moves that fault unless aligned (GCC bug 54412). AVX's other operands
// may lie anywhere, so it is enough that the assembler writes each such move
// as its unaligned twin. Macros do that without a flag or a recent binutils.
#if defined(NBAYES_HAS_AVX2) && defined(_WIN32) && !defined(__clang__)
#define NBAYES_ASSEMBLE_AS(aligned, unaligned) \
  asm(".macro " #aligned " all:vararg; " #unaligned " \\all; .endm")
NBAYES_ASSEMBLE_AS(vmovaps, vmovups);
NBAYES_ASSEMBLE_AS(vmovapd, vmovupd);
NBAYES_ASSEMBLE_AS(vmovdqa, vmovdqu);
// A user's -march may ask for these.
NBAYES_ASSEMBLE_AS(vmovdqa32, vmovdqu32);
NBAYES_ASSEMBLE_AS(vmovdqa64, vmovdqu64);
#endif

namespace nbayes {
namespace {

namespace baseline {
constexpr const char* kName = "baseline";
constexpr Index kLanes = 2;
#define NBAYES_TARGET
#include "core/runtime/vector_loops.h"
#undef NBAYES_TARGET
}  // namespace baseline

#ifdef NBAYES_HAS_AVX2
namespace avx2 {
constexpr const char* kName = "avx2";
constexpr Index kLanes = 4;
#define NBAYES_TARGET __attribute__((target("avx2,fma")))
#include "core/runtime/vector_loops.h"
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
