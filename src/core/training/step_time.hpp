// Joins the passes and the end of a step into an estimate.
#pragma once

#include "core/training/estimate.hpp"
#include "core/training/passes.hpp"
#include "core/training/step_end.hpp"

namespace ranksweep::training {

// Bytes of a stage's state, as a line in its main layers.
struct StateLine {
  double bare = 0;
  double each_layer = 0;
};

// What one choice of the data options means for the stages of a plan.
struct StatePlan {
  parallel::StatePolicy policy;
  bool meets_over_network = false;
  std::vector<const StageState*> groups;                          // as in the plan
  std::array<PieceCache::Entry*, hardware::kMostPools> pieces{};  // for each pool, with the policy's traffic

  // With one policy and one map of chunks, a stage's state follows from this. The splits of a balancer share many.
  struct StageKey {
    int pool = 0;
    model::PieceCounts pieces{};
    std::uint64_t pool_order = 0;  // where it matters
    bool operator==(const StageKey&) const = default;
  };
  std::array<SmallCache<StageKey, StageState>, 8> stages;  // by the remainder of the layers
  // These two are worked out when a balancer first asks.
  std::optional<std::array<StateLine, 3>> lines;  // of the first stage, a middle one and the last
  std::optional<double> least_update_seconds;
  std::uint64_t grid = 0;  // that `pieces` is for
  std::uint64_t plan = 0;  // that `groups` is for
};

StateSite state_site(const PipelineCut& plan, const StageGroup& group);
// Both use the memory of `state` again. The first serves the cut's map on grids of one family, and the second one plan.
void start_state(const PipelineCut& cut, const parallel::DataOptions& options, StatePlan& state);
void plan_state(const PipelinePlan& plan, StatePlan& state);
const StageState& state_of(const PipelineCut& cut, const StageGroup& group, StatePlan& state);

// The seconds of a stage's reductions or gathers that run beside its last or its first passes.
template <typename Number>
Number hidden_bucket_seconds(const PipelineCut& plan, const parallel::StatePolicy& policy, const StageGroup& group,
                             const GroupPasses<Number>& passes, const BucketTraffic& traffic) {
  if (!policy.each_step().overlaps) return Number{};
  const bool gathers = traffic.collective == kernels::Collective::all_gather;
  const schedules::MicrobatchSeconds<Number>& seconds = passes.microbatch.seconds;
  const schedules::PassSeconds<Number>& beside = gathers ? seconds.forward : seconds.backward;
  const double vpp = plan.vpp();
  const double card_rate = plan.setting().pool(group.site.pool).network;
  const Number card_taken =
      traffic.inter_node_share > 0 ? passes.microbatch.load.card_seconds_per_pass(card_rate) / vpp : Number{};

  // One chunk's buckets have the passes of the other chunks beside them.
  const double rounds = gathers ? passes.leading_rounds : passes.trailing_rounds;
  Number window = rounds * at_least_zero(beside.all - beside.last_chunk - (vpp - 1) * card_taken);
  // The model's first chunk is cut into smaller buckets, which also have its own pass.
  if (group.has_embedding()) {
    Number own_pass = beside.first_chunk;
    if (!gathers && plan.method->defers_weight_gradients) own_pass = seconds.weight_gradient / vpp;
    // Without a pipeline a slow host's waits fall anywhere, so the passes are taken at their usual shares. Traffic in
    // each microbatch upsets those shares.
    if (plan.pp() == 1 && policy.each_microbatch() == parallel::StateTraffic{}) {
      own_pass = seconds.total() * (gathers ? 1.0 : 2.0) / 3.0;
    } else if (gathers) {
      own_pass += passes.microbatch.catch_up;
    }
    window += at_least_zero(own_pass - card_taken);
  }
  return smaller(repeated<Number>(traffic.hideable), window) * (1 - plan.setting().training->profile.dp_overlap_cost);
}

// The seconds outside its passes for which a stage holds up the step.
template <typename Number>
struct StepEndWaits {
  Number opening{};  // for the gathers, if its first pass could start at once
  Number closing{};  // for the sums of its gradients
  Number update{};
};

template <typename Number>
StepEndWaits<Number> step_end_waits(const PipelineCut& cut, const parallel::StatePolicy& policy,
                                    const StageGroup& group, const StageState& state, const GroupPasses<Number>& passes,
                                    const OptionsOfPoints<Number>& options) {
  const auto seconds_of = [&](StepPart part) {
    return options.by_sequence_parallel(state.with_sequence_parallel[part], state.without_sequence_parallel[part]);
  };
  StepEndWaits<Number> waits{.closing = seconds_of(StepPart::reduce), .update = seconds_of(StepPart::update)};
  if (policy.each_step().overlaps) {
    waits.opening = seconds_of(StepPart::opening) - hidden_bucket_seconds(cut, policy, group, passes, state.gather);
    waits.closing -= hidden_bucket_seconds(cut, policy, group, passes, state.reduce);
  }
  waits.closing += seconds_of(StepPart::partial) + seconds_of(StepPart::tied);
  return waits;
}

template <typename Number>
Number memory_share(const hardware::Pool& pool, const parallel::StateMemory& state, const PassMemory<Number>& passes) {
  return (state.lasting() + passes.activations + (state.buffers + passes.buffers)) / pool.device.usable_memory;
}

void estimate_step(const PipelinePlan& plan, const StatePlan& state, const Passes<double>& passes,
                   const parallel::LayerOptions& options, Estimate& estimate);

// Of one stage in the group with that index.
StageEstimate estimate_stage(const PipelinePlan& plan, const StatePlan& state, const Passes<double>& passes,
                             std::size_t index, int stage, double step_time);

}  // namespace ranksweep::training
