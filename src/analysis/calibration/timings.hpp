// Timings of single collectives and kernels, which pin the link and kernel curves.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/calibration/fit.hpp"
#include "io/tables/text_table.hpp"

namespace ranksweep::calibration {

// What the user says of the timings, for what their files leave out. Either may be empty.
struct TimingHints {
  std::optional<hardware::Pool> pool;
  std::string collective;
};

// The observations' devices have no profile applied. All three throw InputError.
bool is_nccl_tests_output(std::string_view text);
std::vector<Observation> read_nccl_tests(std::string_view text, const std::string& path, const TimingHints& hints);

// A table of collectives, token dispatches or GEMMs with `time_us`, or of attention with `forward_us`.
bool is_timing_table(const tables::TextTable& table);
std::vector<Observation> read_timing_table(const tables::TextTable& table, const TimingHints& hints);

}  // namespace ranksweep::calibration
