// Turns a failed read into the error that users see. Private to the store.
#pragma once

#include <fmt/core.h>

#include "store/h5.hpp"
#include "support/errors.hpp"

namespace ranksweep {

template <typename Read>
auto reading(const std::string& file, const std::string& part, const Read& read) {
  try {
    return read();
  } catch (const h5::Error& error) {
    throw InputError(
        fmt::format("{}: the file is damaged at {} ({}); copy it again, or make it again", file, part, error.what()));
  }
}

}  // namespace ranksweep
