#include "jobs/runner/signals.hpp"

#include <atomic>
#include <csignal>

#include "io/text/errors.hpp"
#include "io/text/host.hpp"

namespace ranksweep::runner {
namespace {

std::atomic<bool> stop_signalled{false};
static_assert(std::atomic<bool>::is_always_lock_free);

}  // namespace

void catch_stop_signals() {
  if (text::current_host() != nullptr) return;
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { stop_signalled = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGUSR1, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction on_hangup{};
  sigaction(SIGHUP, nullptr, &on_hangup);
  if (on_hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  action.sa_flags |= SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
}

bool stop_requested() {
  const text::Host* host = text::current_host();
  return host != nullptr ? host->wants_stop() : stop_signalled.load(std::memory_order_relaxed);
}

void throw_if_stop_requested() {
  if (stop_requested()) throw text::Stopped("stopped by a signal; progress is saved, and the same command resumes");
}

}  // namespace ranksweep::runner
