// Grows seeds into matches. A diagonal step counts its cell twice and a turn counts it once, so a
// path's cost is a sum over the frames of both sides, whatever its shape.
#pragma once

#include "dtw/job.hpp"

namespace pywordseg {

struct Seed {
  Index row, column;  // frames of the stores, inside the spans of the seed's pair
};

struct GrowthOptions {
  Index radius;  // how far a path may stray from its seed's diagonal
  Index reach;   // the most frames that it may grow in each direction
  float drop;    // growth stops once the cost has risen this far above its least
  Index min_frames;
};

// A point of a path, counted from its match's first frames.
struct Step {
  std::int16_t row, column;
};

struct Growth {
  std::vector<Match> matches;  // the distortion is the mean cost, and negative
  std::vector<Index> lengths;  // of each match's path
  std::vector<Step> steps;     // the paths, end to end
};

// One seed for each pair. A seed inside a match already grown in its pair is passed over, so equal
// pairs must be adjacent. Where a span is paired with itself, the seed's row must precede its
// column, and the two sides of its match never overlap.
Growth grow_seeds(const Job& job, const std::vector<Seed>& seeds, const GrowthOptions& options);

// `sums` has two numbers for each frame of the track. They gain the weighted values of the frames
// that the paths align it with, and those weights.
void sum_along(const float* track, Index frames, const std::vector<SpanPair>& spans,
               const std::vector<Index>& lengths, const std::vector<Step>& steps,
               const std::vector<double>& weights, float* sums);

// The mean cost of aligning each pair from end to end; infinite where no path has a slope from
// 1/2 to 2.
std::vector<double> align_whole(const Job& job);

// The same with each pair's path, which is empty where the cost is infinite.
Growth trace_whole(const Job& job);

}  // namespace pywordseg
