// Each format is read back as text, and held against the fixture's own columns. tests/programs has full decoders.
#include <map>
#include <numeric>

#include "analysis/export/export.hpp"
#include "analysis/export/flows.hpp"
#include "analysis/export/selection.hpp"
#include "helpers.hpp"
#include "io/tables/text_table.hpp"
#include "values.hpp"

namespace ranksweep::exports {
namespace {

// Two steps of 4 ranks, with uneven all-to-alls.
constexpr const char* kTraceFixture = "tests/fixtures/trace-v1.h5";
constexpr int kComputeEvents = 168, kMessages = 172;

class FormatsTest : public testing::Test {
 protected:
  double records_of(ExportRequest request) const {
    if (request.input.empty()) request.input = kTraceFixture;
    request.output = out;
    return number_at(to_value(export_file(request)), "0.records");
  }
  static double stored_sum(const std::string& table, const char* column) {
    const auto values = store::ResultFile(kTraceFixture).table("/traces/0/" + table).column(column).all_reals();
    return std::accumulate(values.begin(), values.end(), 0.0);
  }
  static double csv_sum(const std::string& path, const char* column) {
    const tables::TextTable table = tables::read_text_table(path);
    double sum = 0;
    for (const tables::TextTableRow& row : table.rows) sum += std::stod(row.cells[table.find(column).value()]);
    return sum;
  }
  // Of the numbers that follow `key` in a text.
  static double sum_after(const std::string& text, const std::string& key) {
    double sum = 0;
    for (std::size_t at = 0; (at = text.find(key, at)) != std::string::npos; at += key.size())
      sum += std::stod(text.substr(at + key.size(), 30));
    return sum;
  }

