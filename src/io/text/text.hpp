// Small string helpers for messages and readers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ranksweep::text {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string joined(const std::vector<std::string>& words, std::string_view separator = ", ");

// Replaces control characters, so that users' text cannot steer a terminal.
std::string printable(std::string_view text, bool keep_newlines = false);

// One word of a POSIX shell command, quoted only when it needs to be.
std::string shell_word(std::string_view text);

// The choice with the least edit distance from `typed`, ignoring letter case; empty when there are no choices.
std::string nearest(std::string_view typed, const std::vector<std::string>& choices);

// "did you mean 'x'?" when a choice is close, and the choices themselves when they are few or none is close.
std::string suggestion(std::string_view typed, const std::vector<std::string>& choices);

std::string with_commas(std::int64_t count);  // 3,873,600
std::string human_bytes(double bytes);        // 1.50 GiB
std::string human_seconds(double seconds);    // 12.3 ms, 4.56 s, 3.2 h
std::string human_count(double count);        // 70.6B

// "1 block", "1,200 blocks".
std::string counted(std::int64_t count, std::string_view noun);

}  // namespace ranksweep::text
