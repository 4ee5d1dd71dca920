#include "core/layers/piece_context.hpp"

namespace ranksweep::layers {

PieceContext::PieceContext(const PieceInputs& inputs, kernels::Recorder<schedules::Pass>& into)
    : model(inputs.model),
      recipe(inputs.hardware.recipe),
      degrees(inputs.grid.degrees),
      options(inputs.options),
      routes(inputs.routes),
      recorder(into),
      timer(inputs.hardware.device, recipe),
      element(hardware::stored_bytes(recipe.dtype)),
      input_element(hardware::is_eight_bit(recipe.dtype) ? 1 : element),
      hidden(model.hidden),
      tokens(1.0 * degrees.micro_batch * recipe.seq_len / degrees.cp),
      own_tokens(options.sequence_parallel ? tokens / degrees.tp : tokens) {}

kernels::LinearKernels PieceContext::pointwise(double elements, double forward_passes, double backward_passes) const {
  return {.forward = timer.elementwise(elements * element * forward_passes),
          .input_gradient = timer.elementwise(elements * element * backward_passes)};
}

kernels::LinearKernels PieceContext::residual() const {
  // Dropout writes a one-byte mask, and has a gradient of its own; so has a bias.
  const double mask = model.dropout ? 1 / element : 0;
  return pointwise(own_tokens * hidden, 3 + mask, 3 + (model.dropout ? 2 + mask : 0) + (model.linear_bias ? 1 : 0));
}

kernels::LinearKernels PieceContext::activation(double elements) const {
  const double inputs = model.gated_mlp ? 2 : 1;
  return pointwise(elements, inputs + 1, 2 * inputs + 1 + (model.linear_bias ? inputs : 0));
}

kernels::LinearKernels PieceContext::casts(double input_elements, double output_elements, bool fused) const {
  if (!hardware::is_eight_bit(recipe.dtype)) return {};
  // Each tensor is needed as it is and transposed. Unfused, it is first copied to pad it, and then read again.
  const double bytes = fused ? 2 : 3 * element + 2;
  return {.forward = timer.elementwise(input_elements * bytes),
          .input_gradient = timer.elementwise(output_elements * bytes)};
}

kernels::LinearKernels PieceContext::linear(const Linear& declared) const {
  double in = declared.in;
  double out = declared.out;
  if (declared.parallel == Linear::Parallel::whole) return timer.linear(own_tokens, in, out, declared.narrow);
  const bool by_column = declared.parallel == Linear::Parallel::column;
  (by_column ? out : in) /= degrees.tp;
  kernels::LinearKernels kernels = timer.linear(tokens, in, out, declared.narrow);
  if (!declared.narrow) return kernels;
  // The side that is not split is cast where sequence parallelism has split the tokens.
  return kernels += casts((by_column ? own_tokens : tokens) * in, (by_column ? tokens : own_tokens) * out, true);
}

double PieceContext::edge_bytes() const {
  return own_tokens * hidden * (element + input_element + (model.dropout ? 1 : 0));
}

void PieceContext::send(const kernels::Message& message, double lead, double slack) const {
  recorder.send(message, transfer_of(message), lead, slack);
}

// An 8-bit GEMM's input is cast before it is gathered.
kernels::Message PieceContext::gather_for(const ParallelBlock& block) const {
  const double bytes = block.component == kernels::Component::loss ? element : input_element;
  return {kernels::Collective::all_gather, parallel::Group::tp, tokens * hidden * bytes};
}

kernels::Message PieceContext::sum_of_outputs() const {
  return tp_message(options.sequence_parallel ? kernels::Collective::reduce_scatter : kernels::Collective::all_reduce);
}

// With tp_overlap a GEMM runs in tp slices, and all but one of them have a transfer beside them.
double PieceContext::pipelined_with(const kernels::Message& message, const kernels::Kernels& gemm) const {
  if (!options.tp_overlap) return 0;
  return hidden_seconds(message, gemm.seconds * (degrees.tp - 1) / degrees.tp, recipe.profile.tp_overlap_cost);
}

// The collectives here follow Megatron's tensor_parallel/layers.py. A block's norm is listed after its gather, and its
// residual before its reduction, so that the block is one compute event.
void PieceContext::enter_forward(const ParallelBlock& block) const {
  recorder.begin(block.component);
  if (options.sequence_parallel) {
    const kernels::Message gather = gather_for(block);
    send(gather, 0, pipelined_with(gather, block.column.forward));
  }
  recorder.compute(block.before.forward + block.column.forward);
}

void PieceContext::leave_forward(const ParallelBlock& block) const {
  recorder.compute(block.row.forward + block.after.forward);
  const kernels::Message sum = sum_of_outputs();
  send(sum, pipelined_with(sum, block.row.forward));
}

void PieceContext::enter_backward(const ParallelBlock& block) const {
  recorder.begin(block.component);
  if (options.sequence_parallel) {
    const kernels::Message gather = gather_for(block);
    send(gather, 0, pipelined_with(gather, block.row.input_gradient));
  }
  recorder.compute(backward_of(block.after) + backward_of(block.row));
}

void PieceContext::leave_backward(const ParallelBlock& block) const {
  recorder.compute(backward_of(block.column) + backward_of(block.before));
  const kernels::Message sum = sum_of_outputs();
  if (options.defers_weight_gradients) return send(sum);

  // The saved input is gathered beside the input gradient, and that gradient is summed beside the weight gradient.
  const double cost = recipe.profile.tp_overlap_cost;
  double lead = hidden_seconds(sum, block.column.weight_gradient.seconds, cost);
  if (options.sequence_parallel) {
    const kernels::Message gather = gather_for(block);
    lead += hidden_seconds(gather, block.column.input_gradient.seconds, cost);
    send(gather, lead);
    lead = std::max(0.0, lead - transfer_of(gather).seconds);
  }
  send(sum, lead);
}

void PieceContext::deferred_weight_gradients(const ParallelBlock& block) const {
  recorder.begin(schedules::Pass::weight_gradient, kernels::Phase::weight_gradient, block.component);
  if (options.sequence_parallel) {
    const kernels::Message gather = gather_for(block);
    send(gather, 0, hidden_seconds(gather, block.row.weight_gradient.seconds, recipe.profile.tp_overlap_cost));
  }
  recorder.compute(block.row.weight_gradient + block.column.weight_gradient + block.before.weight_gradient);
}

}  // namespace ranksweep::layers
