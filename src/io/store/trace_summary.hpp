// Where a trace's time and bytes go. One pass over the file, in memory that grows with the ranks and not the events.
#pragma once

#include <string>
#include <vector>

#include "io/format/table.hpp"
#include "io/store/stored_trace.hpp"

namespace ranksweep::store {

// Seconds, which add up to the trace's duration.
struct TimeSplit {
  double compute = 0;
  double exposed = 0;  // one of the rank's messages is under way, and it computes nothing
  double idle = 0;     // it waits: for a group's last member, for another stage, or for the job to end
};

// From this `slowness` on, a rank is a straggler: jitter alone seldom takes a step's compute so far from the median.
inline constexpr double kStandsOut = 1.05;

struct RankTimes {
  int rank = 0;
  int node = 0;
  int stage = 0;
  std::string device;
  TimeSplit time;
  double group_wait = 0;  // of `idle`, seconds between being ready for a collective and its start
  double slowness = 1;    // its compute time over the median of the same stage's ranks in the same pool
  std::int64_t wire_bytes = 0;
};

struct StageSummary {
  int stage = 0;
  int ranks = 0;
  TimeSplit time;  // the mean over those ranks
};

struct GroupTraffic {
  parallel::Group group = parallel::Group::tp;
  kernels::Collective collective = kernels::Collective::p2p;
  std::int64_t rows = 0;  // a collective has one for each member
  double size_bytes = 0;
  double wire_bytes = 0;
  double seconds = 0;
};

// A collective's bytes go to the next member, as in a ring; an all-to-all's go to every other member.
struct PairTraffic {
  int src_rank = 0;
  int dst_rank = 0;
  double bytes = 0;
};

// One that the spec slowed: a rank's own links, or its node's way to the network.
struct SlowLink {
  int rank = 0;  // of a node, the first
  int node = -1;
  double slowdown = 1;
};

// It covers the ranks that were written.
struct TraceSummary {
  std::int64_t trace = 0;
  int job_ranks = 0;
  int steps = 0;
  double duration = 0;  // seconds from the job's start
  std::int64_t compute_events = 0;
  std::int64_t message_events = 0;
  TimeSplit mean;
  std::vector<RankTimes> ranks;
  std::vector<std::size_t> slowest;  // indexes into `ranks`, by falling slowness, then by falling compute time
  std::vector<StageSummary> stages;
  std::vector<GroupTraffic> traffic;  // most wire bytes first
  std::vector<PairTraffic> pairs;     // by src_rank, then dst_rank; only those that talk
  std::vector<SlowLink> slow_links;   // of any rank, the slowest first
};

TraceSummary summarise_trace(const ResultFile& file, std::int64_t trace);

// The summary, ready to print. `most` limits the rows of a table; 0 lists all.
std::string slow_link_name(const SlowLink& link);
std::vector<std::string> trace_verdict(const TraceSummary& summary);
format::Table stage_times_table(const TraceSummary& summary);
format::Table group_traffic_table(const TraceSummary& summary);
format::Table rank_times_table(const TraceSummary& summary);
format::Table slowest_ranks_table(const TraceSummary& summary, std::size_t most);
// All of it but the pairs.
format::Value::Object trace_summary_json(const TraceSummary& summary);

}  // namespace ranksweep::store
