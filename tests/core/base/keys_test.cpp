#include "core/base/keys.hpp"

#include <gtest/gtest.h>

#include "core/base/column.hpp"
#include "core/base/number.hpp"
#include "core/base/small_cache.hpp"

namespace ranksweep::inline base {
namespace {

enum class Colour : std::uint8_t { red, green, blue };
constexpr std::array<std::string_view, 3> names_of(Colour /*tag*/) { return {"red", "green", "blue"}; }

struct Lamp {
  int watts = 40;
  bool lit = false;
  Colour colour = Colour::red;
  std::vector<Colour> cycle;
};

std::vector<Field<Lamp>> lamp_keys() {
  return {field<Lamp, &Lamp::watts>({.name = "watts", .most = 100}), field<Lamp, &Lamp::lit>({.name = "lit"}),
          field<Lamp, &Lamp::colour>({.name = "colour", .most = 1}), field<Lamp, &Lamp::cycle>({.name = "cycle"})};
}

TEST(Keys, TakeTheirMeasureAndChoicesFromTheMember) {
  const std::vector<Field<Lamp>> keys = lamp_keys();
  EXPECT_EQ(find_key(keys, "watts")->measure, Measure::whole);
  EXPECT_EQ(find_key(keys, "lit")->measure, Measure::flag);
  EXPECT_EQ(find_key(keys, "cycle")->measure, Measure::choice_list);
  EXPECT_EQ(find_key(keys, "colour")->choices, (std::vector<std::string>{"red", "green"}));
  EXPECT_EQ(find_key(keys, "colour")->categories.size(), 3U);
  EXPECT_EQ(find_key(keys, "volts"), nullptr);
}

TEST(Keys, CarryOnlyWhatDiffersToAnotherOwner) {
  const Lamp usual;
  const Lamp lamp{.lit = true, .cycle = {Colour::blue, Colour::red}};
  const KeyValues values = key_values(lamp_keys(), lamp, &usual);
  EXPECT_FALSE(values[0].is_given());
  EXPECT_EQ(cell_text(lamp_keys()[1], values[1]), "true");
  EXPECT_EQ(cell_text(lamp_keys()[3], values[3]), "blue red");

  Lamp other{.watts = 60};
  assign_keys(lamp_keys(), values, other);
  EXPECT_EQ(other.watts, 60);
  EXPECT_TRUE(other.lit);
  EXPECT_EQ(other.cycle, lamp.cycle);
}

TEST(Columns, FollowTheTypeOfTheirValues) {
  EXPECT_EQ(column_of<Colour>("colour", "").categories.back(), "blue");
  EXPECT_EQ(width_of(column_of<std::int16_t>("layer", "").type), 2U);
  const std::array<std::int16_t, 2> values{7, -3};
  EXPECT_EQ((ColumnValues{values.data()}).number(ColumnType::i16, 1), -3);
  EXPECT_EQ((ColumnValues{values.data(), true}).number(ColumnType::i16, 1), 7);
}

TEST(SmallCache, FillsEachKeyOnceUntilItIsCleared) {
  SmallCache<int, int> cache;
  int fills = 0;
  const auto square = [&](int key) -> int& { return cache.find(key, [&](int& value) { value = key * key, ++fills; }); };
  const int* three = &square(3);
  for (const int key : {4, 5, 4, 3, 5}) EXPECT_EQ(square(key), key * key);
  EXPECT_EQ(fills, 3);
  EXPECT_EQ(&square(3), three);
  cache.clear();
  EXPECT_EQ(square(4), 16);
  EXPECT_EQ(fills, 4);
}

TEST(Packs, WorkElementByElement) {
  const Pack2 pack = at_least_zero(gathered<Pack2>([](std::size_t index) { return index == 0 ? -2.0 : 5.0; }));
  EXPECT_EQ(element_of(pack, 0), 0);
  EXPECT_EQ(element_of(smaller(pack, repeated<Pack2>(3)), 1), 3);
  EXPECT_TRUE(holds_for_any(pack > 4));
  EXPECT_FALSE(holds_for_any(pack > 5));
}

}  // namespace
}  // namespace ranksweep::inline base
