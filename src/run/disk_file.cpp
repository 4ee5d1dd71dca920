#include "run/disk_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "support/errors.hpp"

namespace ranksweep {

void throw_system_error(const std::string& path, std::string_view action) {
  throw RunError(fmt::format("{}: cannot {}: {}", path, action, std::strerror(errno)));
}

DiskFile::DiskFile(std::string path, int flags) {
  std::optional<DiskFile> file = open_if_present(path, flags);
  if (!file) throw_system_error(path, "open");
  *this = *std::move(file);
}

std::optional<DiskFile> DiskFile::open_if_present(std::string path, int flags) {
  DiskFile file;
  file.path_ = std::move(path);
  file.descriptor_ = ::open(file.path_.c_str(), flags | O_CLOEXEC, 0666);
  if (file.descriptor_ >= 0) return file;
  if (errno != ENOENT) throw_system_error(file.path_, "open");
  return std::nullopt;
}

DiskFile::DiskFile(DiskFile&& other) noexcept { *this = std::move(other); }

DiskFile& DiskFile::operator=(DiskFile&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

DiskFile::~DiskFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::int64_t DiskFile::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw_system_error(path_, "read");
  return status.st_size;
}

void DiskFile::read_at(std::int64_t offset, std::size_t size, std::string& bytes) const {
  bytes.resize(size);
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count = pread(descriptor_, &bytes[done], size - done, offset + static_cast<std::int64_t>(done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_system_error(path_, "read");
    if (count > 0) done += count;
  }
  bytes.resize(done);
}

std::string DiskFile::read_all() const {
  std::string bytes;
  read_at(0, size(), bytes);
  return bytes;
}

void DiskFile::write_at(std::int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw_system_error(path_, "write");
    bytes.remove_prefix(count);
    offset += count;
  }
}

void DiskFile::sync() const {
  // EINVAL: this file system has nothing to sync.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw_system_error(path_, "write");
}

void DiskFile::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) throw_system_error(path_, "write");
}

}  // namespace ranksweep
