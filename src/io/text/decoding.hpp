// Turns a file's bytes into text: UTF-8, with LF line ends.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace ranksweep::text {

// Takes UTF-8, UTF-16 and UTF-32, with or without a byte-order mark. `head` is the file's first eight bytes or more, or
// all of a shorter file.
//
// UTF-8 needs no conversion, so the result is then just `head` without its mark, and the caller may read on. Its bytes
// are not checked, so a Latin-1 letter does no harm. For other encodings the result is all that `whole_file` returns.
// Throws InputError, starting with `name`, when that is not valid text.
std::string to_utf8(std::string_view head, const std::function<std::string_view()>& whole_file, std::string_view name);

// Throws InputError, starting with `name`, when the decoded `text` holds U+0000.
void refuse_binary(std::string_view text, std::string_view name);

// Turns CRLF and CR into LF, in consecutive pieces of a text.
class LineEnds {
 public:
  // Works in place, and returns the piece's new size.
  std::size_t normalise(std::span<char> piece);

 private:
  bool after_return_ = false;  // the last byte was a CR, whose LF may start the next piece
};

}  // namespace ranksweep::text
