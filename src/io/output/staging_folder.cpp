#include "io/output/staging_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <optional>
#include <random>
#include <set>
#include <system_error>
#include <thread>
#include <vector>

#include "io/output/rules.hpp"

namespace ranksweep::output {
namespace {

// What terminals, batch systems and CPU limits send to end a process.
constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGXCPU};
// A name has at most 255 bytes, and the suffix needs some of them.
constexpr std::size_t kMaxStemBytes = 200;

std::mutex folders_mutex;
std::set<std::string> staging_folders;

void remove_folder(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

// A signal handler may not walk a folder, so it passes the signal's number through a pipe to a thread that does.
class SignalThread {
 public:
  SignalThread() : thread_(await_signal, reading_end()) {
    struct sigaction action{};
    action.sa_handler = send;
    action.sa_flags = SA_RESTART;
    for (const int number : kEndingSignals) {
      struct sigaction earlier{};
      sigaction(number, nullptr, &earlier);
      if (earlier.sa_handler != SIG_DFL) continue;
      sigaction(number, &action, nullptr);
      caught_.push_back(number);
    }
  }
  SignalThread(const SignalThread&) = delete;
  SignalThread& operator=(const SignalThread&) = delete;
  ~SignalThread() {
    for (const int number : caught_) std::signal(number, SIG_DFL);
    send(kNoSignal);
    thread_.join();
  }

 private:
  static constexpr int kNoSignal = 0;  // ends the thread
  static inline std::atomic<int> writing_end = -1;

  // The pipe is never closed, since a handler on another thread may still be writing to it.
  static int reading_end() {
    static const int descriptor = [] {
      std::array<int, 2> ends{};
      if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
      for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
      writing_end = ends[1];
      return ends[0];
    }();
    return descriptor;
  }

  static void send(int number) {
    const int earlier_error = errno;
    [[maybe_unused]] const ssize_t sent = write(writing_end, &number, sizeof number);
    errno = earlier_error;
  }

  static void await_signal(int descriptor) {
    int number = kNoSignal;
    while (read(descriptor, &number, sizeof number) < 0 && errno == EINTR) continue;
    if (number == kNoSignal) return;
    const std::scoped_lock lock(folders_mutex);
    for (const std::string& path : staging_folders) remove_folder(path);
    // Dying of the signal itself tells a shell to stop its script too.
    std::signal(number, SIG_DFL);
    std::raise(number);
    // Process 1 of a container survives that, and exits with the status that a shell would show.
    _exit(128 + number);
  }

  std::vector<int> caught_;
  std::thread thread_;
};

std::mutex watch_mutex;
int watch_count = 0;
std::optional<SignalThread> signal_thread;

std::string staging_path(const std::string& name) {
  const std::size_t stem_start = name.rfind('/') + 1;  // 0 when there is no slash
  std::random_device random;
  return fmt::format("{}.{:08x}.partial", name.substr(0, stem_start + kMaxStemBytes), random());
}

}  // namespace

StagingFolder::SignalWatch::SignalWatch() {
  const std::scoped_lock lock(watch_mutex);
  if (watch_count == 0) signal_thread.emplace();
  ++watch_count;
}

StagingFolder::SignalWatch::~SignalWatch() {
  const std::scoped_lock lock(watch_mutex);
  --watch_count;
  if (watch_count == 0) signal_thread.reset();
}

StagingFolder::StagingFolder(const std::string& name, const std::string& shown) : path_(staging_path(name)) {
  const std::scoped_lock lock(folders_mutex);
  make_folder(path_, shown);
  staging_folders.insert(path_);
}

StagingFolder::~StagingFolder() {
  const std::scoped_lock lock(folders_mutex);
  remove_folder(path_);
  staging_folders.erase(path_);
}

std::unique_lock<std::mutex> StagingFolder::defer_signals() { return std::unique_lock(folders_mutex); }

}  // namespace ranksweep::output
