#include "core/training/piece_context.hpp"

namespace ranksweep::training {

PieceContext::PieceContext(const parallel::Setting& setting, const hardware::Device& device,
                           const parallel::Layout& chosen, Recorder& into)
    : model(*setting.model),
      training(*setting.training),
      layout(chosen),
      recorder(into),
      timer(device, training),
      deferred(parallel::defers_weight_gradients(layout.schedule)),
      element(hardware::stored_bytes(training.dtype)),
      input_element(hardware::is_eight_bit(training.dtype) ? 1 : element),
      hidden(model.hidden),
      tokens(1.0 * layout.micro_batch * training.seq_len / layout.cp),
      own_tokens(layout.sequence_parallel ? tokens / layout.tp : tokens) {}

LinearKernels PieceContext::pointwise(double elements, double forward_passes, double backward_passes) const {
  return {timer.elementwise(elements * element * forward_passes),
          timer.elementwise(elements * element * backward_passes),
          {}};
}

LinearKernels PieceContext::residual() const {
  // Dropout writes a one-byte mask, and has a gradient of its own; so has a bias.
  const double mask = model.dropout ? 1 / element : 0;
  return pointwise(own_tokens * hidden, 3 + mask, 3 + (model.dropout ? 2 + mask : 0) + (model.linear_bias ? 1 : 0));
}

LinearKernels PieceContext::activation(double elements) const {
  const double inputs = model.gated_mlp ? 2 : 1;
  return pointwise(elements, inputs + 1, 2 * inputs + 1 + (model.linear_bias ? inputs : 0));
}

LinearKernels PieceContext::casts(double input_elements, double output_elements, bool fused) const {
  if (!hardware::is_eight_bit(training.dtype)) return {};
  // Each tensor is needed as it is and transposed. Unfused, it is first copied to pad it, and then read again.
  const double bytes = fused ? 2 : 3 * element + 2;
  return {timer.elementwise(input_elements * bytes), timer.elementwise(output_elements * bytes), {}};
}

LinearKernels PieceContext::column_linear(double in, double out) const {
  LinearKernels kernels = timer.linear(tokens, in, out, true);
  return kernels += casts(own_tokens * in, tokens * out, true);
}

LinearKernels PieceContext::row_linear(double in, double out) const {
  LinearKernels kernels = timer.linear(tokens, in, out, true);
  return kernels += casts(tokens * in, own_tokens * out, true);
}

// An 8-bit GEMM's input is cast before it is gathered.
Message PieceContext::gather_for(const ParallelBlock& block) const {
  return {Collective::all_gather, parallel::Group::tp,
          tokens * hidden * (block.block == Block::loss ? element : input_element)};
}

double PieceContext::edge_bytes() const {
  return own_tokens * hidden * (element + input_element + (model.dropout ? 1 : 0));
}

// With tp_overlap a GEMM runs in tp pieces, and all but one of them have a transfer beside them.
double PieceContext::pipelined_with(const Message& message, const Kernels& gemm) const {
  if (!layout.tp_overlap) return 0;
  return recorder.hidden(message, gemm.seconds * (layout.tp - 1) / layout.tp, training.profile.tp_overlap_cost);
}

// The collectives here follow Megatron's tensor_parallel/layers.py. A block's norm is listed after its gather, and its
// residual before its reduction, so that the block is one compute event.
void PieceContext::enter_forward(const ParallelBlock& block) const {
  recorder.begin(block.block);
  if (layout.sequence_parallel) {
    const Message gather = gather_for(block);
    recorder.send(gather, 0, pipelined_with(gather, block.column.forward));
  }
  recorder.compute(block.before.forward + block.column.forward);
}

void PieceContext::leave_forward(const ParallelBlock& block) const {
  recorder.compute(block.row.forward + block.after.forward);
  const Message sum = tp_message(layout.sequence_parallel ? Collective::reduce_scatter : Collective::all_reduce);
  recorder.send(sum, pipelined_with(sum, block.row.forward));
}

void PieceContext::enter_backward(const ParallelBlock& block) const {
  recorder.begin(block.block);
  if (layout.sequence_parallel) {
    const Message gather = gather_for(block);
    recorder.send(gather, 0, pipelined_with(gather, block.row.input_gradient));
  }
  recorder.compute(backward_of(block.after) + backward_of(block.row));
}

void PieceContext::leave_backward(const ParallelBlock& block) const {
  recorder.compute(backward_of(block.column) + backward_of(block.before));
  const Message sum = tp_message(layout.sequence_parallel ? Collective::reduce_scatter : Collective::all_reduce);
  if (deferred) return recorder.send(sum);
  // The saved input is gathered beside the input gradient, and that gradient is summed beside the weight gradient.
  const double cost = training.profile.tp_overlap_cost;
  double lead = recorder.hidden(sum, block.column.weight_gradient.seconds, cost);
  if (layout.sequence_parallel) {
    const Message gather = gather_for(block);
    lead += recorder.hidden(gather, block.column.input_gradient.seconds, cost);
    recorder.send(gather, lead);
    lead = std::max(0.0, lead - recorder.seconds_of(gather));
  }
  recorder.send(sum, lead);
}

void PieceContext::deferred_weight_gradients(const ParallelBlock& block) const {
  if (!deferred) return;
  recorder.begin(parallel::Pass::weight_gradient, Phase::weight_gradient, block.block);
  if (layout.sequence_parallel) {
    const Message gather = gather_for(block);
    recorder.send(gather, 0,
                  recorder.hidden(gather, block.row.weight_gradient.seconds, training.profile.tp_overlap_cost));
  }
  recorder.compute(block.row.weight_gradient + block.column.weight_gradient + block.before.weight_gradient);
}

}  // namespace ranksweep::training
