#include "dtw/quantised.hpp"

#include <algorithm>
#include <cmath>

namespace pywordseg {
namespace {

// Two products of a row's 0 to 180 and a column's -90 to 90 fit a signed 16-bit sum.
constexpr int kBox = 90;
// Rounding 64 values lengthens a frame by 4 at most, and (2 * 180)^2 / 2 fits 16 bits.
constexpr Index kMostDims = 2 * kMostPairs;
constexpr double kBall = 176;
// The step gives a typical frame this length, unless its widest dimension would spread further.
constexpr double kTypicalLength = 110, kWidestSpread = 32;
constexpr Index kSampledFrames = 4096;
constexpr std::uint16_t kFar = 1 << 15;
constexpr std::uint32_t kTwice = 0x10001;

}  // namespace

QuantisedFrames::QuantisedFrames(const float* values, Index count, Index width, Index dims,
                                 float scale) {
  dims = std::min(dims, kMostDims), pairs_ = (dims + 1) / 2;
  const Index every = count / kSampledFrames + 1, sampled = (count + every - 1) / every;
  std::vector<double> mean(dims), frame(2 * pairs_);
  double total = 1e-30, widest = 1e-30;
  for (Index d = 0; d < dims; ++d) {
    double variance = 0;
    for (Index k = 0; k < count; k += every) mean[d] += values[k * width + d] / double(sampled);
    for (Index k = 0; k < count; k += every) {
      variance += std::pow(values[k * width + d] - mean[d], 2) / double(sampled);
    }
    total += variance, widest = std::max(widest, variance);
  }
  const double steps =
      std::min(kTypicalLength / std::sqrt(total), kWidestSpread / std::sqrt(widest));
  unit_ = scale / (steps * steps);

  values_.resize(count * pairs_);
  terms_.resize(count);
  for (Index k = 0; k < count; ++k) {
    double length = 0, moved = 0;
    for (Index d = 0; d < dims; ++d) {
      frame[d] = std::clamp<double>((values[k * width + d] - mean[d]) * steps, -kBox, kBox);
      length += frame[d] * frame[d];
    }
    const double shrink = length > kBall * kBall ? kBall / std::sqrt(length) : 1;
    int squares = 0;
    for (Index d = 0; d < 2 * pairs_; ++d) {
      const int raised = static_cast<int>(frame[d] * shrink + kBox + 0.5), value = raised - kBox;
      moved += std::pow(frame[d] * shrink - value, 2);
      squares += value * value;
      values_[k * pairs_ + d / 2] |= kTwice * (raised << (d % 2 * 8));
    }
    // Halves are rounded up, so that no cell falls under zero and wraps round.
    terms_[k] = kTwice * ((squares + 1) / 2);
    error_ = std::max(error_, std::sqrt(moved));
  }
}

// A true distance is at least (rounded - 2 error)^2, which is convex in the rounded one's square.
// So by Jensen's inequality the same holds of their means.
std::uint16_t QuantisedFrames::limit(double distance) const {
  const double cell = std::pow(std::sqrt(distance / unit_) + 2 * error_, 2) / 2 + 2;
  return static_cast<std::uint16_t>(std::min(cell, 65535.0));
}

ByteRows QuantisedFrames::rows(Span span) const {
  return {values_.data() + span.begin * pairs_, terms_.data() + span.begin, span.size()};
}

ByteColumns QuantisedFrames::columns(Span span, Buffer<std::uint16_t>& storage) const {
  const Index count = span.size(),
              stride = ((count / (2 * kWidestVector) + 3) | 1) * 2 * kWidestVector;
  std::uint16_t* const values = storage.reserve((pairs_ + 1) * stride);
  std::uint16_t* const terms = values + pairs_ * stride;
  for (Index j = 0; j < count; ++j) {
    int sum = 0;
    for (Index p = 0; p < pairs_; ++p) {
      const int both = values_[(span.begin + j) * pairs_ + p] >> 16;
      const int first = kBox - (both & 255), second = kBox - (both >> 8);
      values[p * stride + j] = static_cast<std::uint16_t>((first & 255) | (second & 255) << 8);
      sum += first + second;
    }
    // This takes back what raising the row's values adds.
    terms[j] = static_cast<std::uint16_t>(terms_[span.begin + j] - kBox * sum);
  }
  for (Index p = 0; p <= pairs_; ++p) {
    std::fill(values + p * stride + count, values + (p + 1) * stride, p < pairs_ ? 0 : kFar);
  }
  return {values, terms, count, stride, pairs_};
}

}  // namespace pywordseg
