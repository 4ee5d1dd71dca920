#include "core/training/mlp_work.hpp"

namespace ranksweep::training {
namespace {

// Softmax, top-k, the routing map, its sort and the auxiliary loss are each a few small kernels.
constexpr double kRoutingLaunches = 20;
constexpr double kCountBytes = 8;

}  // namespace

double expert_imbalance(const parallel::Training& training, const parallel::Layout& layout) {
  return 1 + (training.profile.expert_imbalance - 1) * (1 - 1.0 / layout.ep);
}

MlpWork::MlpWork(const PieceContext& context, bool has_experts) : context_(context), has_experts_(has_experts) {
  const model::Model& model = context.model;
  const double elements = context.own_tokens * context.hidden;
  LinearKernels& first = has_experts ? route_ : dense_.before;
  for (int norm = 1; norm < model.norms_per_layer; ++norm) first += context.norm(elements);
  (has_experts ? combine_ : dense_.after) = context.residual();
  kept_bytes = context.edge_bytes() + (model.norms_per_layer - 2) * elements * context.element;
  if (has_experts) add_experts();
  const int width = has_experts ? model.shared_expert_ffn : model.ffn;
  if (width > 0) add_dense(1.0 * width / context.layout.tp);
}

void MlpWork::add_dense(double width) {
  const double up = context_.model.gated_mlp ? 2 * width : width;
  has_dense_ = true;
  dense_.column = context_.column_linear(context_.hidden, up);
  dense_.core = context_.activation(context_.tokens * width);
  dense_.row = context_.row_linear(width, context_.hidden);
  kept_bytes += context_.tokens * (up * context_.element + width * context_.input_element);
  working_bytes = std::max(working_bytes, context_.tokens * up * context_.element);
}

void MlpWork::add_experts() {
  const model::Model& model = context_.model;
  const parallel::Layout& layout = context_.layout;
  const KernelTimer& timer = context_.timer;
  const double copies = context_.own_tokens * model.top_k;
  const double received = copies * layout.etp * expert_imbalance(context_.training, layout);
  const double local = 1.0 * model.experts / layout.ep;
  const double width = 1.0 * model.expert_ffn / layout.etp;
  const double up = model.gated_mlp ? 2 * width : width;

  route_ += timer.linear(context_.own_tokens, context_.hidden, model.experts, false);
  const Kernels routing =
      timer.elementwise(context_.own_tokens * model.experts * 4 * kRoutingLaunches, kRoutingLaunches);
  route_ += {routing, 0.5 * routing, {}};
  if (layout.moe_dispatcher == parallel::Dispatcher::alltoall) {
    // Tokens are sorted by expert before they travel, and again on arrival when a rank has several experts.
    route_ += context_.pointwise(copies * context_.hidden, 2, 2);
    combine_ += context_.pointwise(copies * context_.hidden, 2, 3);
    if (local > 1 && layout.ep * layout.etp > 1) experts_ += context_.pointwise(received * context_.hidden, 4, 4);
  } else {
    const double gathered = context_.own_tokens * layout.etp * layout.ep;
    experts_ += context_.pointwise((4 * received + gathered) * context_.hidden, 1, 1);
    working_bytes = 2 * gathered * context_.hidden * context_.element;
  }
  experts_ += timer.linear(received / local, context_.hidden, up, true, local);
  experts_ += timer.linear(received / local, width, context_.hidden, true, local);
  experts_ += context_.casts(received * (context_.hidden + width), received * (context_.hidden + up), false);
  experts_ += context_.activation(received * width);
  kept_bytes += received * ((context_.hidden + width) * context_.input_element + up * context_.element) +
                copies * context_.hidden * context_.element;
  working_bytes = std::max(working_bytes, received * std::max(up, 2 * context_.hidden) * context_.element);
}

// The two dispatchers of Megatron's moe/token_dispatcher.py. The backward pass uses the same two steps, mirrored.
void MlpWork::to_experts(bool with_probabilities) const {
  const model::Model& model = context_.model;
  const parallel::Layout& layout = context_.layout;
  Recorder& recorder = context_.recorder;
  const double ranks = 1.0 * layout.etp * layout.ep;
  const double bytes = context_.own_tokens * context_.element;
  if (layout.moe_dispatcher == parallel::Dispatcher::allgather) {
    if (with_probabilities) {
      recorder.send({Collective::all_gather, parallel::Group::etp_ep, ranks * context_.own_tokens * model.experts});
      recorder.send({Collective::all_gather, parallel::Group::etp_ep, ranks * bytes * model.experts});
    }
    return recorder.send({Collective::all_gather, parallel::Group::etp_ep, ranks * bytes * context_.hidden});
  }
  if (with_probabilities)
    recorder.send({Collective::all_gather, parallel::Group::etp_ep, ranks * model.experts * kCountBytes});
  for (const auto& [collective, group, parts] :
       {std::tuple(Collective::all_to_all, parallel::Group::ep, 1),
        std::tuple(Collective::all_gather, parallel::Group::etp, layout.etp)}) {
    recorder.send({collective, group, parts * bytes * model.top_k * context_.hidden, true});
    if (with_probabilities) recorder.send({collective, group, parts * bytes * model.top_k, true});
  }
}

void MlpWork::from_experts(bool with_probabilities) const {
  const model::Model& model = context_.model;
  const parallel::Layout& layout = context_.layout;
  Recorder& recorder = context_.recorder;
  const double bytes = context_.own_tokens * context_.element;
  if (layout.moe_dispatcher == parallel::Dispatcher::allgather) {
    const double gathered = bytes * layout.etp * layout.ep;
    recorder.send({Collective::reduce_scatter, parallel::Group::etp_ep, gathered * context_.hidden});
    if (with_probabilities)
      recorder.send({Collective::reduce_scatter, parallel::Group::etp_ep, gathered * model.experts});
    return;
  }
  for (const auto& [collective, group, parts] :
       {std::tuple(Collective::reduce_scatter, parallel::Group::etp, layout.etp),
        std::tuple(Collective::all_to_all, parallel::Group::ep, 1)}) {
    recorder.send({collective, group, parts * bytes * model.top_k * context_.hidden, true});
    if (with_probabilities) recorder.send({collective, group, parts * bytes * model.top_k, true});
  }
}

void MlpWork::forward() const {
  Recorder& recorder = context_.recorder;
  if (has_dense_) {
    context_.enter_forward(dense_);
    recorder.compute(dense_.core.forward);
    context_.leave_forward(dense_);
  }
  if (!has_experts_) return;
  recorder.begin(Block::mlp);
  recorder.compute(route_.forward);
  recorder.begin(Block::experts);
  to_experts(true);
  recorder.compute(experts_.forward, true);
  from_experts(false);
  recorder.begin(Block::mlp);
  recorder.compute(combine_.forward);
}

void MlpWork::backward() const {
  Recorder& recorder = context_.recorder;
  if (has_experts_) {
    recorder.begin(Block::mlp);
    recorder.compute(context_.backward_of(combine_));
    recorder.begin(Block::experts);
    to_experts(false);
    recorder.compute(context_.backward_of(experts_), true);
    from_experts(true);
    recorder.begin(Block::mlp);
    recorder.compute(context_.backward_of(route_));
  }
  if (!has_dense_) return;
  context_.enter_backward(dense_);
  recorder.compute(context_.backward_of(dense_.core));
  context_.leave_backward(dense_);
}

void MlpWork::deferred_weight_gradients() const {
  if (has_experts_ && context_.deferred) {
    context_.recorder.begin(parallel::Pass::weight_gradient, Phase::weight_gradient, Block::experts);
    context_.recorder.compute(experts_.weight_gradient + route_.weight_gradient, true);
  }
  if (has_dense_) context_.deferred_weight_gradients(dense_);
}

}  // namespace ranksweep::training
