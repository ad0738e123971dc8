// Utterance-to-fragment DTW. Of the Type I paths through all of a fragment to a given end, the
// best is the one with the least sum of (distance - threshold): it has a mean under the threshold
// if any of them has.
#pragma once

#include "dtw/job.hpp"

namespace pywordseg {

// Finds each pair's rows within its columns: one match for each end at which the mean distortion
// is under `threshold` and at a local minimum. `screen` changes the time and not the result.
std::vector<Match> find_fragments(const Job& job, float threshold, bool screen);

// Aligns each pair from end to end, and keeps those whose mean distortion is under `threshold`.
std::vector<Match> align_fragments(const Job& job, float threshold);

}  // namespace pywordseg
