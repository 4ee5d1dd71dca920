#include "core/layers/dispatch.hpp"

namespace ranksweep::layers {
namespace {

using kernels::Collective;
using parallel::Dispatcher;
using parallel::Group;

constexpr double kTokenCountBytes = 8;
// Experts for each that a token visits, from which on a router has the whole `expert_imbalance`.
constexpr double kSparseRouter = 16;

// That the kernels take: Megatron's default for DeepEP, HybridEP's own, and about as many for NCCL's channels.
double multiprocessors_of(Dispatcher dispatcher) { return dispatcher == Dispatcher::deepep ? 20 : 16; }

// The mean number of `places` that hold at least one of a token's experts.
double places_reached(const model::Model& model, int places) {
  const double elsewhere = model.experts - 1.0 * model.experts / places;
  double misses = 1;
  for (int chosen = 0; chosen < model.top_k && misses > 0; ++chosen)
    misses *= std::max(0.0, elsewhere - chosen) / (model.experts - chosen);
  if (model.expert_groups == 0 || model.top_groups == 0) return places * (1 - misses);
  return std::min(places * (1 - misses), model.top_groups * std::max(1.0, 1.0 * places / model.expert_groups));
}

}  // namespace

// A router that chooses many of its experts for each token has less room to favour some.
double expert_imbalance(const model::Model& model, const parallel::Recipe& recipe, const parallel::Degrees& degrees) {
  if (recipe.routing == parallel::Routing::balanced) return 1;
  const double room = std::min(1.0, (1.0 * model.experts / model.top_k - 1) / (kSparseRouter - 1));
  return 1 + (recipe.profile.expert_imbalance - 1) * room * (1 - 1.0 / degrees.ep);
}

double routing_cost(const parallel::Recipe& recipe) {
  return recipe.has_early_software() ? recipe.profile.unfused_routing_cost : 1;
}

kernels::Fanout token_fanout(const model::Model& model, int gpus, int domains) {
  return {.gpus = places_reached(model, gpus), .domains = places_reached(model, domains)};
}

// From the rates that both libraries publish for few multiprocessors.
double dispatch_rate(Dispatcher dispatcher, double multiprocessors) {
  return multiprocessors * (dispatcher == Dispatcher::deepep ? 17e9 : 29e9);
}

TokenExchange::TokenExchange(const PieceContext& context)
    : copies(context.own_tokens * context.model.top_k),
      received(copies * context.degrees.etp * expert_imbalance(context.model, context.recipe, context.degrees)),
      context_(context),
      dispatcher_(context.options.moe_dispatcher) {
  const parallel::Degrees& degrees = context.degrees;
  const double hidden = context.hidden;
  if (dispatcher_ == Dispatcher::allgather) {
    const double gathered = context.own_tokens * degrees.etp * degrees.ep;
    at_experts = permutation((4 * received + gathered) * hidden, 1, 1);
    saved_bytes = copies * hidden * context.element;
    working_bytes = 2 * gathered * hidden * context.element;
    return;
  }
  if (dispatcher_ == Dispatcher::alltoall) {
    // Tokens are sorted by expert before they travel, and again on arrival when a rank has several experts.
    before = after = permutation((context.own_tokens + copies) * hidden, 1, 1);
    if (context.model.experts > degrees.ep && degrees.ep * degrees.etp > 1)
      at_experts = permutation(received * hidden, 4, 4);
    // Megatron weighs the tokens inside the experts' activation. Others keep the experts' outputs to weigh them here.
    if (context.recipe.stack != hardware::Stack::megatron_core) saved_bytes = copies * hidden * context.element;
  }
  if (sends_tokens_once(dispatcher_) || context.options.pairs_passes) plan_all_to_all();
}

kernels::LinearKernels TokenExchange::permutation(double elements, double forward_passes,
                                                  double backward_passes) const {
  const double traffic = context_.recipe.profile.routing_traffic * routing_cost(context_.recipe);
  return {.forward = context_.timer.streaming(elements * context_.element * forward_passes, 1, traffic),
          .input_gradient = context_.timer.streaming(elements * context_.element * backward_passes, 1, traffic)};
}

void TokenExchange::plan_all_to_all() {
  const kernels::Route& route = context_.routes[index_of(Group::ep)];
  const double token_bytes = context_.own_tokens * context_.element * context_.hidden;
  const double probability_bytes = copies * context_.element;
  message_ = {.collective = Collective::all_to_all, .group = Group::ep, .routed = true};
  if (!sends_tokens_once(dispatcher_)) {
    message_.bytes = token_bytes * context_.model.top_k + probability_bytes;
    transfer_ = context_.transfer_of(message_);
    return;
  }
  const kernels::Fanout fanout = token_fanout(context_.model, route.members(), route.domains());
  message_.bytes = token_bytes * fanout.gpus;
  transfer_ = route.dispatch(token_bytes, fanout, dispatch_rate(dispatcher_, multiprocessors_of(dispatcher_)),
                             context_.device.profile);
  transfer_.seconds *= expert_imbalance(context_.model, context_.recipe, context_.degrees);
  // Tokens are copied out for their experts on arrival, with any padding, and summed before they go back.
  const double arrived = received * fanout.gpus / context_.model.top_k;
  at_experts = permutation((arrived + received) * context_.hidden, 1, 1);
  at_experts += at_experts;
  pads_apart = false;
}

// After Megatron's pipeline_parallel/combined_1f1b.py. While the traffic runs, its kernels keep their multiprocessors.
void TokenExchange::hide_behind(const kernels::LinearKernels& experts, const kernels::LinearKernels& others) {
  if (transfer_.seconds == 0) return;
  const double lost =
      multiprocessors_of(dispatcher_) / context_.timer.multiprocessors() + context_.recipe.profile.ep_overlap_cost;
  const auto hidden_behind = [&](double inner, double outer) {
    const double share = context_.options.paired_share * std::max(0.0, 1 - lost) *
                         std::min(1.0, (inner + outer) / (2 * transfer_.seconds));
    return Hidden{share * inner / (inner + outer), share * outer / (inner + outer)};
  };
  hidden_ = {hidden_behind(experts.forward.seconds, others.forward.seconds),
             hidden_behind(context_.backward_of(experts).seconds, context_.backward_of(others).seconds)};
}

void TokenExchange::to_experts(schedules::Pass pass) const {
  const bool with_probabilities = pass == schedules::Pass::forward;
  const double ranks = 1.0 * context_.degrees.etp * context_.degrees.ep;
  const int experts = context_.model.experts;
  if (dispatcher_ == Dispatcher::allgather) {
    const double bytes = context_.own_tokens * context_.element;
    if (with_probabilities) {
      gather(ranks * context_.own_tokens * experts);  // the routing map, a byte an entry
      gather(ranks * bytes * experts);
    }
    return gather(ranks * bytes * context_.hidden);
  }
  if (with_probabilities && dispatcher_ == Dispatcher::alltoall) gather(ranks * experts * kTokenCountBytes);
  send_tokens(pass, true);
  send_copies(Collective::all_gather, Group::etp, context_.degrees.etp, with_probabilities);
}

void TokenExchange::from_experts(schedules::Pass pass) const {
  const bool with_probabilities = pass == schedules::Pass::backward;
  if (dispatcher_ == Dispatcher::allgather) {
    const double gathered = context_.own_tokens * context_.element * context_.degrees.etp * context_.degrees.ep;
    context_.send({Collective::reduce_scatter, Group::etp_ep, gathered * context_.hidden});
    if (with_probabilities)
      context_.send({Collective::reduce_scatter, Group::etp_ep, gathered * context_.model.experts});
    return;
  }
  send_copies(Collective::reduce_scatter, Group::etp, context_.degrees.etp, with_probabilities);
  send_tokens(pass, false);
}

void TokenExchange::gather(double bytes) const { context_.send({Collective::all_gather, Group::etp_ep, bytes}); }

// The routed copies of so many ranks' tokens.
void TokenExchange::send_copies(Collective collective, Group group, int ranks, bool with_probabilities) const {
  const double bytes = ranks * (context_.own_tokens * context_.element) * context_.model.top_k;
  context_.send({.collective = collective, .group = group, .bytes = bytes * context_.hidden, .routed = true});
  if (with_probabilities) context_.send({.collective = collective, .group = group, .bytes = bytes, .routed = true});
}

void TokenExchange::send_tokens(schedules::Pass pass, bool outward) const {
  if (message_.bytes == 0)
    return send_copies(Collective::all_to_all, Group::ep, 1, outward == (pass == schedules::Pass::forward));
  const double inner = hidden_[index_of(pass)].inner * transfer_.seconds;
  // A repeated forward pass brings the tokens back just before their gradients leave, with nothing between to hide
  // them.
  const bool repeats = context_.options.recompute == parallel::Recompute::full || context_.recomputes(Recomputed::moe);
  const bool is_repetition = context_.recorder.phase() == kernels::Phase::recompute;
  const bool is_at_turn = outward ? repeats && pass == schedules::Pass::backward : is_repetition;
  const double outer = is_at_turn ? 0 : hidden_[index_of(pass)].outer * transfer_.seconds;
  context_.recorder.send(message_, transfer_, outward ? outer : inner, outward ? inner : outer);
}

}  // namespace ranksweep::layers
