// What `validate` and `calibrate` print.
#pragma once

#include "analysis/calibration/calibrate.hpp"
#include "io/format/table.hpp"

namespace ranksweep::calibration {

// CSV has a row for each run. The other formats add the sources and the summary.
std::string render_validation(const std::vector<spec::MeasuredRun>& runs, const std::vector<Prediction>& predictions,
                              format::Format format);

std::string render_calibration(const Calibration& calibration, format::Format format);

}  // namespace ranksweep::calibration
