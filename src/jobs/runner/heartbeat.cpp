#include "jobs/runner/heartbeat.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "io/store/disk_file.hpp"
#include "jobs/runner/signals.hpp"

namespace ranksweep::runner {
namespace {

constexpr std::chrono::seconds kBeat(2);
constexpr int kMissedBeats = 3;
// The nodes' clocks and the file server's are taken to agree within this.
constexpr std::time_t kLongAgoSeconds = 60;
constexpr std::int64_t kEveryTask = -1;

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

struct Beat {
  std::string host;  // empty when the file is gone or not yet written
  std::int64_t task = kEveryTask;
  std::int64_t count = 0;
  std::time_t age = 0;
};

Beat read_beat(const std::string& path) {
  Beat beat;
  struct stat status{};
  if (!(std::ifstream(path) >> beat.host >> beat.task >> beat.count) || stat(path.c_str(), &status) != 0) return {};
  beat.age = std::time(nullptr) - status.st_mtime;
  return beat;
}

}  // namespace

Heartbeat::Heartbeat(std::string path, std::optional<std::int64_t> task)
    : path_(std::move(path)), task_(task.value_or(kEveryTask)) {
  store::DiskFile(path_, O_WRONLY | O_CREAT | O_EXCL).close();
  beat(0);
  thread_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    for (std::int64_t count = 1; !ending_.wait_for(lock, kBeat, [this] { return has_ended_; }); ++count) beat(count);
  });
}

Heartbeat::~Heartbeat() {
  {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
  }
  ending_.notify_one();
  thread_.join();
  unlink(path_.c_str());
}

// Closing the file is what makes a network file system pass it on. A disk that fails is the logs' to report.
void Heartbeat::beat(std::int64_t count) const {
  std::fstream(path_, std::ios::in | std::ios::out) << fmt::format("{} {} {}\n", host_name(), task_, count);
}

std::optional<std::string> Heartbeat::find_rival(const std::vector<std::string>& paths) const {
  std::vector<std::pair<std::string, Beat>> rivals;
  for (const std::string& path : paths) {
    Beat beat = read_beat(path);
    const bool overlaps = task_ == kEveryTask || beat.task == kEveryTask || beat.task == task_;
    if (path == path_ || beat.host.empty() || !overlaps) continue;
    // On this node, the lock has already shown that it is dead.
    if (beat.host == host_name() || beat.age > kLongAgoSeconds) {
      unlink(path.c_str());
    } else {
      rivals.emplace_back(path, std::move(beat));
    }
  }
  const auto deadline = std::chrono::steady_clock::now() + kMissedBeats * kBeat;
  while (!rivals.empty() && std::chrono::steady_clock::now() < deadline) {
    throw_if_stop_requested();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    for (const auto& [path, first] : rivals) {
      if (read_beat(path).count > first.count) return first.host;
    }
  }
  for (const auto& rival : rivals) unlink(rival.first.c_str());
  return std::nullopt;
}

bool beats_elsewhere(const std::string& path) {
  const Beat beat = read_beat(path);
  return !beat.host.empty() && beat.host != host_name() && beat.age <= kLongAgoSeconds;
}

}  // namespace ranksweep::runner
