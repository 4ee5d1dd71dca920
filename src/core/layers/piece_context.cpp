#include "core/layers/piece_context.hpp"

namespace ranksweep::layers {

PieceContext::PieceContext(const PieceInputs& inputs, kernels::Recorder<schedules::Pass>& into)
    : model(inputs.model),
      device(inputs.hardware.device),
      recipe(inputs.hardware.recipe),
      degrees(inputs.grid.degrees),
      options(inputs.options),
      routes(inputs.routes),
      recorder(into),
      timer(device, recipe),
      element(hardware::stored_bytes(recipe.dtype)),
      input_element(recipe.is_narrow() ? parallel::narrow_format(recipe).bytes : element),
      hidden(model.hidden),
      tokens(1.0 * degrees.micro_batch * recipe.seq_len / degrees.cp),
      own_tokens(options.sequence_parallel ? tokens / degrees.tp : tokens),
      recomputed_(options.recompute_modules) {
  if (options.recompute == parallel::Recompute::selective) recomputed_.add(Recomputed::core_attn);
}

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

kernels::LinearKernels PieceContext::casts(double input_elements, double output_elements, bool pads) const {
  if (!recipe.is_narrow()) return {};
  const parallel::NarrowFormat format = parallel::narrow_format(recipe);
  // The compiler finds the scales in the kernel that makes the tensor. A copy to pad it reads and writes it.
  const int own_reads = recipe.compile ? std::min(1, format.wide_reads) : format.wide_reads;
  const int reads = pads ? std::max(1, own_reads) + 2 : own_reads;
  const double bytes = reads * element + format.copies(device.has_microscaling()) * format.bytes;
  const double launches = std::max(1, own_reads);
  const double traffic =
      recipe.profile.cast_traffic * (recipe.dtype == hardware::Dtype::fp4 ? recipe.profile.cast4_cost : 1);
  return {.forward = timer.streaming(input_elements * bytes, launches, traffic),
          .input_gradient = timer.streaming(output_elements * bytes, launches, traffic)};
}

kernels::LinearKernels PieceContext::adapters(const Linear& declared, double rows, double in, double out,
                                              double copies) const {
  const int rank = declared.adapter_rank(recipe);
  if (rank == 0) return {};
  // One side of the linear is split, and the adapter of the other side is split with it.
  const double split = declared.in * declared.out / (in * out);
  const double down_rank = declared.in == in ? rank / split : rank;
  const double up_rank = (declared.out == out ? recipe.lora_rank / split : recipe.lora_rank);
  kernels::LinearKernels kernels =
      timer.linear(rows, in, down_rank, false, copies) + timer.linear(rows, up_rank, out, false, copies);
  // Its output is added to the linear's, and so is its input's gradient.
  return kernels += {.forward = timer.elementwise(3 * copies * rows * out * element),
                     .input_gradient = timer.elementwise(3 * copies * rows * in * element)};
}

kernels::LinearKernels PieceContext::products(const Linear& declared, double rows, double in, double out,
                                              double copies) const {
  kernels::LinearKernels kernels = timer.linear(rows, in, out, declared.narrow, copies);
  if (recipe.has_adapters()) kernels.weight_gradient = {};
  if (!declared.narrow) return kernels;
  // Each pass unpacks an nf4 weight, and torchao casts one that was not gathered narrow.
  double prepared_bytes = 0;
  if (recipe.has_adapters() && recipe.frozen_dtype == parallel::FrozenDtype::nf4)
    prepared_bytes = parallel::kNf4Bytes + element;
  if (recipe.stack == hardware::Stack::torchtitan && recipe.is_narrow() && !recipe.fp8_parameters)
    prepared_bytes += 2 * element + input_element;
  if (prepared_bytes > 0) {
    const kernels::Kernels prepare = timer.elementwise(copies * in * out * prepared_bytes);
    kernels += {.forward = prepare, .input_gradient = prepare};
  }
  return recipe.has_adapters() ? kernels + adapters(declared, rows, in, out, copies) : kernels;
}

kernels::LinearKernels PieceContext::linear(const Linear& declared) const {
  double in = declared.in;
  double out = declared.out;
  if (declared.parallel == Linear::Parallel::whole) return products(declared, own_tokens, in, out);
  const bool by_column = declared.parallel == Linear::Parallel::column;
  (by_column ? out : in) /= degrees.tp;
  kernels::LinearKernels kernels = products(declared, tokens, in, out);
  if (!declared.narrow) return kernels;
  // The side that is not split is cast where sequence parallelism has split the tokens.
  return kernels += casts((by_column ? own_tokens : tokens) * in, (by_column ? tokens : own_tokens) * out, false);
}

SavedTensors PieceContext::saved(double bytes, bool is_rebuilt, std::optional<Offloaded> input_of) const {
  if (is_rebuilt) return {.rebuilt = bytes};
  return input_of && options.offload_modules.has(*input_of) ? SavedTensors{.offloaded = bytes}
                                                            : SavedTensors{.kept = bytes};
}

// Transformer Engine saves the input as it was cast, and torchao as it came.
double PieceContext::saved_input_element(const Linear& declared) const {
  if (recipe.has_adapters()) return declared.adapter_rank(recipe) > 0 ? element : 0;
  return recipe.stack == hardware::Stack::torchtitan ? element : input_element;
}

SavedTensors PieceContext::saved_at_edge(const Linear& first) const {
  using enum Offloaded;
  const double elements = own_tokens * hidden;
  const bool per_op = recomputes_per_op();
  // With per_op, a feed-forward block's input is kept only where it came out of a collective.
  SavedTensors edge =
      saved(elements * element, per_op && !first.in_mixer && degrees.tp == 1, first.in_mixer ? attn_norm : mlp_norm);
  edge += saved(elements * saved_input_element(first), per_op || recomputes(Recomputed::layernorm),
                first.in_mixer ? std::optional(qkv_linear) : std::nullopt);
  // Dropout's mask, and the fp32 copy of its input that an unfused norm makes.
  return edge += saved(elements * ((model.dropout ? 1 : 0) + (is_unfused() ? sizeof(float) : 0)), per_op);
}

void PieceContext::recompute_edge(const ParallelBlock& block, const kernels::Kernels& with_per_op) const {
  recorder.begin(block.component);
  if (recomputes_per_op()) {
    if (options.sequence_parallel) send(gather_input(block));
    recorder.compute(block.before.forward + with_per_op + block.after.forward);
  } else if (recomputes(Recomputed::layernorm)) {
    recorder.compute(norm(own_tokens * hidden).forward);
  }
}

void PieceContext::send(const kernels::Message& message, double lead, double slack) const {
  recorder.send(message, transfer_of(message), lead, slack);
}

// A narrow GEMM's input is cast before it is gathered.
kernels::Message PieceContext::gather_for(const ParallelBlock& block, double width) const {
  const double bytes = block.component == kernels::Component::loss ? element : input_element;
  return {.collective = kernels::Collective::all_gather,
          .bytes = tokens * width * bytes,
          .is_launched_by_gemm = options.tp_overlap};
}

kernels::Message PieceContext::sum_of(double width) const {
  return {
      .collective = options.sequence_parallel ? kernels::Collective::reduce_scatter : kernels::Collective::all_reduce,
      .bytes = tokens * width * element,
      .is_launched_by_gemm = options.tp_overlap};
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
    const kernels::Message gather = gather_input(block);
    send(gather, 0, pipelined_with(gather, block.column.forward));
  }
  recorder.compute(block.before.forward + block.column.forward);
}

