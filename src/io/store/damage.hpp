// Turns a failed read into the error that users see. Private to the store.
#pragma once

#include <fmt/core.h>

#include "io/store/h5.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::store {

template <typename Read>
auto reading(const std::string& file, const std::string& part, const Read& read) {
  try {
    return read();
  } catch (const h5::Error& error) {
    throw text::InputError(
        fmt::format("{}: the file is damaged at {} ({}); copy it again, or make it again", file, part, error.what()));
  }
}

}  // namespace ranksweep::store
