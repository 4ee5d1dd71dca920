// What the descriptions of the blocks and of the model's ends have in common.
#pragma once

#include <optional>

#include "core/kernels/recorder.hpp"
#include "core/layers/weights.hpp"
#include "core/parallel/precision.hpp"
#include "core/parallel/state_policy.hpp"

namespace ranksweep::layers {

using Offloaded = parallel::OffloadedModule;
using Recomputed = parallel::RecomputedModule;

// One microbatch through one piece, on one GPU.
struct PieceCost : kernels::Cost<schedules::Pass> {
  double kept_bytes = 0;                                              // from its forward pass until its backward pass
  double working_bytes = 0;                                           // at most, while one of its passes runs
  double offloaded_bytes = 0;                                         // kept on the host meanwhile
  std::array<double, schedules::kSendingPasses.size()> copy_waits{};  // seconds of `device`, for those copies

  double seconds() const { return device[0] + device[1] + device[2]; }
};

// A recomputed forward is part of the backward pass.
using PieceWork = kernels::ActivityLists<schedules::Pass>;

// The next three structs hold all that a piece's cost may depend on beside the model, from what changes least often
// to what changes most. They are the keys of its cache.
struct PieceHardware {
  hardware::DeviceRates device;
  hardware::NetworkRates network;
  double host_link = 0;
  parallel::Recipe recipe;

  bool operator==(const PieceHardware&) const = default;
};

struct PieceGrid {
  parallel::Degrees degrees;
  bool ends_share_stage = true;  // the embedding and the head are on one stage
  parallel::StateTraffic state_traffic;
  std::array<parallel::Span, kCountOf<parallel::Group>> spans{};  // of the groups that the pieces use

  bool operator==(const PieceGrid&) const = default;
};

struct PieceOptions : parallel::LayerOptions {
  bool defers_weight_gradients = false;
  bool pairs_passes = false;     // expert traffic may run beside another microbatch's pass
  double paired_share = 0;       // of the passes, that have such a partner
  bool offloads_all = false;     // that a layer keeps
  bool waits_for_copies = true;  // else the caller adds that, once it knows the layer's neighbours

  bool operator==(const PieceOptions&) const = default;
};

struct PieceInputs {
  const model::Model& model;
  const PieceHardware& hardware;
  const PieceGrid& grid;
  const kernels::Routes& routes;  // over the grid's spans
  PieceOptions options;
};

// Megatron's building block: a column-split linear, a core and a row-split linear.
struct ParallelBlock {
  kernels::Component component = kernels::Component::mlp;
  kernels::LinearKernels before;  // the norm, and any linear that is not split
  kernels::LinearKernels column;
  kernels::LinearKernels core;
  kernels::LinearKernels row;
  kernels::LinearKernels after;  // dropout and the residual
  double latent = 0;             // the width of the column-split linear's input, where that is not the hidden state

  kernels::LinearKernels all() const { return before + column + core + row + after; }
};

// Bytes of the tensors that a backward pass needs.
struct SavedTensors {
  double kept = 0;
  double rebuilt = 0;    // by recompute, just before it
  double offloaded = 0;  // to the host

  double total() const { return kept + rebuilt + offloaded; }
  SavedTensors& operator+=(const SavedTensors& more) {
    kept += more.kept;
    rebuilt += more.rebuilt;
    offloaded += more.offloaded;
    return *this;
  }
};

// The sizes of one microbatch on one rank, and the steps that blocks share.
struct PieceContext {
  PieceContext(const PieceInputs& inputs, kernels::Recorder<schedules::Pass>& into);

