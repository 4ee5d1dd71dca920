// What a multi-token-prediction layer has beside a layer of the model (DeepSeek-AI, 2024; Megatron's
// transformer/multi_token_prediction.py). It embeds the next token, norms that and the hidden state, and projects the
// two to one. Its output gets a norm of its own, and goes through the model's head.
#pragma once

#include "core/layers/kinds.hpp"

namespace ranksweep::layers {

void list_mtp_weights(const model::Model& model, WeightList& weights);

std::unique_ptr<BlockWork> mtp_work(const PieceContext& context);

}  // namespace ranksweep::layers
