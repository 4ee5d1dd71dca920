// An open file. Every call throws RunError, with the path and the system's reason.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ranksweep {

class DiskFile {
 public:
  // `flags` are those of open(2).
  DiskFile(std::string path, int flags);
  static std::optional<DiskFile> open_if_present(std::string path, int flags);
  DiskFile(DiskFile&& other) noexcept;
  DiskFile& operator=(DiskFile&& other) noexcept;
  ~DiskFile();

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  std::int64_t size() const;
  // The part of `buffer` that was filled: all of it, unless the file ends first.
  std::string_view read_at(std::int64_t offset, std::span<char> buffer) const;
  std::string read_all() const;
  void write_at(std::int64_t offset, std::string_view bytes) const;
  void sync() const;
  // A network file system may report a failed write only here.
  void close();

  // These three only save time and memory, and do nothing where the system lacks them.
  // For reads and writes of whole pages, between pages of memory and the disk.
  void pass_cache_by(bool direct) const;
  void expect_scattered_reads() const;
  // Sends what has been appended lately to the disk, and drops what went before from the cache.
  void write_behind();

 private:
  DiskFile() = default;
  bool may_retry() const;

  std::string path_;
  int descriptor_ = -1;
  std::int64_t sent_ = 0;
  std::int64_t dropped_ = 0;
};

// Throws RunError as "PATH: cannot ACTION: " and the reason in errno.
[[noreturn]] void throw_system_error(const std::string& path, std::string_view action);

}  // namespace ranksweep
