#include "core/training/treatments.hpp"

#include <numeric>

namespace ranksweep::training {

void treat_layers(TreatedLayers wanted, std::span<const int> chunk_layers, std::vector<Treatment>& treatments) {
  treatments.assign(std::reduce(chunk_layers.begin(), chunk_layers.end()), 0);
  for (int depth = 0, taken = 0; taken < std::max(wanted.recomputed, wanted.offloaded); ++depth) {
    int first = 0;
    for (const int layers : chunk_layers) {
      if (depth < layers) {
        treatments[first + depth] =
            (taken < wanted.recomputed ? kRecomputed : 0) | (taken < wanted.offloaded ? kOffloaded : 0);
        ++taken;
      }
      first += layers;
    }
  }
}

layers::PieceOptions treated_options(layers::PieceOptions options, Treatment treatment) {
  options.waits_for_copies = false;
  options.offloads_all = (treatment & kOffloaded) != 0;
  if ((treatment & kRecomputed) == 0) return options;
  options.recompute = parallel::Recompute::full;
  options.recompute_modules = {};
  return options;
}

void add_to_mean(layers::PieceCost& mean, double share, const layers::PieceCost& cost) {
  for (std::size_t pass = 0; pass < kCountOf<schedules::Pass>; ++pass) {
    mean.device[pass] += share * cost.device[pass];
    mean.host[pass] += share * cost.host[pass];
  }
  mean.load.add(share, cost.load);
  mean.kept_bytes += share * cost.kept_bytes;
  mean.working_bytes = std::max(mean.working_bytes, cost.working_bytes);
  mean.offloaded_bytes += share * cost.offloaded_bytes;
}

}  // namespace ranksweep::training
