// Mamba-2 (Dao and Gu, 2024), as in Megatron's ssm/mamba_mixer.py.
#include "core/layers/recurrent.hpp"
#include "core/model/model_keys.hpp"

namespace ranksweep::layers {
namespace {

constexpr Rule kGroupsDivideMambaHeads{
    "groups_divide_mamba_heads",
    "mamba_groups must divide the Mamba heads, which are 2 x hidden / mamba_head_dim unless given",
    "mamba_groups mamba_heads mamba_head_dim hidden"};
constexpr Rule kTpDividesMambaGroups{"tp_divides_mamba_groups", "tp must divide mamba_groups", "tp mamba_groups"};
constexpr Rule kCpSuitsMamba{"cp_suits_mamba",
                             "tp x cp must divide the Mamba heads, and be a divisor or a multiple of mamba_groups",
                             "tp cp mamba_heads mamba_groups"};

constexpr int kMambaChunk = 128;

std::int64_t mamba_heads(const model::Model& model) {
  return model.mamba_heads > 0 ? model.mamba_heads : std::max(1, 2 * model.hidden / model.mamba_head_dim);
}

// A chunk scores its tokens against each other once for each group, and mixes the values with those scores. Each token
// also writes to the state and reads it.
RecurrentShape mamba_shape(const model::Model& model) {
  const std::int64_t values = mamba_heads(model) * model.mamba_head_dim;
  const std::int64_t keys = std::int64_t{model.mamba_groups} * model.mamba_state_dim;
  const std::int64_t state = values * model.mamba_state_dim;
  return {.scanned = values + 2 * keys,
          .values = values,
          .rates = mamba_heads(model),
          .state = state,
          .chunk = kMambaChunk,
          .chunk_products = 1.0 * kMambaChunk * (keys + values) + 2.0 * state};
}

void list_mamba_weights(const model::Model& model, WeightList& weights) {
  const RecurrentShape shape = mamba_shape(model);
  weights.add_norm(model.hidden);
  weights.add_linear(shape.input(model));
  weights.add_split(shape.scanned * (kConvolutionTaps + 1));  // with a bias
  weights.add_split(3 * mamba_heads(model));                  // the step's bias, the decay and the skip
  weights.add_split(shape.values);                            // the gated norm
  weights.add_linear(shape.output(model));
}

std::unique_ptr<BlockWork> mamba_work(const PieceContext& context) {
  return recurrent_work(context, mamba_shape(context.model));
}

double mamba_products(const model::Model& model, int /*seq_len*/) { return 2.0 * mamba_shape(model).state; }

std::vector<Field<model::Model>> mamba_keys() {
  using model::Model;
  return {model::size_key<&Model::mamba_heads>("mamba_heads", 0, model::kMostHeads,
                                               "Heads of a Mamba layer; 0: twice the hidden width in all"),
          model::size_key<&Model::mamba_head_dim>("mamba_head_dim", 1, model::kMostHeadDim, "Width of a Mamba head"),
          model::size_key<&Model::mamba_state_dim>("mamba_state_dim", 1, model::kMostHeadDim,
                                                   "State for each of its channels"),
          model::size_key<&Model::mamba_groups>("mamba_groups", 1, model::kMostHeads,
                                                "Groups of Mamba heads that share B and C")};
}

const Rule* check_mamba(const model::Model& model) {
  return mamba_heads(model) % model.mamba_groups != 0 ? &kGroupsDivideMambaHeads : nullptr;
}

const Rule* check_mamba_on_tp(const model::Model& model, int tp) {
  return model.mamba_groups % tp != 0 ? &kTpDividesMambaGroups : nullptr;
}

const Rule* check_mamba_on_cp(const model::Model& model, const parallel::LayerFacts& facts,
                              const parallel::LayerOptions& /*options*/) {
  const int ranks = facts.tp * facts.cp;
  const bool suits_groups = model.mamba_groups % ranks == 0 || ranks % model.mamba_groups == 0;
  return suits_groups && mamba_heads(model) % ranks == 0 ? nullptr : &kCpSuitsMamba;
}

}  // namespace

extern constinit const BlockKind kMamba{.list_weights = list_mamba_weights,
                                        .work = mamba_work,
                                        .other_products = mamba_products,
                                        .keys = mamba_keys,
                                        .check_shape = check_mamba,
                                        .check_tp = check_mamba_on_tp,
                                        .check_layer_options = check_mamba_on_cp};

}  // namespace ranksweep::layers
