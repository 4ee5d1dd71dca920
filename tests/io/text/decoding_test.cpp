#include "io/text/decoding.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "io/text/errors.hpp"

namespace ranksweep::text {
namespace {

using namespace std::string_literals;

std::string utf8_of(const std::string& bytes) {
  return to_utf8(bytes, [&] { return std::string_view(bytes); }, "f");
}

TEST(Decoding, FilesOfOneCharacterOrNone) {
  for (const std::string& bytes : {""s, "\xEF\xBB\xBF"s, "\xFF\xFE"s, "\xFE\xFF"s}) EXPECT_EQ(utf8_of(bytes), "");
  for (const std::string& bytes : {"5"s, "5\0"s, "\0\x35"s, "5\0\0\0"s, "\xFE\xFF\0\x35"s}) {
    EXPECT_EQ(utf8_of(bytes), "5");
  }
}

TEST(Decoding, UnmarkedUtf16NeedsOnlyItsFirstCharacterToBeLatin) {
  EXPECT_EQ(utf8_of("#\0\0\x4E"s), "#\u4E00");
  EXPECT_EQ(utf8_of("\0#\x4E\0"s), "#\u4E00");
  EXPECT_EQ(utf8_of("\0M\x01\x1B"s), "M\u011B");
}

TEST(Decoding, OnlyOtherEncodingsNeedTheWholeFile) {
  const std::string whole = "a\0b\0c\0d\0e\0"s;
  EXPECT_EQ(to_utf8("\xEF\xBB\xBFRen\xE9,1", [&] { return std::string_view(whole); }, "f"), "Ren\xE9,1");
  EXPECT_EQ(to_utf8(whole.substr(0, 8), [&] { return std::string_view(whole); }, "f"), "abcde");
}

TEST(Decoding, NamesTheFirstBadByte) {
  const auto refusal = [](const char* message) {
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(message));
  };
  EXPECT_THAT([] { utf8_of("x\0y\0\0\xDCz\0"s); }, refusal("f: byte 4 is not valid UTF-16LE"));
  EXPECT_THAT([] { utf8_of("\0\0\0x\0\x11\0\0"s); }, refusal("f: byte 4 is not valid UTF-32BE"));
  EXPECT_THAT([] { utf8_of("x\0\0\0y\0"s); }, refusal("f: byte 4 is not valid UTF-32LE"));
}

TEST(LineEnds, ACrlfMayLieAcrossPieces) {
  LineEnds line_ends;
  std::string text;
  for (std::string piece : {"a\r", "", "\nb\r\r", "c", "\n"}) text.append(piece.data(), line_ends.normalise(piece));
  EXPECT_EQ(text, "a\nb\n\nc\n");
}

}  // namespace
}  // namespace ranksweep::text
