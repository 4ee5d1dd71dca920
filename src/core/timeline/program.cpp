#include "core/timeline/program.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "core/timeline/variation.hpp"

namespace ranksweep::timeline {
namespace {

constexpr double kNanosPerSecond = 1e9;
// The slack of an asynchronous send, which holds its sender up neither when it is late nor when it queues.
constexpr double kNeverWaits = 1e18;

bool is_routed_all_to_all(const kernels::Activity& activity) {
  return activity.is_message && activity.routed && activity.collective == kernels::Collective::all_to_all;
}

Instruction::Load load_of(const kernels::Activities& list, std::size_t index) {
  const kernels::Activity& activity = list[index];
  if (!is_routed_all_to_all(activity)) return activity.routed ? Instruction::Load::own : Instruction::Load::even;
  const bool experts_follow =
      std::any_of(list.data() + index, list.data() + list.size(), [&](const kernels::Activity& later) {
        return later.routed && !later.is_message && later.phase == activity.phase;
      });
  return experts_follow ? Instruction::Load::dispatch : Instruction::Load::combine;
}

class StageCompiler {
 public:
  StageCompiler(const parallel::Point& point, const schedules::ChunkMap& map, const training::StagePlan& plan,
                int stage)
      : map_(map), plan_(plan), stage_(stage), network_(point.cluster.pools[plan.pool].network) {}

  StageProgram compile() {
    // The first instructions are the receives, by their pipeline_index.
    for (std::size_t index = 0; index < kPipelineStreams; ++index) {
      program_.instructions.push_back(
          {.kind = Instruction::Kind::receive, .stream = static_cast<Stream>(kFirstReceive + index)});
    }
    add_list(plan_.opening, -1, -1);
    end_task();
    for (std::span<const schedules::Task> left = plan_.tasks; !left.empty();) {
      const std::span<const schedules::Task> together = schedules::first_together(left);
      for (const schedules::Task& task : together) add_receive(task);
      for (const schedules::Task& task : together) add_work(task);
      for (const schedules::Task& task : together) add_send(task);
      end_task();
      left = left.subspan(together.size());
    }
    add_list(plan_.closing, -1, -1);
    end_task();
    return std::move(program_);
  }

 private:
  int microbatch_of(const schedules::Task& task) const {
    return plan_.chunks[task.slot].first_microbatch + task.microbatch;
  }

  void add_receive(const schedules::Task& task) {
    if (task.pass == schedules::Pass::weight_gradient) return;
    const schedules::Heading heading = map_.input_of(task.pass, map_.chunk_at(stage_, task.slot));
    if (heading != schedules::Heading::nowhere) add_to_order(pipeline_index(send_stream(task.pass, heading)));
  }

  void add_work(const schedules::Task& task) {
    const std::vector<training::ChunkPlan::Part>& parts = plan_.chunks[task.slot].parts;
    for (std::size_t index = 0; index < parts.size(); ++index) {
      const training::ChunkPlan::Part& part =
          parts[task.pass == schedules::Pass::forward ? index : parts.size() - 1 - index];
      add_list(plan_.work_of(part)[index_of(task.pass)], microbatch_of(task), part.layer);
    }
  }

  void add_send(const schedules::Task& task) {
    const schedules::Heading heading = map_.output_of(task.pass, map_.chunk_at(stage_, task.slot));
    if (heading == schedules::Heading::nowhere) return;
    const kernels::Activity& send = plan_.chunks[task.slot].sends[index_of(task.pass)];
    const auto [known, is_new] = first_instructions_.try_emplace(&send, program_.instructions.size());
    if (is_new) {
      program_.instructions.push_back(
          {.kind = Instruction::Kind::message,
           .stream = send_stream(task.pass, heading),
           .nanos = send.seconds * kNanosPerSecond,
           .slack = send.exposed_seconds() > 0 ? nearest_whole(send.slack * kNanosPerSecond) : kNeverWaits,
           .port_nanos = port_nanos(send.size_bytes)});
    }
    add_to_order(known->second);
    add_message(send, task.pass == schedules::Pass::forward ? Purpose::pp_forward : Purpose::pp_backward,
                microbatch_of(task), -1);
  }

