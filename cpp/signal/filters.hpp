// Filters for a value that runs over frames. NumPy takes dozens of calls for each, and most
// utterances are so short that the calls cost more than the work.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "index.hpp"

namespace pywordseg {

// Blurs by a Gaussian of this many frames. The ends are repeated.
void smooth(const float* track, Index count, double width, float* out);

// The value that so many others are greater than or equal to, in each row of a matrix.
void nth_greatest(const float* rows, Index count, Index width, Index nth, float* out);

// The greatest value within `reach` frames. Each pass doubles the reach.
template <class T>
void dilate(const T* track, Index count, Index reach, T* out) {
  reach = std::min(reach, count);
  std::vector<T> padded(count + 2 * reach);
  for (Index k = 0; k < count + 2 * reach; ++k) {
    padded[k] = track[std::clamp<Index>(k - reach, 0, count - 1)];
  }
  T* const values = padded.data();
  for (Index covered = 1, left = count + 2 * reach; covered < 2 * reach + 1;) {
    const Index by = std::min(covered, 2 * reach + 1 - covered);
    covered += by, left -= by;
    for (Index k = 0; k < left; ++k) values[k] = std::max(values[k], values[k + by]);
  }
  std::copy_n(values, count, out);
}

}  // namespace pywordseg
