#include "core/training/step_plan.hpp"

#include <numeric>

#include "core/layers/dispatch.hpp"
#include "core/training/estimator.hpp"

namespace ranksweep::training {
namespace {

// Lists what the stages of one group do, after the evaluator has evaluated the layout alone.
class StagePlanner {
 public:
  StagePlanner(const parallel::Layout& layout, PipelineEvaluator& evaluator, std::size_t index)
      : layout_(layout),
        plan_(evaluator.plan()),
        state_plan_(evaluator.state(layout)),
        group_(plan_.groups[index]),
        state_(*state_plan_.groups[index]),
        passes_(evaluator.passes().groups[index]) {}

  StagePlan plan(int stage) const {
    StagePlan plan{.pool = group_.site.pool};
    for (Treatment treatment = 0; treatment < (plan_.treated.any() ? kTreatments : Treatment{1}); ++treatment)
      plan.work[treatment] = stretched_work(treatment);
    for (int slot = 0; slot < plan_.vpp(); ++slot) plan.chunks.push_back(chunk_plan(plan_.map->chunk_at(stage, slot)));
    plan.tasks = plan_.method->tasks(plan_.shape(passes_.microbatches), stage);

    ListedBuckets buckets = listed_buckets(plan.chunks);
    kernels::ActivityLists<StepPart> parts =
        list_step_end(state_site(plan_, group_), state_plan_.policy, state_, layout_, buckets);
    if (state_plan_.policy.each_step().overlaps) {
      plan.gathered = std::move(buckets.gathered);
      plan.reduced = std::move(buckets.reduced);
    }
    add_statistics(plan.chunks, parts[index_of(StepPart::tied)]);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      kernels::Activities& list = part == index_of(StepPart::opening) ? plan.opening : plan.closing;
      list.insert(list.end(), parts[part].begin(), parts[part].end());
    }
    return plan;
  }

 private:
  // The time that the device waits, for its host or for a straggler, is spread over the compute.
  layers::PieceLists stretched_work(Treatment treatment) const {
    layers::PieceOptions options = plan_.piece_options(layout_);
    if (plan_.has_mean_pieces()) options = treated_options(options, treatment);
    if (options.pairs_passes) options.paired_share = plan_.paired_share();
    PieceCache::Entry& pieces = *state_plan_.pieces[group_.site.pool];
    layers::PieceLists work = pieces.lists(options);
    const layers::PieceCosts& costs = pieces.costs(options);
    for (model::Piece piece = 0; piece < model::kMostPieces; ++piece) {
      if (group_.all[piece] == 0) continue;
      schedules::PerPass<double> seconds = costs[piece].device;
      if (!options.waits_for_copies) {
        const layers::PieceCost& mean = passes_.pieces.costs[piece];
        layers::list_copy_waits(mean, work[piece]);
        for (std::size_t pass = 0; pass < mean.copy_waits.size(); ++pass) seconds[pass] += mean.copy_waits[pass];
      }
      for (std::size_t pass = 0; pass < kCountOf<schedules::Pass>; ++pass) {
        double computing = 0;
        for (const kernels::Activity& activity : work[piece][pass])
          computing += activity.is_message ? 0 : activity.seconds;
        const double waiting = (passes_.microbatch.stretch[piece][pass] - 1) * seconds[pass];
        for (kernels::Activity& activity : work[piece][pass]) {
          if (!activity.is_message) activity.seconds *= 1 + waiting / computing;
        }
      }
    }
    return work;
  }

  kernels::Activity send_after(schedules::Pass pass, schedules::Heading heading) const {
    const Boundary::Send& send = plan_.links->boundaries[group_.site.toward(pass, heading)].send(layout_);
    const bool forward = pass == schedules::Pass::forward;
    kernels::Activity activity =
        kernels::message_activity(forward ? kernels::Component::mlp : kernels::Component::attention,
                                  forward ? kernels::Phase::forward : kernels::Phase::backward,
                                  {kernels::Collective::p2p, parallel::Group::pp, send.bytes}, send.transfer);
    activity.slack = activity.seconds - passes_.microbatch.sends[index_of(pass)][index_of(heading)].hold;
    return activity;
  }

