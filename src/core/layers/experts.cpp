#include "core/layers/experts.hpp"

#include <optional>

#include "core/layers/mlp.hpp"

namespace ranksweep::layers {
namespace {

// Softmax, top-k, the routing map, its sort and the auxiliary loss are each a few small kernels.
constexpr double kRoutingLaunches = 20;
constexpr double kTokenCountBytes = 8;

Linear router_of(const model::Model& model) {
  return {.in = model.hidden, .out = model.experts, .bias = model.router_bias, .narrow = false};
}

Linear shared_gate_of(const model::Model& model) { return {.in = model.hidden, .out = 1, .narrow = false}; }

void list_expert_weights(const model::Model& model, WeightList& weights) {
  const MlpLinears routed(model, model.expert_ffn);
  list_feed_forward_norms(model, weights);
  weights.add_linear(router_of(model));
  weights.add_experts(routed.up, routed.down);
  if (model.shared_expert_ffn == 0) return;
  const MlpLinears shared(model, model.shared_expert_ffn);
  weights.add_linear(shared.up);
  weights.add_linear(shared.down);
  if (model.shared_expert_gate) weights.add_linear(shared_gate_of(model));
}

const Rule* check_shared_experts_on_tp(const model::Model& model, int tp) {
  return model.shared_expert_ffn % tp != 0 ? &parallel::kTpDividesFfn : nullptr;
}

class ExpertWork final : public BlockWork {
 public:
  explicit ExpertWork(const PieceContext& context)
      : context_(context), route_(feed_forward_norms(context)), combine_(context.residual()) {
    const model::Model& model = context.model;
    const double copies = context.own_tokens * model.top_k;
    const double received = copies * context.degrees.etp * expert_imbalance(context.recipe, context.degrees);
    kept_bytes = feed_forward_edge_bytes(context);
    add_router();
    add_permutations(copies, received);
    add_experts(copies, received);
    if (model.shared_expert_ffn == 0) return;
    shared_.emplace(context, MlpLinears(model, model.shared_expert_ffn));
    kept_bytes += shared_->kept_bytes;
    working_bytes = std::max(working_bytes, shared_->working_bytes);
    if (!model.shared_expert_gate) return;
    route_ += context.linear(shared_gate_of(model));
    combine_ += context.pointwise(context.own_tokens * context.hidden, 2, 3);
    kept_bytes += context.own_tokens * context.hidden * context.element;
  }

  void forward() const override {
    kernels::Recorder<schedules::Pass>& recorder = context_.recorder;
    if (shared_) shared_->forward();
    recorder.begin(kernels::Component::mlp);
    recorder.compute(route_.forward);
    recorder.begin(kernels::Component::experts);
    to_experts(true);
    recorder.compute(experts_.forward, true);
    from_experts(false);
    recorder.begin(kernels::Component::mlp);
    recorder.compute(combine_.forward);
  }

  void backward() const override {
    kernels::Recorder<schedules::Pass>& recorder = context_.recorder;
    recorder.begin(kernels::Component::mlp);
    recorder.compute(context_.backward_of(combine_));
    recorder.begin(kernels::Component::experts);
    to_experts(false);
    recorder.compute(context_.backward_of(experts_), true);
    from_experts(true);
    recorder.begin(kernels::Component::mlp);
    recorder.compute(context_.backward_of(route_));
    if (shared_) shared_->backward();
  }

  void deferred_weight_gradients() const override {
    context_.recorder.begin(schedules::Pass::weight_gradient, kernels::Phase::weight_gradient,
                            kernels::Component::experts);
    context_.recorder.compute(experts_.weight_gradient + route_.weight_gradient, true);
    if (shared_) shared_->deferred_weight_gradients();
  }

 private:
  double local_experts() const { return 1.0 * context_.model.experts / context_.degrees.ep; }

  void add_router() {
    route_ += context_.linear(router_of(context_.model));
    const double score_bytes = context_.own_tokens * context_.model.experts * 4;
    const kernels::Kernels routing = context_.timer.elementwise(score_bytes * kRoutingLaunches, kRoutingLaunches);
    route_ += {.forward = routing, .input_gradient = 0.5 * routing};
  }

