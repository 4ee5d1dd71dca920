// A trace of two ranks that is written by hand, so that its summary can be worked out by hand.
#include "helpers.hpp"
#include "io/store/shares.hpp"
#include "io/store/stored_trace.hpp"
#include "io/store/trace_schema.hpp"
#include "io/store/trace_summary.hpp"
#include "io/store/writer.hpp"
#include "values.hpp"

namespace ranksweep::store {
namespace {

// In nanoseconds: rank 0 computes in 0-100 and 330-400, and rank 1 in 0-300. They all-reduce in 300-350, for which
// rank 0 has been ready since 100.
class TraceFileTest : public testing::Test {
 protected:
  TraceFileTest() {
    timeline::resize_rows(compute, 3);
    compute.rank = {0, 0, 1};
    compute.start_ns = {0, 330, 0};
    compute.duration_ns = {100, 70, 300};
    timeline::resize_rows(messages, 2);
    messages.src_rank = {0, 1};
    messages.dst_rank = {1, 0};
    messages.size_bytes = messages.wire_bytes = {1000, 1000};
    messages.ready_ns = {100, 300};
    messages.start_ns = {300, 300};
    messages.duration_ns = {50, 50};
    timeline::resize_rows(ranks, 2);
    ranks.rank = ranks.tp = {0, 1};
    ranks.compute_offset = {0, 2};
    ranks.compute_count = {2, 1};
    ranks.messages_offset = {0, 1};
    ranks.messages_count = {1, 1};
    timeline::resize_rows(groups, 2);
    groups.rank = {0, 1};
  }

  ResultFile written() const {
    FileLayout layout{.kind = FileKind::trace,
                      .schemas = {{"results", {{"steps", ColumnType::i32}, {"duration_s"}}},
                                  schema_of<timeline::ComputeRows>(),
                                  schema_of<timeline::MessageRows>(),
                                  schema_of<timeline::PeerRows>(),
                                  schema_of<timeline::RankRows>(),
                                  schema_of<timeline::GroupRows>()}};
    for (Column& column : layout.schemas[4].columns) {
      if (column.name == "device") column.categories = {"abacus"};
    }
    FileWriter writer(folder / "trace.h5", layout);
    const std::int32_t steps = 1;
    const double duration = 400e-9;
    writer.write({"/results", 0, 1, 0, 1}, std::vector<ColumnValues>{{&steps}, {&duration}});
    std::size_t schema = 0;
    const auto write = [&]<typename Rows>(const Rows& rows) {
      writer.write({trace_table_path<Rows>(0), ++schema, std::ssize(rows), 0, std::ssize(rows)}, values_of(rows));
    };
    write(compute);
    write(messages);
    write(timeline::PeerRows{});
    write(ranks);
    write(groups);
    writer.close();
    return ResultFile(folder / "trace.h5");
  }
  std::string refusal() const {
    return input_error_of([&] { summarise_trace(written(), 0); });
  }

  ScratchFolder folder;
  timeline::ComputeRows compute;
  timeline::MessageRows messages;
  timeline::RankRows ranks;
  timeline::GroupRows groups;
};

TEST_F(TraceFileTest, ReadsOneRanksStep) {
  StoredTrace trace(written(), 0);
  timeline::StepEvents events;
  trace.read(1, 0, events);
  EXPECT_EQ(events.compute.duration_ns, std::vector<std::int64_t>{300});
  EXPECT_EQ(events.messages.dst_rank, std::vector<std::int32_t>{0});
  EXPECT_EQ(trace.groups(), (std::vector<std::vector<int>>{{0, 1}}));
  EXPECT_EQ(trace.device_of(1), "abacus");
}

TEST_F(TraceFileTest, SplitsEachRanksTime) {
  const TraceSummary summary = summarise_trace(written(), 0);
  const RankTimes& early = summary.ranks.at(0);
  EXPECT_DOUBLE_EQ(early.time.compute, 170e-9);
  EXPECT_DOUBLE_EQ(early.time.exposed, 30e-9);  // Compute hides the all-reduce's last 20.
  EXPECT_DOUBLE_EQ(early.time.idle, 200e-9);
  EXPECT_DOUBLE_EQ(early.group_wait, 200e-9);
  EXPECT_DOUBLE_EQ(summary.ranks.at(1).slowness, 300 / 235.0);  // The median of 170 and 300.
  EXPECT_DOUBLE_EQ(summary.mean.exposed, (30e-9 + 50e-9) / 2);
  EXPECT_EQ(summary.traffic.at(0).wire_bytes, 2000);
  EXPECT_EQ(summary.pairs.size(), 2U);

  EXPECT_SAYS(trace_verdict(summary).back(), "Rank 1 is the slowest: it computes for 1.28 times");
  EXPECT_EQ(number_at(to_value(slowest_ranks_table(summary, 1)), "0.rank"), 1);
  EXPECT_DOUBLE_EQ(number_at(trace_summary_json(summary), "stages.0.compute_s"), 235e-9);
}

TEST_F(TraceFileTest, RefusesAnIndexPastTheTable) {
  ranks.compute_count[1] = 2;
  EXPECT_SAYS(refusal(), "/traces/0/compute is damaged: the index points outside it");
}

TEST_F(TraceFileTest, RefusesAPeerOutsideTheJob) {
  messages.dst_rank[0] = 2;
  EXPECT_SAYS(refusal(), "a peer is outside the job");
}

TEST_F(TraceFileTest, RefusesAnUnknownGroup) {
  messages.group_id[1] = 1;
  EXPECT_SAYS(refusal(), "a group_id is not in the groups table");
}

TEST_F(TraceFileTest, NamesTheTracesThatItHas) {
  EXPECT_SAYS(input_error_of([&] { StoredTrace(written(), 1); }), "its traces are 0 to 0");
}

TEST(AllToAllShares, AddUpToTheBytesOnTheWire) {
  timeline::StepEvents events;
  timeline::resize_rows(events.messages, 1);
  events.messages.src_rank = {6};
  events.messages.wire_bytes = {10};
  std::vector<PeerShare> shares;
  all_to_all_shares(events, 0, {2, 4, 6, 8}, shares);
  // Each member gives its next one the odd byte of 10 = 4 + 3 + 3, so rank 6 gets it from rank 4.
  std::vector<std::array<std::int64_t, 3>> found;
  found.reserve(shares.size());
  for (const PeerShare& share : shares) found.push_back({share.peer, share.sent, share.received});
  EXPECT_EQ(found, (decltype(found){{8, 4, 3}, {2, 3, 3}, {4, 3, 4}}));
}

}  // namespace
}  // namespace ranksweep::store
