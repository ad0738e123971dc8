#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  pywordseg::register_dtw(module);
  pywordseg::register_edit(module);
  pywordseg::register_graph(module);
}
