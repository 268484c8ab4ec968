// Indices, views of arrays, and the check that every folder uses.
#ifndef NBAYES_CORE_RUNTIME_BASE_H_
#define NBAYES_CORE_RUNTIME_BASE_H_

#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <vector>

namespace nbayes {

using Index = std::ptrdiff_t;

inline constexpr int kMissingInt = INT_MIN;
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Throws std::invalid_argument. Out of line, to keep hot loops small.
[[noreturn]] void fail(const char* message);

inline void require(bool condition, const char* message) {
  if (!condition) fail(message);
}

// Whether a value is finite with no minus sign, in one integer comparison.
inline bool is_count(double value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits < 0x7FF0000000000000;
}

// The address may lie past the array, so it is not formed as a pointer sum.
template <typename T>
inline __attribute__((always_inline)) void prefetch(const T* array,
                                                    Index offset) {
  const auto start = reinterpret_cast<std::uintptr_t>(array);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<void*>(start + offset * sizeof(T)));
}

inline Index ceil_div(Index count, Index size) {
  return (count + size - 1) / size;
}

template <typename Container>
Index length(const Container& items) {
  return static_cast<Index>(items.size());
}

template <typename T>
struct Span {
  T* data = nullptr;
  Index size = 0;
  T& operator[](Index i) const { return data[i]; }
  bool empty() const { return size == 0; }
};

}  // namespace nbayes

#endif  // NBAYES_CORE_RUNTIME_BASE_H_
