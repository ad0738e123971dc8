// Segmental DTW as Park and Glass (2008) defined it.
#pragma once

#include "dtw/job.hpp"

namespace pywordseg {

struct SubpathOptions {
  Index radius;      // of a band, in frames
  Index min_points;  // of a subpath
  float threshold;   // on its mean distance
  float growth;      // the share by which extension may raise that mean
};

// For each band of each pair, the subpath of at least `min_points` with the least mean distance,
// if that is under the threshold. Its spans are those after extension, and its distortion is the
// mean before. Distances are the square roots of the stores'. A span that is paired with itself
// gives subpaths whose rows end before their columns begin. Pairs with the same rows are searched
// together, in the memory of one band.
std::vector<Match> match_subpaths(const Job& job, const SubpathOptions& options);

}  // namespace pywordseg
