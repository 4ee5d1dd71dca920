// The pipeline schedules. Each is defined in a file of its own.
#pragma once

#include "core/schedules/method.hpp"

namespace ranksweep::schedules {

enum class Schedule : std::uint8_t { one_f_one_b, gpipe, zb_1p, zb_2p, zb_v, dualpipe, dualpipe_v };
constexpr std::array<std::string_view, 7> names_of(Schedule /*tag*/) {
  return {"1f1b", "gpipe", "zb-1p", "zb-2p", "zb-v", "dualpipe", "dualpipe-v"};
}

extern const Method kOneFOneB, kGpipe, kZb1p, kZb2p, kZbV, kDualPipe, kDualPipeV;
inline constexpr std::array kMethods = {&kOneFOneB, &kGpipe, &kZb1p, &kZb2p, &kZbV, &kDualPipe, &kDualPipeV};
static_assert(kMethods.size() == kCountOf<Schedule>);

inline const Method& method_of(Schedule schedule) { return *kMethods[index_of(schedule)]; }

}  // namespace ranksweep::schedules