  // A rank makes `copies` of its tokens, one for each chosen expert, and the busiest rank has `received` such copies.
  void add_permutations(double copies, double received) {
    const parallel::Degrees& degrees = context_.degrees;
    const double hidden = context_.hidden;
    if (context_.options.moe_dispatcher == parallel::Dispatcher::alltoall) {
      // Tokens are sorted by expert before they travel, and again on arrival when a rank has several experts.
      route_ += context_.pointwise(copies * hidden, 2, 2);
      combine_ += context_.pointwise(copies * hidden, 2, 3);
      if (local_experts() > 1 && degrees.ep * degrees.etp > 1) experts_ += context_.pointwise(received * hidden, 4, 4);
    } else {
      const double gathered = context_.own_tokens * degrees.etp * degrees.ep;
      experts_ += context_.pointwise((4 * received + gathered) * hidden, 1, 1);
      working_bytes = 2 * gathered * hidden * context_.element;
    }
  }

  void add_experts(double copies, double received) {
    const MlpLinears linears(context_.model, context_.model.expert_ffn);
    const double hidden = context_.hidden;
    const double up = 1.0 * linears.up.out / context_.degrees.etp;
    const double width = 1.0 * linears.down.in / context_.degrees.etp;
    const double local = local_experts();
    experts_ += context_.timer.linear(received / local, hidden, up, linears.up.narrow, local);
    experts_ += context_.timer.linear(received / local, width, hidden, linears.down.narrow, local);
    experts_ += context_.casts(received * (hidden + width), received * (hidden + up), false);
    experts_ += context_.activation(received * width);
    kept_bytes += received * ((hidden + width) * context_.input_element + up * context_.element) +
                  copies * hidden * context_.element;
    working_bytes = std::max(working_bytes, received * std::max(up, 2 * hidden) * context_.element);
  }

  // The two dispatchers of Megatron's moe/token_dispatcher.py. The backward pass uses the same two steps, mirrored.
  void to_experts(bool with_probabilities) const {
    const double ranks = 1.0 * context_.degrees.etp * context_.degrees.ep;
    const int experts = context_.model.experts;
    const auto gather = [&](double bytes) {
      context_.send({kernels::Collective::all_gather, parallel::Group::etp_ep, bytes});
    };
    if (context_.options.moe_dispatcher == parallel::Dispatcher::allgather) {
      const double bytes = context_.own_tokens * context_.element;
      if (with_probabilities) {
        gather(ranks * context_.own_tokens * experts);  // the routing map, a byte an entry
        gather(ranks * bytes * experts);
      }
      gather(ranks * bytes * context_.hidden);
      return;
    }
    if (with_probabilities) gather(ranks * experts * kTokenCountBytes);
    send_copies(kernels::Collective::all_to_all, parallel::Group::ep, 1, with_probabilities);
    send_copies(kernels::Collective::all_gather, parallel::Group::etp, context_.degrees.etp, with_probabilities);
  }

  void from_experts(bool with_probabilities) const {
    if (context_.options.moe_dispatcher == parallel::Dispatcher::allgather) {
      const double gathered = context_.own_tokens * context_.element * context_.degrees.etp * context_.degrees.ep;
      context_.send({kernels::Collective::reduce_scatter, parallel::Group::etp_ep, gathered * context_.hidden});
      if (with_probabilities)
        context_.send(
            {kernels::Collective::reduce_scatter, parallel::Group::etp_ep, gathered * context_.model.experts});
      return;
    }
    send_copies(kernels::Collective::reduce_scatter, parallel::Group::etp, context_.degrees.etp, with_probabilities);
    send_copies(kernels::Collective::all_to_all, parallel::Group::ep, 1, with_probabilities);
  }

  // The routed copies of so many ranks' tokens.
  void send_copies(kernels::Collective collective, parallel::Group group, int ranks, bool with_probabilities) const {
    const double bytes = ranks * (context_.own_tokens * context_.element) * context_.model.top_k;
    context_.send({.collective = collective, .group = group, .bytes = bytes * context_.hidden, .routed = true});
    if (with_probabilities) context_.send({.collective = collective, .group = group, .bytes = bytes, .routed = true});
  }

  const PieceContext& context_;
  kernels::LinearKernels route_;  // from the norm until the tokens are sorted by expert
  kernels::LinearKernels experts_;
  kernels::LinearKernels combine_;
  std::optional<MlpWork> shared_;
};

std::unique_ptr<BlockWork> expert_work(const PieceContext& context) { return std::make_unique<ExpertWork>(context); }

}  // namespace

extern constinit const BlockKind kExperts{
    .list_weights = list_expert_weights, .work = expert_work, .check_tp = check_shared_experts_on_tp};

double expert_imbalance(const parallel::Recipe& recipe, const parallel::Degrees& degrees) {
  return 1 + (recipe.profile.expert_imbalance - 1) * (1 - 1.0 / degrees.ep);
}

}  // namespace ranksweep::layers
