// The distance between quantised frames, which takes a quarter of the multiplying instructions.
#pragma once

#include "kernels/distance.hpp"

namespace pywordseg {
namespace {

constexpr Index kShortLanes = 2 * kLanes;

using Cells = std::uint16_t __attribute__((vector_size(4 * kLanes)));
using Shorts = std::int16_t __attribute__((vector_size(4 * kLanes)));

// Each lane's two unsigned bytes times its two signed ones, summed. Only this knows instruction
// sets.
inline Cells multiply_pairs(Cells a, Cells b) {
#if defined(PYWORDSEG_TARGET) && PYWORDSEG_LANES == 16
  return Cells(_mm512_maddubs_epi16(__m512i(a), __m512i(b)));
#elif defined(PYWORDSEG_TARGET)
  return Cells(_mm256_maddubs_epi16(__m256i(a), __m256i(b)));
#else
  return (a & 255) * Cells(Shorts(b << 8) >> 8) + (a >> 8) * Cells(Shorts(b) >> 8);
#endif
}

inline Shorts shorts(Index value) { return static_cast<std::int16_t>(value) + Shorts{}; }

template <int From>
inline Shorts shorts_from(Shorts a, Shorts b) {
  return window<From, Shorts>(a, b, std::make_integer_sequence<int, kShortLanes>{});
}

template <class V>
inline bool any(V vector) {
  std::uint64_t words[kLanes / 2], all = 0;
  std::memcpy(words, &vector, sizeof vector);
  for (const std::uint64_t word : words) all |= word;
  return all != 0;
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
  void compute(Index first, Index step, Span wanted) {
    const Index pairs = columns_.pairs, stride = columns_.stride;
    if (pairs < 1) __builtin_unreachable();  // or the sums would be kept in memory
    Cells frames[kMostPairs + 1][kTileRows];
    for (Index r = 0; r < kTileRows; ++r) {
      const Index frame = std::min(first + r * step, rows_.count - 1);
      for (Index p = 0; p < pairs; ++p) frames[p][r] = rows_.values[frame * pairs + p] + Cells{};
      frames[pairs][r] = rows_.terms[frame] + Cells{};
    }
    std::uint16_t* const cells = cells_;
    const std::uint16_t *const values = columns_.values, *const terms = columns_.terms;
    for (Index j = wanted.begin; j < wanted.end; j += 2 * kShortLanes) {
      Cells sums[kTileRows][2];
      for (Index r = 0; r < kTileRows; ++r) {
        for (int v = 0; v < 2; ++v) {
          sums[r][v] = load<Cells>(terms + j + v * kShortLanes) + frames[pairs][r];
        }
      }
      for (Index p = 0; p < pairs; ++p) {
        const std::uint16_t* const b = values + p * stride + j;
        for (Index r = 0; r < kTileRows; ++r) {
          for (int v = 0; v < 2; ++v) {
            sums[r][v] += multiply_pairs(frames[p][r], load<Cells>(b + v * kShortLanes));
          }
        }
      }
      for (Index r = 0; r < kTileRows; ++r) {
        for (int v = 0; v < 2; ++v) store(cells + r * stride + j + v * kShortLanes, sums[r][v]);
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
