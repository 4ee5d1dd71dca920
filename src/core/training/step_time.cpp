#include "core/training/step_time.hpp"

#include "core/training/step_formulas.hpp"

namespace ranksweep::training {
namespace {

// Sets what the hosts hold, and moves the waits for their link out of the compute.
void add_offload(const PipelinePlan& plan, const StatePlan& state, const Passes<double>& passes, std::size_t busiest,
                 Estimate& estimate) {
  TimeBreakdown& time = estimate.time;
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    const StageGroup& group = plan.groups[index];
    const GroupPasses<double>& own = passes.groups[index];
    double bytes = state.groups[index]->memory.on_host;
    double waits = 0;
    for (model::Piece piece = 0; piece < plan.setting().pattern->pieces(); ++piece) {
      const layers::PieceCost& cost = own.pieces.costs[piece];
      bytes += own.memory.microbatches * group.all[piece] * cost.offloaded_bytes;
      waits += 1.0 * own.microbatches * group.all[piece] * (cost.copy_waits[0] + cost.copy_waits[1]);
    }
    const hardware::Pool& pool = plan.setting().pool(group.site.pool);
    if (bytes * pool.gpus_on_host() > estimate.host_share * pool.host_memory) {
      estimate.host_bytes = bytes * pool.gpus_on_host();
      estimate.host_share = estimate.host_bytes / pool.host_memory;
    }
    if (index != busiest) continue;
    time.host_link += waits;
    time.compute -= waits;
  }
  const StepShares<double> shares{time.compute,    time.local_bandwidth, time.intra_node,
                                  time.inter_node, time.bubble,          time.host_link};
  estimate.fits = estimate.fits && estimate.host_share <= 1;
  estimate.bottleneck =
      estimate.fits ? static_cast<Bottleneck>(index_of(Bottleneck::compute) + static_cast<int>(shares.largest()))
                    : Bottleneck::memory;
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
  state.meets_over_network = cut.grid->routes().world_uses_network;
  for (auto& stages : state.stages) stages.clear();
  state.lines.reset();
  state.least_update_seconds.reset();
  state.grid = state.plan = 0;
}

const StageState& state_of(const PipelineCut& cut, const StageGroup& group, StatePlan& state) {
  const bool meets_another_stage = group.has_embedding() || group.has_head || cut.map->copies() > 1;
  return state.stages[group.layers % state.stages.size()].find(
      {group.site.pool, group.all, meets_another_stage ? cut.links->order_code : 0},
      [&](StageState& made) { made = stage_state(state_site(cut, group), state.policy); });
}

void plan_state(const PipelinePlan& plan, StatePlan& state) {
  state.groups.clear();
  for (const StageGroup& group : plan.groups) state.groups.push_back(&state_of(plan, group, state));
}

void estimate_step(const PipelinePlan& plan, const StatePlan& state, const Passes<double>& passes,
                   const parallel::LayerOptions& options, Estimate& estimate) {
  const double busiest =
      estimate_on_devices<double>(plan, state, passes, OptionsOfPoints<double>::of({&options}), &estimate, 1, 0);
  if (estimate.time.host_link > 0 || plan.treated.offloaded > 0 || !options.offload_modules.empty())
    add_offload(plan, state, passes, static_cast<std::size_t>(busiest), estimate);
}

StageEstimate estimate_stage(const PipelinePlan& plan, const StatePlan& state, const Passes<double>& passes,
                             std::size_t index, int stage, double step_time) {
  const SettingPlan& setting = plan.setting();
  const StageGroup& group = plan.groups[index];
  const GroupPasses<double>& own = passes.groups[index];
  const PassMemory<double> in_passes =
      stage == group.first ? own.memory : looped_pass_memory(plan, group, stage, own.microbatches, own.pieces);
  const parallel::StateMemory& lasting = state.groups[index]->memory;
  const MemoryBreakdown memory{lasting.weights, lasting.gradients, lasting.optimizer, in_passes.activations,
                               lasting.buffers + in_passes.buffers};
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
