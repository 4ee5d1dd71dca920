// A program of one command, run with the words that a user would type.
#include "cli/command.hpp"

#include "helpers.hpp"

namespace ranksweep::cli {
namespace {

struct Baking {
  std::string name;
  std::string flour = "wheat";
  std::int64_t loaves = 1;
  double hours = 0.5;
  std::optional<std::int64_t> rack;
  std::optional<double> salt;
  std::vector<std::string> toppings, guests;
  bool slice = false;
  format::Format format = format::Format::table;
};
Baking baking;

Action define_bake(Command& command) {
  baking = {};
  command.option("NAME", baking.name, "What to bake", Need::required);
  command.choice("--flour", baking.flour, {"wheat", "rye"}, "The flour");
  command.option("-n,--loaves", baking.loaves, "How many", 1);
  command.option("--hours", baking.hours, "How long");
  command.option("--rack", baking.rack, "Where");
  command.option("--salt", baking.salt, "Grams");
  command.repeated("--topping", baking.toppings, "One more topping");
  command.list("--guests", baking.guests, "Who eats");
  command.flag("--slice", baking.slice, "Cut it");
  command.format(baking.format);
  command.example("oven bake bread");
  return [] {
    if (baking.name == "stone") throw text::InputError("that is no food");
    if (baking.name == "burnt") throw text::RunError("smoke\x1b[2J");
    if (baking.name == "later") throw text::Stopped("the dough is kept");
  };
}
const CommandRegistration kBake(1, "bake", "Bake something", define_bake);

struct Outcome {
  int status = 0;
  std::string out, err;
};

Outcome oven(std::vector<std::string> words) {
  words.insert(words.begin(), "oven");
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  Outcome outcome;
  outcome.err = warnings_of([&] {
    outcome.out = output_of([&] { outcome.status = run_program("oven", "Bakes", std::ssize(argv), argv.data()); });
  });
  return outcome;
}

TEST(Command, FillsItsTargetsAndKeepsTheOthersDefaults) {
  ASSERT_EQ(oven({"bake", "--topping", "seeds", "pan loaf", "--flour", "RYE", "-n", "1_500", "--rack=2e1", "--slice",
                  "--topping", "oats", "--format", "csv", "--guests", "Ann", "Bo"})
                .status,
            0);
  EXPECT_EQ(std::tie(baking.name, baking.flour, baking.loaves, baking.hours), std::tuple("pan loaf", "rye", 1500, 0.5));
  EXPECT_EQ(std::tie(baking.rack, baking.salt, baking.slice), std::tuple(20, std::optional<double>(), true));
  EXPECT_EQ(baking.toppings, (std::vector<std::string>{"seeds", "oats"}));
  EXPECT_EQ(baking.guests, (std::vector<std::string>{"Ann", "Bo"}));
  EXPECT_EQ(baking.format, format::Format::csv);
  EXPECT_SAYS(command_line(), "oven bake --topping seeds 'pan loaf' --flour");
}

TEST(Command, BadUsageHasStatusTwoAndSaysWhatWouldWork) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> mistakes{
      {{"bkae"}, "did you mean 'bake'"},
      {{"bake"}, "NAME is required"},
      {{"bake", "bun", "--huors=2"}, "did you mean '--hours'"},
      {{"bake", "bun", "roll"}, "unexpected argument 'roll'"},
      {{"bake", "bun", "--flour", "ry"}, "did you mean 'rye'"},
      {{"bake", "bun", "-n", "0"}, "a whole number of at least 1"},
      {{"bake", "bun", "-n", "1.5"}, "a whole number of at least 1"},
      {{"bake", "bun", "-n", "1e300"}, "a whole number of at least 1"},
      {{"bake", "bun", "--salt", "nan"}, "'nan' is not a number"},
      {{}, "Bake something"}};
  for (const auto& [words, advice] : mistakes) {
    const Outcome outcome = oven(words);
    EXPECT_EQ(outcome.status, 2) << advice;
    EXPECT_EQ(outcome.out, "");
    EXPECT_SAYS(outcome.err, advice);
  }
}

TEST(Command, EachKindOfErrorHasItsStatus) {
  EXPECT_EQ(oven({"bake", "stone"}).status, 2);
  EXPECT_EQ(oven({"bake", "later"}).status, 75);
  const Outcome failed = oven({"bake", "burnt"});
  EXPECT_EQ(failed.status, 1);
  EXPECT_SAYS(failed.err, "oven: smoke");
  EXPECT_EQ(failed.err.find('\x1b'), std::string::npos);
}

TEST(Command, HelpEndsWithTheExample) { EXPECT_SAYS(oven({"bake", "--help"}).out, "Example:\n  oven bake bread"); }

TEST(Command, BashCompletesCommandsOptionsAndChoices) {
  const ScratchFolder folder;
  const std::string script = folder.write("complete.sh", oven({"--bash-completion"}).out + R"(
try() { COMP_WORDS=(oven "$@"); COMP_CWORD=$#; _oven; echo "${COMPREPLY[*]}"; }
try ba; try bake --s; try bake --flour r)");
  EXPECT_EQ(output_of([&] { EXPECT_EQ(std::system(("bash " + script).c_str()), 0); }), "bake\n--salt --slice\nrye\n");
}

}  // namespace
}  // namespace ranksweep::cli
