// Text of any size, in blocks of whole lines. It undoes gzip, and decodes as io/text/decoding.hpp says.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "io/text/decoding.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name

namespace ranksweep::tables {

inline constexpr std::size_t kLongestLine = std::size_t{256} << 20U;
// For what must be in memory whole: a JSON document, or a file in UTF-16 or UTF-32.
inline constexpr std::size_t kLargestDocument = std::size_t{256} << 20U;
// This many bytes past the end of a block may be read, as simdjson does.
inline constexpr std::size_t kBlockPadding = 64;

class TextSource {
 public:
  // Throws InputError when the file cannot be read or is not text.
  explicit TextSource(const std::string& path);
  // Text that is already in memory, called `name` in messages.
  TextSource(std::string name, std::string_view bytes);

  const std::string& name() const { return name_; }

  // The current block, which is empty after the last. Only the last can end without a line end.
  std::string_view block() const { return {buffer_.data(), block_size_}; }
  bool is_last_block() const { return drained_ && block_size_ == filled_; }
  // Drops the block but for its last `kept` bytes, and reads on. Views of the block end here.
  void advance(std::size_t kept = 0);
  // Makes everything that is left one block. Throws InputError past kLargestDocument.
  void take_rest();

  // Whether a gzip stream stopped before its end, so that its last line may be torn.
  bool cut_short() const { return cut_short_; }

 private:
  struct Closer {
    void operator()(gzFile_s* file) const;
  };
  void start();
  void read_more();
  void normalise_line_ends(std::size_t from);
  void refuse_past(std::size_t limit, std::string_view what) const;

  std::string name_;
  std::unique_ptr<gzFile_s, Closer> file_;
  std::string buffer_;
  std::size_t filled_ = 0;
  std::size_t block_size_ = 0;
  bool drained_ = false;
  bool cut_short_ = false;
  text::LineEnds line_ends_;
};

// Takes the first line off `text`, and returns it without its line end.
inline std::string_view take_line(std::string_view& text) {
  const std::size_t end = text.find('\n');
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1);
  return line;
}

}  // namespace ranksweep::tables
