// A new folder, NAME.RANDOM.partial, in which files grow until they are whole.
#pragma once

#include <mutex>
#include <string>

namespace ranksweep::output {

// The folder is removed with all that it holds when this object ends, or when a signal such as SIGINT, SIGTERM or
// SIGHUP ends the process. A signal that is ignored, as under nohup, or that has a handler is left alone.
class StagingFolder {
 public:
  // Makes the folder beside `name`. Errors name the output `shown`.
  StagingFolder(const std::string& name, const std::string& shown);
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder();

  const std::string& path() const { return path_; }

  // Those signals take effect only once the lock is released. Hold it to add files, or to move them out.
  [[nodiscard]] static std::unique_lock<std::mutex> defer_signals();

 private:
  // Keeps the signals watched while any such folder exists.
  struct SignalWatch {
    SignalWatch();
    SignalWatch(const SignalWatch&) = delete;
    SignalWatch& operator=(const SignalWatch&) = delete;
    ~SignalWatch();
  };

  SignalWatch watch_;
  std::string path_;
};

}  // namespace ranksweep::output
