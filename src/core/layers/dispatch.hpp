// How tokens reach their experts and come back: the dispatchers of Megatron's moe/token_dispatcher.py.
#pragma once

#include "core/layers/piece_context.hpp"

namespace ranksweep::layers {

// Tokens on the busiest expert-parallel rank, over the mean.
double expert_imbalance(const model::Model& model, const parallel::Recipe& recipe, const parallel::Degrees& degrees);

// What routing costs in the recipe's software, over its fused kernels.
double routing_cost(const parallel::Recipe& recipe);

// Of experts that lie evenly over so many GPUs and link domains, for a router that favours none.
kernels::Fanout token_fanout(const model::Model& model, int gpus, int domains);

// Bytes a second that `multiprocessors` of the dispatcher's copy kernel can move.
double dispatch_rate(parallel::Dispatcher dispatcher, double multiprocessors);

class TokenExchange {
 public:
  explicit TokenExchange(const PieceContext& context);

  // Sets the layer's kernels that another microbatch runs beside this one's traffic.
  void hide_behind(const kernels::LinearKernels& experts, const kernels::LinearKernels& others);

  // The backward pass has the same two steps, and the probabilities' gradients come back with the tokens'.
  void to_experts(schedules::Pass pass) const;
  void from_experts(schedules::Pass pass) const;

  double copies;    // of the rank's tokens, one for each chosen expert
  double received;  // of such copies, on the busiest rank
  // The permutations: on the way out, on the experts' rank, and on the way back.
  kernels::LinearKernels before;
  kernels::LinearKernels at_experts;
  kernels::LinearKernels after;
  bool pads_apart = true;  // whether narrow GEMMs need one more copy to pad each expert's tokens
  double saved_bytes = 0;
  double working_bytes = 0;

 private:
  // The shares of a message's time that run beside the experts, and beside the rest of the layer.
  struct Hidden {
    double inner = 0;
    double outer = 0;
  };

  kernels::LinearKernels permutation(double elements, double forward_passes, double backward_passes) const;
  void plan_all_to_all();
  void gather(double bytes) const;
  void send_copies(kernels::Collective collective, parallel::Group group, int ranks, bool with_probabilities) const;
  void send_tokens(schedules::Pass pass, bool outward) const;

  const PieceContext& context_;
  parallel::Dispatcher dispatcher_;
  // The one all-to-all of the tokens with their probabilities, where there is one.
  kernels::Message message_;
  kernels::Transfer transfer_;
  std::array<Hidden, schedules::kSendingPasses.size()> hidden_;
};

}  // namespace ranksweep::layers