  void add_list(const kernels::Activities& list, int microbatch, int layer) {
    if (list.empty()) return;
    const auto [known, is_new] = first_instructions_.try_emplace(list.data(), program_.instructions.size());
    for (std::size_t index = 0; index < list.size(); ++index) {
      const kernels::Activity& activity = list[index];
      if (is_new) program_.instructions.push_back(instruction_of(activity, load_of(list, index), microbatch >= 0));
      add_to_order(known->second + index);
      if (activity.is_message) {
        add_message(activity, purpose_of(activity.component, activity.phase), microbatch, layer);
      } else {
        add_compute(activity, microbatch, layer);
      }
    }
  }

  Instruction instruction_of(const kernels::Activity& activity, Instruction::Load load, bool in_task) const {
    const double nanos = activity.seconds * kNanosPerSecond;
    if (!activity.is_message) return {.load = load, .nanos = nanos};
    return {.kind = Instruction::Kind::message,
            .load = load,
            .stream = stream_of(activity.group, activity.collective, purpose_of(activity.component, activity.phase)),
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
    if (instruction.kind != Instruction::Kind::compute) ++program_.stream_counts[index_of(instruction.stream)];
  }

  void end_task() { program_.task_ends.push_back(static_cast<std::uint32_t>(program_.order.size())); }

  static std::int64_t whole(double count) { return static_cast<std::int64_t>(std::llround(count)); }

  void add_compute(const kernels::Activity& activity, int microbatch, int layer) {
    ComputeRows& rows = program_.compute;
    rows.microbatch.push_back(microbatch);
    rows.layer_id.push_back(static_cast<std::int16_t>(layer));
    rows.compute_type.push_back(activity.component);
    rows.phase.push_back(activity.phase);
    rows.flop_count.push_back(whole(activity.flops));
    rows.memory_accessed_bytes.push_back(whole(activity.memory_bytes));
  }

  void add_message(const kernels::Activity& activity, Purpose purpose, int microbatch, int layer) {
    MessageRows& rows = program_.messages;
    const bool is_send = purpose == Purpose::pp_forward || purpose == Purpose::pp_backward;
    rows.group.push_back(is_send ? parallel::Group::pp : activity.group);
    rows.collective_type.push_back(is_send ? kernels::Collective::p2p : activity.collective);
    rows.stage.push_back(purpose);
    rows.microbatch.push_back(microbatch);
    rows.layer_id.push_back(static_cast<std::int16_t>(layer));
    rows.size_bytes.push_back(whole(activity.size_bytes));
    rows.wire_bytes.push_back(whole(activity.wire_bytes));
  }

  const schedules::ChunkMap& map_;
  const training::StagePlan& plan_;
  int stage_;
  double network_;
  StageProgram program_;
  std::map<const kernels::Activity*, std::size_t> first_instructions_;  // by the first activity of a list
};

void add_counts(EventCounts& counts, const kernels::Activities& list, std::int64_t times) {
  for (const kernels::Activity& activity : list) {
    (activity.is_message ? counts.messages : counts.compute) += times;
    if (is_routed_all_to_all(activity)) counts.routed_all_to_alls += times;
  }
}

}  // namespace

StageProgram compile_stage(const parallel::Point& point, const schedules::ChunkMap& map,
                           const training::StagePlan& plan, int stage) {
  return StageCompiler(point, map, plan, stage).compile();
}

EventCounts count_stage_events(const training::StagePlan& plan) {
  std::vector<std::array<std::int64_t, kCountOf<schedules::Pass>>> times(plan.chunks.size());
  for (const schedules::Task& task : plan.tasks) ++times[task.slot][index_of(task.pass)];
  EventCounts counts;
  add_counts(counts, plan.opening, 1);
  add_counts(counts, plan.closing, 1);
  for (std::size_t chunk = 0; chunk < times.size(); ++chunk) {
    for (std::size_t pass = 0; pass < kCountOf<schedules::Pass>; ++pass) {
      for (const training::ChunkPlan::Part& part : plan.chunks[chunk].parts) {
        add_counts(counts, plan.work_of(part)[pass], times[chunk][pass]);
      }
      if (plan.chunks[chunk].sends[pass].is_message) counts.messages += times[chunk][pass];
    }
  }
  return counts;
}

}  // namespace ranksweep::timeline
