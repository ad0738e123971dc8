#include "bindings/bindings.hpp"
#include "edit/edit_model.hpp"

namespace pywordseg {
namespace {

struct EditPairs {
  Transcripts transcripts;
  std::vector<TranscriptPair> pairs;
  Team team;
};

EditTable to_table(const Array<double>& table) {
  return {table.data(), table.data() + table.size()};
}

}  // namespace

void register_edit(py::module_& module) {
  using namespace pybind11::literals;
  py::class_<EditPairs>(module, "EditPairs")
      .def(py::init([](const Array<Index>& phones, const Array<Index>& offsets, Index inventory,
                       const Array<Index>& pairs, int threads) {
             return EditPairs{{to_records<Index>(phones), to_records<Index>(offsets), inventory},
                              to_records<TranscriptPair>(pairs),
                              interruptible(threads)};
           }),
           "phones"_a, "offsets"_a, "inventory"_a, "pairs"_a, "threads"_a)
      .def(
          "log_probabilities",
          [](const EditPairs& self, const Array<double>& table) {
            return to_array(without_gil([&, edits = to_table(table)] {
              return edit_log_probabilities(self.transcripts, self.pairs, edits, self.team);
            }));
          },
          "table"_a)
      .def(
          "count_edits",
          [](const EditPairs& self, const Array<double>& weights, const Array<double>& table) {
            const auto counts =
                without_gil([&, each = to_records<double>(weights), edits = to_table(table)] {
                  return count_edits(self.transcripts, self.pairs, each, edits, self.team);
                });
            return to_matrix(counts, self.transcripts.inventory + 1);
          },
          "weights"_a, "table"_a);
}

}  // namespace pywordseg
