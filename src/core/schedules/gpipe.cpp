// Every forward pass, then every backward pass (Huang et al., 2019).
#include "core/schedules/schedule.hpp"

namespace ranksweep::schedules {

constexpr Looping kGpipeOrder{.all_forwards_first = true};

constinit const Method kGpipe{
    .stage_of = looped_stage,
    .tasks = looped_tasks<kGpipeOrder>,
    .only_vpp = 1,
    .vpp_rule = &kVppNeeds1f1b,
    .closed_form = kGpipeOrder,
    .lower_bound = LowerBound{.chunks_in_flight = looped_chunks_in_flight<kGpipeOrder>, .has_bubble = true},
};

}  // namespace ranksweep::schedules
