// A job ready to simulate: what each rank runs, and whom it meets on each stream.
#pragma once

#include <array>
#include <vector>

#include "core/timeline/program.hpp"
#include "core/timeline/variation.hpp"

namespace ranksweep::timeline {

// The ranks of one stage in one lane. They run the same program, so they are simulated side by side, in consecutive
// slots. Slots go by tensor-parallel coordinate first, which lines up the members of all TP groups for vector code.
struct StageRanks {
  StageProgram program;
  int first_slot = 0;
  int size = 0;
  std::array<int, kStreamCount> teams{};        // index into Wiring::teams, for each stream that the program uses
  std::array<int, kPipelineStreams> senders{};  // the same for the teams that send to it
};

// One group on one stream. On a pipeline stream it is a single rank.
struct Channel {
  int operations = 0;         // in a step
  bool uses_network = false;  // its ranks, with a send's receiver, lie in several link domains
};

// The channels of one stream that the same stages share, and that therefore meet at the same places of the programs.
struct Team {
  Stream stream{};
  std::vector<int> stages;
  int receiver = -1;  // the stage that gets a send, slot for slot
  int first_channel = 0;
  int channels = 0;
  std::vector<int> slots;  // member m of channel c is at [m * channels + c]
  bool in_order = false;   // `slots` counts up by one
};

// A rank's place on a stream.
struct Membership {
  int channel = -1;  // -1 when the rank does not use the stream
  int group_id = 0;
  int dst_rank = 0;
  std::int64_t first_op = 0;  // the op_id of its first message there in step 0
};

struct Wiring {
  Wiring(parallel::Point traced, const training::StepPlan& plan);

  const StageRanks& stage_of(int rank) const {
    return stages[grid.place(rank).lane * point.layout.pp + grid.place(rank).pp];
  }
  Membership membership(int rank, std::size_t stream) const {
    return memberships[stream].empty() ? Membership{} : memberships[stream][rank];
  }

  parallel::Point point;
  parallel::RankGrid grid;
  std::vector<StageRanks> stages;  // by lane, then by stage
  std::vector<int> slot_ranks;
  std::vector<Team> teams;
  std::vector<Channel> channels;
  std::array<std::vector<Membership>, kStreamCount> memberships;  // by rank; empty for a stream that nobody uses
  std::int64_t ops_per_step = 0;
  GroupRows groups;
};

// How many times as long each channel's transfers take, by the slowest of its ranks' links.
std::vector<double> channel_slowdowns(const Wiring& wiring, const Variation& variation);

}  // namespace ranksweep::timeline
