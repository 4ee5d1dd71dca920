#include "core/timeline/program.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/timeline/variation.hpp"

namespace ranksweep::timeline {
namespace {

constexpr double kNanosPerSecond = 1e9;
// The slack of an asynchronous send, which holds its sender up neither when it is late nor when it queues.
constexpr double kNeverWaits = 1e18;

const training::Activity* send_after(const training::ChunkPlan& chunk, parallel::Pass pass) {
  if (pass == parallel::Pass::weight_gradient) return nullptr;
  const training::Activity& send = pass == parallel::Pass::forward ? chunk.send_forward : chunk.send_backward;
  return send.size_bytes > 0 ? &send : nullptr;
}

bool is_routed_all_to_all(const training::Activity& activity) {
  return activity.is_message && activity.routed && activity.collective == training::Collective::all_to_all;
}

Instruction::Load load_of(const training::Activities& list, std::size_t index) {
  const training::Activity& activity = list[index];
  if (!is_routed_all_to_all(activity)) return activity.routed ? Instruction::Load::own : Instruction::Load::even;
  const bool experts_follow =
      std::any_of(list.data() + index, list.data() + list.size(), [&](const training::Activity& later) {
        return later.routed && !later.is_message && later.phase == activity.phase;
      });
  return experts_follow ? Instruction::Load::dispatch : Instruction::Load::combine;
}

class StageCompiler {
 public:
  StageCompiler(const parallel::Point& point, const training::StagePlan& plan, int stage)
      : layout_(point.layout), plan_(plan), stage_(stage), network_(point.cluster.pools[plan.pool].network) {}

  StageProgram compile() {
    for (const Track track : {Track::receive_forward, Track::receive_backward}) {
      program_.instructions.push_back({.kind = Instruction::Kind::receive, .track = track});
    }
    add_list(plan_.opening, -1, -1);
    end_task();
    for (const parallel::Task& task : plan_.tasks) add_task(task);
    add_list(plan_.closing, -1, -1);
    end_task();
    return std::move(program_);
  }

 private:
  void add_task(const parallel::Task& task) {
    const training::ChunkPlan& chunk = plan_.chunks[task.chunk];
    const bool forward = task.pass == parallel::Pass::forward;
    const int model_chunk = task.chunk * layout_.pp + stage_;
    if (task.pass != parallel::Pass::weight_gradient && model_chunk != (forward ? 0 : layout_.pp * layout_.vpp - 1)) {
      add_to_order(forward ? 0 : 1);
    }
    for (std::size_t index = 0; index < chunk.parts.size(); ++index) {
      const training::ChunkPlan::Part& part = chunk.parts[forward ? index : chunk.parts.size() - 1 - index];
      add_list(plan_.work[index_of(part.piece)][index_of(task.pass)], task.microbatch, part.layer);
    }
    if (const training::Activity* send = send_after(chunk, task.pass)) {
      const Purpose purpose = forward ? Purpose::pp_forward : Purpose::pp_backward;
      const auto [known, is_new] = first_instructions_.try_emplace(send, program_.instructions.size());
      if (is_new) {
        program_.instructions.push_back(
            {.kind = Instruction::Kind::message,
             .track = track_of(parallel::Group::pp, training::Collective::p2p, purpose),
             .nanos = send->seconds * kNanosPerSecond,
             .slack = send->exposed_seconds() > 0 ? nearest_whole(send->slack * kNanosPerSecond) : kNeverWaits,
             .port_nanos = port_nanos(send->size_bytes)});
      }
      add_to_order(known->second);
      add_message(*send, purpose, task.microbatch, -1);
    }
    end_task();
  }

  void add_list(const training::Activities& list, int microbatch, int layer) {
    if (list.empty()) return;
    const auto [known, is_new] = first_instructions_.try_emplace(list.data(), program_.instructions.size());
    for (std::size_t index = 0; index < list.size(); ++index) {
      const training::Activity& activity = list[index];
      if (is_new) program_.instructions.push_back(instruction_of(activity, load_of(list, index), microbatch >= 0));
      add_to_order(known->second + index);
      if (activity.is_message) {
        add_message(activity, purpose_of(activity.block, activity.phase), microbatch, layer);
      } else {
        add_compute(activity, microbatch, layer);
      }
    }
  }

