// A new file that grows at its end, written in large pieces that pass the page cache by. Filling the cache with a
// large output would take three times the CPU of the rest of the merge. Every call throws RunError.
#pragma once

#include <array>
#include <future>

#include "io/store/disk_file.hpp"

namespace ranksweep::store {

class StreamedFile {
 public:
  explicit StreamedFile(const std::string& path);

  std::int64_t size() const { return window_start_ + filled_; }
  // Anywhere, although what lies well before the end is slower.
  void write(std::int64_t offset, std::string_view bytes);
  // What was never written reads as zeros.
  void read(std::int64_t offset, std::span<char> bytes);
  void close(std::int64_t final_size);

 private:
  void send_window();
  void await_disk();

  DiskFile cached_;
  DiskFile direct_;
  // The window is the file's end, in memory. One buffer is filled while the other goes to the disk.
  std::array<PageBuffer, 2> buffers_;
  std::span<char> window_;
  std::int64_t window_start_ = 0;
  std::int64_t filled_ = 0;
  std::future<void> sending_;
};

}  // namespace ranksweep::store
