// What the binding files share: arrays in, GIL released, arrays out.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstring>
#include <stdexcept>
#include <vector>

#include "parallel.hpp"

namespace pywordseg {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

// Copies an array whose rows are each one Record of plain T fields.
template <class Record, class T>
std::vector<Record> to_records(const Array<T>& array) {
  if (array.ndim() == 0 || array.nbytes() != array.shape(0) * py::ssize_t{sizeof(Record)}) {
    throw std::invalid_argument("an array has the wrong shape");
  }
  std::vector<Record> records(array.shape(0));
  if (array.size()) std::memcpy(static_cast<void*>(records.data()), array.data(), array.nbytes());
  return records;
}

template <class T>
Array<T> to_array(const std::vector<T>& values) {
  return Array<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

template <class T>
Array<T> to_matrix(const std::vector<T>& values, Index columns) {
  return Array<T>({static_cast<Index>(values.size()) / columns, columns}, values.data());
}

// A team that Ctrl-C stops.
inline Team interruptible(int threads) {
  if (threads < 1) throw std::invalid_argument("threads must be at least 1");
  return {threads, [] {
            py::gil_scoped_acquire acquire;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
          }};
}

// The work must not touch a Python object: even an array's nbytes() changes a reference count.
template <class Work>
auto without_gil(Work work) {
  py::gil_scoped_release release;
  return work();
}

void register_dtw(py::module_& module);
void register_edit(py::module_& module);
void register_graph(py::module_& module);
void register_signal(py::module_& module);

}  // namespace pywordseg
