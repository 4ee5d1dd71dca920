// Shows runs on other nodes that this one is alive, where the file system keeps its locks to one node, as Lustre does
// with `localflock`. Each run that holds a lock rewrites a small file of its own every second or two.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace ranksweep::runner {

class Heartbeat {
 public:
  // Without a task, the run claims every block. The file is removed with the object.
  Heartbeat(std::string path, std::optional<std::int64_t> task);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat();

  // The node of a run among `paths` that claims the same blocks and still beats, which takes some seconds to tell.
  // Call it with the lock held: it removes the files of dead runs.
  std::optional<std::string> find_rival(const std::vector<std::string>& paths) const;

 private:
  void beat(std::int64_t count) const;

  std::string path_;
  std::int64_t task_;
  std::mutex mutex_;
  std::condition_variable ending_;
  bool has_ended_ = false;
  std::thread thread_;
};

// Whether a run on another node has lately written this file.
bool beats_elsewhere(const std::string& path);

}  // namespace ranksweep::runner
