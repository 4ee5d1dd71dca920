#include "io/store/streamed_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace ranksweep::store {
namespace {

constexpr std::int64_t kWindowBytes = 2 << 20;

}  // namespace

StreamedFile::StreamedFile(const std::string& path)
    : cached_(path, O_RDWR | O_CREAT | O_TRUNC), direct_(path, O_WRONLY), window_(buffers_[0].resize(kWindowBytes)) {
  cached_.expect_scattered_reads();
  direct_.pass_cache_by(true);
}

void StreamedFile::await_disk() {
  if (sending_.valid()) sending_.get();
}

void StreamedFile::send_window() {
  std::fill(window_.begin() + filled_, window_.end(), '\0');
  await_disk();
  sending_ = std::async(std::launch::async, &DiskFile::write_at, &direct_, window_start_,
                        std::string_view(window_.data(), window_.size()));
  window_start_ += kWindowBytes;
  filled_ = 0;
  window_ = buffers_.at(window_start_ / kWindowBytes % 2).resize(kWindowBytes);
}

void StreamedFile::write(std::int64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    while (offset >= window_start_ + kWindowBytes) send_window();
    const std::int64_t place = offset - window_start_;
    const std::string_view piece = bytes.substr(0, place < 0 ? -place : kWindowBytes - place);
    if (place < 0) {
      await_disk();
      cached_.write_at(offset, piece);
    } else {
      if (place > filled_) std::fill(&window_[filled_], &window_[place], '\0');
      piece.copy(&window_[place], piece.size());
      filled_ = std::max<std::int64_t>(filled_, place + std::ssize(piece));
    }
    offset += std::ssize(piece);
    bytes.remove_prefix(piece.size());
  }
}

void StreamedFile::read(std::int64_t offset, std::span<char> bytes) {
  std::fill(bytes.begin(), bytes.end(), '\0');
  const std::int64_t on_disk = std::clamp<std::int64_t>(window_start_ - offset, 0, std::ssize(bytes));
  if (on_disk > 0) {
    await_disk();
    cached_.read_at(offset, bytes.first(on_disk));
  }
  const std::int64_t in_window = std::min<std::int64_t>(offset + std::ssize(bytes), size()) - (offset + on_disk);
  if (in_window > 0) std::copy_n(&window_[offset + on_disk - window_start_], in_window, &bytes[on_disk]);
}

void StreamedFile::close(std::int64_t final_size) {
  await_disk();
  cached_.write_at(window_start_, {window_.data(), static_cast<std::size_t>(filled_)});
  if (ftruncate(cached_.descriptor(), final_size) != 0) throw_system_error(cached_.path(), "write");
  direct_.close();
  cached_.close();
}

}  // namespace ranksweep::store
