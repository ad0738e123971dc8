#include "signal/filters.hpp"

#include <limits>
#include <numeric>
#include <stdexcept>

namespace pywordseg {

void smooth(const float* track, Index count, double width, float* out) {
  if (!(width > 0 && width < 1e6)) throw std::invalid_argument("the width is out of range");
  constexpr Index kBlock = 1024;
  const auto reach = static_cast<Index>(3 * width + 1);
  std::vector<double> weights(2 * reach + 1), padded(kBlock + 2 * reach), sums(kBlock);
  for (Index k = -reach; k <= reach; ++k) {
    weights[k + reach] = std::exp(-0.5 * std::pow(static_cast<double>(k) / width, 2));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (Index first = 0; first < count; first += kBlock) {
    const Index size = std::min(kBlock, count - first);
    for (Index k = 0; k < size + 2 * reach; ++k) {
      padded[k] = track[std::clamp<Index>(first + k - reach, 0, count - 1)];
    }
    std::fill_n(sums.begin(), size, 0.0);
    for (Index lag = 0; lag <= 2 * reach; ++lag) {
      const double weight = weights[lag] / total;
      for (Index k = 0; k < size; ++k) sums[k] += weight * padded[k + lag];
    }
    std::copy_n(sums.begin(), size, out + first);
  }
}

// The row is folded in on itself into a few maxima. The nth of those is a floor that all but a few
// values lie under, so only those few are sorted.
void nth_greatest(const float* rows, Index count, Index width, Index nth, float* out) {
  if (nth < 0 || nth >= width) throw std::invalid_argument("the rank is out of range");
  constexpr Index kFolds = 16;
  std::vector<float> few(width + 1);
  for (Index r = 0; r < count; ++r) {
    const float* const row = rows + r * width;
    float floor = -std::numeric_limits<float>::infinity();
    if (nth < kFolds && width >= kFolds) {
      float maxima[kFolds];
      std::copy_n(row, kFolds, maxima);
      for (Index k = kFolds; k + kFolds <= width; k += kFolds) {
        for (Index f = 0; f < kFolds; ++f) maxima[f] = std::max(maxima[f], row[k + f]);
      }
      for (const float each : maxima) {
        int as_great = 0;
        for (const float other : maxima) as_great += other >= each;
        floor = std::max(floor, as_great > nth ? each : floor);
      }
    }
    Index size = 0;
    for (Index k = 0; k < width; ++k) few[size] = row[k], size += row[k] >= floor;
    for (Index a = 0; a < size; ++a) {
      int as_great = 0;
      for (Index b = 0; b < size; ++b) as_great += few[b] >= few[a];
      floor = std::max(floor, as_great > nth ? few[a] : floor);
    }
    out[r] = floor;
  }
}

}  // namespace pywordseg
