#include "core/layers/recurrent.hpp"

namespace ranksweep::layers {
namespace {

// The scan is a kernel each for the decays, the chunks' states, their passing on, the scores and the outputs.
constexpr double kScanLaunches = 5;
// Each chunk's state is written in fp32, read and written as it is passed on, and read for the outputs.
constexpr double kStateBytes = 4 * 4;
// The backward pass computes the states again, besides two gradients of every product.
constexpr double kScanBackward = 3;

class RecurrentWork final : public BlockWork {
 public:
  RecurrentWork(const PieceContext& context, const RecurrentShape& shape) : context_(context) {
    const double share = context.tokens / context.degrees.tp;
    const double scanned = share * shape.scanned;
    const double values = share * shape.values;
    input_bytes_ = share * shape.input(context.model).out * context.element;
    output_bytes_ = values * context.element;

    const double scan_bytes =
        (2 * scanned + values) * context.element + share * shape.state / shape.chunk * kStateBytes;
    const kernels::Kernels scan = context.timer.scan(2 * share * shape.chunk_products, scan_bytes, kScanLaunches);
    block_.before = context.norm(context.own_tokens * context.hidden);
    block_.column = context.linear(shape.input(context.model));
    block_.core = context.pointwise(scanned, 2, 4);
    block_.core += {.forward = scan, .input_gradient = kScanBackward * scan};
    block_.row = context.pointwise(values, 3, 6);  // the gated norm
    block_.row += context.linear(shape.output(context.model));
    block_.after = context.residual();
    saved = context.saved_at_edge(shape.input(context.model));
    saved += context.saved(input_bytes_, false);
    saved += context.saved(
        scanned * context.element + output_bytes_ + values * context.saved_input_element(shape.output(context.model)),
        context.recomputes_per_op());
    working_bytes = input_bytes_ + share * shape.state / shape.chunk * 2 * sizeof(float);
  }

  void forward() const override {
    context_.enter_forward(block_);
    exchange(input_bytes_);
    context_.recorder.compute(block_.core.forward);
    exchange(output_bytes_);
    context_.leave_forward(block_);
  }

  void recompute() const override { context_.recompute_edge(block_, block_.core.forward + block_.row.forward); }

  void backward() const override {
    context_.enter_backward(block_);
    exchange(output_bytes_);
    context_.recorder.compute(block_.core.input_gradient);
    exchange(input_bytes_);
    context_.leave_backward(block_);
  }

  void deferred_weight_gradients() const override { context_.deferred_weight_gradients(block_); }

  kernels::LinearKernels all_kernels() const override { return block_.all(); }

 private:
  // A scan needs the whole sequence, so context-parallel ranks trade tokens for heads, whatever `cp_comm` is.
  void exchange(double bytes) const { context_.send({kernels::Collective::all_to_all, parallel::Group::cp, bytes}); }

  const PieceContext& context_;
  ParallelBlock block_{kernels::Component::attention};
  double input_bytes_;
  double output_bytes_;
};

}  // namespace

std::unique_ptr<BlockWork> recurrent_work(const PieceContext& context, const RecurrentShape& shape) {
  return std::make_unique<RecurrentWork>(context, shape);
}

}  // namespace ranksweep::layers