  Instruction instruction_of(const training::Activity& activity, Instruction::Load load, bool in_task) const {
    const double nanos = activity.seconds * kNanosPerSecond;
    if (!activity.is_message) return {.load = load, .nanos = nanos};
    return {.kind = Instruction::Kind::message,
            .load = load,
            .track = track_of(activity.group, activity.collective, purpose_of(activity.block, activity.phase)),
            .needs_input = in_task,
            .nanos = nanos,
            .lead = nearest_whole(activity.lead * kNanosPerSecond),
            .slack = nearest_whole(activity.slack * kNanosPerSecond),
            .port_nanos = port_nanos(activity.network_bytes)};
  }

  double port_nanos(double bytes) const { return network_ > 0 ? bytes / network_ * kNanosPerSecond : 0; }

  void add_to_order(std::size_t number) {
    program_.order.push_back(static_cast<std::uint32_t>(number));
    const Instruction& instruction = program_.instructions[number];
    if (instruction.kind != Instruction::Kind::compute) ++program_.track_counts[index_of(instruction.track)];
  }

  void end_task() { program_.task_ends.push_back(static_cast<std::uint32_t>(program_.order.size())); }

  static std::int64_t whole(double count) { return static_cast<std::int64_t>(std::llround(count)); }

  void add_compute(const training::Activity& activity, int microbatch, int layer) {
    ComputeRows& rows = program_.compute;
    rows.microbatch.push_back(microbatch);
    rows.layer_id.push_back(static_cast<std::int16_t>(layer));
    rows.compute_type.push_back(activity.block);
    rows.phase.push_back(activity.phase);
    rows.flop_count.push_back(whole(activity.flops));
    rows.memory_accessed_bytes.push_back(whole(activity.memory_bytes));
  }

  void add_message(const training::Activity& activity, Purpose purpose, int microbatch, int layer) {
    MessageRows& rows = program_.messages;
    const bool is_send = purpose == Purpose::pp_forward || purpose == Purpose::pp_backward;
    rows.group.push_back(is_send ? parallel::Group::pp : activity.group);
    rows.collective_type.push_back(is_send ? training::Collective::p2p : activity.collective);
    rows.stage.push_back(purpose);
    rows.microbatch.push_back(microbatch);
    rows.layer_id.push_back(static_cast<std::int16_t>(layer));
    rows.size_bytes.push_back(whole(activity.size_bytes));
    rows.wire_bytes.push_back(whole(activity.wire_bytes));
  }

  const parallel::Layout& layout_;
  const training::StagePlan& plan_;
  int stage_;
  double network_;
  StageProgram program_;
  std::map<const training::Activity*, std::size_t> first_instructions_;  // by the first activity of a list
};

void add_counts(EventCounts& counts, const training::Activities& list, std::int64_t times) {
  for (const training::Activity& activity : list) {
    (activity.is_message ? counts.messages : counts.compute) += times;
    if (is_routed_all_to_all(activity)) counts.routed_all_to_alls += times;
  }
}

}  // namespace

StageProgram compile_stage(const parallel::Point& point, const training::StagePlan& plan, int stage) {
  return StageCompiler(point, plan, stage).compile();
}

EventCounts count_stage_events(const training::StagePlan& plan) {
  std::vector<std::array<std::int64_t, kCountOf<parallel::Pass>>> times(plan.chunks.size());
  for (const parallel::Task& task : plan.tasks) ++times[task.chunk][index_of(task.pass)];
  EventCounts counts;
  add_counts(counts, plan.opening, 1);
  add_counts(counts, plan.closing, 1);
  for (std::size_t chunk = 0; chunk < times.size(); ++chunk) {
    for (std::size_t pass = 0; pass < kCountOf<parallel::Pass>; ++pass) {
      for (const training::ChunkPlan::Part& part : plan.chunks[chunk].parts) {
        add_counts(counts, plan.work[index_of(part.piece)][pass], times[chunk][pass]);
      }
      if (send_after(plan.chunks[chunk], static_cast<parallel::Pass>(pass)) != nullptr)
        counts.messages += times[chunk][pass];
    }
  }
  return counts;
}

}  // namespace ranksweep::timeline
