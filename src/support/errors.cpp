#include "support/errors.hpp"

#include <fmt/core.h>

#include <atomic>

#include "support/text.hpp"

namespace ranksweep {
namespace {

std::atomic<bool> warnings_silenced{false};

}  // namespace

void warn(std::string_view message) {
  if (!warnings_silenced) fmt::print(stderr, "warning: {}\n", printable(message, true));
}

void silence_warnings() { warnings_silenced = true; }

}  // namespace ranksweep
