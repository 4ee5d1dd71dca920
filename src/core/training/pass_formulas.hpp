// The steps of timing a plan's passes that serve any Number.
#pragma once

#include "core/training/passes.hpp"
#include "core/training/stalls.hpp"

namespace ranksweep::training {

template <typename Number>
void time_microbatches(const PipelinePlan& plan, const OptionsOfPoints<Number>& options, Passes<Number>& passes) {
  passes.clocks.resize(std::max(passes.clocks.size(), static_cast<std::size_t>(plan.grid->lanes()) * plan.pp()));
  auto clock = passes.clocks.begin();
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    GroupPasses<Number>& own = passes.groups[index];
    MicrobatchTimer<Number>::time(plan, plan.groups[index], own.pieces, options, own.microbatch);
    for (int stage = 0; stage < plan.groups[index].count; ++stage) (clock++)->seconds = &own.microbatch.seconds;
  }
}

template <typename Number>
bool has_long_end(const PipelinePlan& plan, const Passes<Number>& passes) {
  return has_long_end(plan, passes.groups.front().microbatch.seconds,
                      passes.groups[plan.groups.size() - 1].microbatch.seconds);
}

template <typename Number>
void take_clocks(const PipelinePlan& plan, Passes<Number>& passes) {
  auto clock = passes.clocks.begin();
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    GroupPasses<Number>& own = passes.groups[index];
    own.microbatches = passes.lane_microbatches[plan.groups[index].lane] / plan.method->copies;
    own.start = clock->start;
    own.end = Number{};
    for (int stage = 0; stage < plan.groups[index].count; ++stage) own.end = larger(own.end, (clock++)->end);
  }
}

template <typename Number>
void fill_from_closed_form(const PipelinePlan& plan, Passes<Number>& passes) {
  for (std::size_t index = 0; index < plan.groups.size(); ++index) {
    const StageGroup& group = plan.groups[index];
    GroupPasses<Number>& own = passes.groups[index];
    own.memory = looped_pass_memory(plan, group, group.first, own.microbatches, own.pieces);
    own.leading_rounds = own.trailing_rounds = plan.round();
  }
}

}  // namespace ranksweep::training
