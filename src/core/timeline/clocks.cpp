#include "core/timeline/clocks.hpp"

#include <algorithm>

#include "core/base/vectorised.hpp"
#include "core/timeline/variation.hpp"

namespace ranksweep::timeline {

RANKSWEEP_VECTORISED void add_durations(double* __restrict times, int count, double nanos, const double* factors,
                                        double jitter, const std::uint32_t* keys, std::uint32_t counter) {
  for (int index = 0; index < count; ++index) {
    times[index] += jittered(nanos * factors[index], jitter, keys[index], counter);
  }
}

RANKSWEEP_VECTORISED void find_ready(double* __restrict ready, int count, const double* clocks, double lead,
                                     const double* floors) {
  for (int index = 0; index < count; ++index) ready[index] = later_of(clocks[index] - lead, floors[index]);
}

RANKSWEEP_VECTORISED void raise_to_members(const Team& team, const double* by_slot, double* __restrict by_channel) {
  const int channels = team.channels;
  for (std::size_t member = 0; member < team.slots.size(); member += channels) {
    const int* slots = &team.slots[member];
    if (team.in_order) {
      const double* row = by_slot + slots[0];
      for (int index = 0; index < channels; ++index) by_channel[index] = later_of(by_channel[index], row[index]);
    } else {
      for (int index = 0; index < channels; ++index) {
        by_channel[index] = later_of(by_channel[index], by_slot[slots[index]]);
      }
    }
  }
}

RANKSWEEP_VECTORISED void spread_to_members(const Team& team, const double* by_channel, double* __restrict by_slot) {
  const int channels = team.channels;
  for (std::size_t member = 0; member < team.slots.size(); member += channels) {
    const int* slots = &team.slots[member];
    if (team.in_order) {
      std::copy_n(by_channel, channels, by_slot + slots[0]);
    } else {
      for (int index = 0; index < channels; ++index) by_slot[slots[index]] = by_channel[index];
    }
  }
}

RANKSWEEP_VECTORISED void wait_for(double* __restrict clocks, int count, const double* ends, double slack) {
  for (int index = 0; index < count; ++index) clocks[index] = later_of(clocks[index], ends[index] - slack);
}

}  // namespace ranksweep::timeline
