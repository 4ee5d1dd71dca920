#include "core/training/step_plan.hpp"

#include <numeric>
#include <ranges>

#include "core/training/estimator.hpp"
#include "core/training/mlp_work.hpp"

namespace ranksweep::training {
namespace {

struct Bucket {
  parallel::Group group = parallel::Group::dp;
  std::int64_t elements = 0;
};

class StagePlanner {
 public:
  StagePlanner(const parallel::Point& point, Estimator& estimator, const StageSet::Member& member)
      : point_(point),
        layout_(point.layout),
        grid_(estimator.grid()),
        member_(member),
        state_(estimator.stages().state_of(member, layout_)),
        routes_(grid_.routes[member.group.site.pool]) {}

  StagePlan plan(int stage, const parallel::Arrangement& arrangement) {
    StagePlan plan{member_.group.site.pool, stretched_work()};
    for (int chunk = 0; chunk < layout_.vpp; ++chunk)
      plan.chunks.push_back(chunk_plan(chunk * layout_.pp + stage, arrangement));
    plan.tasks = parallel::tasks_of_stage(layout_, stage, arrangement.lane_microbatches[member_.group.lane]);
    add_step_ends(plan);
    return plan;
  }

 private:
  // The time that the device waits, for its host or for a straggler, is spread over the compute.
  PieceLists stretched_work() {
    PieceLists work = grid_.pieces(member_.group.site.pool, layout_).lists(layout_);
    for (std::size_t piece = 0; piece < work.size(); ++piece) {
      for (std::size_t pass = 0; pass < kCountOf<parallel::Pass>; ++pass) {
        if (member_.group.all[piece] == 0) continue;
        double computing = 0;
        for (const Activity& activity : work[piece][pass]) computing += activity.is_message ? 0 : activity.seconds;
        const double waiting = (member_.time.stretch[piece][pass] - 1) * (*member_.pieces)[piece].device[pass];
        for (Activity& activity : work[piece][pass]) {
          if (!activity.is_message) activity.seconds *= 1 + waiting / computing;
        }
      }
    }
    return work;
  }

  Activity send(int boundary_index, Phase phase, Block block) const {
    const Boundary& boundary = grid_.boundaries[boundary_index];
    const std::size_t kind = layout_.sequence_parallel ? 1 : 0;
    Activity activity = message_activity(block, phase, {Collective::p2p, parallel::Group::pp, boundary.bytes[kind]},
                                         boundary.send[kind]);
    activity.slack =
        activity.seconds -
        member_.time.send_hold[index_of(phase == Phase::forward ? parallel::Pass::forward : parallel::Pass::backward)];
    return activity;
  }

  ChunkPlan chunk_plan(int chunk, const parallel::Arrangement& arrangement) const {
    const std::vector<int>& layers = arrangement.chunk_layers;
    const int first_layer = std::accumulate(layers.begin(), layers.begin() + chunk, 0);
    const int dense_layers = point_.model.layers - point_.model.expert_layers();
    ChunkPlan plan;
    if (chunk == 0) {
      plan.parts.push_back({model::Piece::embedding});
    } else {
      plan.send_backward = send(member_.group.site.previous, Phase::backward, Block::attention);
    }
    for (int layer = first_layer; layer < first_layer + layers[chunk]; ++layer) {
      plan.parts.push_back({layer < dense_layers ? model::Piece::dense_layer : model::Piece::expert_layer, layer});
    }
    if (chunk + 1 == std::ssize(layers)) {
      plan.parts.push_back({model::Piece::head});
    } else {
      plan.send_forward = send(member_.group.site.next, Phase::forward, Block::mlp);
    }
    return plan;
  }

  // As in Megatron's param_and_grad_buffer.py: whole tensors, in reverse model order.
  void add_buckets(const ChunkPlan& chunk, parallel::Group group, int members, std::vector<Bucket>& buckets) const {
    const bool distributed = layout_.zero > 0;
    const bool by_size = layout_.dp_overlap && chunk.parts.front().piece == model::Piece::embedding;
    std::int64_t elements = 0;
    const auto close = [&] {
      if (elements > 0)
        buckets.push_back({group, distributed ? round_up<std::int64_t>(elements, std::lcm(members, 128)) : elements});
      elements = 0;
    };
    for (const ChunkPlan::Part& part : std::views::reverse(chunk.parts)) {
      const std::vector<model::Tensor> tensors = local_tensors(point_.setting(), layout_, part.piece);
      for (const model::Tensor& tensor : std::views::reverse(tensors)) {
        if ((tensor.sharding == model::Sharding::expert) != (group == parallel::Group::expert_dp)) continue;
        const bool alone = distributed && grid_.tied_gradient_bytes > 0 && part.layer < 0 &&
                           tensor.sharding == model::Sharding::tensor;
        if (alone) close();
        elements = (distributed ? round_up<std::int64_t>(elements, 64) : elements) + tensor.elements;
        if (alone || (by_size && elements >= bucket_threshold(layout_))) close();
      }
    }
    close();
  }

