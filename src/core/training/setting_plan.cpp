#include "core/training/setting_plan.hpp"

#include <bit>

#include "core/layers/parameters.hpp"

namespace ranksweep::training {
namespace {

// log2, exact at powers of two and straight between them, so that every platform gives the same bits.
double doublings(int count) {
  const int whole = std::bit_width(static_cast<unsigned>(count)) - 1;
  return whole - 1 + 1.0 * count / (1 << whole);
}

}  // namespace

SettingPlan::SettingPlan(const parallel::Setting& setting, const model::LayerPattern& layer_pattern)
    : parallel::Setting(setting), pattern(&layer_pattern), main_layers(layer_pattern.layers_between(0, model->layers)) {
  double cluster_peak = 0;
  for (int index = 0; index < pools(); ++index) {
    const hardware::Device& device = pool(index).device;
    cluster_peak += pool(index).gpus * device.peak_for(training->dtype);
    peak_times[index] = {.flop = 1 / device.peak_for(training->dtype),
                         .memory_byte = 1 / device.memory_bandwidth,
                         .link_byte = 1 / device.link,
                         .network_byte = 1 / pool(index).network};
  }
  step_tokens = 1.0 * training->global_batch * training->seq_len;
  ideal_seconds = step_tokens * layers::model_flops_per_token(*model, *training) / cluster_peak;
  straggler_stretch = 1 + training->profile.straggler_loss * doublings(cluster->gpus());

  const model::FeedForward main = model->kind_of(model->layers - 1).feed_forward;
  for (model::Piece piece = model::kEmbedding + 1; piece < pattern->head(); ++piece) {
    if (pattern->kind_of(piece).feed_forward == main) continue;
    free_layers += main_layers[piece];
    main_layers[piece] = 0;
  }
}

}  // namespace ranksweep::training
