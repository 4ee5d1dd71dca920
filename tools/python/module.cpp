#include "io/text/version.hpp"
#include "python/bindings.hpp"

// NOLINTNEXTLINE: the macro is pybind11's.
PYBIND11_MODULE(_core, module) {
  module.attr("version") = std::string(ranksweep::text::program_version());
  ranksweep::python::bind_calls(module);
  ranksweep::python::bind_columns(module);
  ranksweep::python::bind_frames(module);
}
