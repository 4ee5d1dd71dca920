// What `diagnose` prints.
#pragma once

#include "analysis/diagnosis/run_log.hpp"
#include "core/search/space.hpp"
#include "io/format/table.hpp"

namespace ranksweep::diagnosis {

// The space has one point. CSV has a row for each change.
std::string render_diagnosis(const RunLog& log, const search::Space& space, format::Format format);

}  // namespace ranksweep::diagnosis
