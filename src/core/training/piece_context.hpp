// What the descriptions of attention, MLPs, experts and the model's ends have in common.
#pragma once

#include "core/training/recorder.hpp"

namespace ranksweep::training {

// Megatron's building block: a column-split linear, a core and a row-split linear.
struct ParallelBlock {
  Block block = Block::mlp;
  LinearKernels before;  // the norm, and any linear that is not split
  LinearKernels column;
  LinearKernels core;
  LinearKernels row;
  LinearKernels after;  // dropout and the residual
};

inline LinearKernels& operator+=(LinearKernels& sum, const LinearKernels& more) {
  sum.forward += more.forward;
  sum.input_gradient += more.input_gradient;
  sum.weight_gradient += more.weight_gradient;
  return sum;
}

// The sizes of one microbatch on one rank, and the steps that blocks share.
struct PieceContext {
  PieceContext(const parallel::Setting& setting, const hardware::Device& device, const parallel::Layout& chosen,
               Recorder& into);

  // An elementwise kernel and its gradient, which pass over `elements` so many times.
  LinearKernels pointwise(double elements, double forward_passes, double backward_passes) const;
  LinearKernels norm(double elements) const { return pointwise(elements, 2, 4); }
  LinearKernels residual() const;
  // In 8-bit training, the casts of a linear's input and of its output's gradient. `fused` ones happen inside the
  // kernel that makes the tensor.
  LinearKernels casts(double input_elements, double output_elements, bool fused) const;
  LinearKernels column_linear(double in, double out) const;
  LinearKernels row_linear(double in, double out) const;
  LinearKernels activation(double elements) const;
  // What the norm and the residual of a block keep, with the column linear's input.
  double edge_bytes() const;

  Message tp_message(Collective collective) const {
    return {collective, parallel::Group::tp, tokens * hidden * element};
  }
  // A block's passes are these halves, with its core between them.
  void enter_forward(const ParallelBlock& block) const;
  void leave_forward(const ParallelBlock& block) const;
  void enter_backward(const ParallelBlock& block) const;
  void leave_backward(const ParallelBlock& block) const;
  // Does nothing unless the schedule defers weight gradients.
  void deferred_weight_gradients(const ParallelBlock& block) const;
  // The backward kernels that run in the backward pass.
  Kernels backward_of(const LinearKernels& kernels) const {
    return deferred ? kernels.input_gradient : kernels.input_gradient + kernels.weight_gradient;
  }

  const model::Model& model;
  const parallel::Training& training;
  const parallel::Layout& layout;
  Recorder& recorder;
  KernelTimer timer;
  bool deferred;
  double element;        // bytes of an activation
  double input_element;  // bytes of one that is kept as a GEMM's input
  double hidden;
  double tokens;
  double own_tokens;  // outside the split linears: fewer with sequence parallelism

 private:
  Message gather_for(const ParallelBlock& block) const;
  double pipelined_with(const Message& message, const Kernels& gemm) const;
};

}  // namespace ranksweep::training
