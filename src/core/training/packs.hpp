// Evaluates the points of one plan side by side, in the widest vector registers that the processor has. Every width
// gives the bits that a point gets alone.
#pragma once

#include <memory>
#include <span>

#include "core/training/step_time.hpp"

namespace ranksweep::training {

class Packs {
 public:
  using Options = std::span<const parallel::LayerOptions>;

  // Those that this build and this processor have, the widest last.
  static std::vector<std::size_t> widths();
  static std::unique_ptr<Packs> of_width(std::size_t width);
  // Whether the plan's points may be packed, if they offload nothing.
  static bool serve(const PipelinePlan& plan);

  Packs();
  Packs(const Packs&) = delete;
  Packs& operator=(const Packs&) = delete;
  virtual ~Packs();

  virtual std::size_t width() const = 0;
  // At most `width()` points, with the pieces of each. They last while the grid does.
  virtual void take_points(Options options, std::span<const layers::PieceCosts* const> pieces) = 0;
  // False when one of the points turns out to need its tasks run, and they must be taken one by one.
  virtual bool time_passes(const PipelinePlan& plan) = 0;
  // The estimates are `stride` apart.
  virtual void estimate_step(const PipelinePlan& plan, const StatePlan& state, Estimate* estimates,
                             std::size_t stride) const = 0;
};

// Each is in a file that is compiled for those instructions.
Packs* new_avx2_packs();
Packs* new_avx512_packs();

}  // namespace ranksweep::training
