// Timings of single collectives and GEMMs, which pin the link and kernel curves.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "calibration/fit.hpp"
#include "tabular/text_table.hpp"

namespace ranksweep {

// What the user says of the timings, for what their files leave out. Either may be empty.
struct TimingHints {
  std::optional<Pool> pool;
  std::string collective;
};

// The observations' devices have no profile applied. All three throw InputError.
bool is_nccl_tests_output(std::string_view text);
std::vector<Observation> read_nccl_tests(std::string_view text, const std::string& path, const TimingHints& hints);

// A table with `time_us`, and either `op`, `bytes`, `gpus` and `nodes`, or `m`, `n`, `k` and `dtype`.
bool is_timing_table(const TextTable& table);
std::vector<Observation> read_timing_table(const TextTable& table, const TimingHints& hints);

}  // namespace ranksweep