  ChunkPlan chunk_plan(int chunk) const {
    const model::LayerPattern& pattern = *plan_.setting().pattern;
    const int copy = chunk / plan_.map->model_chunks();
    const auto own_layers = plan_.chunk_layers.begin() + chunk;
    const int first_layer = std::accumulate(own_layers - chunk % plan_.map->model_chunks(), own_layers, 0);
    const model::PieceCounts& counts = plan_.chunk_pieces[chunk];
    ChunkPlan plan{.first_microbatch = copy * passes_.microbatches};
    if (counts[model::kEmbedding] > 0) plan.parts.push_back({model::kEmbedding});
    for (int layer = first_layer; layer < first_layer + *own_layers; ++layer)
      plan.parts.push_back(
          {pattern.piece_of(layer), layer, plan_.treated.any() ? plan_.treatments[layer] : Treatment{0}});
    if (pattern.has_mtp() && counts[pattern.mtp()] > 0)
      plan.parts.push_back({pattern.mtp(), plan_.setting().model->layers});
    if (counts[pattern.head()] > 0) plan.parts.push_back({pattern.head()});
    for (const schedules::Pass pass : schedules::kSendingPasses) {
      const schedules::Heading heading = plan_.map->output_of(pass, chunk);
      if (heading != schedules::Heading::nowhere) plan.sends[index_of(pass)] = send_after(pass, heading);
    }
    return plan;
  }

  std::vector<layers::Tensor> tensors_of(const ChunkPlan::Part& part) const {
    const SettingPlan& setting = plan_.setting();
    return layers::local_tensors(*setting.model, *setting.pattern, part.piece, layout_, plan_.ends_share_stage(),
                                 *setting.training);
  }

  // The estimate's constants already allow for the time of these small sums, so they only make the ranks meet.
  void sum_over_stage(kernels::Component component, kernels::Phase phase, double bytes,
                      kernels::Activities& list) const {
    const kernels::Route route = plan_.grid->route_of(parallel::Group::tp_cp_dp, group_.site.pool);
    if (bytes == 0 || route.members() == 1) return;
    const kernels::Message message{kernels::Collective::all_reduce, parallel::Group::tp_cp_dp, bytes};
    list.push_back(kernels::message_activity(component, phase, message, route.transfer(message.collective, bytes)));
    list.back().slack = list.back().seconds;
  }

  // Under delayed scaling each pass ends with the fp32 maxima of all the rank's narrow GEMMs: of three tensors forward
  // and two backward (Transformer Engine's reduce_and_update_fp8_tensors). A router's bias follows its layer's token
  // counts, which Megatron sums once a step (get_updated_expert_bias), and in recordings in the weights' dtype.
  void add_statistics(std::vector<ChunkPlan>& chunks, kernels::Activities& once_a_step) const {
    const parallel::Training& training = *plan_.setting().training;
    const bool is_delayed =
        training.dtype == hardware::Dtype::fp8 && training.precision_recipe == parallel::PrecisionRecipe::delayed;
    const model::Model& model = *plan_.setting().model;
    const bool balances = model.router_bias && !model.linear_bias;
    if (!is_delayed && !balances) return;
    double gemms = 0;
    double counts = 0;
    for (const ChunkPlan& chunk : chunks) {
      for (const ChunkPlan::Part& part : chunk.parts) {
        const std::vector<layers::Tensor> tensors = tensors_of(part);
        for (const layers::Tensor& tensor : tensors)
          gemms += is_delayed && tensor.is_narrow ? static_cast<double>(tensor.matrices) : 0;
        if (balances && std::ranges::count(tensors, layers::Sharding::expert, &layers::Tensor::sharding) > 0)
          counts += model.experts;
      }
    }
    for (ChunkPlan& chunk : chunks) {
      if (std::ranges::none_of(chunk.parts, [](const ChunkPlan::Part& part) { return part.layer >= 0; })) continue;
      sum_over_stage(kernels::Component::mlp, kernels::Phase::forward, 3 * 4 * gemms,
                     chunk.scale_reductions[index_of(schedules::Pass::forward)]);
      sum_over_stage(kernels::Component::attention, kernels::Phase::backward, 2 * 4 * gemms,
                     chunk.scale_reductions[index_of(schedules::Pass::backward)]);
    }
    sum_over_stage(kernels::Component::optimizer, kernels::Phase::update,
                   counts * hardware::stored_bytes(training.dtype), once_a_step);
  }

