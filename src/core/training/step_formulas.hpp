// From the passes of some points and their stages' states to their estimates, for any Number.
#pragma once

#include "core/training/step_time.hpp"

namespace ranksweep::training {

// The largest of the groups' values, and the first group that has it.
template <typename Number>
struct Largest {
  Number value = repeated<Number>(-1);
  Number index{};

  void offer(Number candidate, std::size_t of_group) { offer(candidate, repeated<Number>(static_cast<int>(of_group))); }
  void offer(Number candidate, Number of_group) {
    const auto is_larger = candidate > value;
    value = is_larger ? candidate : value;
    index = is_larger ? of_group : index;
  }

  // Calls `visit(group, keep)`, where `keep(into, from)` copies the elements of the points whose largest that group
  // has.
  template <typename Visit>
  void for_each_holder(std::size_t groups, Visit visit) const {
    if constexpr (kWidth<Number> == 1) {
      visit(static_cast<int>(index), [](double& into, double from) { into = from; });
    } else {
      for (int group = 0; group < static_cast<int>(groups); ++group) {
        const Number own = repeated<Number>(group);
        if (!holds_for_any(index == own)) continue;
        visit(group, [&](Number& into, auto from) { into = index == own ? from - Number{} : into; });
      }
    }
  }
};

// The stages sum their gradients as each ends, all meet for the gradient norm, and then each updates its weights.
template <typename Number>
struct CriticalPath {
  Largest<Number> busy;     // seconds in passes
  Number passes_end{};      // of the last stage to end them
  Largest<Number> summed;   // when the gradients are
  Largest<Number> updated;  // seconds from the norm on
};

template <typename Number>
CriticalPath<Number> critical_path(const PipelinePlan& plan, const StatePlan& state, const Passes<Number>& passes,
                                   const OptionsOfPoints<Number>& options) {
  CriticalPath<Number> path;
  for (std::size_t first = 0, index = 0; first < plan.groups.size(); first = index) {
    // A lane starts late by what its first passes cannot hide of the gathers that open the step.
    Number late{};
    Largest<Number> summed;
    for (; index < plan.groups.size() && plan.groups[index].lane == plan.groups[first].lane; ++index) {
      const GroupPasses<Number>& own = passes.groups[index];
      const StepEndWaits<Number> waits =
          step_end_waits(plan, state.policy, plan.groups[index], *state.groups[index], own, options);
      late = larger(late, waits.opening - own.start);
      path.passes_end = larger(path.passes_end, own.end);
      path.busy.offer(1.0 * own.microbatches * own.microbatch.seconds.total(), index);
      summed.offer(own.end + waits.closing, index);
      path.updated.offer(waits.update, index);
    }
    path.summed.offer(late + summed.value, summed.index);
  }
  return path;
}

// A step's work on one GPU, in seconds at the peak rates.
template <typename Number>
struct PeakSeconds {
  Number compute{};
  Number local_bandwidth{};
  Number network{};
};

template <typename Number>
PeakSeconds<Number> peak_seconds(const PeakTimes& peak, const StageState& state, const GroupPasses<Number>& passes) {
  const kernels::Load<Number>& load = passes.microbatch.load;
  const double microbatches = passes.microbatches;
  const double wire = state.reduce.transfer.wire_bytes + state.gather.transfer.wire_bytes;
  const double on_network = state.reduce.transfer.network_bytes + state.gather.transfer.network_bytes;
  const Number link_bytes = microbatches * load.link_bytes + (wire - on_network);
  const Number network_bytes = microbatches * load.network_bytes + on_network;
  return {.compute = (microbatches * load.flops + state.update.flops) * peak.flop,
          .local_bandwidth = (microbatches * load.memory_bytes + state.update.bytes) * peak.memory_byte,
          .network = larger(link_bytes * peak.link_byte, network_bytes * peak.network_byte)};
}

// As in TimeBreakdown.
template <typename Number>
struct StepShares {
  Number compute{};
  Number local_bandwidth{};
  Number intra_node{};
  Number inter_node{};
  Number bubble{};
  Number host_link{};
  Number step_time{};

