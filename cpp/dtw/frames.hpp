// A matrix of frames, made ready for the kernels.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "dtw/quantised.hpp"
#include "kernels/kernels.hpp"

namespace pywordseg {

// The distance between frames is `scale` times the squared Euclidean one.
class FrameStore {
 public:
  // Borrows `values`. The first `coarse_dims` dimensions give the screens their lower bound.
  // `allowances`, if given, has a value for each frame that growth takes off its cells' costs.
  // Throws std::invalid_argument unless every value is finite.
  FrameStore(const float* values, Index count, Index dims, float scale, Index coarse_dims,
             const float* allowances = nullptr);

  // Each throws std::invalid_argument unless it holds.
  void require_inside(Span span) const;
  void require_comparable(const FrameStore& other) const;

  Rows rows(Span span, float bias) const {
    return {values_ + span.begin * dims_, norms_.data() + span.begin, span.size(), dims_, bias};
  }
  Rows reversed_rows(Span span) const {
    Rows last_first = rows({std::max(span.begin, span.end - 1), span.end}, 0);
    last_first.count = span.size(), last_first.step = -1;
    return last_first;
  }

  float distance(Index frame, const FrameStore& other, Index other_frame) const;

  // More than rounding can move a distance between the two stores' frames.
  float margin(const FrameStore& other) const;

  // The coarse dimensions in eight bits. They are made when a screen first asks for them.
  const QuantisedFrames& quantised() const;

 private:
  friend class PackedColumns;

  const float* values_;
  Index count_, dims_, coarse_dims_;
  float scale_, largest_norm_ = 0;
  std::vector<float> norms_;
  std::unique_ptr<std::once_flag> once_ = std::make_unique<std::once_flag>();
  mutable std::unique_ptr<QuantisedFrames> quantised_;
};

// Packs pairs of one store's spans for the screens. The columns that are already held cost nothing.
class PackedBytes {
 public:
  BytePair pack(const FrameStore& store, Span rows, Span columns, double threshold);

 private:
  Span span_;
  Buffer<std::uint16_t> storage_;
  ByteColumns columns_{};
};

// One span of a store, transposed so that a vector holds one dimension of adjacent frames.
class PackedColumns {
 public:
  // Packing the span that is already held costs nothing.
  void pack(const FrameStore& store, Span span, bool reversed = false);

  // Column j of span k goes to j * lanes + k. The rest is padded with infinite cells.
  void interleave(const FrameStore& store, const std::vector<Span>& spans, Index lanes);

  const Columns& full() const { return full_; }

 private:
  float* reserve(const FrameStore& store, Index count);

  const FrameStore* store_ = nullptr;
  Span span_;
  bool reversed_ = false;
  Buffer<float> storage_;
  Columns full_{};
};

}  // namespace pywordseg
