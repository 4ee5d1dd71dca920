// Small text files as people save them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ranksweep::text {

// The text as UTF-8 with LF line ends: a byte-order mark is dropped, and UTF-16 is converted.
// Throws InputError, starting with `name`, when the bytes are not text.
std::string decoded_text(std::string_view bytes, std::string_view name);

// Reads and decodes a file. Throws InputError when it cannot be read or holds more than `limit_bytes`.
std::string read_text_file(const std::string& path, std::size_t limit_bytes);

}  // namespace ranksweep::text
