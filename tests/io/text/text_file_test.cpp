#include "io/text/text_file.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "io/text/errors.hpp"

namespace ranksweep::text {
namespace {

using namespace std::string_literals;

TEST(DecodedText, EveryWayOfSavingGivesTheSameText) {
  EXPECT_EQ(decoded_text("\xEF\xBB\xBFx\r\n\xC3\xA9\r", "f"), "x\n\xC3\xA9\n");
  EXPECT_EQ(decoded_text("\xFF\xFEx\0\r\0\n\0\xE9\0"s, "f"), "x\n\xC3\xA9");
  EXPECT_EQ(decoded_text("\0x\0\n"s, "f"), "x\n");
}

TEST(DecodedText, RefusesBinaryAndTornText) {
  EXPECT_THROW(decoded_text("ab\0c"s, "f"), InputError);
  EXPECT_THROW(decoded_text("\xFF\xFEx\0y"s, "f"), InputError);
}

TEST(TextFile, ReadsBackWhatWasWrittenUpToTheLimit) {
  const std::string path = testing::TempDir() + "ranksweep_text_file_test";
  std::ofstream(path) << "12345";
  EXPECT_EQ(read_text_file(path, 5), "12345");
  EXPECT_THROW(read_text_file(path, 4), InputError);
  std::remove(path.c_str());
  EXPECT_THROW(read_text_file(path, 5), InputError);
}

}  // namespace
}  // namespace ranksweep::text
