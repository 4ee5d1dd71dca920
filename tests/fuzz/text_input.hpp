// Reads bytes as a measured file would be read. Anything but an InputError is a fault.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "io/datasets/percentiles.hpp"
#include "io/datasets/read_datasets.hpp"

namespace ranksweep {

// The extension of `name` chooses the reader.
inline int read_fuzzed_text(const char* name, const std::uint8_t* data, std::size_t size) {
  for (const bool grouped : {false, true}) {
    try {
      const auto source =
          datasets::open_text_source(tables::TextSource(name, {reinterpret_cast<const char*>(data), size}));
      datasets::InputOptions options{.with_timing = true};
      if (grouped && !source->fields.empty()) options.group_by = {source->fields[0].name};
      for (const datasets::Dataset& dataset : datasets::read_datasets(*source, {}, options)) {
        if (dataset.values.empty() || !std::isfinite(datasets::percentiles_of(dataset.values, {100})[0])) std::abort();
      }
    } catch (const text::InputError&) {
      continue;
    }
  }
  return 0;
}

}  // namespace ranksweep
