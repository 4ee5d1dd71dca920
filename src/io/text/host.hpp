// A program that has the commands inside it, as Python does. It takes their output, and it keeps the process's signals
// and MPI for itself.
#pragma once

#include <string_view>

namespace ranksweep::text {

// Any thread may call these.
class Host {
 public:
  virtual ~Host() = default;
  virtual void print(std::string_view text) = 0;
  virtual void warn(std::string_view message) = 0;
  virtual void show_progress(std::string_view line) = 0;
  virtual bool wants_stop() const = 0;
};

class HostScope {
 public:
  // Only one scope at a time may reach the threads that have none of their own.
  enum class Reach : bool { this_thread, all_threads };

  HostScope(Host& host, Reach reach);
  HostScope(const HostScope&) = delete;
  HostScope& operator=(const HostScope&) = delete;
  ~HostScope();

 private:
  Reach reach_;
};

// Null in the two programs.
Host* current_host();

// Throws Stopped.
void stop_if_host_asks();

}  // namespace ranksweep::text
