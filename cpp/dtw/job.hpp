// What every DTW search takes and gives.
#pragma once

#include <vector>

#include "dtw/frames.hpp"
#include "parallel.hpp"

namespace pywordseg {

struct SpanPair {
  Span rows;
  Span columns;
};

// Pairs of spans to compare. Runs of pairs with the same columns share the packing of them.
struct Job {
  const FrameStore& rows;
  const FrameStore& columns;
  std::vector<SpanPair> pairs;
  const Kernels& kernels;
  Team team;

  Index size() const { return static_cast<Index>(pairs.size()); }

  // Two stores are quantised differently.
  bool can_screen() const { return &rows == &columns; }

  bool is_self(Index k) const { return &rows == &columns && pairs[k].rows == pairs[k].columns; }

  // Throws std::invalid_argument unless the stores agree and hold every span.
  void validate() const;
};

// Two similar stretches within one of a job's pairs, in the stores' frames.
struct Match {
  Index pair;
  Span rows;
  Span columns;
  double distortion;
};

struct Workspace {
  PackedColumns columns;
  PackedBytes bytes;
  Scratch scratch;
};

// The whole matrix of a job with one pair, row after row. No search ever holds one.
std::vector<float> distance_matrix(const Job& job);

}  // namespace pywordseg
