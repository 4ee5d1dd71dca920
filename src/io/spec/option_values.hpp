// Quantities that are given as options of a command. An empty text gives the fallback, and a bad one an InputError.
#pragma once

#include <string>

#include "core/base/keys.hpp"

namespace ranksweep::spec {

double read_option(const char* flag, const std::string& text, Measure measure, double fallback);
double read_headroom(const std::string& text, double fallback);

}  // namespace ranksweep::spec
