// The unit of a column of times whose name has none, as in the exports of TensorBoard and W&B.
#pragma once

#include "io/datasets/load.hpp"
#include "io/datasets/source.hpp"

namespace ranksweep::datasets {

// Gives the chosen column the unit of --unit, or else the one that the export itself shows. Call it before the scan.
void settle_time_unit(Source& source, const InputOptions& options);

}  // namespace ranksweep::datasets