  std::vector<BucketRule::Weight> weights_of(const ChunkPlan& chunk, int slot) const {
    const bool ties_stages = plan_.tied_gradients().bytes > 0;
    // Experts that are split as the other weights are go into the same buckets.
    const bool experts_apart = layout_.ep > 1 || layout_.etp != layout_.tp;
    std::vector<BucketRule::Weight> weights;
    for (int index = 0; index < std::ssize(chunk.parts); ++index) {
      const ChunkPlan::Part& part = chunk.parts[index];
      for (const layers::Tensor& tensor : tensors_of(part)) {
        if (!tensor.is_trained) continue;
        weights.push_back({.elements = tensor.elements,
                           .of_experts = experts_apart && tensor.sharding == layers::Sharding::expert,
                           .is_tied = ties_stages && part.layer < 0 && tensor.sharding == layers::Sharding::tensor,
                           .place = {slot, index}});
      }
    }
    return weights;
  }

  ListedBuckets listed_buckets(const std::vector<ChunkPlan>& chunks) const {
    const parallel::StatePolicy& policy = state_plan_.policy;
    const StateRoutes& routes = plan_.grid->state_routes(group_.site.pool, policy.each_step().shard_replicas);
    const BucketRule rule(layout_, policy);
    ListedBuckets listed{.hidden_reduce_seconds = hidden_bucket_seconds(plan_, policy, group_, passes_, state_.reduce),
                         .hidden_gather_seconds = hidden_bucket_seconds(plan_, policy, group_, passes_, state_.gather)};
    for (std::size_t slot = chunks.size(); slot-- > 0;) {
      const std::vector<BucketRule::Weight> weights = weights_of(chunks[slot], static_cast<int>(slot));
      const bool is_first_chunk = chunks[slot].parts.front().piece == model::kEmbedding;
      rule.cut_chunk(weights, is_first_chunk, false, routes.dense.members(), listed.buckets);
      rule.cut_chunk(weights, is_first_chunk, true, routes.expert.members(), listed.buckets);
    }
    if (policy.each_step().overlaps)
      std::ranges::stable_sort(listed.buckets, std::greater{}, &BucketRule::Bucket::first);
    return listed;
  }

  const parallel::Layout& layout_;
  const PipelinePlan& plan_;
  const StatePlan& state_plan_;
  const StageGroup& group_;
  const StageState& state_;
  const GroupPasses<double>& passes_;
};

}  // namespace

StepPlan plan_step(const parallel::Point& point, double headroom) {
  Estimator estimator;
  estimator.set_setting(point.setting());
  StepPlan plan{.detail = estimator.evaluate_in_detail(point.layout, headroom),
                .expert_imbalance = layers::expert_imbalance(point.model, point.training, point.layout)};
  const PipelinePlan& pipeline = estimator.evaluator().plan();
  plan.map = *pipeline.map;
  plan.lanes.resize(pipeline.grid->lanes());
  for (std::size_t index = 0; index < pipeline.groups.size(); ++index) {
    const StageGroup& group = pipeline.groups[index];
    const StagePlanner planner(point.layout, estimator.evaluator(), index);
    for (int stage = group.first; stage < group.first + group.count; ++stage)
      plan.lanes[group.lane].push_back(planner.plan(stage));
  }
  return plan;
}

}  // namespace ranksweep::training
