#include "bindings/bindings.hpp"
#include "dtw/fragments.hpp"
#include "dtw/growth.hpp"
#include "dtw/lcma.hpp"
#include "dtw/segmental.hpp"

namespace pywordseg {
namespace {

using namespace pybind11::literals;

// Keeps alive the array that the store borrows.
struct OwningStore {
  Array<float> values;
  FrameStore store;
};

OwningStore make_store(Array<float> values, float scale, Index coarse_dims,
                       const std::optional<Array<float>>& allowances) {
  if (values.ndim() != 2 || (allowances && allowances->size() != values.shape(0))) {
    throw std::invalid_argument("frames must be a matrix, with one allowance for each or none");
  }
  const Index count = values.shape(0), dims = values.shape(1);
  const float* const each = allowances ? allowances->data() : nullptr;
  return {values, without_gil([&, data = values.data()] {
            return FrameStore(data, count, dims, scale, coarse_dims, each);
          })};
}

Job make_job(const OwningStore& rows, const OwningStore& columns, const Array<Index>& pairs,
             int threads) {
  return {rows.store, columns.store, to_records<SpanPair>(pairs), select_kernels(),
          interruptible(threads)};
}

py::tuple to_arrays(const std::vector<Match>& matches) {
  std::vector<Index> pairs, spans;
  std::vector<double> distortions;
  for (const auto& [pair, rows, columns, distortion] : matches) {
    pairs.push_back(pair);
    spans.insert(spans.end(), {rows.begin, rows.end, columns.begin, columns.end});
    distortions.push_back(distortion);
  }
  return py::make_tuple(to_array(pairs), to_matrix(spans, 4), to_array(distortions));
}

Array<float> distances(const Job& job) {
  const auto cells = without_gil([&] { return distance_matrix(job); });
  return to_matrix(cells, job.pairs[0].columns.size());
}

py::tuple to_arrays(const Growth& growth) {
  const Array<std::int16_t> steps({static_cast<Index>(growth.steps.size()), Index{2}},
                                  reinterpret_cast<const std::int16_t*>(growth.steps.data()));
  return py::make_tuple(to_arrays(growth.matches), to_array(growth.lengths), steps);
}

py::tuple grow(const Job& job, const Array<Index>& seeds, Index radius, Index reach, float drop,
               Index min_frames) {
  return to_arrays(without_gil([&, each = to_records<Seed>(seeds)] {
    return grow_seeds(job, each, {radius, reach, drop, min_frames});
  }));
}

}  // namespace

void register_dtw(py::module_& module) {
#ifdef _OPENMP
  module.attr("OPENMP") = true;
#else
  module.attr("OPENMP") = false;
#endif
  module.def("instruction_set", [] { return select_kernels().name; });
  module.def("instruction_sets", [] {
    std::vector<std::string> names;
    for (const Kernels* kernels : available_kernels()) names.push_back(kernels->name);
    return names;
  });

  module.def(
      "sum_along",
      [](const Array<float>& track, const Array<Index>& spans, const Array<Index>& lengths,
         const Array<std::int16_t>& steps, const Array<double>& weights, Array<float> sums) {
        if (sums.size() != 2 * track.size()) throw std::invalid_argument("sums has the wrong size");
        without_gil([values = track.data(), frames = track.size(),
                     pairs = to_records<SpanPair>(spans), counts = to_records<Index>(lengths),
                     path = to_records<Step>(steps), each = to_records<double>(weights),
                     out = sums.mutable_data()] {
          sum_along(values, frames, pairs, counts, path, each, out);
        });
      },
      "track"_a, "spans"_a, "lengths"_a, "steps"_a, "weights"_a, "sums"_a.noconvert());

  py::class_<OwningStore>(module, "FrameStore")
      .def(py::init(&make_store), "values"_a, "scale"_a, "coarse_dims"_a, "allowances"_a);

  py::class_<Job>(module, "Job")
      .def(py::init(&make_job), "rows"_a, "columns"_a, "pairs"_a, "threads"_a,
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def("distances", &distances)
      .def(
          "match_segments",
          [](const Job& job, Index radius, Index min_points, Index max_hi, float core_thr,
             bool screen) {
            const SegmentalOptions options{radius, min_points, max_hi, core_thr, screen};
            return to_arrays(without_gil([&] { return match_segments(job, options); }));
          },
          "radius"_a, "min_points"_a, "max_hi"_a, "core_thr"_a, "screen"_a)
      .def(
          "match_subpaths",
          [](const Job& job, Index radius, Index min_points, float threshold, float growth) {
            const SubpathOptions options{radius, min_points, threshold, growth};
            return to_arrays(without_gil([&] { return match_subpaths(job, options); }));
          },
          "radius"_a, "min_points"_a, "threshold"_a, "growth"_a)
      .def(
          "find_fragments",
          [](const Job& job, float threshold, bool screen) {
            return to_arrays(without_gil([&] { return find_fragments(job, threshold, screen); }));
          },
          "threshold"_a, "screen"_a)
      .def(
          "align_fragments",
          [](const Job& job, float threshold) {
            return to_arrays(without_gil([&] { return align_fragments(job, threshold); }));
          },
          "threshold"_a)
      .def("grow_seeds", &grow, "seeds"_a, "radius"_a, "reach"_a, "drop"_a, "min_frames"_a)
      .def("trace_whole",
           [](const Job& job) { return to_arrays(without_gil([&] { return trace_whole(job); })); })
      .def("align_whole",
           [](const Job& job) { return to_array(without_gil([&] { return align_whole(job); })); });
}

}  // namespace pywordseg
