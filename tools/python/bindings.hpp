// The module ranksweep._core. Arrays cross as buffers, so that one build serves every version of NumPy.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <functional>
#include <span>
#include <string>

namespace ranksweep::python {

namespace py = pybind11;

// Both run `work` without the GIL, give its warnings to Python, and return what it printed.
// The first is for work of a moment that opens no HDF5 file.
std::string call_briefly(const std::function<void()>& work);
// The second shows progress and heeds Ctrl-C. Such calls take turns, since HDF5 may not be built for threads.
std::string call_at_length(const std::function<void()>& work);
// For what must not fail or be stopped, such as closing a file.
void call_in_turn(const std::function<void()>& work);

// Bytes that are not UTF-8 become U+FFFD.
py::str text_of(const std::string& bytes);

template <typename T>
py::bytearray bytes_of(std::span<const T> values) {
  return {values.empty() ? "" : reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

void bind_calls(py::module_& module);
void bind_columns(py::module_& module);
void bind_frames(py::module_& module);

}  // namespace ranksweep::python
