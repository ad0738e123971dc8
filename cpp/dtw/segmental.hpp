// Segmental DTW as modified by McInnes and Goldwater (2011).
#pragma once

#include "dtw/job.hpp"

namespace pywordseg {

struct SegmentalOptions {
  Index radius;      // of a band, in frames
  Index min_points;  // of a core
  Index max_hi;      // high points in a row that an extension may cross
  float core_thr;
  bool screen;  // skips hopeless bands, which changes no result
};

// The matching regions of each pair, merged across bands. A span that is paired with itself gives
// regions whose rows end before their columns begin. Memory is a few bands' steps per thread.
std::vector<Match> match_segments(const Job& job, const SegmentalOptions& options);

}  // namespace pywordseg
