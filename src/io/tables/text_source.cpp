#include "io/tables/text_source.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "io/text/errors.hpp"
#include "io/text/input_log.hpp"
#include "io/text/text.hpp"

namespace ranksweep::tables {
namespace {

constexpr std::size_t kReadSize = std::size_t{256} << 10U;  // stays in a core's own cache

void refuse_other_formats(std::string_view head, const std::string& name) {
  struct Signature {
    std::string_view start, advice;
  };
  for (const auto& [start, advice] : {Signature{"PK\x03\x04", "a workbook or a zip archive; save the table as CSV"},
                                      Signature{"\xD0\xCF\x11\xE0", "a workbook; save the table as CSV"},
                                      Signature{"PAR1\x15", "a Parquet file; save the table as CSV"},
                                      Signature{"\x89HDF", "an HDF5 file, where plain text is needed"},
                                      Signature{"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it, or use gzip"},
                                      Signature{"\xFD\x37zXZ", "compressed with xz; unpack it, or use gzip"}}) {
    if (head.starts_with(start)) throw text::InputError(fmt::format("{}: this is {}", name, advice));
  }
}

}  // namespace

void TextSource::Closer::operator()(gzFile_s* file) const { gzclose(file); }

TextSource::TextSource(const std::string& path) : name_(path), file_(gzopen(path.c_str(), "rb")) {
  if (!file_) throw text::InputError(fmt::format("{}: cannot read: {}", path, std::strerror(errno)));
  text::note_input(path);
  gzbuffer(file_.get(), kReadSize / 4);
  read_more();
  start();
}

TextSource::TextSource(std::string name, std::string_view bytes)
    : name_(std::move(name)), buffer_(bytes), filled_(bytes.size()), drained_(true) {
  start();
}

void TextSource::start() {
  const std::string_view head(buffer_.data(), filled_);
  refuse_other_formats(head, name_);
  const auto whole_file = [this] {
    while (!drained_) {
      read_more();
      refuse_past(kLargestDocument, "a file that is not UTF-8");
    }
    return std::string_view(buffer_.data(), filled_);
  };
  buffer_ = text::to_utf8(head, whole_file, name_);
  filled_ = buffer_.size();
  buffer_.append(kBlockPadding, '\0');
  normalise_line_ends(0);
  advance();
}

void TextSource::read_more() {
  if (buffer_.size() < filled_ + kReadSize + kBlockPadding) buffer_.resize(filled_ + kReadSize + kBlockPadding);
  const int size = gzread(file_.get(), buffer_.data() + filled_, kReadSize);
  const int next = size < 0 ? -1 : gzgetc(file_.get());
  if (next >= 0) gzungetc(next, file_.get());
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_ERRNO) throw text::InputError(fmt::format("{}: cannot read: {}", name_, std::strerror(errno)));
  if (error != Z_OK && error != Z_BUF_ERROR) throw text::InputError(fmt::format("{}: the gzip data is damaged", name_));
  filled_ += static_cast<std::size_t>(std::max(size, 0));
  drained_ = next < 0;
  cut_short_ = cut_short_ || error == Z_BUF_ERROR;
}

void TextSource::normalise_line_ends(std::size_t from) {
  filled_ = from + line_ends_.normalise({buffer_.data() + from, filled_ - from});
}

void TextSource::refuse_past(std::size_t limit, std::string_view what) const {
  if (filled_ > limit)
    throw text::InputError(fmt::format("{}: the limit for {} is {}", name_, what, text::human_bytes(limit)));
}

void TextSource::advance(std::size_t kept) {
  const std::size_t dropped = block_size_ - kept;
  std::memmove(buffer_.data(), buffer_.data() + dropped, filled_ - dropped);
  filled_ -= dropped;
  for (std::size_t searched = kept; !drained_; searched = filled_) {
    if (searched == filled_ || dropped > 0 || kept > 0) {
      const std::size_t from = filled_;
      read_more();
      normalise_line_ends(from);
    }
    const std::size_t end = std::string_view(buffer_.data() + searched, filled_ - searched).rfind('\n');
    if (end != std::string_view::npos && !drained_) {
      block_size_ = searched + end + 1;
      return;
    }
    refuse_past(kLongestLine, "one line");
  }
  block_size_ = filled_;
}

void TextSource::take_rest() {
  while (!drained_) {
    const std::size_t from = filled_;
    read_more();
    normalise_line_ends(from);
    refuse_past(kLargestDocument, "a JSON document (JSON Lines and CSV have none)");
  }
  block_size_ = filled_;
}

}  // namespace ranksweep::tables
