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
  auto work = std::make_unique<MlpWork>(context, MlpLinears(context.model, context.model.ffn));
  work->add_norms_and_residual();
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

double feed_forward_edge_bytes(const PieceContext& context) {
  const double elements = context.own_tokens * context.hidden;
  return context.edge_bytes() + (context.model.norms_per_layer - 2) * elements * context.element;
}

MlpWork::MlpWork(const PieceContext& context, const MlpLinears& linears) : context_(context) {
  const double up = 1.0 * linears.up.out / context.degrees.tp;
  const double width = 1.0 * linears.down.in / context.degrees.tp;
  block_.column = context.linear(linears.up);
  block_.core = context.activation(context.tokens * width);
  block_.row = context.linear(linears.down);
  kept_bytes = context.tokens * (up * context.element + width * context.input_element);
  working_bytes = context.tokens * up * context.element;
}

void MlpWork::add_norms_and_residual() {
  block_.before = feed_forward_norms(context_);
  block_.after = context_.residual();
  kept_bytes += feed_forward_edge_bytes(context_);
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
