// Timings of single collectives and kernels, which pin the link and kernel curves.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/calibration/fit.hpp"
#include "core/kernels/activity.hpp"
#include "io/tables/text_table.hpp"

namespace ranksweep::calibration {

// What the user says of the timings, for what their files leave out. Either may be empty.
struct TimingHints {
  std::optional<hardware::Pool> pool;
  std::string collective;
};

std::optional<kernels::Collective> collective_in(std::string_view text);
// The hint's pool, or else the catalogue's. It warns of a doubtful name that is not yet in `guessed`.
hardware::Pool pool_named(const std::string& name, const TimingHints& hints, const std::string& where,
                          std::set<std::string>& guessed);
// Its device has no profile applied.
Observation collective_timing(const hardware::Pool& pool, kernels::Collective collective, int gpus, int nodes,
                              double bytes, double microseconds);

// A table of collectives, token dispatches or GEMMs with `time_us`, or of attention with `forward_us`.
bool is_timing_table(const tables::TextTable& table);
std::vector<Observation> read_timing_table(const tables::TextTable& table, const TimingHints& hints);

}  // namespace ranksweep::calibration
