// Frames in eight bits a value, whose distances bound the true ones from below.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/kernels.hpp"

namespace pywordseg {

// A frame is moved into a box and a ball, which brings no two frames further apart, and is then
// rounded. A cell is half the squared distance of two such frames, and always fits 16 bits.
class QuantisedFrames {
 public:
  // Takes the leading `dims` of each frame's `width` values. `scale` is that of the true distance.
  QuantisedFrames(const float* values, Index count, Index width, Index dims, float scale);

  // Cells whose true distances have a mean under `distance` have a mean under this.
  std::uint16_t limit(double distance) const;

  ByteRows rows(Span span) const;
  ByteColumns columns(Span span, Buffer<std::uint16_t>& storage) const;

 private:
  Index pairs_;
  double unit_ = 1;   // the true distance of frames that are one step apart
  double error_ = 0;  // the furthest that rounding moved a frame, in steps
  std::vector<std::uint32_t> values_, terms_;
};

}  // namespace pywordseg