  ScratchFolder folder;
  std::string out = folder / "out";
};

TEST_F(FormatsTest, CsvHasEveryEventInMilliseconds) {
  EXPECT_EQ(records_of({}), kComputeEvents + kMessages);
  EXPECT_NEAR(csv_sum(out + "/compute_timeseries.csv", "duration_ms"), stored_sum("compute", "duration_ns") / 1e6,
              1e-9);
  EXPECT_EQ(csv_sum(out + "/messages_timeseries.csv", "size_bytes"), stored_sum("messages", "size_bytes"));
}

TEST_F(FormatsTest, FlowsAddUpToTheBytesOnTheWire) {
  records_of({.flows = true});
  EXPECT_EQ(csv_sum(out + "/messages_timeseries.csv", "size_bytes"), stored_sum("messages", "wire_bytes"));
}

TEST_F(FormatsTest, InGoalEverySendHasItsReceive) {
  records_of({.format = ExportFormat::goal, .by = Ends::rank});
  const std::string goal = contents_of(out);
  EXPECT_EQ(sum_after(goal, ": calc "), stored_sum("compute", "duration_ns"));
  EXPECT_EQ(sum_after(goal, ": send "), stored_sum("messages", "wire_bytes"));

  std::map<std::tuple<int, int, std::string, int>, int> unmatched;  // by sender, receiver, size and tag
  std::istringstream words(goal);
  int rank = -1, peer = 0, tag = 0;
  for (std::string word, size, filler; words >> word;) {
    if (word == "rank") words >> rank;
    if (word == "send" && words >> size >> filler >> peer >> filler >> tag) ++unmatched[{rank, peer, size, tag}];
    if (word == "recv" && words >> size >> filler >> peer >> filler >> tag) --unmatched[{peer, rank, size, tag}];
  }
  ASSERT_FALSE(unmatched.empty());
  for (const auto& [transfer, count] : unmatched) EXPECT_EQ(count, 0) << testing::PrintToString(transfer);
}

TEST_F(FormatsTest, PerfettoWithWaitsStartsAMessageWhenItIsReady) {
  records_of({.format = ExportFormat::perfetto, .waits = true});
  const double waits = stored_sum("messages", "start_ns") - stored_sum("messages", "ready_ns");
  EXPECT_EQ(sum_after(contents_of(out), "\"wait_ns\":"), waits);
  records_of({.format = ExportFormat::perfetto, .force = true});
  const double busy = stored_sum("compute", "duration_ns") + stored_sum("messages", "duration_ns");
  EXPECT_NEAR(sum_after(contents_of(out), "\"dur\":"), busy / 1000, 1e-6);
}

TEST_F(FormatsTest, KinetoHasAFileForEachChosenRank) {
  const auto ranks = store::ResultFile(kTraceFixture).table("/traces/0/ranks");
  const double events = ranks.column("compute_count").all_reals()[3] + ranks.column("messages_count").all_reals()[3];
  EXPECT_EQ(records_of({.format = ExportFormat::kineto, .ranks = "3-", .steps = "1"}), events / 2);
  EXPECT_SAYS(contents_of(out + "/rank-3.json"), "ProfilerStep#1");
  EXPECT_FALSE(std::filesystem::exists(out + "/rank-0.json"));
}

// A file is a run of messages, each after its length in base 128: one of metadata, and then one for each node.
TEST_F(FormatsTest, ChakraHasAMessageForEachNode) {
  double nodes = 0;
  try {
    nodes = records_of({.format = ExportFormat::chakra});
  } catch (const text::RunError& error) {
    ASSERT_PRED_FORMAT2(testing::IsSubstring, "protozero", error.what());
    GTEST_SKIP() << error.what();
  }
  int messages = 0;
  for (const char* rank : {"0", "1", "2", "3"}) {
    const std::string bytes = contents_of(out + "/trace." + rank + ".et");
    std::size_t at = 0;
    for (; at < bytes.size(); ++messages) {
      std::size_t length = 0;
      for (int shift = 0, more = 1; more != 0; shift += 7, ++at) {
        length |= static_cast<std::size_t>(bytes.at(at) & 127) << shift;
        more = bytes.at(at) & 128;
      }
      at += length;
    }
    EXPECT_EQ(at, bytes.size());
  }
  EXPECT_EQ(messages, 4 + nodes);
  EXPECT_GE(nodes, kComputeEvents + kMessages);
}

// The fixture's tp is 1, 2 or 4, and its pp 1 or 2, in 6 points each.
TEST_F(FormatsTest, ASweepsRowsAreFiltered) {
  EXPECT_EQ(records_of({.input = "tests/fixtures/sweep-v1.h5", .where = "pp == 2"}), 18);
  EXPECT_EQ(csv_sum(out, "tp"), 6 * (1 + 2 + 4));
}

TEST_F(FormatsTest, AChoiceOfNothingIsAnErrorAndLeavesNothing) {
  EXPECT_SAYS(input_error_of([&] { records_of({.ranks = "9"}); }), "trace 0 holds the ranks");
  EXPECT_SAYS(input_error_of([&] { records_of({.where = "pp == 7"}); }), "selects nothing");
  EXPECT_SAYS(input_error_of([&] { records_of({.steps = "1-x"}); }), "--steps");
  EXPECT_TRUE(std::filesystem::is_empty(folder / ""));
}

TEST(NumberList, TakesNumbersRangesAndOpenEnds) {
  EXPECT_EQ(NumberList("--ranks", "1-2,4,7-").choose({0, 1, 2, 3, 4, 5, 8, 9}, ""), (std::vector{1, 2, 4, 8, 9}));
}

// 1,200 bytes over 4 members go round in 2 x 3 rounds of 300 bytes, which share the 600 ns.
TEST(Flows, AnAllReduceIsARing) {
  timeline::StepEvents events;
  timeline::resize_rows(events.messages, 1);
  events.messages.src_rank = {30};
  events.messages.size_bytes = {1200};
  events.messages.wire_bytes = {1800};
  events.messages.duration_ns = {600};
  timeline::RankRows ranks;
  timeline::resize_rows(ranks, 31);
  const std::vector<Flow> flows = FlowExpander(ranks).expand(events, 0, {0, 10, 20, 30});
  ASSERT_EQ(flows.size(), 6U);
  for (int round = 0; round < 6; ++round) {
    const Flow& flow = flows[round];
    EXPECT_EQ(std::tie(flow.to, flow.from, flow.sent, flow.start_ns), std::tuple(0, 20, 300, 100 * round));
  }
}

}  // namespace
}  // namespace ranksweep::exports
