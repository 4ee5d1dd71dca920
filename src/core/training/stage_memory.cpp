// The memory of one GPU of a pipeline stage.
#include "core/training/stage_group.hpp"

namespace ranksweep::training {
namespace {

// Of a microbatch's activations, the share that a deferred weight gradient still needs: inputs and output gradients.
constexpr double kDeferredShare = 0.6;

double kept_by_layers(const PieceMix& mix, const PieceCosts& pieces) {
  double bytes = 0;
  for (const model::Piece piece : {model::Piece::dense_layer, model::Piece::expert_layer}) {
    bytes += mix[index_of(piece)] * pieces[index_of(piece)].kept_bytes;
  }
  return bytes;
}

}  // namespace

// Adam's two moments, a master weight unless the weights are fp32, and Megatron's fp32 copy of 16-bit gradients.
double optimizer_bytes(const parallel::Training& training) {
  const bool copies_gradients =
      hardware::stored_bytes(training.grad_dtype) < 4 && training.stack != hardware::Stack::pytorch_fsdp;
  return 8 + (training.dtype == hardware::Dtype::fp32 ? 0 : 4) + (copies_gradients ? 4 : 0);
}

MemoryBreakdown state_memory(const GridCosts& grid, const parallel::Layout& layout, const StageGroup& group) {
  const parallel::Training& training = *grid.setting.training;
  const model::Model& model = *grid.setting.model;
  const PoolRoutes& routes = grid.routes[group.site.pool];
  const double element = hardware::stored_bytes(training.dtype);
  const double gradient = hardware::stored_bytes(training.grad_dtype);
  double dense = 0;
  double expert = 0;
  double in_layers = 0;
  double largest = 0;
  double scratch = 0;
  for (std::size_t piece = 0; piece < group.all.size(); ++piece) {
    const double count = group.all[piece];
    if (count == 0) continue;
    const ParameterCounts& each = grid.parameters()[piece];
    dense += count * each.dense;
    expert += count * each.expert;
    largest = std::max(largest, each.total());
    if (is_layer(static_cast<model::Piece>(piece))) in_layers += count * each.total();
    // Transformer Engine hands autograd a stand-in gradient for each shape of weight, although the real one is added in
    // place.
    if (piece != index_of(model::Piece::embedding))
      scratch += each.dense + (each.expert > 0 ? each.expert * layout.ep / model.experts : 0);
  }
  const double whole = dense + expert;
  const double shard = layout.zero == 0 ? whole : dense / routes.dp.members() + expert / routes.expert_dp.members();
  MemoryBreakdown memory;
  // Eight-bit training also caches each layer's weights in 8 bits, as they are and transposed.
  memory.weights = layout.zero == 3 ? element * shard
                                    : element * whole + (hardware::is_eight_bit(training.dtype) ? 2 * in_layers : 0);
  memory.gradients = gradient * (layout.zero >= 2 ? shard : whole);
  memory.optimizer = optimizer_bytes(training) * shard;
  memory.buffers = training.stack == hardware::Stack::megatron_core ? element * scratch : 0;
  // The piece in hand has whole gradients, and with ZeRO 3 it and the next have whole weights.
  if (layout.zero >= 2) memory.buffers += largest * (gradient + (layout.zero == 3 ? 2 * element : 0));
  return memory;
}

double chunks_in_flight(const parallel::Layout& layout, int stage, int microbatches) {
  if (layout.schedule == parallel::Schedule::gpipe) return microbatches;
  const int ahead =
      std::min(parallel::forwards_ahead(layout.schedule, layout.pp, layout.vpp, stage), microbatches * layout.vpp);
  if (layout.schedule == parallel::Schedule::one_f_one_b) return ahead;
  return ahead + kDeferredShare * std::min(parallel::weight_gradient_lag(layout.schedule, stage), microbatches - ahead);
}

PassMemory pass_memory(const parallel::Layout& layout, const StageGroup& group, int stage, int microbatches,
                       const PieceCosts& pieces) {
  PassMemory memory;
  const double chunks = chunks_in_flight(layout, stage, microbatches);
  const double per_microbatch = kept_by_layers(group.all, pieces);
  if (layout.vpp == 1) {
    memory.activations = chunks * per_microbatch;
  } else {
    const double beyond = chunks - layout.pp * layout.vpp;
    memory.activations = layout.pp * per_microbatch +
                         beyond * kept_by_layers(beyond > 0 ? group.widest_chunk : group.last_chunk, pieces);
  }
  const double at_ends = layout.vpp == 1 ? chunks : 1;
  memory.activations +=
      at_ends * group.has(model::Piece::embedding) * pieces[index_of(model::Piece::embedding)].kept_bytes;
  // The logits are gone by the time that the layers' backward passes need room.
  double working = 0;
  for (const model::Piece piece : {model::Piece::dense_layer, model::Piece::expert_layer}) {
    if (group.has(piece) > 0) working = std::max(working, pieces[index_of(piece)].working_bytes);
  }
  if (group.has(model::Piece::head) > 0) {
    const PieceCost& head = pieces[index_of(model::Piece::head)];
    working = (at_ends - 1) * head.kept_bytes + std::max(working, head.kept_bytes + head.working_bytes);
  }
  memory.buffers = working;
  return memory;
}

}  // namespace ranksweep::training
