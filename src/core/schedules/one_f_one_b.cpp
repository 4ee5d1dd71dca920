// One forward, one backward, and its interleaved form (Narayanan et al., 2021).
#include "core/schedules/schedule.hpp"

namespace ranksweep::schedules {

constexpr Looping kOneFOneBOrder;

constinit const Method kOneFOneB{
    .stage_of = looped_stage,
    .tasks = looped_tasks<kOneFOneBOrder>,
    .closed_form = kOneFOneBOrder,
    .lower_bound = LowerBound{.chunks_in_flight = looped_chunks_in_flight<kOneFOneBOrder>, .has_bubble = true},
};

}  // namespace ranksweep::schedules
