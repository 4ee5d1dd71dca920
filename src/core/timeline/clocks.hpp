// The first pass's inner loops, each over many ranks or channels at once. Times are whole nanoseconds in doubles.
#pragma once

#include <cstdint>

#include "core/timeline/wiring.hpp"

namespace ranksweep::timeline {

// times[i] += the jittered duration of nanos * factors[i]
void add_durations(double* times, int count, double nanos, const double* factors, double jitter,
                   const std::uint32_t* keys, std::uint32_t counter);

// ready[i] = max(clocks[i] - lead, floors[i])
void find_ready(double* ready, int count, const double* clocks, double lead, const double* floors);

// Raises each channel's value to the largest among its members' `by_slot`.
void raise_to_members(const Team& team, const double* by_slot, double* by_channel);

// Copies each channel's value to its members.
void spread_to_members(const Team& team, const double* by_channel, double* by_slot);

// clocks[i] = max(clocks[i], ends[i] - slack)
void wait_for(double* clocks, int count, const double* ends, double slack);

}  // namespace ranksweep::timeline
