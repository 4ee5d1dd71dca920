#include "core/layers/mlp.hpp"

namespace ranksweep::layers {
namespace {

void list_mlp_weights(const model::Model& model, WeightList& weights) {
  const MlpLinears linears(model, model.ffn);
  list_feed_forward_norms(model, weights);
  weights.add_linear(linears.up);
  weights.add_linear(linears.down);
}

std::unique_ptr<BlockWork> mlp_work(const PieceContext& context) {
  const MlpLinears linears(context.model, context.model.ffn);
  auto work = std::make_unique<MlpWork>(context, linears, context.recomputes(Recomputed::mlp));
  work->add_norms_and_residual(linears);
  return work;
}

const Rule* check_mlp_on_tp(const model::Model& model, int tp) {
  return model.ffn % tp != 0 ? &parallel::kTpDividesFfn : nullptr;
}

}  // namespace

extern constinit const BlockKind kMlp{.list_weights = list_mlp_weights, .work = mlp_work, .check_tp = check_mlp_on_tp};

void list_feed_forward_norms(const model::Model& model, WeightList& weights) {
  for (int norm = 1; norm < model.norms_per_layer; ++norm) weights.add_norm(model.hidden);
}

kernels::LinearKernels feed_forward_norms(const PieceContext& context) {
  kernels::LinearKernels kernels;
  for (int norm = 1; norm < context.model.norms_per_layer; ++norm) {
    kernels += context.norm(context.own_tokens * context.hidden);
  }
  return kernels;
}

SavedTensors saved_at_feed_forward_edge(const PieceContext& context, const Linear& first) {
  const double bytes = context.own_tokens * context.hidden * context.element;
  SavedTensors edge = context.saved_at_edge(first);
  edge += context.saved((context.model.norms_per_layer - 2) * bytes, context.recomputes_per_op());
  // The block's output is the last that per_op keeps, and only the compiler sees that nothing needs it.
  if (context.recomputes_per_op() && !context.recipe.compile) edge.kept += bytes;
  return edge;
}

MlpWork::MlpWork(const PieceContext& context, const MlpLinears& linears, bool is_recomputed)
    : context_(context), is_recomputed_(is_recomputed) {
  const double up = 1.0 * linears.up.out / context.degrees.tp;
  const double width = 1.0 * linears.down.in / context.degrees.tp;
  block_.column = context.linear(linears.up);
  block_.core = context.activation(context.tokens * width);
  block_.row = context.linear(linears.down);
  // Of the gate and the projection beside it, per_op keeps one.
  const double others = (up - width + (context.is_unfused() && context.model.gated_mlp ? width : 0)) * context.element +
                        width * context.saved_input_element(linears.down);
  saved = context.saved(context.tokens * width * context.element, is_recomputed);
  saved += context.saved(context.tokens * others, is_recomputed || context.recomputes_per_op());
  working_bytes = context.tokens * up * context.element;
}

void MlpWork::add_norms_and_residual(const MlpLinears& linears) {
  has_norms_ = true;
  block_.before = feed_forward_norms(context_);
  block_.after = context_.residual();
  saved += saved_at_feed_forward_edge(context_, linears.up);
}

void MlpWork::recompute() const {
  if (is_recomputed_) return forward();
  if (!has_norms_ && !context_.recomputes_per_op()) return;
  context_.recompute_edge(block_, (context_.model.gated_mlp ? 0.5 : 0) * block_.column.forward + block_.core.forward);
}

void MlpWork::forward() const {
  context_.enter_forward(block_);
  context_.recorder.compute(block_.core.forward);
  context_.leave_forward(block_);
}

void MlpWork::backward() const {
  context_.enter_backward(block_);
  context_.recorder.compute(context_.backward_of(block_.core));
  context_.leave_backward(block_);
}

}  // namespace ranksweep::layers
