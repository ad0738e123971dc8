// GCC and Clang vector types, at the width of the instruction set being compiled.
#pragma once

namespace pywordseg {
namespace {

constexpr Index kLanes = PYWORDSEG_LANES;

using Vec = float __attribute__((vector_size(4 * kLanes)));
using Bits = std::int32_t __attribute__((vector_size(4 * kLanes)));

template <class V = Vec, class T>
inline V load(const T* from) {
  V vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class V, class T>
inline void store(T* to, V vector) {
  std::memcpy(static_cast<void*>(to), &vector, sizeof vector);
}

inline Vec splat(float value) { return value - Vec{}; }
inline Bits splat_bit(Index bit) { return static_cast<std::int32_t>(1u << bit) + Bits{}; }
template <class V>
inline V lesser(V a, V b) {
  return a < b ? a : b;
}
template <class V>
inline V greater(V a, V b) {
  return a > b ? a : b;
}

// Compilers make one instruction of this loop, given -fno-math-errno.
inline Vec square_root(Vec vector) {
  for (Index lane = 0; lane < kLanes; ++lane) vector[lane] = __builtin_sqrtf(vector[lane]);
  return vector;
}

template <int From, class Lanes, class V, int... Lane>
inline V window(V a, V b, std::integer_sequence<int, Lane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, (From + Lane)...);
#else
  return __builtin_shuffle(a, b, Lanes{(From + Lane)...});
#endif
}

// The lanes from `From` on of a and b laid end to end.
template <int From>
inline Vec window(Vec a, Vec b) {
  return window<From, Bits>(a, b, std::make_integer_sequence<int, kLanes>{});
}

template <class V, int... Lane>
inline V lane_numbers(std::integer_sequence<int, Lane...>) {
  return V{Lane...};
}

inline Bits lane_numbers() { return lane_numbers<Bits>(std::make_integer_sequence<int, kLanes>{}); }

// The point's row and column in every two lanes.
inline Bits repeat(Point point) {
  using Pairs = std::int64_t __attribute__((vector_size(4 * kLanes)));
  return reinterpret_cast<Bits>(load<std::int64_t>(&point) + Pairs{});
}

template <int Half = kLanes / 2>
inline float least(Vec vector) {
  if constexpr (Half == 0) {
    return vector[0];
  } else {
    return least<Half / 2>(lesser(vector, window<Half>(vector, vector)));
  }
}

inline Index round_down(Index count) { return count & ~(kLanes - 1); }
inline Index round_up(Index count) { return round_down(count + kLanes - 1); }

inline void fill(float* to, Index count, float value) {
  for (Index k = 0; k < count; k += kLanes) store(to + k, splat(value));
}

}  // namespace
}  // namespace pywordseg
