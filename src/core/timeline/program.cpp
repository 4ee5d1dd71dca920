#include "core/timeline/program.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <utility>

#include "core/timeline/overlap.hpp"
#include "core/timeline/variation.hpp"

namespace ranksweep::timeline {
namespace {

constexpr double kNanosPerSecond = 1e9;

bool is_routed_all_to_all(const kernels::Activity& activity) {
  return activity.is_message && activity.routed && activity.collective == kernels::Collective::all_to_all;
}

Instruction::Load load_of(std::span<const kernels::Activity> list, std::size_t index) {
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
  StageCompiler(const parallel::Point& point, const schedules::ChunkMap& map,
                const std::vector<training::StagePlan>& lane, int stage)
      : map_(map),
        plan_(lane[stage]),
        stage_(stage),
        network_(point.cluster.pools[plan_.pool].network),
        sends_block_(map.vpp() == 1 &&
                     std::ranges::count(plan_.tasks, schedules::Pass::weight_gradient, &schedules::Task::pass) == 0),
        gathers_(overlap_gathers(plan_)),
        reductions_(overlap_reductions(plan_, point.training.profile.dp_overlap_cost)),
        posts_(post_receives(map, lane, stage, network_)) {}

  StageProgram compile() {
    // The first instructions are the receives and then their posts, by their pipeline_index.
    for (const Instruction::Kind kind : {Instruction::Kind::receive, Instruction::Kind::post}) {
      for (std::size_t index = 0; index < kPipelineStreams; ++index)
        program_.instructions.push_back({.kind = kind, .stream = static_cast<Stream>(kFirstReceive + index)});
    }
    add_posts(0);
    if (gathers_.buckets.empty()) add_list(plan_.opening, -1, -1);
    issue_gathers();
    end_task();
    for (std::size_t first = 0; first < plan_.tasks.size();) {
      const std::span<const schedules::Task> together =
          schedules::first_together(std::span(plan_.tasks).subspan(first));
      add_buckets({first});
      for (const schedules::Task& task : together) add_receive(task);
      for (std::size_t index = 0; index < together.size(); ++index) add_work(first++);
      add_posts(first);
      for (const schedules::Task& task : together) add_send(task);
      end_task();
    }
    add_buckets({plan_.tasks.size()});
    add_pause(reductions_.least_wait);
    for (std::size_t index = 0; index < reductions_.buckets.size(); ++index)
      add_issued(plan_.closing[index], reductions_.buckets[index]);
    add_pause(reductions_.pause);
    add_list({plan_.closing.begin() + std::ssize(reductions_.buckets), plan_.closing.end()}, -1, -1);
    end_task();
    return std::move(program_);
  }

 private:
  void add_posts(std::size_t task) {
    for (; posted_ < posts_.size() && posts_[posted_].task <= task; ++posted_)
      add_to_order(kPipelineStreams + pipeline_index(send_stream(posts_[posted_].pass, posts_[posted_].heading)));
  }

  void add_once(const Instruction& instruction) {
    program_.instructions.push_back(instruction);
    add_to_order(program_.instructions.size() - 1);
  }

  static Instruction pause_of(double seconds) {
    return {.kind = Instruction::Kind::pause, .nanos = nearest_whole(seconds * kNanosPerSecond)};
  }
  void add_pause(double seconds) {
    if (seconds > 0) add_once(pause_of(seconds));
  }

  void add_issue(const kernels::Activity& activity, const BucketTiming& timing) {
    Instruction issue = instruction_of(activity, Instruction::Load::even, false);
    issue.kind = Instruction::Kind::issue;
    issue.lead = std::round(timing.lead * kNanosPerSecond);
    add_once(issue);
  }

  void add_issued(const kernels::Activity& activity, const BucketTiming& timing) {
    Instruction message = instruction_of(activity, Instruction::Load::even, false);
    message.is_issued = true;
    message.lead = 0;
    message.slack = nearest_whole(timing.slack * kNanosPerSecond);
    add_once(message);
    add_message(activity, purpose_of(activity.component, activity.phase), -1, -1);
  }

  // Those that are needed next.
  void issue_gathers() {
    const std::vector<BucketTiming>& buckets = gathers_.buckets;
    for (std::size_t index = gathered_; index < buckets.size() && buckets[index].at == buckets[gathered_].at; ++index)
      add_issue(plan_.opening[index], buckets[index]);
  }

  void add_buckets(Moment now) {
    const std::size_t before = gathered_;
    for (; gathered_ < gathers_.buckets.size() && gathers_.buckets[gathered_].at <= now; ++gathered_)
      add_issued(plan_.opening[gathered_], gathers_.buckets[gathered_]);
    add_pause(std::exchange(gathers_.pause, 0));
    if (gathered_ > before) issue_gathers();
    for (; reduced_ < reductions_.buckets.size() && reductions_.buckets[reduced_].at <= now; ++reduced_)
      add_issue(plan_.closing[reduced_], reductions_.buckets[reduced_]);
  }

  int microbatch_of(const schedules::Task& task) const {
    return plan_.chunks[task.slot].first_microbatch + task.microbatch;
  }

  void add_receive(const schedules::Task& task) {
    if (task.pass == schedules::Pass::weight_gradient) return;
    const schedules::Heading heading = map_.input_of(task.pass, map_.chunk_at(stage_, task.slot));
    if (heading != schedules::Heading::nowhere) add_to_order(pipeline_index(send_stream(task.pass, heading)));
  }

  void add_work(std::size_t number) {
    const schedules::Task& task = plan_.tasks[number];
    const training::ChunkPlan& chunk = plan_.chunks[task.slot];
    for (std::size_t index = 0; index < chunk.parts.size(); ++index) {
      const training::ChunkPlan::Part& part =
          chunk.parts[task.pass == schedules::Pass::forward ? index : chunk.parts.size() - 1 - index];
      add_buckets({number, index});
      add_list(plan_.work_of(part)[index_of(task.pass)], microbatch_of(task), part.layer);
    }
    add_list(chunk.scale_reductions[index_of(task.pass)], microbatch_of(task), -1);
  }

  // An asynchronous send costs its sender what the estimate charges, whenever it moves.
  void add_send(const schedules::Task& task) {
    const schedules::Heading heading = map_.output_of(task.pass, map_.chunk_at(stage_, task.slot));
    if (heading == schedules::Heading::nowhere) return;
    const kernels::Activity& send = plan_.chunks[task.slot].sends[index_of(task.pass)];
    const auto [known, is_new] = first_instructions_.try_emplace(&send, program_.instructions.size());
    if (is_new) {
      Instruction message = instruction_of(send, Instruction::Load::even, true);
      message.stream = send_stream(task.pass, heading);
      message.slack = sends_block_ ? 0 : kNeverWaits;
      message.port_nanos = port_nanos(send.size_bytes);
      program_.instructions.insert(program_.instructions.end(), {message, pause_of(send.exposed_seconds())});
    }
    add_to_order(known->second);
    if (!sends_block_) add_to_order(known->second + 1);
    add_message(send, task.pass == schedules::Pass::forward ? Purpose::pp_forward : Purpose::pp_backward,
                microbatch_of(task), -1);
  }

  void add_list(std::span<const kernels::Activity> list, int microbatch, int layer) {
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
            .port_nanos = port_nanos(activity.network_bytes),
            .collective = activity.collective,
            .size_bytes = activity.size_bytes,
            .wire_bytes = activity.wire_bytes,
            .network_bytes = activity.network_bytes};
  }

  double port_nanos(double bytes) const { return network_ > 0 ? bytes / network_ * kNanosPerSecond : 0; }

  void add_to_order(std::size_t number) {
    program_.order.push_back(static_cast<std::uint32_t>(number));
    const Instruction& instruction = program_.instructions[number];
    if (instruction.kind == Instruction::Kind::message || instruction.kind == Instruction::Kind::receive)
      ++program_.stream_counts[index_of(instruction.stream)];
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
  bool sends_block_;  // as they do with one chunk a stage, unless weight gradients are deferred
  BucketOverlap gathers_, reductions_;
  std::vector<PostedReceive> posts_;
  std::size_t gathered_ = 0;
  std::size_t reduced_ = 0;
  std::size_t posted_ = 0;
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
                           const std::vector<training::StagePlan>& lane, int stage) {
  return StageCompiler(point, map, lane, stage).compile();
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
      add_counts(counts, plan.chunks[chunk].scale_reductions[pass], times[chunk][pass]);
      if (plan.chunks[chunk].sends[pass].is_message) counts.messages += times[chunk][pass];
    }
  }
  return counts;
}

}  // namespace ranksweep::timeline
