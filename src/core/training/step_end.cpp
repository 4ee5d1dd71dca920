// The order follows Megatron's distributed/finalize_model_grads.py and the step of its optimizers.
#include "core/training/step_end.hpp"

namespace ranksweep::training {
namespace {

constexpr double kUpdateLaunches = 10;
constexpr double kScalarBytes = 4;
// Of its memory's rate, what a host's cores reach in Adam.
constexpr double kHostMemoryEfficiency = 0.6;

class StepEnd {
 public:
  // `listed` is null unless the recorder lists.
  StepEnd(const StateSite& site, const parallel::StatePolicy& policy, const StageState& state, ListedBuckets* listed,
          kernels::Recorder<StepPart>& recorder)
      : site_(site),
        scalars_(site.grid.routes()),
        policy_(policy),
        state_(state),
        listed_(listed),
        recorder_(recorder) {}

  void record(bool sequence_parallel) {
    begin(StepPart::reduce, kernels::Component::gradients);
    send_buckets(state_.reduce);

    begin(StepPart::partial, kernels::Component::gradients);
    if (const double elements = site_.held.head_norms + (sequence_parallel ? site_.held.replicated : 0); elements > 0) {
      const double bytes = elements * policy_.gradient_bytes();
      all_reduce(parallel::Group::tp, bytes, scalars_.tp[site_.pool].transfer(kernels::Collective::all_reduce, bytes));
    }
    begin(StepPart::tied, kernels::Component::gradients);
    if (site_.embedding > 0 || site_.has_head) all_reduce(parallel::Group::embedding, site_.tied.bytes, site_.tied.sum);
    if (site_.mirror != nullptr) {
      const double elements = policy_.shards_update() ? policy_.shard_of(site_.held) : site_.held.total();
      const double bytes = elements * policy_.gradient_bytes();
      if (bytes > 0)
        all_reduce(parallel::Group::mirror, bytes, site_.mirror->transfer(kernels::Collective::all_reduce, bytes));
    }

    // The overflow flag of fp16, and the gradient norm.
    begin(StepPart::norm, kernels::Component::optimizer);
    recorder_.repeat(site_.grid.setting().training->dtype == hardware::Dtype::fp16 ? 2 : 1, [&] {
      if (policy_.shards_update()) {
        all_reduce(parallel::Group::world, kScalarBytes, scalars_.world_scalar);
      } else {
        all_reduce(parallel::Group::model, kScalarBytes, scalars_.model_scalar);
      }
    });

    begin(StepPart::update, kernels::Component::optimizer);
    recorder_.compute(state_.update);
    recorder_.begin(kernels::Component::offload);
    recorder_.compute({.seconds = state_.host_seconds});
    begin(policy_.each_step().overlaps ? StepPart::opening : StepPart::update, kernels::Component::parameters);
    send_buckets(state_.gather);

    // Whether the update succeeded, and the norm for the log.
    begin(StepPart::flags, kernels::Component::optimizer);
    recorder_.repeat(2, [&] { all_reduce(parallel::Group::model, kScalarBytes, scalars_.model_scalar); });

    // The loss and its count of tokens. Only a trace shows them.
    if (listed_ == nullptr || !site_.has_head) return;
    begin(StepPart::logging, kernels::Component::loss);
    all_reduce(
        parallel::Group::dp, 2 * kScalarBytes,
        site_.grid.state_routes(site_.pool, 1).dense.transfer(kernels::Collective::all_reduce, 2 * kScalarBytes));
  }

 private:
  void begin(StepPart part, kernels::Component component) { recorder_.begin(part, kernels::Phase::update, component); }
  void all_reduce(parallel::Group group, double bytes, const kernels::Transfer& transfer) {
    recorder_.send({kernels::Collective::all_reduce, group, bytes}, transfer);
  }

  void send_buckets(const BucketTraffic& traffic) {
    if (traffic.transfer.seconds == 0) return;
    if (listed_ == nullptr) return recorder_.send({traffic.collective, parallel::Group::dp}, traffic.transfer);
    send_each_bucket(traffic);
  }

