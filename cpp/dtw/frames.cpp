#include "dtw/frames.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace pywordseg {
namespace {

// Far below the point where a path's cost could overflow.
constexpr float kLargestNorm = 1e18f;
// Points are 32-bit within a span.
constexpr Index kLongestSpan = Index{1} << 24;

}  // namespace

FrameStore::FrameStore(const float* values, Index count, Index dims, float scale, Index coarse_dims,
                       const float* allowances)
    : values_(values), count_(count), dims_(dims), coarse_dims_(coarse_dims), scale_(scale) {
  if (coarse_dims < 1 || coarse_dims > dims || !(scale > 0 && scale < kLargestNorm)) {
    throw std::invalid_argument("frames need at least one dimension and a positive scale");
  }
  norms_.resize(count);
  for (Index frame = 0; frame < count; ++frame) {
    const float* value = values + frame * dims;
    float sum = 0;
    for (Index d = 0; d < dims; ++d) sum += value[d] * value[d];
    norms_[frame] = scale * sum;
    largest_norm_ = std::max(largest_norm_, norms_[frame]);
    if (allowances) norms_[frame] -= allowances[frame];
    if (!(std::abs(norms_[frame]) < kLargestNorm))
      throw std::invalid_argument("frames must be finite");
  }
}

void FrameStore::require_inside(Span span) const {
  if (span.begin < 0 || span.begin >= span.end || span.end > count_ || span.size() > kLongestSpan) {
    throw std::invalid_argument("a span is empty, too long, or outside the frames");
  }
}

void FrameStore::require_comparable(const FrameStore& other) const {
  if (dims_ != other.dims_ || coarse_dims_ != other.coarse_dims_ || scale_ != other.scale_) {
    throw std::invalid_argument("the two sets of frames differ in dimensions or scale");
  }
}

float FrameStore::distance(Index frame, const FrameStore& other, Index other_frame) const {
  const float *a = values_ + frame * dims_, *b = other.values_ + other_frame * dims_;
  float sums[4] = {};  // four chains, which compilers turn into one vector
  Index d = 0;
  for (; d + 4 <= dims_; d += 4) {
    for (int k = 0; k < 4; ++k) sums[k] += (a[d + k] - b[d + k]) * (a[d + k] - b[d + k]);
  }
  for (; d < dims_; ++d) sums[0] += (a[d] - b[d]) * (a[d] - b[d]);
  return scale_ * ((sums[0] + sums[2]) + (sums[1] + sums[3]));
}

float FrameStore::margin(const FrameStore& other) const {
  const float epsilon = std::numeric_limits<float>::epsilon();
  return 4 * static_cast<float>(dims_ + 2) * epsilon * (largest_norm_ + other.largest_norm_);
}

const QuantisedFrames& FrameStore::quantised() const {
  std::call_once(*once_, [&] {
    quantised_ = std::make_unique<QuantisedFrames>(values_, count_, dims_, coarse_dims_, scale_);
  });
  return *quantised_;
}

BytePair PackedBytes::pack(const FrameStore& store, Span rows, Span columns, double threshold) {
  const QuantisedFrames& frames = store.quantised();
  if (!(span_ == columns)) span_ = columns, columns_ = frames.columns(columns, storage_);
  return {frames.rows(rows), columns_, frames.limit(threshold)};
}

float* PackedColumns::reserve(const FrameStore& store, Index count) {
  // An odd number of cache lines keeps the dimensions in different cache sets.
  const Index stride = ((count / kWidestVector + 2) | 1) * kWidestVector, dims = store.dims_;
  float* const values = storage_.reserve((dims + 1) * stride);
  full_ = {values, values + dims * stride, count, stride, dims};
  return values;
}

void PackedColumns::pack(const FrameStore& store, Span span, bool reversed) {
  if (store_ == &store && span_ == span && reversed_ == reversed) return;
  store_ = &store, span_ = span, reversed_ = reversed;
  const Index count = span.size(), dims = store.dims_;
  float* const values = reserve(store, count);
  const Index stride = full_.stride;
  const float* const frames = store.values_ + span.begin * dims;
  const float factor = -2 * store.scale_;
  for (Index block = 0; block < count; block += 64) {
    const Index end = std::min(block + 64, count);
    for (Index d = 0; d < dims; ++d) {
      for (Index j = block; j < end; ++j) values[d * stride + j] = factor * frames[j * dims + d];
    }
  }
  for (Index d = 0; d <= dims; ++d) {
    std::fill_n(values + d * stride + count, kWidestVector, d < dims ? 0 : kInfinity);
  }
  std::copy_n(store.norms_.data() + span.begin, count, values + dims * stride);
  for (Index d = 0; reversed && d <= dims; ++d) {
    std::reverse(values + d * stride, values + d * stride + count);
  }
}

void PackedColumns::interleave(const FrameStore& store, const std::vector<Span>& spans,
                               Index lanes) {
  store_ = nullptr;
  Index longest = 0;
  for (const Span& span : spans) longest = std::max(longest, span.size());
  float* const values = reserve(store, longest * lanes);
  const Index stride = full_.stride, dims = store.dims_;
  const float factor = -2 * store.scale_;
  std::fill_n(values, dims * stride, 0.0f);
  std::fill_n(values + dims * stride, stride, kInfinity);
  float* lane = values;
  for (const Span& span : spans) {
    for (Index j = 0; j < span.size(); ++j) {
      float* const column = lane + j * lanes;
      const float* const frame = store.values_ + (span.begin + j) * dims;
      for (Index d = 0; d < dims; ++d) column[d * stride] = factor * frame[d];
      column[dims * stride] = store.norms_[span.begin + j];
    }
    ++lane;
  }
}

}  // namespace pywordseg
