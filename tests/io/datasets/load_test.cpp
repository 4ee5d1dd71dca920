// The same few measurements in each kind of file, and what the options do to them.
#include "io/datasets/load.hpp"

#include "helpers.hpp"
#include "io/datasets/device_match.hpp"

namespace ranksweep::datasets {
namespace {

using Numbers = std::vector<double>;

Numbers numbers_in(const Series& series) {
  Numbers numbers;
  series.for_each([&](double value) { numbers.push_back(value); });
  return numbers;
}

class LoadTest : public testing::Test {
 protected:
  std::vector<Dataset> load(const std::string& name, const std::string& bytes, const InputOptions& options = {}) {
    return load_datasets({folder.write(name, bytes)}, options, notes);
  }

  ScratchFolder folder;
  Notes notes;
};

TEST_F(LoadTest, EveryKindOfTextGivesTheSameValues) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"plain.csv", "iter,latency_ms\n0,1.5\n1,1200\n2,3\n"},
      {"bare.csv", "1.5\n1200\n3\n"},
      {"sheet.csv", "Run 7\r\n\r\niter;Latency (ms)\r\n0;1,5\r\n1;1.200,0\r\n2;3\r\n"},
      {"lines.jsonl", "{\"latency_ms\": 1.5}\n{\"latency_ms\": \"1200\"}\n{\"latency_ms\": 3}\n"},
      {"records.json", R"([{"latency_ms": 1.5}, {"latency_ms": 1200}, /* last */ {"latency_ms": 3},])"},
      {"lists.json", R"({"iter": [0, 1, 2], "latency_ms": [1.5, 1200, 3]})"}};
  for (const auto& [name, bytes] : files) {
    const Dataset dataset = load(name, bytes).at(0);
    EXPECT_EQ(numbers_in(dataset.values), (Numbers{1.5, 1200, 3})) << name;
    EXPECT_EQ(dataset.unit, "ms") << name;
  }
}

TEST_F(LoadTest, ALogGivesSecondsAndItsBatch) {
  const Dataset run = load("train.log",
                           "  seq_length ...... 64\n"
                           " iteration 1/ 2 | elapsed time per iteration (ms): 500.0 | global batch size: 8 |\n"
                           " iteration 2/ 2 | elapsed time per iteration (ms): 250.0 | global batch size: 8 |\n")
                          .at(0);
  EXPECT_EQ(numbers_in(run.values), (Numbers{0.5, 0.25}));
  EXPECT_EQ(numbers_in(run.throughput), (Numbers{8 * 64 / 0.5, 8 * 64 / 0.25}));
}

TEST_F(LoadTest, RunMarkersAreFactsAndNotRows) {
  const Dataset run = load("events.jsonl", R"({"type": "run_start", "model": "gpt2", "batch_size": 4, "seq_len": 100}
{"iter": 0, "latency_ms": 250}
{"iter": 1, "latency_ms": NaN}
{"iter": 2, "latency_ms": 500}
{"iter": 3, "late)")
                          .at(0);
  EXPECT_EQ(numbers_in(run.throughput), (Numbers{400 / 0.25, 400 / 0.5}));
  EXPECT_EQ(run.model, "gpt2");
  EXPECT_EQ(run.missing, 1);
  EXPECT_DOUBLE_EQ(run.busy_s, 0.75);
  EXPECT_EQ(notes.size(), 2U);  // the missing value, and the torn line
}

TEST_F(LoadTest, FiltersThenGroupsThenDropsTheWarmUp) {
  const std::vector<Dataset> ranks = load("ranks.csv", "rank,latency_ms\n10,1\n9,99\n9,2\n10,3\n9,4\n10,5\n",
                                          {.group_by = {"rank"}, .where = "latency_ms < 50", .warmup = 1});
  ASSERT_EQ(ranks.size(), 2U);
  EXPECT_EQ(ranks[0].label(), "rank 9");
  EXPECT_EQ(numbers_in(ranks[0].values), Numbers{4});
  EXPECT_EQ(numbers_in(ranks[1].values), (Numbers{3, 5}));
}

TEST_F(LoadTest, AFolderIsSearchedNamedAndPutInOneUnit) {
  folder.write("runs/gpt_b8/events.csv", "latency_ms\n250\n");
  folder.write("runs/t5_b2/events.csv", "latency_s\n0.5\n");
  folder.write("runs/t5_b2/people.csv", "name\nAda\n");
  const std::vector<Dataset> runs = load_datasets({folder / "runs"}, {}, notes);
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_EQ(runs[1].name, "t5_b2");
  EXPECT_EQ(numbers_in(runs[1].values), Numbers{500});

  const InputOptions by_path{.datasets = {"gpt*"}, .name_regex = R"((?<model>\w+)_b(?<batch>\d+))", .seq_len = 10};
  const std::vector<Dataset> chosen = load_datasets({folder / "runs/**/events.csv"}, by_path, notes);
  ASSERT_EQ(chosen.size(), 1U);
  EXPECT_EQ(chosen[0].name, "gpt_8");
  EXPECT_EQ(numbers_in(chosen[0].throughput), Numbers{8 * 10 / 0.25});
}

TEST_F(LoadTest, SaysWhereInputIsBad) {
  EXPECT_SAYS(input_error_of([&] { load("a.csv", "latency_ms\n1\n2\nslow\n4\n"); }), "a.csv:4");
  EXPECT_SAYS(input_error_of([&] { load("b.csv", "latency_ms\n1\n", {.column = "latncy_ms"}); }), "latency_ms");
  EXPECT_SAYS(input_error_of([&] { load("c.json", "{\n\"step_times\": [1 2]}"); }), "c.json");
  EXPECT_SAYS(input_error_of([&] { load_datasets({folder / "absent.csv"}, {}, notes); }), "absent.csv");
}

// The fixture has two stages of two ranks each, and 168 compute events.
TEST_F(LoadTest, ATracesEventsHaveTheColumnsOfTheirRank) {
  const std::vector<std::string> trace{"tests/fixtures/trace-v1.h5"};
  const std::vector<Dataset> stages = load_datasets(trace, {.group_by = {"pipeline_stage"}}, notes);
  ASSERT_EQ(stages.size(), 2U);
  EXPECT_EQ(stages[0].values.size() + stages[1].values.size(), 168U);
  EXPECT_EQ(numbers_in(stages[1].values), numbers_in(load_datasets(trace, {.where = "rank >= 2"}, notes)[0].values));

  const auto of_messages = [&](const char* column) {
    return numbers_in(load_datasets(trace, {.column = column, .table = "messages"}, notes)[0].values);
  };
  const Numbers waits = of_messages("wait_ns"), starts = of_messages("start_ns"), ready = of_messages("ready_ns");
  ASSERT_EQ(waits.size(), 172U);
  for (std::size_t row = 0; row < waits.size(); ++row) EXPECT_EQ(waits[row], starts[row] - ready[row]);
}

TEST(DeviceMatch, GoesByWholeWords) {
  const auto name_for = [](const char* reported) {
    const DeviceMatch match = match_device(reported);
    return match.entry != nullptr ? match.entry->pool.device.name : "unknown";
  };
  EXPECT_EQ(name_for("NVIDIA A100-SXM4-80GB"), "a100-sxm-80gb");
  EXPECT_EQ(name_for("NVIDIA H100 PCIe"), "h100-pcie");
  EXPECT_EQ(name_for("AMD Instinct MI300X"), "mi300x");
  EXPECT_EQ(name_for("NVIDIA A1000"), "unknown");
}

}  // namespace
}  // namespace ranksweep::datasets
