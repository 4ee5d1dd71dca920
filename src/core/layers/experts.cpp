// Routed experts, with any shared ones.
#include <optional>

#include "core/layers/dispatch.hpp"
#include "core/layers/mlp.hpp"

namespace ranksweep::layers {
namespace {

// Softmax, top-k, the routing map, its sort and the auxiliary loss are each a few small kernels.
constexpr double kRoutingLaunches = 20;

Linear router_of(const model::Model& model) {
  return {.in = model.hidden, .out = model.experts, .bias = model.router_bias && model.linear_bias, .narrow = false};
}

Linear shared_gate_of(const model::Model& model) { return {.in = model.hidden, .out = 1, .narrow = false}; }

void list_expert_weights(const model::Model& model, WeightList& weights) {
  const MlpLinears routed(model, model.expert_ffn);
  list_feed_forward_norms(model, weights);
  weights.add_linear(router_of(model));
  // Where linears have no bias, this is the one that evens out the experts' loads (Wang et al., 2024).
  if (model.router_bias && !model.linear_bias) weights.add({model.experts, Sharding::buffer});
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
      : context_(context),
        is_recomputed_(context.recomputes(Recomputed::moe)),
        exchange_(context),
        norms_(feed_forward_norms(context)),
        route_(norms_),
        combine_(context.residual() + exchange_.after) {
    const model::Model& model = context.model;
    const MlpLinears linears(model, model.expert_ffn);
    saved = saved_at_feed_forward_edge(context, linears.up);
    add_router();
    add_experts(linears);
    add_host_work();
    if (model.shared_expert_ffn == 0) return;
    shared_.emplace(context, MlpLinears(model, model.shared_expert_ffn),
                    is_recomputed_ || context.recomputes(Recomputed::shared_experts));
    saved += shared_->saved;
    working_bytes = std::max(working_bytes, shared_->working_bytes);
    if (!model.shared_expert_gate) return;
    route_ += context.linear(shared_gate_of(model));
    combine_ += context.pointwise(context.own_tokens * context.hidden, 2, 3);
    saved += context.saved(context.own_tokens * context.hidden * context.element, is_recomputed_);
  }

  void forward() const override {
    kernels::Recorder<schedules::Pass>& recorder = context_.recorder;
    if (shared_) shared_->forward();
    recorder.begin(kernels::Component::mlp);
    recorder.compute(route_.forward);
    recorder.begin(kernels::Component::experts);
    exchange_.to_experts(schedules::Pass::forward);
    recorder.keep_host(routing_host_ + experts_host_);
    recorder.compute(experts_.forward + wait_for_counts_, true);
    exchange_.from_experts(schedules::Pass::forward);
    recorder.begin(kernels::Component::mlp);
    recorder.compute(combine_.forward);
  }

  // `per_op` keeps what has travelled, and repeats all the kernels.
  void recompute() const override {
    if (is_recomputed_) return forward();
    kernels::Recorder<schedules::Pass>& recorder = context_.recorder;
    const bool per_op = context_.recomputes_per_op();
    if (shared_) shared_->recompute();
    recorder.begin(kernels::Component::mlp);
    if (per_op || context_.recomputes(Recomputed::layernorm))
      recorder.compute(per_op ? route_.forward : norms_.forward);
    recorder.begin(kernels::Component::experts);
    if (per_op || context_.recomputes(Recomputed::moe_act))
      recorder.compute(per_op ? experts_.forward : activation_.forward, true);
  }

  void backward() const override {
    kernels::Recorder<schedules::Pass>& recorder = context_.recorder;
    recorder.begin(kernels::Component::mlp);
    recorder.compute(context_.backward_of(combine_));
    recorder.begin(kernels::Component::experts);
    exchange_.to_experts(schedules::Pass::backward);
    recorder.keep_host(routing_host_ + 2 * experts_host_);
    recorder.compute(context_.backward_of(experts_), true);
    exchange_.from_experts(schedules::Pass::backward);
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

  kernels::LinearKernels all_kernels() const override { return beside_experts() + experts_; }

  void run_beside(const BlockWork& mixer) override {
    exchange_.hide_behind(experts_, mixer.all_kernels() + beside_experts());
  }

 private:
  kernels::LinearKernels beside_experts() const {
    return route_ + combine_ + (shared_ ? shared_->all_kernels() : kernels::LinearKernels{});
  }

  void add_router() {
    route_ += context_.linear(router_of(context_.model));
    const double score_bytes = context_.own_tokens * context_.model.experts * 4;
    kernels::Kernels routing = context_.timer.elementwise(score_bytes * kRoutingLaunches, kRoutingLaunches);
    routing.seconds += exchange_.copies * context_.recipe.profile.routed_token_ns * kMicrosecond / 1000;
    route_ += {.forward = routing, .input_gradient = 0.5 * routing};
    route_ += exchange_.before;
  }

  void add_experts(const MlpLinears& linears) {
    const double hidden = context_.hidden;
    const double received = exchange_.received;
    const double up = 1.0 * linears.up.out / context_.degrees.etp;
    const double width = 1.0 * linears.down.in / context_.degrees.etp;
    const double local = 1.0 * context_.model.experts / context_.degrees.ep;
    activation_ = context_.activation(received * width);
    experts_ = exchange_.at_experts + context_.products(linears.up, received / local, hidden, up, local) +
               context_.products(linears.down, received / local, width, hidden, local);
    // A fused MLP leaves only the cast of its input, and of its output's gradient.
    if (context_.timer.fuses_experts()) {
      experts_ += context_.casts(received * hidden, received * hidden, false);
    } else {
      experts_ +=
          context_.casts(received * (hidden + width), received * (hidden + up), exchange_.pads_apart) + activation_;
    }
    // Megatron's experts.py weighs each expert's bias for each token, adds it and joins the results.
    if (context_.model.linear_bias) experts_ += context_.pointwise(received * hidden, 6, 6);
    // Each layer has another busiest rank, so over its layers a rank holds the mean.
    const double held = exchange_.copies * context_.degrees.etp;
    const bool rebuilds_insides = is_recomputed_ || context_.recomputes_per_op();
    saved +=
        context_.saved(held * hidden * context_.saved_input_element(linears.up), is_recomputed_, Offloaded::expert_fc1);
    saved += context_.saved(held * up * context_.element, rebuilds_insides, Offloaded::moe_act);
    saved += context_.saved(held * width * context_.saved_input_element(linears.down),
                            rebuilds_insides || context_.recomputes(Recomputed::moe_act));
    saved += context_.saved(exchange_.saved_bytes, is_recomputed_);
    working_bytes = std::max(exchange_.working_bytes, received * std::max(up, 2 * hidden) * context_.element);
  }

  // Transformer Engine launches two GEMMs for each expert, whose sizes the host must first read from the device.
  void add_host_work() {
    const parallel::Recipe& recipe = context_.recipe;
    const double local = 1.0 * context_.model.experts / context_.degrees.ep;
    routing_host_ = recipe.profile.routing_launch_us * kMicrosecond * routing_cost(recipe);
    experts_host_ = 2 * local * (recipe.is_narrow() ? 2 : 1) * recipe.profile.expert_launch_us * kMicrosecond;
    if (!recipe.captures_layers())
      wait_for_counts_.seconds = recipe.profile.expert_sync_us * kMicrosecond * context_.device.profile.host_slowdown;
  }

  const PieceContext& context_;
  bool is_recomputed_;
  TokenExchange exchange_;
  kernels::LinearKernels norms_;
  kernels::LinearKernels route_;  // from the norm until the tokens are sorted by expert
  kernels::LinearKernels experts_;
  kernels::LinearKernels activation_;  // of those
  kernels::LinearKernels combine_;
  kernels::Kernels wait_for_counts_;
  double routing_host_ = 0;  // seconds of a pass
  double experts_host_ = 0;
  std::optional<MlpWork> shared_;
};

std::unique_ptr<BlockWork> expert_work(const PieceContext& context) { return std::make_unique<ExpertWork>(context); }

}  // namespace

extern constinit const BlockKind kExperts{
    .list_weights = list_expert_weights, .work = expert_work, .check_tp = check_shared_experts_on_tp};

}  // namespace ranksweep::layers
