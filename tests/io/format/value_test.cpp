#include "io/format/value.hpp"

#include <gtest/gtest.h>

namespace ranksweep::format {
namespace {

TEST(Value, JsonTellsFractionsFromWholeNumbers) {
  EXPECT_EQ(to_json(Value::Array{2, 2.0, 1e-5, 1e14, 1e15}, false), "[2,2.0,1e-05,100000000000000.0,1e+15]");
}

TEST(Value, AKeyGivenTwiceKeepsItsFirstPlaceAndLastValue) {
  EXPECT_EQ(to_json(Value::Object{{"b", 1}, {"a", Value::Array{}}, {"b", "x"}}), "{\n  \"b\": \"x\",\n  \"a\": []\n}");
}

}  // namespace
}  // namespace ranksweep::format
