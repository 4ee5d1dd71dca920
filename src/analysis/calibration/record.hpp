// From a calibration's errors to the track record in its profile.
#pragma once

#include "analysis/calibration/calibrate.hpp"

namespace ranksweep::calibration {

// Sets the profile's errors and runs. Where sources were held out, it also sets its ranges and those of their
// predictions.
void record_errors(const CalibrationRequest& request, Calibration& calibration);

}  // namespace ranksweep::calibration
