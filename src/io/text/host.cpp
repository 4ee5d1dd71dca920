#include "io/text/host.hpp"

#include <atomic>

#include "io/text/errors.hpp"

namespace ranksweep::text {
namespace {

thread_local Host* host_of_thread = nullptr;
std::atomic<Host*> host_of_process = nullptr;

}  // namespace

HostScope::HostScope(Host& host, Reach reach) : reach_(reach) {
  host_of_thread = &host;
  if (reach == Reach::all_threads) host_of_process = &host;
}

HostScope::~HostScope() {
  host_of_thread = nullptr;
  if (reach_ == Reach::all_threads) host_of_process = nullptr;
}

Host* current_host() { return host_of_thread != nullptr ? host_of_thread : host_of_process.load(); }

void stop_if_host_asks() {
  if (const Host* host = current_host(); host != nullptr && host->wants_stop()) throw Stopped("stopped");
}

}  // namespace ranksweep::text
