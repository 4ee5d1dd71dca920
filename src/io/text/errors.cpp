#include "io/text/errors.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cstdio>

#include "io/text/host.hpp"
#include "io/text/text.hpp"

namespace ranksweep::text {
namespace {

std::atomic<bool> warnings_silenced{false};

}  // namespace

void warn(std::string_view message) {
  if (Host* host = current_host()) return host->warn(message);
  if (warnings_silenced) return;
  // fmt::print would throw when standard error is closed or full, and a lost warning must not end the work.
  std::fputs(fmt::format("warning: {}\n", printable(message, true)).c_str(), stderr);
}

void silence_warnings() { warnings_silenced = true; }

}  // namespace ranksweep::text
