#include "io/text/input_log.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <utility>

namespace ranksweep::text {
namespace {

// A device and an inode, which all names of a file share.
using FileId = std::pair<dev_t, ino_t>;

std::mutex inputs_mutex;
std::optional<std::map<FileId, std::string>> inputs_read;

// It keeps errno, which a reader may be about to report.
std::optional<FileId> file_id(const std::string& path) {
  const int earlier_error = errno;
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  errno = earlier_error;
  if (!exists) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

}  // namespace

InputLog::InputLog() {
  const std::scoped_lock lock(inputs_mutex);
  inputs_read.emplace();
}

InputLog::~InputLog() {
  const std::scoped_lock lock(inputs_mutex);
  inputs_read.reset();
}

void note_input(const std::string& path) {
  const std::scoped_lock lock(inputs_mutex);
  if (!inputs_read) return;
  if (const std::optional<FileId> id = file_id(path)) inputs_read->try_emplace(*id, path);
}

std::optional<std::string> noted_input(const std::string& path) {
  const std::optional<FileId> id = file_id(path);
  const std::scoped_lock lock(inputs_mutex);
  if (!inputs_read || !id) return std::nullopt;
  const auto found = inputs_read->find(*id);
  // An input that has been deleted may have left its inode to another file.
  if (found == inputs_read->end() || file_id(found->second) != id) return std::nullopt;
  return found->second;
}

}  // namespace ranksweep::text
