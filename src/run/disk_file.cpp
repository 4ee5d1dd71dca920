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
namespace {

#ifdef O_DIRECT
constexpr int kDirect = O_DIRECT;
#else
constexpr int kDirect = 0;
#endif

}  // namespace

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

// A file system may accept O_DIRECT and then refuse a transfer, as when its blocks are larger than a page.
bool DiskFile::may_retry() const {
  if (errno != EINVAL) return errno == EINTR;
  const int flags = fcntl(descriptor_, F_GETFL);
  return (flags & kDirect) != 0 && fcntl(descriptor_, F_SETFL, flags & ~kDirect) == 0;
}

std::string_view DiskFile::read_at(std::int64_t offset, std::span<char> buffer) const {
  std::size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t count = pread(descriptor_, &buffer[done], buffer.size() - done, offset + static_cast<off_t>(done));
    if (count == 0) break;
    if (count < 0 && !may_retry()) throw_system_error(path_, "read");
    if (count > 0) done += count;
  }
  return {buffer.data(), done};
}

std::string DiskFile::read_all() const {
  std::string bytes(size(), '\0');
  bytes.resize(read_at(0, bytes).size());
  return bytes;
}

void DiskFile::write_at(std::int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && may_retry()) continue;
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

void DiskFile::pass_cache_by(bool direct) const {
  const int flags = fcntl(descriptor_, F_GETFL);
  fcntl(descriptor_, F_SETFL, direct ? flags | kDirect : flags & ~kDirect);
}

#ifdef __linux__
void DiskFile::expect_scattered_reads() const { posix_fadvise(descriptor_, 0, 0, POSIX_FADV_RANDOM); }

void DiskFile::write_behind() {
  // The cache drops only its own units whole, and those are up to 2 MiB.
  constexpr std::int64_t kStep = 4 << 20;
  const std::int64_t end = size() / kStep * kStep;
  if (end <= sent_) return;
  const auto send = [&](std::int64_t from, std::int64_t to, unsigned flags) {
    const bool failed = sync_file_range(descriptor_, from, to - from, flags) != 0;
    if (failed && (errno == EIO || errno == ENOSPC || errno == EDQUOT)) throw_system_error(path_, "write");
  };
  send(sent_, end, SYNC_FILE_RANGE_WRITE);
  if (sent_ > dropped_) {
    send(dropped_, sent_, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    posix_fadvise(descriptor_, dropped_, sent_ - dropped_, POSIX_FADV_DONTNEED);
  }
  dropped_ = std::exchange(sent_, end);
}
#else
void DiskFile::expect_scattered_reads() const {}
void DiskFile::write_behind() {}
#endif

}  // namespace ranksweep
