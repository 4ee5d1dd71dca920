#include "core/layers/sizing.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/layers/parameters.hpp"

namespace ranksweep::layers {
namespace {

constexpr int kUsualSeqLen = 2048;

// Widths of the GPT-3, Megatron and Llama series and their neighbours. All of them shard well.
constexpr std::array kUsualWidths = {256,  512,  768,   1024,  1536,  2048,  2560,  3072,  4096,  5120,  6144,
                                     7168, 8192, 10240, 12288, 14336, 16384, 20480, 24576, 28672, 32768, 49152};

// Those series have about 128 units of width a layer, and fewer when they are small.
double usual_layers(int hidden) { return hidden < 2048 ? hidden / 56.0 : hidden / 120.0 + 4; }

model::Model sized(const model::Model& traits, int hidden, int layers) {
  model::Model model = traits;
  model.hidden = hidden;
  model.layers = layers;
  if (model.heads == 0)
    model.heads = std::max(1, hidden / (model.head_dim > 0 ? model.head_dim : hidden < 2048 ? 64 : 128));
  model::fill_defaults(model);
  return model;
}

int layers_for(const model::Model& traits, int hidden, double parameters) {
  const int least = traits.dense_layers + 1;
  const double base = count_parameters(sized(traits, hidden, least), kUsualSeqLen);
  const double each = count_parameters(sized(traits, hidden, least + 1), kUsualSeqLen) - base;
  const double exact = std::clamp(least + (parameters - base) / each, 1.0, 4096.0);
  const int multiple = exact >= 64 ? 8 : exact >= 32 ? 4 : exact >= 12 ? 2 : 1;  // so that pipelines divide it
  return std::max(least, static_cast<int>(std::lround(exact / multiple)) * multiple);
}

}  // namespace

model::Model conventional_model(const model::Model& traits, double parameters) {
  model::Model best;
  double least_miss = std::numeric_limits<double>::infinity();
  for (const int usual_width : kUsualWidths) {
    const int hidden = traits.hidden > 0 ? traits.hidden : usual_width;
    const model::Model model =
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

}  // namespace ranksweep::layers
