// Every function here is flattened. A file for wider registers then has no copy of an inline function that other files
// share, which the linker might choose for a processor that lacks them.
#pragma once

#include "core/training/packs.hpp"
#include "core/training/pass_formulas.hpp"
#include "core/training/step_formulas.hpp"

namespace ranksweep::training {

template <typename Pack>
class PacksOf final : public Packs {
 public:
  [[gnu::flatten]] PacksOf() { passes_.lane_microbatches.resize(1); }
  PacksOf(const PacksOf&) = delete;
  PacksOf& operator=(const PacksOf&) = delete;
  [[gnu::flatten]] ~PacksOf() override = default;

  std::size_t width() const override { return kWidth<Pack>; }

  [[gnu::flatten]] void take_points(Options options, std::span<const layers::PieceCosts* const> pieces) override {
    count_ = options.size();
    PerPoint<Pack, const parallel::LayerOptions*> own_options{};
    PerPoint<Pack, const layers::PieceCosts*> own_pieces{};
    // Spare elements repeat the last point.
    for (std::size_t point = 0; point < kWidth<Pack>; ++point) {
      own_options[point] = &options[std::min(point, count_ - 1)];
      own_pieces[point] = pieces[std::min(point, count_ - 1)];
    }
    options_ = OptionsOfPoints<Pack>::of(own_options);
    for (model::Piece piece = 0; piece < pieces[0]->size(); ++piece) pieces_[piece].take(own_pieces, piece);
  }

  [[gnu::flatten]] bool time_passes(const PipelinePlan& plan) override {
    passes_.groups.resize(std::max(passes_.groups.size(), plan.groups.size()));
    for (std::size_t index = 0; index < plan.groups.size(); ++index) passes_.groups[index].pieces = {pieces_.data()};
    time_microbatches(plan, options_, passes_);
    if (has_long_end(plan, passes_)) return false;
    const int microbatches = passes_.lane_microbatches[0] = plan.microbatches_of_one_lane();
    schedules::ClosedForm<Pack>::time(*plan.method->closed_form, plan.shape(microbatches), passes_.clocks.data());
    take_clocks(plan, passes_);
    fill_from_closed_form(plan, passes_);
    return true;
  }

  [[gnu::flatten]] void estimate_step(const PipelinePlan& plan, const StatePlan& state, Estimate* estimates,
                                      std::size_t stride) const override {
    estimate_on_devices(plan, state, passes_, options_, estimates, count_, stride);
  }

 private:
  std::size_t count_ = 0;
  OptionsOfPoints<Pack> options_;
  model::PerPiece<PackedPiece<Pack>> pieces_;
  Passes<Pack> passes_;
};

}  // namespace ranksweep::training
