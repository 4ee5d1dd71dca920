// The output of NVIDIA's nccl-tests and AMD's rccl-tests.
#pragma once

#include "analysis/calibration/timings.hpp"

namespace ranksweep::calibration {

bool is_nccl_tests_output(std::string_view text);
// Each line may follow a launcher's prefix. Throws InputError.
std::vector<Observation> read_nccl_tests(std::string_view text, const std::string& path, const TimingHints& hints);

}  // namespace ranksweep::calibration
