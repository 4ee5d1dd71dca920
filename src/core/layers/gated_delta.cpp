// Linear attention by the gated delta rule (Yang et al., 2025), as in Megatron's ssm/gated_delta_net.
#include "core/layers/recurrent.hpp"
#include "core/model/model_keys.hpp"

namespace ranksweep::layers {
namespace {

constexpr Rule kLinearKeyHeadsDivideValueHeads{"linear_key_heads_divide_value_heads",
                                               "linear_key_heads must divide linear_value_heads",
                                               "linear_key_heads linear_value_heads"};
constexpr Rule kRanksDivideLinearHeads{"ranks_divide_linear_heads", "tp x cp must divide linear_key_heads",
                                       "tp cp linear_key_heads"};

constexpr int kDeltaChunk = 64;

// The state is read for the correction, written, and read for the output.
constexpr double kStateProducts = 3;

// Within a chunk, a value head has three products of the keys' width (two sets of scores, and the corrected keys) and
// two of the values' (the corrected values, and the output).
RecurrentShape delta_shape(const model::Model& model) {
  const std::int64_t heads = model.linear_value_heads;
  const std::int64_t keys = std::int64_t{model.linear_key_heads} * model.linear_key_head_dim;
  const std::int64_t values = heads * model.linear_value_head_dim;
  const std::int64_t state = values * model.linear_key_head_dim;
  const double in_chunk = 1.0 * kDeltaChunk * heads * (3 * model.linear_key_head_dim + 2 * model.linear_value_head_dim);
  return {.scanned = 2 * keys + values,
          .values = values,
          .rates = 2 * heads,
          .state = state,
          .chunk = kDeltaChunk,
          .chunk_products = in_chunk + kStateProducts * state};
}

void list_delta_weights(const model::Model& model, WeightList& weights) {
  const RecurrentShape shape = delta_shape(model);
  weights.add_norm(model.hidden);
  weights.add_linear(shape.input(model));
  weights.add_split(shape.scanned * kConvolutionTaps);
  weights.add_split(shape.rates);                                    // the step's bias and the decay
  weights.add({model.linear_value_head_dim, Sharding::replicated});  // the gated norm
  weights.add_linear(shape.output(model));
}

std::unique_ptr<BlockWork> delta_work(const PieceContext& context) {
  return recurrent_work(context, delta_shape(context.model));
}

double delta_products(const model::Model& model, int /*seq_len*/) { return kStateProducts * delta_shape(model).state; }

std::vector<Field<model::Model>> delta_keys() {
  using model::Model;
  return {model::size_key<&Model::linear_key_heads>("linear_key_heads", 1, model::kMostHeads,
                                                    "Query and key heads of a linear layer"),
          model::size_key<&Model::linear_value_heads>("linear_value_heads", 1, model::kMostHeads,
                                                      "Value heads of a linear layer"),
          model::size_key<&Model::linear_key_head_dim>("linear_key_head_dim", 1, model::kMostHeadDim,
                                                       "Width of a linear layer's key head"),
          model::size_key<&Model::linear_value_head_dim>("linear_value_head_dim", 1, model::kMostHeadDim,
                                                         "Width of a linear layer's value head")};
}

const Rule* check_delta(const model::Model& model) {
  return model.linear_value_heads % model.linear_key_heads != 0 ? &kLinearKeyHeadsDivideValueHeads : nullptr;
}

const Rule* check_delta_on_ranks(const model::Model& model, const parallel::LayerFacts& facts,
                                 const parallel::LayerOptions& /*options*/) {
  return model.linear_key_heads % (facts.tp * facts.cp) != 0 ? &kRanksDivideLinearHeads : nullptr;
}

}  // namespace

extern constinit const BlockKind kGatedDelta{.list_weights = list_delta_weights,
                                             .work = delta_work,
                                             .other_products = delta_products,
                                             .keys = delta_keys,
                                             .check_shape = check_delta,
                                             .check_layer_options = check_delta_on_ranks};

}  // namespace ranksweep::layers
