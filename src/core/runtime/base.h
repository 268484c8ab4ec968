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

// Cold, to keep hot loops small.
[[noreturn, gnu::cold]] inline void fail(const char* message) {
  throw std::invalid_argument(message);
}

inline void require(bool condition, const char* message) {
  if (!condition) fail(message);
}

// A number or a vector of them, from or to an address of any alignment.
template <typename T>
inline T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
inline void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

// The vectors that every processor has.
using Two = double __attribute__((vector_size(2 * sizeof(double))));
using Four = float __attribute__((vector_size(4 * sizeof(float))));

inline std::uint64_t bits_of(double value) {
  return load<std::uint64_t>(&value);
}

// Whether a value is finite with no minus sign, in one integer comparison.
inline bool is_count(double value) {
  return bits_of(value) < bits_of(kInfinity);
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
  T* begin() const { return data; }
  T* end() const { return data + size; }
};

template <typename T>
Span<const T> view(const std::vector<T>& items) {
  return {items.data(), length(items)};
}

}  // namespace nbayes

#endif  // NBAYES_CORE_RUNTIME_BASE_H_