  void send_each_bucket(const BucketTraffic& traffic) {
    struct Send {
      kernels::Message message;
      kernels::Transfer transfer;
      WeightPlace bucket;
      double hidden = 0;
    };
    const bool gathers = traffic.collective == kernels::Collective::all_gather;
    std::vector<Send> sends;
    const parallel::StateTraffic& groups = policy_.each_step();
    const StateRoutes& routes = site_.grid.state_routes(site_.pool, groups.shard_replicas);
    for (const BucketRule::Bucket& bucket : listed_->buckets) {
      const auto add = [&](const kernels::Message& message, const kernels::Route& route) {
        if (route.members() > 1 && message.bytes > 0)
          sends.push_back({message, route.transfer(message.collective, message.bytes), bucket.first});
      };
      const kernels::Route& route = bucket.of_experts ? routes.expert : routes.dense;
      const parallel::Group group = bucket.of_experts ? groups.expert_group() : groups.dense_group();
      add({traffic.collective, group, bucket.elements * traffic.element_bytes}, route);
      add({kernels::Collective::all_reduce, parallel::Group::replica,
           bucket.elements * traffic.shard_sum_bytes / route.members()},
          routes.replica);
    }
    // The weights are needed in the order opposite to that in which their gradients are ready.
    if (gathers) std::ranges::reverse(sends);

    double own_seconds = 0;
    for (const Send& send : sends) own_seconds += send.transfer.seconds;
    // What is hidden is the start of the reductions, and the end of the gathers.
    double hidden = gathers ? listed_->hidden_gather_seconds : listed_->hidden_reduce_seconds;
    for (std::size_t index = 0; index < sends.size(); ++index) {
      Send& send = sends[gathers ? sends.size() - 1 - index : index];
      send.transfer.seconds *= traffic.transfer.seconds / own_seconds;
      send.hidden = hidden;
      hidden = std::max(0.0, hidden - send.transfer.seconds);
    }
    for (const Send& send : sends) {
      recorder_.send(send.message, send.transfer, gathers ? 0 : send.hidden, gathers ? send.hidden : 0);
      (gathers ? listed_->gathered : listed_->reduced).push_back(send.bucket);
    }
  }

  const StateSite& site_;
  const GridRoutes& scalars_;
  const parallel::StatePolicy& policy_;
  const StageState& state_;
  ListedBuckets* listed_;
  kernels::Recorder<StepPart>& recorder_;
};

// Flattened, so that only the few additions that give these seconds are left of the recorder.
[[gnu::flatten]] StepEndSeconds time_step_end(const StateSite& site, const parallel::StatePolicy& policy,
                                              const StageState& state, bool sequence_parallel) {
  kernels::Cost<StepPart> cost;
  kernels::Recorder<StepPart> recorder(*site.grid.setting().training, cost, nullptr);
  StepEnd(site, policy, state, nullptr, recorder).record(sequence_parallel);
  return {cost.device};
}

}  // namespace

StageState stage_state(const StateSite& site, const parallel::StatePolicy& policy) {
  const parallel::Training& recipe = *site.grid.setting().training;
  const hardware::Pool& pool = site.grid.setting().pool(site.pool);
  const parallel::StateTraffic& traffic = policy.each_step();
  const StateRoutes& routes = site.grid.state_routes(site.pool, traffic.shard_replicas);
  const BucketRule::Equal buckets =
      BucketRule(site.grid.grid(), policy).equal_buckets(site.held.total(), site.vpp, site.embedding);
  const kernels::KernelTimer timer(pool.device, recipe);
  const parallel::UpdateWork update = policy.update(site.held);
  StageState state{.memory = policy.memory(site.held),
                   .reduce = {.collective = policy.shards_update() ? kernels::Collective::reduce_scatter
                                                                   : kernels::Collective::all_reduce,
                              .element_bytes = traffic.reduced_bytes,
                              .shard_sum_bytes = traffic.shard_replicas > 1 ? policy.gradient_bytes() : 0},
                   .gather = {.collective = kernels::Collective::all_gather,
                              .element_bytes = traffic.mean_gathered_bytes(site.held)},
                   .update = timer.streaming(update.bytes, kUpdateLaunches, recipe.profile.optimizer_traffic)};
  state.reduce.time(routes, site.held, buckets);
  state.gather.time(routes, site.held, buckets);
  if (update.flops > 0) state.update += timer.products(update.flops);
  // The gradients go to the host, its cores share its memory's rate, and the weights come back.
  if (update.host_bytes > 0) {
    state.host_seconds = update.host_link_bytes / (pool.host_link * pool.device.profile.host_link_efficiency) +
                         update.host_bytes * pool.gpus_on_host() / (pool.host_bandwidth * kHostMemoryEfficiency);
  }
  state.update.seconds += recipe.profile.step_overhead_us * kMicrosecond;
  state.without_sequence_parallel = time_step_end(site, policy, state, false);
  state.with_sequence_parallel = time_step_end(site, policy, state, true);
  return state;
}

kernels::ActivityLists<StepPart> list_step_end(const StateSite& site, const parallel::StatePolicy& policy,
                                               const StageState& state, const parallel::LayerOptions& options,
                                               ListedBuckets& listed) {
  kernels::Cost<StepPart> cost;
  kernels::ActivityLists<StepPart> lists;
  kernels::Recorder<StepPart> recorder(*site.grid.setting().training, cost, &lists);
  StepEnd(site, policy, state, &listed, recorder).record(options.sequence_parallel);
  return lists;
}

}  // namespace ranksweep::training
