#include "bindings/bindings.hpp"
#include "signal/filters.hpp"

namespace pywordseg {
namespace {

template <class T>
Array<T> dilated(const Array<T>& track, Index reach) {
  if (reach < 0) throw std::invalid_argument("the reach is out of range");
  Array<T> out(track.size());
  without_gil([values = track.data(), count = track.size(), reach, to = out.mutable_data()] {
    if (count) dilate(values, count, reach, to);
  });
  return out;
}

}  // namespace

void register_signal(py::module_& module) {
  using namespace pybind11::literals;
  module.def("dilate_levels", &dilated<float>, "track"_a, "reach"_a);
  module.def("dilate_flags", &dilated<std::uint8_t>, "track"_a, "reach"_a);
  module.def(
      "smooth",
      [](const Array<float>& track, double width) {
        Array<float> out(track.size());
        without_gil([values = track.data(), count = track.size(), width, to = out.mutable_data()] {
          smooth(values, count, width, to);
        });
        return out;
      },
      "track"_a, "width"_a);
  module.def(
      "nth_greatest",
      [](const Array<float>& rows, Index nth) {
        if (rows.ndim() != 2) throw std::invalid_argument("rows must be a matrix");
        Array<float> out(rows.shape(0));
        without_gil([values = rows.data(), count = rows.shape(0), width = rows.shape(1), nth,
                     to = out.mutable_data()] { nth_greatest(values, count, width, nth, to); });
        return out;
      },
      "rows"_a, "nth"_a);
}

}  // namespace pywordseg
