// A job ready to simulate: what each rank runs, and whom it meets on each track.
#pragma once

#include <array>
#include <vector>

#include "core/timeline/program.hpp"

namespace ranksweep::timeline {

// The ranks of one stage in one lane. They run the same program, so they are simulated side by side, in consecutive
// slots. Slots go by tensor-parallel coordinate first, which lines up the members of all TP groups for vector code.
struct Cohort {
  StageProgram program;
  int first_slot = 0;
  int size = 0;
  std::array<int, kTrackCount> teams{};  // index into Wiring::teams, for each track that the program uses
};

// One group on one track. On a pipeline track it is a single rank.
struct Channel {
  int meetings = 0;           // in a step
  bool uses_network = false;  // its ranks, with a send's receiver, lie in several link domains
};

// The channels of one track that the same cohorts share, and that therefore meet at the same places of the programs.
struct Team {
  Track track{};
  std::vector<int> cohorts;
  int receiver = -1;  // the cohort that gets a send, slot for slot
  int first_channel = 0;
  int channels = 0;
  std::vector<int> slots;  // member m of channel c is at [m * channels + c]
  bool in_order = false;   // `slots` counts up by one
};

// A rank's place on a track.
struct Seat {
  int channel = -1;  // -1 when the rank does not use the track
  int group_id = 0;
  int dst_rank = 0;
  std::int64_t first_op = 0;  // the op_id of its first message there in step 0
};

struct Wiring {
  Wiring(parallel::Point traced, const training::StepPlan& plan);

  const Cohort& cohort_of(int rank) const {
    return cohorts[grid.place(rank).lane * point.layout.pp + grid.place(rank).pp];
  }
  Seat seat(int rank, std::size_t track) const { return seats[track].empty() ? Seat{} : seats[track][rank]; }

  parallel::Point point;
  parallel::RankGrid grid;
  std::vector<Cohort> cohorts;  // by lane, then by stage
  std::vector<int> slot_ranks;
  std::vector<Team> teams;
  std::vector<Channel> channels;
  std::array<std::vector<Seat>, kTrackCount> seats;  // by rank; empty for a track that nobody uses
  std::int64_t ops_per_step = 0;
  GroupRows groups;
};

}  // namespace ranksweep::timeline
