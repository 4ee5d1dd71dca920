#include "core/model/model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/model/parameters.hpp"

namespace ranksweep::model {
namespace {

constexpr int kGpt2Vocab = 50257;
constexpr int kLlama2Vocab = 32000;
constexpr int kUsualSeqLen = 2048;

// Widths of the GPT-3, Megatron and Llama series and their neighbours. All of them shard well.
constexpr std::array kUsualWidths = {256,  512,  768,   1024,  1536,  2048,  2560,  3072,  4096,  5120,  6144,
                                     7168, 8192, 10240, 12288, 14336, 16384, 20480, 24576, 28672, 32768, 49152};

// Those series have about 128 units of width a layer, and fewer when they are small.
double usual_layers(int hidden) { return hidden < 2048 ? hidden / 56.0 : hidden / 120.0 + 4; }

Model sized(const Model& traits, int hidden, int layers) {
  Model model = traits;
  model.hidden = hidden;
  model.layers = layers;
  if (model.heads == 0)
    model.heads = std::max(1, hidden / (model.head_dim > 0 ? model.head_dim : hidden < 2048 ? 64 : 128));
  fill_defaults(model);
  return model;
}

int layers_for(const Model& traits, int hidden, double parameters) {
  const int least = traits.dense_layers + 1;
  const double base = count_parameters(sized(traits, hidden, least), kUsualSeqLen);
  const double each = count_parameters(sized(traits, hidden, least + 1), kUsualSeqLen) - base;
  const double exact = std::clamp(least + (parameters - base) / each, 1.0, 4096.0);
  const int multiple = exact >= 64 ? 8 : exact >= 32 ? 4 : exact >= 12 ? 2 : 1;  // so that pipelines divide it
  return std::max(least, static_cast<int>(std::lround(exact / multiple)) * multiple);
}

}  // namespace

Model model_of_family(Family family) {
  Model model;
  model.family = family;
  if (family == Family::llama) {
    model.gated_mlp = true;
    model.tied_embeddings = model.qkv_bias = model.linear_bias = model.dropout = false;
    model.norm = Norm::rms;
    model.positions = Positions::rotary;
  }
  return model;
}

void fill_defaults(Model& model) {
  if (model.vocab == 0) model.vocab = model.family == Family::llama ? kLlama2Vocab : kGpt2Vocab;
  if (model.ffn == 0) model.ffn = model.gated_mlp ? std::max(1, 8 * model.hidden / 3 / 64) * 64 : 4 * model.hidden;
  if (model.kv_heads == 0) model.kv_heads = model.heads;
  if (model.head_dim == 0 && model.heads > 0 && model.hidden % model.heads == 0) {
    model.head_dim = model.hidden / model.heads;
  }
  if (model.has_experts()) {
    if (model.top_k == 0) model.top_k = std::min(2, model.experts);
    if (model.expert_ffn == 0) model.expert_ffn = model.ffn;
  }
}

Model conventional_model(const Model& traits, double parameters) {
  Model best;
  double least_miss = std::numeric_limits<double>::infinity();
  for (const int usual_width : kUsualWidths) {
    const int hidden = traits.hidden > 0 ? traits.hidden : usual_width;
    const Model model =
        sized(traits, hidden, traits.layers > 0 ? traits.layers : layers_for(traits, hidden, parameters));
    // Missing the size by 5% counts as much as missing the usual depth by 20%.
    const double miss = 4 * std::abs(std::log(count_parameters(model, kUsualSeqLen) / parameters)) +
                        std::abs(std::log(model.layers / usual_layers(hidden))) + (model.head_dim == 0 ? 100 : 0);
    if (miss < least_miss) {
      least_miss = miss;
      best = model;
    }
  }
  return best;
}

}  // namespace ranksweep::model