  // An elementwise kernel and its gradient, which pass over `elements` so many times.
  kernels::LinearKernels pointwise(double elements, double forward_passes, double backward_passes) const;
  kernels::LinearKernels norm(double elements) const { return pointwise(elements, 2, 4); }
  kernels::LinearKernels residual() const;
  kernels::LinearKernels activation(double elements) const;
  // In narrow training, the casts of a linear's input and of its output's gradient. `pads` is for a tensor that is
  // first copied to give each expert whole tiles.
  kernels::LinearKernels casts(double input_elements, double output_elements, bool pads) const;
  // The GEMMs of `copies` linears of `in` x `out` on this rank, with their adapters, for `rows` tokens each.
  kernels::LinearKernels products(const Linear& declared, double rows, double in, double out, double copies = 1) const;
  kernels::LinearKernels linear(const Linear& declared) const;

  bool recomputes(Recomputed module) const { return recomputed_.has(module); }
  bool recomputes_per_op() const { return recomputes(Recomputed::per_op); }
  // A tensor that is rebuilt, or else is offloaded if it is the input of such a module, or else is kept.
  SavedTensors saved(double bytes, bool is_rebuilt, std::optional<Offloaded> input_of = {}) const;
  // Of an element of a linear's input, which only a weight gradient needs.
  double saved_input_element(const Linear& declared) const;
  // What the norm and the residual of a mixer or a feed-forward block save, with the input of its `first` linear.
  SavedTensors saved_at_edge(const Linear& first) const;
  // Whether elementwise functions run as PyTorch's separate kernels, each of which saves its own input.
  bool is_unfused() const { return recipe.stack == hardware::Stack::torchtitan && !recipe.compile; }
  // The repeat of a block's norm, if its output is rebuilt, and of the GEMMs that `per_op` does not keep.
  void recompute_edge(const ParallelBlock& block, const kernels::Kernels& with_per_op) const;

  kernels::Message tp_message(kernels::Collective collective) const {
    return {collective, parallel::Group::tp, tokens * hidden * element};
  }
  kernels::Transfer transfer_of(const kernels::Message& message) const {
    return routes[index_of(message.group)].transfer(message.collective, message.bytes);
  }
  // `lead` and `slack` are as in Activity.
  void send(const kernels::Message& message, double lead = 0, double slack = 0) const;
  // The part of a message that a `window` of compute hides, less what the compute loses to it.
  double hidden_seconds(const kernels::Message& message, double window, double overlap_cost) const {
    return std::min(transfer_of(message).seconds, window) * (1 - overlap_cost);
  }

  // A block's passes are these halves, with its core between them.
  void enter_forward(const ParallelBlock& block) const;
  void leave_forward(const ParallelBlock& block) const;
  void enter_backward(const ParallelBlock& block) const;
  void leave_backward(const ParallelBlock& block) const;
  void deferred_weight_gradients(const ParallelBlock& block) const;

  // The backward kernels that run in the backward pass.
  kernels::Kernels backward_of(const kernels::LinearKernels& kernels) const {
    return options.defers_weight_gradients ? kernels.input_gradient : kernels.input_gradient + kernels.weight_gradient;
  }

  const model::Model& model;
  const hardware::DeviceRates& device;
  const parallel::Recipe& recipe;
  const parallel::Degrees& degrees;
  const PieceOptions& options;
  const kernels::Routes& routes;
  kernels::Recorder<schedules::Pass>& recorder;
  kernels::KernelTimer timer;
  double element;        // bytes of an activation
  double input_element;  // bytes of one that is cast for a GEMM
  double hidden;
  double tokens;
  double own_tokens;  // outside the split linears: fewer with sequence parallelism

 private:
  double input_width(const ParallelBlock& block) const { return block.latent > 0 ? block.latent : hidden; }
  kernels::Message gather_for(const ParallelBlock& block, double width) const;
  kernels::Message gather_input(const ParallelBlock& block) const { return gather_for(block, input_width(block)); }
  kernels::Message sum_of(double width) const;
  double pipelined_with(const kernels::Message& message, const kernels::Kernels& gemm) const;
  kernels::LinearKernels adapters(const Linear& declared, double rows, double in, double out, double copies) const;

  EnumSet<Recomputed> recomputed_;
};

}  // namespace ranksweep::layers
