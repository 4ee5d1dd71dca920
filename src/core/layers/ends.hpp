// The embedding, and the head with its loss. `vocab` counts the rows of all ranks.
#pragma once

#include "core/layers/piece_context.hpp"

namespace ranksweep::layers {

// Megatron rounds the vocabulary up to a multiple of 128 times the tensor-parallel degree.
int padded_vocab(const model::Model& model, int tp);

void list_embedding_weights(const model::Model& model, int vocab, int tp, int seq_len, WeightList& weights);
// Without the output layer's own weights if it `shares_table` with an embedding on the same rank.
void list_head_weights(const model::Model& model, int vocab, bool shares_table, WeightList& weights);

void describe_embedding(const PieceContext& context, PieceCost& cost);
void describe_head(const PieceContext& context, bool beside_embedding, PieceCost& cost);

}  // namespace ranksweep::layers
