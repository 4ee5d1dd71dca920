#include "core/layers/mtp.hpp"

namespace ranksweep::layers {
namespace {

constexpr int kMtpNorms = 3;

Linear joining_linear(const model::Model& model) {
  return {.parallel = Linear::Parallel::column,
          .in = std::int64_t{2} * model.hidden,
          .out = model.hidden,
          .in_mixer = false};
}

class MtpWork final : public BlockWork {
 public:
  explicit MtpWork(const PieceContext& context) : context_(context) {
    const double elements = context.own_tokens * context.hidden;
    const Linear joining = joining_linear(context.model);
    block_.before = context.pointwise(context.tokens * context.hidden, 2, 3);  // the lookup
    for (int norm = 0; norm < kMtpNorms; ++norm) block_.before += context.norm(elements);
    block_.column = context.linear(joining);
    saved = context.saved(elements * (kMtpNorms * context.element + 2 * context.saved_input_element(joining)), false);
  }

  // Each rank's columns are gathered, where a block would sum its outputs.
  void forward() const override {
    context_.enter_forward(block_);
    context_.send(context_.tp_message(kernels::Collective::all_gather));
  }

  void recompute() const override {}

  void backward() const override {
    context_.enter_backward(block_);
    context_.leave_backward(block_);
  }

  void deferred_weight_gradients() const override { context_.deferred_weight_gradients(block_); }
  kernels::LinearKernels all_kernels() const override { return block_.all(); }

 private:
  const PieceContext& context_;
  ParallelBlock block_{kernels::Component::embedding};
};

}  // namespace

void list_mtp_weights(const model::Model& model, WeightList& weights) {
  for (int norm = 0; norm < kMtpNorms; ++norm) weights.add_norm(model.hidden);
  weights.add_linear(joining_linear(model));
}

std::unique_ptr<BlockWork> mtp_work(const PieceContext& context) { return std::make_unique<MtpWork>(context); }

}  // namespace ranksweep::layers
