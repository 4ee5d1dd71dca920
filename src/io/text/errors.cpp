#include "io/text/errors.hpp"

#include <fmt/core.h>

#include <atomic>

#include "io/text/text.hpp"

namespace ranksweep::text {
namespace {

std::atomic<bool> warnings_silenced{false};

}  // namespace

void warn(std::string_view message) {
  if (!warnings_silenced) fmt::print(stderr, "warning: {}\n", printable(message, true));
}

void silence_warnings() { warnings_silenced = true; }

}  // namespace ranksweep::text
