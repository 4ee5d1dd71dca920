// An open file. Every call throws RunError, with the path and the system's reason.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ranksweep::store {

inline constexpr std::int64_t kPageBytes = 4096;

// Memory that starts on a page, as uncached reads and writes need.
class PageBuffer {
 public:
  // When it grows, what it held is lost.
  std::span<char> resize(std::size_t size);

 private:
  std::unique_ptr<char, void (*)(void*)> bytes_{nullptr, std::free};
  std::size_t room_ = 0;
};

class DiskFile {
 public:
  // `flags` are those of open(2).
  DiskFile(const std::string& path, int flags);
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

  // These two only save time and memory, and do nothing where the system lacks them.
  // For reads and writes of whole pages, between pages of memory and the disk.
  void pass_cache_by(bool direct) const;
  void expect_scattered_reads() const;

 private:
  DiskFile() = default;
  bool may_retry() const;

  std::string path_;
  int descriptor_ = -1;
};

// Throws RunError as "PATH: cannot ACTION: " and the reason in errno.
[[noreturn]] void throw_system_error(const std::string& path, std::string_view action);

}  // namespace ranksweep::store
