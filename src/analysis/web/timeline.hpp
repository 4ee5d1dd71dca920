// A trace's events, reduced to what a page can hold: every event of some ranks, and an outline of the others.
#pragma once

#include <string>

#include "io/store/trace_summary.hpp"

namespace ranksweep::web {

// `chosen` lists, with commas, the ranks that keep every event. When it is empty, stragglers and one rank of each stage
// come first. Throws InputError for a rank that the trace does not hold.
format::Value timeline_value(const store::ResultFile& file, const store::TraceSummary& summary,
                             const std::string& chosen);

}  // namespace ranksweep::web
