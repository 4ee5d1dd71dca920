// An open file. Every call throws RunError, with the path and the system's reason.
#pragma once

#include <cstdint>
#include <optional>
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
  // Resizes `bytes` to `size`, or to less where the file ends.
  void read_at(std::int64_t offset, std::size_t size, std::string& bytes) const;
  std::string read_all() const;
  void write_at(std::int64_t offset, std::string_view bytes) const;
  void sync() const;
  // A network file system may report a failed write only here.
  void close();

 private:
  DiskFile() = default;

  std::string path_;
  int descriptor_ = -1;
};

// Throws RunError as "PATH: cannot ACTION: " and the reason in errno.
[[noreturn]] void throw_system_error(const std::string& path, std::string_view action);

}  // namespace ranksweep
