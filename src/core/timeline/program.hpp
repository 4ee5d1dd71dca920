// A stage's step, written out as one flat list that all of its ranks run.
#pragma once

#include <array>
#include <vector>

#include "core/timeline/stream.hpp"
#include "core/training/step_plan.hpp"

namespace ranksweep::timeline {

// One activity of the plan, in nanoseconds. A program uses each of them many times.
struct Instruction {
  enum class Kind : std::uint8_t {
    compute,
    message,  // a pipeline send moves once its receiver has posted
    receive,
    post,   // the rank is ready for a later receive on the stream
    issue,  // the rank is ready for a later message on the stream, and has that message's figures
    pause,
  };
  // How uneven routing changes it: not at all, with the rank's own tokens, or as an all-to-all to or from the experts.
  enum class Load : std::uint8_t { even, own, dispatch, combine };

  Kind kind = Kind::compute;
  Load load = Load::even;
  Stream stream{};
  bool needs_input = true;  // its lead cannot reach back beyond the microbatch's arrival
  bool is_issued = false;   // it has been ready since its issue
  double nanos = 0;
  double lead = 0;
  double slack = 0;
  double port_nanos = 0;  // for which it fills the GPU's share of the network, if its group needs the network
  kernels::Collective collective = kernels::Collective::p2p;
  double size_bytes = 0;
  double wire_bytes = 0;
  double network_bytes = 0;
};

// The slack of an asynchronous send, which holds its sender up neither when it is late nor when it queues.
inline constexpr double kNeverWaits = 1e18;

struct StageProgram {
  std::vector<Instruction> instructions;
  std::vector<std::uint32_t> order;      // indexes into `instructions`
  std::vector<std::uint32_t> task_ends;  // places in `order`; the last is its end
  std::array<std::int32_t, kStreamCount> stream_counts{};
  // In program order, with only the columns that are the same for every rank and step.
  ComputeRows compute;
  MessageRows messages;
};

StageProgram compile_stage(const parallel::Point& point, const schedules::ChunkMap& map,
                           const std::vector<training::StagePlan>& lane, int stage);

// What one rank of a stage writes in a step.
struct EventCounts {
  std::int64_t compute = 0;
  std::int64_t messages = 0;
  std::int64_t routed_all_to_alls = 0;  // of the messages
};

// Much quicker than compiling the stage.
EventCounts count_stage_events(const training::StagePlan& plan);

}  // namespace ranksweep::timeline
