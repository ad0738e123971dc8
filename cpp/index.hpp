#pragma once

#include <cstdint>

namespace pywordseg {

using Index = std::int64_t;

// A half-open range of frames, rows, diagonals or bands.
struct Span {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  Span shifted(Index by) const { return {begin + by, end + by}; }
  bool holds(Index k) const { return begin <= k && k < end; }
  bool overlaps(Span other) const { return begin < other.end && other.begin < end; }
  bool operator==(Span other) const { return begin == other.begin && end == other.end; }
};

}  // namespace pywordseg