  void add_traffic(Number seconds, Number inter_node_share) {
    inter_node += seconds * inter_node_share;
    intra_node += seconds * (1 - inter_node_share);
  }
  // Counted from Bottleneck::compute.
  Number largest() const {
    Largest<Number> share;
    std::size_t index = 0;
    for (const Number seconds : {compute, local_bandwidth, intra_node + inter_node, bubble, host_link})
      share.offer(seconds, index++);
    return share.index;
  }
};

template <typename Number>
StepShares<Number> break_down(const PipelinePlan& plan, const StatePlan& state, const Passes<Number>& passes,
                              const CriticalPath<Number>& path) {
  const std::size_t groups = plan.groups.size();
  StepShares<Number> time;
  path.busy.for_each_holder(groups, [&](int group, auto keep) {
    const kernels::Load<Number>& load = passes.groups[group].microbatch.load;
    const double microbatches = passes.groups[group].microbatches;
    keep(time.compute, microbatches * load.compute);
    keep(time.local_bandwidth, microbatches * load.local_bandwidth);
    keep(time.intra_node, microbatches * load.intra_node);
    keep(time.inter_node, microbatches * load.inter_node);
  });
  if (plan.pp() > 1) time.bubble = at_least_zero(path.passes_end - path.busy.value);

  const bool ties_over_network = plan.ends_share_stage() ? plan.map->copies() > 1 && plan.links->across.uses_network()
                                                         : plan.links->tied.sum.network_bytes > 0;
  Number sum_share{};
  path.summed.for_each_holder(groups, [&](int group, auto keep) {
    const StageState& own = *state.groups[group];
    keep(sum_share, ties_over_network ? 1 : std::max(own.reduce.inter_node_share, own.gather.inter_node_share));
  });
  time.add_traffic(path.summed.value - path.passes_end, sum_share);

  Number update{};
  Number gather_share{};
  path.updated.for_each_holder(groups, [&](int group, auto keep) {
    const StageState& own = *state.groups[group];
    keep(time.compute, time.compute + own.update.seconds - own.update.memory_seconds);
    keep(time.local_bandwidth, time.local_bandwidth + own.update.memory_seconds);
    keep(time.host_link, own.host_seconds);
    keep(update, own.update.seconds + own.host_seconds);
    keep(gather_share, own.gather.inter_node_share);
  });
  time.add_traffic(path.updated.value - update, gather_share);

  const double meetings = state.groups[0]->meeting_seconds();
  time.add_traffic(repeated<Number>(meetings), repeated<Number>(state.meets_over_network ? 1 : 0));
  time.step_time = path.summed.value + path.updated.value + meetings;
  return time;
}

// As in MemoryBreakdown, of the GPU that is fullest for its size.
template <typename Number>
struct FullestMemory {
  FullestMemory(const PipelinePlan& plan, const StatePlan& state, const Passes<Number>& passes) {
    for (std::size_t index = 0; index < plan.groups.size(); ++index) {
      const hardware::Pool& pool = plan.setting().pool(plan.groups[index].site.pool);
      share.offer(memory_share(pool, state.groups[index]->memory, passes.groups[index].memory), index);
    }
    share.for_each_holder(plan.groups.size(), [&](int group, auto keep) {
      const parallel::StateMemory& own = state.groups[group]->memory;
      keep(weights, own.weights);
      keep(gradients, own.gradients);
      keep(optimizer, own.optimizer);
      keep(activations, passes.groups[group].memory.activations);
      keep(buffers, own.buffers + passes.groups[group].memory.buffers);
      keep(stage, 1.0 * plan.groups[group].first);
    });
  }

  Largest<Number> share;  // of usable memory
  Number weights{};
  Number gradients{};
  Number optimizer{};
  Number activations{};
  Number buffers{};
  Number stage{};
};

// Fills `estimates[0]`, `estimates[stride]` and so on, for the first `count` points, but for what offloading changes.
// Returns the group that is busiest in its passes.
template <typename Number>
Number estimate_on_devices(const PipelinePlan& plan, const StatePlan& state, const Passes<Number>& passes,
                           const OptionsOfPoints<Number>& options, Estimate* estimates, std::size_t count,
                           std::size_t stride) {
  const SettingPlan& setting = plan.setting();
  const CriticalPath<Number> path = critical_path(plan, state, passes, options);
  const StepShares<Number> time = break_down(plan, state, passes, path);
  const FullestMemory<Number> memory(plan, state, passes);
  const Number steps_per_s = 1 / time.step_time;
  const Number bottleneck = memory.share.value <= 1 ? time.largest() + 1.0 * index_of(Bottleneck::compute)
                                                    : repeated<Number>(index_of(Bottleneck::memory));
  PeakSeconds<Number> most;
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    const PeakSeconds<Number> work =
        peak_seconds(setting.peak_times[plan.groups[index].site.pool], *state.groups[index], passes.groups[index]);
    most = {larger(most.compute, work.compute), larger(most.local_bandwidth, work.local_bandwidth),
            larger(most.network, work.network)};
  }

  const Number tokens_per_s = setting.step_tokens * steps_per_s;
  const Number mfu = setting.ideal_seconds * steps_per_s;
  most = {most.compute * steps_per_s, most.local_bandwidth * steps_per_s, most.network * steps_per_s};
  for (std::size_t point = 0; point < count; ++point) {
    const auto own = [point](const Number& number) { return element_of(number, point); };
    estimates[point * stride] = {
        .fits = own(memory.share.value) <= 1,
        .bottleneck = static_cast<Bottleneck>(static_cast<int>(own(bottleneck))),
        .step_time = own(time.step_time),
        .tokens_per_s = own(tokens_per_s),
        .mfu = own(mfu),
        .time = {own(time.compute), own(time.local_bandwidth), own(time.intra_node), own(time.inter_node),
                 own(time.bubble), own(time.host_link)},
        .memory = {own(memory.weights), own(memory.gradients), own(memory.optimizer), own(memory.activations),
                   own(memory.buffers)},
        .fullest_stage = static_cast<int>(own(memory.stage)),
        .utilization = {own(memory.share.value), own(most.compute), own(most.local_bandwidth), own(most.network)}};
  }
  return path.busy.index;
}

}  // namespace ranksweep::training
