#include "core/base/json_writer.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace ranksweep {
namespace {

std::string json_of(const auto& scalar) { return std::string(JsonWriter().value(scalar).text()); }

std::string nested_json(JsonSpacing spacing) {
  JsonWriter json;
  json.open_object(spacing).member("a", 1).key("b").open_array(spacing).value(true).open_object(spacing).close();
  return std::string(json.close().key("c").open_array(spacing).close().close().text());
}

// The expected texts are those of Python's json.dumps.
TEST(JsonWriter, SpacesItemsInThreeWays) {
  EXPECT_EQ(nested_json(JsonSpacing::compact), R"({"a":1,"b":[true,{}],"c":[]})");
  EXPECT_EQ(nested_json(JsonSpacing::spaced), R"({"a": 1, "b": [true, {}], "c": []})");
  EXPECT_EQ(nested_json(JsonSpacing::indented), "{\n  \"a\": 1,\n  \"b\": [\n    true,\n    {}\n  ],\n  \"c\": []\n}");
}

TEST(JsonWriter, KeepsItsPlaceWhenTheTextIsSentOn) {
  JsonWriter json;
  EXPECT_EQ(json.open_array().new_line().open_object().member("a", nullptr).text(), "[\n{\"a\":null");
  json.clear();
  EXPECT_EQ(json.member("b", false).close().new_line().spelled_number("2.0").new_line().close().text(),
            ",\"b\":false},\n2.0\n]");
}

TEST(JsonWriter, NumbersAreExact) {
  EXPECT_EQ(json_of(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(json_of(-std::numeric_limits<double>::min()), "-2.2250738585072014e-308");
  EXPECT_EQ(json_of(std::numeric_limits<std::int64_t>::min()), "-9223372036854775808");
  EXPECT_EQ(json_of(std::numeric_limits<std::uint64_t>::max()), "18446744073709551615");
  EXPECT_EQ(json_of(std::uint8_t{65}), "65");
  EXPECT_EQ(json_of(std::numeric_limits<double>::infinity()), "null");
  EXPECT_EQ(json_of(std::numeric_limits<double>::quiet_NaN()), "null");
}

TEST(JsonWriter, ThousandthsKeepThreeDecimals) {
  EXPECT_EQ(json_of(JsonThousandths{0}), "0.000");
  EXPECT_EQ(json_of(JsonThousandths{-7}), "-0.007");
  EXPECT_EQ(json_of(JsonThousandths{9'007'199'254'740'993'120}), "9007199254740993.120");
}

TEST(JsonWriter, EscapesStringsAndKeys) {
  EXPECT_EQ(json_of(std::string("\"\\/\b\f\n\r\t\x1F\x7F\0", 11)), "\"\\\"\\\\/\\b\\f\\n\\r\\t\\u001f\x7F\\u0000\"");
  EXPECT_EQ(json_of("\u00E9\u0800\uD7FF\U00010000\U0010FFFF"), "\"\u00E9\u0800\uD7FF\U00010000\U0010FFFF\"");
  EXPECT_EQ(JsonWriter().open_object().key("a\"").value(JsonLiteral("b")).close().text(), R"({"a\"":"b"})");
}

// The expected texts are those of Python's bytes.decode(errors="replace").
TEST(JsonWriter, ReplacesWhatIsNotUtf8) {
  const auto replaced = [](int count, std::string_view rest) {
    std::string text = "\"";
    for (int index = 0; index < count; ++index) text += "\uFFFD";
    return text.append(rest).append("\"");
  };
  EXPECT_EQ(json_of("\xC0\xAF\xE0\x80\xBF\xF0\x81\x82\x41"), replaced(8, "A"));
  EXPECT_EQ(json_of("\xED\xA0\x80\xED\xBF\xBF\xED\xAF\x41"), replaced(8, "A"));
  EXPECT_EQ(json_of("\xF4\x91\x92\x93\xFF\x41"), replaced(5, "A"));
  EXPECT_EQ(json_of("\xE1\x80\xE2\xF0\x91\x92\xF1\xBF\x41"), replaced(4, "A"));
  EXPECT_EQ(json_of("\xF0\x9F\x9A"), replaced(1, ""));
}

}  // namespace
}  // namespace ranksweep
