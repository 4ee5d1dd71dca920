#include "core/training/step_time.hpp"

namespace ranksweep::training {
namespace {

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
  double value_at(std::size_t point) const { return element_of(value, point); }
  int group_at(std::size_t point) const { return static_cast<int>(element_of(index, point)); }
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
                                   const PerPoint<Number, const parallel::LayerOptions*>& options) {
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

template <typename Number>
MemoryBreakdown memory_at(const parallel::StateMemory& state, const PassMemory<Number>& passes, std::size_t point) {
  return {.weights = state.weights,
          .gradients = state.gradients,
          .optimizer = state.optimizer,
          .activations = element_of(passes.activations, point),
          .buffers = state.buffers + element_of(passes.buffers, point)};
}

void add_traffic(TimeBreakdown& time, double seconds, double inter_node_share) {
  time.inter_node += seconds * inter_node_share;
  time.intra_node += seconds * (1 - inter_node_share);
}

// Sets the estimate's step time and its shares.
template <typename Number>
void break_down(const PipelinePlan& plan, const StatePlan& state, const Passes<Number>& passes,
                const CriticalPath<Number>& path, std::size_t point, const parallel::LayerOptions& options,
                Estimate& estimate) {
  const GroupPasses<Number>& busiest = passes.groups[path.busy.group_at(point)];
  const StageState& last_to_sum = *state.groups[path.summed.group_at(point)];
  const StageState& last_to_update = *state.groups[path.updated.group_at(point)];
  const kernels::Load<Number>& load = busiest.microbatch.load;
  const auto in_all_passes = [&](Number seconds) { return busiest.microbatches * element_of(seconds, point); };
  const kernels::Kernels& update = last_to_update.update;
  const double passes_end = element_of(path.passes_end, point);

  TimeBreakdown time{.compute = in_all_passes(load.compute) + update.seconds - update.memory_seconds,
                     .local_bandwidth = in_all_passes(load.local_bandwidth) + update.memory_seconds,
                     .intra_node = in_all_passes(load.intra_node),
                     .inter_node = in_all_passes(load.inter_node),
                     .bubble = plan.pp() > 1 ? std::max(0.0, passes_end - path.busy.value_at(point)) : 0,
                     .host_link = last_to_update.host_seconds};
  const bool ties_over_network = plan.ends_share_stage() ? plan.map->copies() > 1 && plan.links->across.uses_network()
                                                         : plan.links->tied.sum.network_bytes > 0;
  const double sum_share = std::max(last_to_sum.reduce.inter_node_share, last_to_sum.gather.inter_node_share);
  add_traffic(time, path.summed.value_at(point) - passes_end, ties_over_network ? 1 : sum_share);
  add_traffic(time, path.updated.value_at(point) - (update.seconds + time.host_link),
              last_to_update.gather.inter_node_share);
  const StepEndSeconds& step_end = last_to_update.step_end(options);
  const double scalars = step_end[StepPart::norm] + step_end[StepPart::flags];
  add_traffic(time, scalars, plan.grid->routes().world_uses_network ? 1 : 0);

  estimate.time = time;
  estimate.step_time = path.summed.value_at(point) + path.updated.value_at(point) + scalars;
}

// Sets what the hosts hold, and moves the waits for their link out of the compute.
template <typename Number>
void add_offload(const PipelinePlan& plan, const StatePlan& state, const Passes<Number>& passes, std::size_t busiest,
                 std::size_t point, Estimate& estimate) {
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    const StageGroup& group = plan.groups[index];
    const GroupPasses<Number>& own = passes.groups[index];
    const layers::PieceCosts& pieces = *own.pieces.points[point];
    double bytes = state.groups[index]->memory.on_host;
    double waits = 0;
    for (model::Piece piece = 0; piece < pieces.size(); ++piece) {
      bytes += own.memory.microbatches * group.all[piece] * pieces[piece].offloaded_bytes;
      waits += 1.0 * own.microbatches * group.all[piece] * (pieces[piece].copy_waits[0] + pieces[piece].copy_waits[1]);
    }
    const hardware::Pool& pool = plan.setting().pool(group.site.pool);
    if (bytes * pool.gpus_on_host() > estimate.host_share * pool.host_memory) {
      estimate.host_bytes = bytes * pool.gpus_on_host();
      estimate.host_share = estimate.host_bytes / pool.host_memory;
    }
    if (index != busiest) continue;
    estimate.time.host_link += waits;
    estimate.time.compute -= waits;
  }
}

Bottleneck largest_share(const TimeBreakdown& time) {
  const std::array shares = {time.compute, time.local_bandwidth, time.intra_node + time.inter_node, time.bubble,
                             time.host_link};
  return static_cast<Bottleneck>(index_of(Bottleneck::compute) + (std::ranges::max_element(shares) - shares.begin()));
}

}  // namespace

StateSite state_site(const PipelineCut& plan, const StageGroup& group) {
  const layers::PieceHoldings& each = plan.holdings();
  return {.grid = *plan.grid,
          .pool = group.site.pool,
          .vpp = plan.vpp(),
          .held = layers::holdings_of(group.all, each),
          .embedding = group.has_embedding() ? each[model::kEmbedding].dense : 0,
          .has_head = group.has_head,
          .tied = plan.tied_gradients(),
          .mirror = plan.map->copies() > 1 ? &plan.links->across : nullptr};
}

