// The layers that are recomputed or offloaded whole. Those are taken in turn from the start of each chunk, first chunk
// first. That is Megatron's "block" method where each chunk gets as many, and it relieves the fullest stages first.
#pragma once

#include "core/layers/pieces.hpp"

namespace ranksweep::training {

// Its bits say whether a layer is recomputed, and whether it is offloaded.
using Treatment = std::uint8_t;
inline constexpr Treatment kRecomputed = 1;
inline constexpr Treatment kOffloaded = 2;
inline constexpr Treatment kTreatments = 4;

template <typename T>
using PerTreatment = std::array<T, kTreatments>;

struct TreatedLayers {
  int recomputed = 0;
  int offloaded = 0;

  bool any() const { return recomputed > 0 || offloaded > 0; }
  bool operator==(const TreatedLayers&) const = default;
};

// One for each layer of the chunks, which are those of one copy of the model.
void treat_layers(TreatedLayers wanted, std::span<const int> chunk_layers, std::vector<Treatment>& treatments);

// Without the waits for the host, since a layer's copies also run beside the stage's other layers of its kind.
layers::PieceOptions treated_options(layers::PieceOptions options, Treatment treatment);

// For a bound on layers of which some have a treatment: with these options none takes longer than it does.
inline parallel::LayerOptions without_modules(parallel::LayerOptions options) {
  options.recompute_modules = {};
  options.offload_modules = {};
  return options;
}

// Adds a share of `cost` to a mean over layers or passes that differ.
void add_to_mean(layers::PieceCost& mean, double share, const layers::PieceCost& cost);

}  // namespace ranksweep::training