void PieceContext::leave_forward(const ParallelBlock& block) const {
  recorder.compute(block.row.forward + block.after.forward);
  const kernels::Message sum = sum_of(hidden);
  send(sum, pipelined_with(sum, block.row.forward));
}

void PieceContext::enter_backward(const ParallelBlock& block) const {
  recorder.begin(block.component);
  if (options.sequence_parallel) {
    const kernels::Message gather = gather_for(block, hidden);
    send(gather, 0, pipelined_with(gather, block.row.input_gradient));
  }
  recorder.compute(backward_of(block.after) + backward_of(block.row));
}

void PieceContext::leave_backward(const ParallelBlock& block) const {
  recorder.compute(backward_of(block.column) + backward_of(block.before));
  const kernels::Message sum = sum_of(input_width(block));
  if (options.defers_weight_gradients) return send(sum);

  // The saved input is gathered beside the input gradient, and that gradient is summed beside the weight gradient.
  const double cost = recipe.profile.tp_overlap_cost;
  double lead = hidden_seconds(sum, block.column.weight_gradient.seconds, cost);
  if (options.sequence_parallel && block.column.weight_gradient.seconds > 0) {
    const kernels::Message gather = gather_input(block);
    lead += hidden_seconds(gather, block.column.input_gradient.seconds, cost);
    send(gather, lead);
    lead = std::max(0.0, lead - transfer_of(gather).seconds);
  }
  send(sum, lead);
}

void PieceContext::deferred_weight_gradients(const ParallelBlock& block) const {
  recorder.begin(schedules::Pass::weight_gradient, kernels::Phase::weight_gradient, block.component);
  if (options.sequence_parallel) {
    const kernels::Message gather = gather_input(block);
    send(gather, 0, hidden_seconds(gather, block.row.weight_gradient.seconds, recipe.profile.tp_overlap_cost));
  }
  recorder.compute(block.row.weight_gradient + block.column.weight_gradient + block.before.weight_gradient);
}

}  // namespace ranksweep::layers
