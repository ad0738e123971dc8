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

  void validate() const {
    rows.require_comparable(columns);
    for (const SpanPair& pair : pairs) {
      rows.require_inside(pair.rows);
      columns.require_inside(pair.columns);
    }
  }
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
  Scratch scratch;
};

}  // namespace pywordseg
