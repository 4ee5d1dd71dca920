// What `validate` and `calibrate` print.
#pragma once

#include "calibration/calibrate.hpp"
#include "output/table.hpp"

namespace ranksweep {

// CSV has a row for each run. The other formats add the sources and the summary.
std::string render_validation(const std::vector<MeasuredRun>& runs, const std::vector<Prediction>& predictions,
                              Format format);

std::string render_calibration(const Calibration& calibration, Format format);

}  // namespace ranksweep
