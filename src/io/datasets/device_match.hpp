// From a device's name as a driver reports it to the catalogue's entry.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/spec/catalogue.hpp"

namespace ranksweep::datasets {

// Runs of letters and digits, in lower case: "NVIDIA A100-SXM4" gives nvidia, a100 and sxm4.
std::vector<std::string> words_in(std::string_view name);

struct DeviceMatch {
  const spec::CatalogueDevice* entry = nullptr;  // null when the device is not known
  bool doubtful = false;                         // the name fits another entry too, or none of them exactly
};

// Matches whole words, so that an A100 is no A10, and takes the entry whose form and memory agree best.
DeviceMatch match_device(std::string_view reported);

// Cores in a multiprocessor or compute unit. `capability` is CUDA's, such as 8.6, or NaN.
int cores_per_multiprocessor(std::string_view description, double capability);

}  // namespace ranksweep::datasets
