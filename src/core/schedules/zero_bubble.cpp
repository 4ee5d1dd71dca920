// ZB-H1 and ZB-H2 of Qi et al. (2024), which put off the weight gradients to fill the bubble with them.
#include "core/schedules/schedule.hpp"

namespace ranksweep::schedules {
namespace {

constexpr Looping kZb1pOrder{.ahead_per_later_stage = 1, .lag_per_earlier_stage = 1};
constexpr Looping kZb2pOrder{.ahead_per_later_stage = 2, .lag_per_earlier_stage = 2};

template <const Looping& Order>
constexpr Method zero_bubble() noexcept {
  return {.stage_of = looped_stage,
          .tasks = looped_tasks<Order>,
          .defers_weight_gradients = true,
          .only_vpp = 1,
          .vpp_rule = &kVppNeeds1f1b,
          .closed_form = Order,
          .lower_bound = LowerBound{.chunks_in_flight = looped_chunks_in_flight<Order>}};
}

}  // namespace

constinit const Method kZb1p = zero_bubble<kZb1pOrder>();
constinit const Method kZb2p = zero_bubble<kZb2pOrder>();

}  // namespace ranksweep::schedules