  // The buckets share the time that the estimate gave them all, in proportion to their own.
  Activities bucket_messages(const std::vector<Bucket>& buckets, Collective collective,
                             const BucketTraffic& traffic) const {
    const bool gathers = collective == Collective::all_gather;
    const double element = hardware::stored_bytes(gathers ? point_.training.dtype : point_.training.grad_dtype);
    Activities messages;
    double seconds = 0;
    for (const Bucket& bucket : buckets) {
      const Message message{collective, bucket.group, bucket.elements * element};
      const Transfer transfer =
          (bucket.group == parallel::Group::dp ? routes_.dp : routes_.expert_dp).transfer(collective, message.bytes);
      if (transfer.wire_bytes == 0 || traffic.transfer.seconds == 0) continue;
      messages.push_back(
          message_activity(gathers ? Block::parameters : Block::gradients, Phase::update, message, transfer));
      seconds += transfer.seconds;
    }
    for (Activity& message : messages) message.seconds *= traffic.transfer.seconds / seconds;
    return messages;
  }

  double hidden(const BucketTraffic& traffic, parallel::Pass beside) const {
    return hidden_bucket_seconds(grid_, layout_, member_.group, member_.time, traffic, beside);
  }

  void add_step_ends(StagePlan& plan) const {
    std::vector<Bucket> buckets;
    for (const ChunkPlan& chunk : std::views::reverse(plan.chunks)) {
      add_buckets(chunk, parallel::Group::dp, routes_.dp.members(), buckets);
      add_buckets(chunk, parallel::Group::expert_dp, routes_.expert_dp.members(), buckets);
    }
    Activities& closing = plan.closing;
    closing = bucket_messages(buckets, layout_.zero == 0 ? Collective::all_reduce : Collective::reduce_scatter,
                              state_.reduce);
    double lead = hidden(state_.reduce, parallel::Pass::backward);
    for (Activity& message : closing) {
      message.lead = lead;
      lead = std::max(0.0, lead - message.seconds);
    }
    const auto all_reduce = [&](Block block, parallel::Group group, double bytes, const Transfer& transfer) {
      if (transfer.wire_bytes == 0) return;
      closing.push_back(message_activity(block, Phase::update, {Collective::all_reduce, group, bytes}, transfer));
    };
    const auto scalar = [&](Block block, parallel::Group group, const Route& route, double bytes) {
      all_reduce(block, group, bytes, route.transfer(Collective::all_reduce, bytes));
    };
    if (layout_.sequence_parallel)
      all_reduce(Block::gradients, parallel::Group::tp, state_.replicated_bytes, state_.replicated_sum);
    if (member_.group.has(model::Piece::embedding) + member_.group.has(model::Piece::head) > 0) {
      all_reduce(Block::gradients, parallel::Group::embedding, grid_.tied_gradient_bytes, grid_.tied_gradient_sum);
    }
    for (int count = point_.training.dtype == hardware::Dtype::fp16 ? 2 : 1; count > 0; --count) {
      scalar(Block::optimizer, layout_.zero > 0 ? parallel::Group::world : parallel::Group::model,
             layout_.zero > 0 ? grid_.world_route : grid_.model_route, 4);
    }
    closing.push_back({.block = Block::optimizer,
                       .phase = Phase::update,
                       .seconds = state_.update.seconds,
                       .memory_bytes = state_.update.bytes,
                       .memory_seconds = state_.update.memory_seconds});

    std::ranges::reverse(buckets);
    Activities gathers = bucket_messages(buckets, Collective::all_gather, state_.gather);
    if (layout_.dp_overlap) {
      double slack = hidden(state_.gather, parallel::Pass::forward);
      for (Activity& message : std::views::reverse(gathers)) {
        message.slack = slack;
        slack = std::max(0.0, slack - message.seconds);
      }
      plan.opening = std::move(gathers);
    } else {
      closing.insert(closing.end(), gathers.begin(), gathers.end());
    }
    for (int count = 0; count < 2; ++count) scalar(Block::optimizer, parallel::Group::model, grid_.model_route, 4);
    if (member_.group.has(model::Piece::head) > 0) scalar(Block::loss, parallel::Group::dp, routes_.dp, 8);
  }

  const parallel::Point& point_;
  const parallel::Layout& layout_;
  GridCosts& grid_;
  const StageSet::Member& member_;
  const StageState& state_;
  const PoolRoutes& routes_;
};

}  // namespace

StepPlan plan_step(const parallel::Point& point, double headroom) {
  Estimator estimator;
  estimator.evaluate(point.setting(), point.layout, headroom);
  StepPlan plan{estimator.detail_of_last(point.layout), {}, expert_imbalance(point.training, point.layout)};
  plan.lanes.resize(plan.detail.arrangement.lane_microbatches.size());
  for (const StageSet::Member& member : estimator.stages().members()) {
    for (int stage = member.group.first; stage < member.group.first + member.group.count; ++stage) {
      plan.lanes[member.group.lane].push_back(
          StagePlanner(point, estimator, member).plan(stage, plan.detail.arrangement));
    }
  }
  return plan;
}

}  // namespace ranksweep::training
