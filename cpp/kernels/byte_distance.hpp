// The distance between quantised frames, which takes a quarter of the multiplying instructions.
// The three small functions that have an #if are all that the kernels know of instruction sets.
#pragma once

#include "kernels/distance.hpp"

namespace pywordseg {
namespace {

constexpr Index kShortLanes = 2 * kLanes;

using Cells = std::uint16_t __attribute__((vector_size(4 * kLanes)));
using Shorts = std::int16_t __attribute__((vector_size(4 * kLanes)));

// Each lane's two unsigned bytes times its two signed ones, summed.
inline Cells multiply_pairs(Cells a, Cells b) {
#if defined(PYWORDSEG_TARGET) && PYWORDSEG_LANES == 16
  return Cells(_mm512_maddubs_epi16(__m512i(a), __m512i(b)));
#elif defined(PYWORDSEG_TARGET)
  return Cells(_mm256_maddubs_epi16(__m256i(a), __m256i(b)));
#else
  return (a & 255) * Cells(Shorts(b << 8) >> 8) + (a >> 8) * Cells(Shorts(b) >> 8);
#endif
}

inline bool any(Shorts vector) {
#if defined(PYWORDSEG_TARGET) && PYWORDSEG_LANES == 16
  return _mm512_test_epi64_mask(__m512i(vector), __m512i(vector));
#elif defined(PYWORDSEG_TARGET)
  return !_mm256_testz_si256(__m256i(vector), __m256i(vector));
#else
  std::uint64_t words[kLanes / 2], all = 0;
  std::memcpy(words, &vector, sizeof vector);
  for (const std::uint64_t word : words) all |= word;
  return all != 0;
#endif
}

inline Cells everywhere(std::uint32_t twice) {
  return Cells(static_cast<std::int32_t>(twice) + Bits{});
}

inline Shorts shorts(Index value) { return static_cast<std::int16_t>(value) + Shorts{}; }

inline Shorts short_numbers() {
  return lane_numbers<Shorts>(std::make_integer_sequence<int, kShortLanes>{});
}

template <int From>
inline Shorts shorts_from(Shorts a, Shorts b) {
  constexpr auto lanes = std::make_integer_sequence<int, kShortLanes>{};
#if defined(__x86_64__) && !defined(PYWORDSEG_TARGET)
  // SSE2 can shift in nothing but zeros.
  return window<From, Shorts>(a, Shorts{}, lanes) | window<From, Shorts>(Shorts{}, b, lanes);
#else
  return window<From, Shorts>(a, b, lanes);
#endif
}

inline Index round_up_shorts(Index count) { return (count + kShortLanes - 1) & -kShortLanes; }

// As DistanceRows, but cells that were not computed, as left of column 0, hold anything.
class ByteDistanceRows {
 public:
  ByteDistanceRows(const ByteRows& rows, const ByteColumns& columns, Buffer<std::uint16_t>& storage)
      : rows_(rows),
        columns_(columns),
        cells_(storage.reserve(kTileRows * columns.stride + kShortLanes) + kShortLanes) {}

  const std::uint16_t* row(Index r) const { return cells_ + r * columns_.stride; }

  // Computes the rows `first`, `first + step` and so on. Sums wrap round on the way.
  template <int vectors = 2>
  [[gnu::always_inline]] void compute(Index first, Index step, Span wanted) {
    const Index pairs = columns_.pairs, stride = columns_.stride;
    if (pairs < 1) __builtin_unreachable();  // or the sums would be kept in memory
    const std::uint32_t* frames[kTileRows];
    Cells own[kTileRows];
    for (Index r = 0; r < kTileRows; ++r) {
      const Index frame = std::min(first + r * step, rows_.count - 1);
      frames[r] = rows_.values + frame * pairs, own[r] = everywhere(rows_.terms[frame]);
    }
    std::uint16_t* const cells = cells_;
    const std::uint16_t *const values = columns_.values, *const terms = columns_.terms;
    for (Index j = wanted.begin; j < wanted.end; j += vectors * kShortLanes) {
      Cells sums[kTileRows][vectors];
      for (Index r = 0; r < kTileRows; ++r) {
        for (int v = 0; v < vectors; ++v) {
          sums[r][v] = load<Cells>(terms + j + v * kShortLanes) + own[r];
        }
      }
      for (Index p = 0; p < pairs; ++p) {
        const std::uint16_t* const b = values + p * stride + j;
        for (Index r = 0; r < kTileRows; ++r) {
          const Cells a = everywhere(frames[r][p]);
          for (int v = 0; v < vectors; ++v) {
            sums[r][v] += multiply_pairs(a, load<Cells>(b + v * kShortLanes));
          }
        }
      }
      for (Index r = 0; r < kTileRows; ++r) {
        for (int v = 0; v < vectors; ++v) {
          store(cells + r * stride + j + v * kShortLanes, sums[r][v]);
        }
      }
    }
  }

 private:
  const ByteRows rows_;
  const ByteColumns columns_;
  std::uint16_t* const cells_;
};

}  // namespace
}  // namespace pywordseg
