#include "io/store/disk_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "core/base/arithmetic.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::store {
namespace {

#ifdef O_DIRECT
constexpr int kDirect = O_DIRECT;
#else
constexpr int kDirect = 0;
#endif

}  // namespace

std::span<char> PageBuffer::resize(std::size_t size) {
  constexpr std::size_t kHugePageBytes = 2 << 20;
  if (room_ < size) {
    const std::size_t page = size < kHugePageBytes / 4 ? kPageBytes : kHugePageBytes;
    room_ = round_up(size, page);
    bytes_.reset(static_cast<char*>(std::aligned_alloc(page, room_)));
    if (!bytes_) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    // The kernel pins each page of a transfer on its own.
    if (page == kHugePageBytes) madvise(bytes_.get(), room_, MADV_HUGEPAGE);
#endif
  }
  return {bytes_.get(), size};
}

void throw_system_error(const std::string& path, std::string_view action) {
  throw text::RunError(fmt::format("{}: cannot {}: {}", path, action, std::strerror(errno)));
}

DiskFile::DiskFile(const std::string& path, int flags) {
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

void DiskFile::expect_scattered_reads() const {
#ifdef POSIX_FADV_RANDOM
  posix_fadvise(descriptor_, 0, 0, POSIX_FADV_RANDOM);
#endif
}

}  // namespace ranksweep::store