void start_state(const PipelineCut& cut, const parallel::DataOptions& options, StatePlan& state) {
  state.policy = parallel::StatePolicy(cut.setting(), cut.grid->grid(), options);
  for (int pool = 0; pool < cut.setting().pools(); ++pool) {
    state.pieces[pool] = &cut.grid->pieces(pool, cut.ends_share_stage(), state.policy.each_microbatch());
  }
  for (auto& stages : state.stages) stages.clear();
  state.lines.reset();
  state.least_update_seconds.reset();
  state.is_current = false;
}

const StageState& state_of(const PipelineCut& cut, const StageGroup& group, StatePlan& state) {
  const bool meets_another_stage = group.has_embedding() || group.has_head || cut.map->copies() > 1;
  return state.stages[group.layers % state.stages.size()].find(
      {group.site.pool, group.all, meets_another_stage ? cut.links : nullptr},
      [&](StageState& made) { made = stage_state(state_site(cut, group), state.policy); });
}

void plan_state(const PipelinePlan& plan, StatePlan& state) {
  state.groups.clear();
  for (const StageGroup& group : plan.groups) state.groups.push_back(&state_of(plan, group, state));
  state.is_current = true;
}

template <typename Number>
void estimate_step(const PipelinePlan& plan, const StatePlan& state, const Passes<Number>& passes,
                   const PerPoint<Number, const parallel::LayerOptions*>& options,
                   const PerPoint<Number, Estimate*>& estimates) {
  const SettingPlan& setting = plan.setting();
  const CriticalPath<Number> path = critical_path(plan, state, passes, options);

  PeakSeconds<Number> most;
  Largest<Number> fullest;  // as a share of usable memory
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    const int pool = plan.groups[index].site.pool;
    const GroupPasses<Number>& own = passes.groups[index];
    const PeakSeconds<Number> work = peak_seconds(setting.peak_times[pool], *state.groups[index], own);
    most = {larger(most.compute, work.compute), larger(most.local_bandwidth, work.local_bandwidth),
            larger(most.network, work.network)};
    fullest.offer(memory_share(setting.pool(pool), state.groups[index]->memory, own.memory), index);
  }

  for (std::size_t point = 0; point < kWidth<Number>; ++point) {
    Estimate& estimate = *estimates[point];
    break_down(plan, state, passes, path, point, *options[point], estimate);
    const double steps_per_s = 1 / estimate.step_time;
    estimate.tokens_per_s = setting.step_tokens * steps_per_s;
    estimate.mfu = setting.ideal_seconds * steps_per_s;

    const int index = fullest.group_at(point);
    estimate.memory = memory_at(state.groups[index]->memory, passes.groups[index].memory, point);
    estimate.fullest_stage = plan.groups[index].first;
    estimate.utilization = {.memory = fullest.value_at(point),
                            .compute = element_of(most.compute, point) * steps_per_s,
                            .local_bandwidth = element_of(most.local_bandwidth, point) * steps_per_s,
                            .network = element_of(most.network, point) * steps_per_s};
    estimate.host_bytes = estimate.host_share = 0;
    if (estimate.time.host_link > 0 || plan.treated.offloaded > 0 || !options[point]->offload_modules.empty())
      add_offload(plan, state, passes, path.busy.group_at(point), point, estimate);
    estimate.fits = estimate.utilization.memory <= 1 && estimate.host_share <= 1;
    estimate.bottleneck = estimate.fits ? largest_share(estimate.time) : Bottleneck::memory;
  }
}

template void estimate_step(const PipelinePlan&, const StatePlan&, const Passes<double>&,
                            const PerPoint<double, const parallel::LayerOptions*>&, const PerPoint<double, Estimate*>&);
template void estimate_step(const PipelinePlan&, const StatePlan&, const Passes<Pack>&,
                            const PerPoint<Pack, const parallel::LayerOptions*>&, const PerPoint<Pack, Estimate*>&);

StageEstimate estimate_stage(const PipelinePlan& plan, const StatePlan& state, const Passes<double>& passes,
                             std::size_t index, int stage, double step_time) {
  const SettingPlan& setting = plan.setting();
  const StageGroup& group = plan.groups[index];
  const GroupPasses<double>& own = passes.groups[index];
  const PassMemory<double> in_passes =
      stage == group.first ? own.memory : looped_pass_memory(plan, group, stage, own.microbatches, own.pieces);
  const MemoryBreakdown memory = memory_at(state.groups[index]->memory, in_passes, 0);
  const PeakSeconds<double> work = peak_seconds(setting.peak_times[group.site.pool], *state.groups[index], own);

  double host_wait = 0;
  for (model::Piece piece = 0; piece < model::kMostPieces; ++piece) {
    for (std::size_t pass = 0; pass < kCountOf<schedules::Pass> && group.all[piece] > 0; ++pass) {
      host_wait += group.all[piece] * own.pieces.device(piece, static_cast<schedules::Pass>(pass)) *
                   (own.microbatch.stretch[piece][pass] - setting.straggler_stretch);
    }
  }
  const double steps_per_s = 1 / step_time;
  const parallel::Holdings held = state_site(plan, group).held;
  return {.lane = group.lane,
          .stage = stage,
          .pool = group.site.pool,
          .layers = group.layers,
          .microbatches = own.microbatches * plan.method->copies,
          .parameters = held.total() + held.frozen,
          .busy_seconds = own.microbatches * own.microbatch.seconds.total(),
          .memory = memory,
          .utilization = {.memory = memory.total() / setting.pool(group.site.pool).device.usable_memory,
                          .compute = work.compute * steps_per_s,
                          .local_bandwidth = work.local_bandwidth * steps_per_s,
                          .network = work.network * steps_per_s},
          .host_wait_seconds = own.microbatches * host_wait};
}

}  // namespace ranksweep::training
