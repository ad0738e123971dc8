// What the SIMD kernels take and give. kernels.cpp is compiled once per instruction set.
#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "index.hpp"

namespace pywordseg {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr Index kWidestVector = 16;

// Grow-only storage that starts on a cache line.
template <class T>
class Buffer {
 public:
  T* reserve(Index count) {
    const auto needed = static_cast<std::size_t>(count) + 64 / sizeof(T) + 1;
    if (storage_.size() < needed) storage_.resize(needed);
    void* start = storage_.data();
    std::size_t bytes = storage_.size() * sizeof(T);
    return static_cast<T*>(std::align(64, sizeof(T), start, bytes));
  }

 private:
  std::vector<T> storage_;
};

// A cell costs row term + column term + the dot product of a row and a column. With squared norms
// as terms and columns scaled by -2, that is a squared distance at one FMA per dimension.
struct Rows {
  const float* values;  // frame after frame
  const float* terms;
  Index count;
  Index width;     // floats per frame
  float bias = 0;  // taken off every cell
  Index step = 1;  // frames from one row to the next; negative reads backwards
};

struct Columns {
  const float* values;  // dimension after dimension, readable for a vector past `count`
  const float* terms;
  Index count;
  Index stride;  // floats per dimension
  Index dims;

  Columns slice(Span span) const {
    return {values + span.begin, terms + span.begin, span.size(), stride, dims};
  }
};

// A quantised frame has two values in each 16 bits: unsigned in a row, and negated in a column. A
// cell is the two terms plus their dot product, modulo 2^16.
inline constexpr Index kMostPairs = 32;

// Each pair and term stands twice in 32 bits, which a load alone can put in every lane.
struct ByteRows {
  const std::uint32_t* values;  // frame after frame
  const std::uint32_t* terms;
  Index count;
};

struct ByteColumns {
  const std::uint16_t* values;  // pair after pair, readable for two vectors past `count`
  const std::uint16_t* terms;
  Index count;
  Index stride;
  Index pairs;
};

// A pair of spans in eight bits, and the limit that stands for a threshold there.
struct BytePair {
  ByteRows rows;
  ByteColumns columns;
  std::uint16_t limit;
};

struct Point {
  std::int32_t row;
  std::int32_t column;
};

inline Point point(Index row, Index column) {
  return {static_cast<std::int32_t>(row), static_cast<std::int32_t>(column)};
}

// Band k holds the diagonals (column - row) within `radius` of k * (2 * radius + 1).
struct Bands {
  Index radius;
  Span range;

  Index width() const { return 2 * radius + 1; }
  Span diagonals() const { return {range.begin * width() - radius, range.end * width() - radius}; }
};

// One path per band, each from its last point to its first.
struct Paths {
  Buffer<Point> storage;
  const Point* points = nullptr;
  std::vector<Span> spans;
};

// An alignment of all rows with some columns.
struct Hit {
  Span columns;
  float distortion;  // mean cell cost, bias not taken off
};

// The cheapest path from the first cell, from its last point to its first.
struct Extension {
  const Point* path = nullptr;  // valid until the Scratch is next used
  Index length = 0;
  float cost = 0;
};

// A path that is being followed backwards.
struct Trace {
  Point at;
  std::int32_t first_row;
  Point* out;

  bool done() const { return at.row < first_row; }
};

struct Scratch {
  Buffer<float> distances, state, edge;
  Buffer<std::uint32_t> bits;
  Buffer<std::uint16_t> cells, band_cells;
  Buffer<std::int16_t> shorts, band;
  std::vector<Span> stretches;
  Buffer<Point> path;
  Buffer<Trace> traces;
};

struct Kernels {
  const char* name;
  Index lanes;

  // Writes the cost of every cell, row after row.
  void (*distances)(const Rows&, const Columns&, Scratch&, float* out);

  // The best Type I path of each band, from the band's start to the far edge.
  void (*sweep_bands)(const Rows&, const Columns&, Bands, Scratch&, Paths& out);

  // The costs of free paths from row 0 and column `start`, with the square roots of the cells as
  // distances. The columns are those of `lanes` spans, interleaved, and reach to the end of the
  // band's middle diagonal. The costs lie by row, place in the band and lane. Each row ends with a
  // place of infinities, and a row of them lies before the first.
  const float* (*sweep_lanes)(const Rows&, const Columns&, Index radius, Index start, Scratch&);

  // Appends each band that may hold `points` consecutive cells under the limit on some Type I path,
  // which span at least `min_rows` rows.
  void (*screen_bands)(const BytePair&, Bands, Index points, Index min_rows, Scratch&,
                       std::vector<Index>& out);

  // Appends the runs of columns at which a path through all rows may end with a mean under the
  // limit.
  void (*screen_ends)(const BytePair&, Scratch&, std::vector<Span>& out);

  // Appends the cheapest path through all rows to each column of `ends`, where its cost is
  // negative. It starts in any column, or in the first if `anchored`.
  void (*trace_ends)(const Rows&, const Columns&, Span ends, bool anchored, Scratch&,
                     std::vector<Hit>& out);

  // Grows a path within `radius` of the main diagonal, until a whole row costs `drop` more than
  // the cheapest cell so far. It is empty unless that cost is negative. The columns must end
  // where their packing does.
  Extension (*extend)(const Rows&, const Columns&, Index radius, float drop, Scratch&);

  // The cost of the cheapest path from the first cell to the last, with extend's step weights.
  Extension (*align)(const Rows&, const Columns&, Scratch&);

  // The same, with the path. It is empty if the cost is infinite.
  Extension (*align_traced)(const Rows&, const Columns&, Scratch&);
};

// The instruction sets that this processor runs, widest first.
const std::vector<const Kernels*>& available_kernels();

// The set of that name; for "", the one that PYWORDSEG_SIMD names, or else the widest.
const Kernels& select_kernels(std::string name = "");

}  // namespace pywordseg
