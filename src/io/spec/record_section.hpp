// A profile's `runs` and `ranges`: the track record that the range of an estimate comes from.
#pragma once

#include "core/hardware/track_record.hpp"
#include "io/spec/key.hpp"

namespace ranksweep::spec {

// The keys of an entry of `runs`: those that hold any text, and the others.
const std::vector<std::string>& known_run_labels();
const std::vector<Field<hardware::KnownRun>>& known_run_keys();
const std::vector<Field<hardware::RangeWidths>>& range_width_keys();

hardware::TrackRecord read_record(const Node& profile);
// Empty for an empty record.
std::string record_text(const hardware::TrackRecord& record);
// Runs are added, but a record with widths is whole, and mixes with no other: the later one stays.
void add_record(const hardware::TrackRecord& more, hardware::TrackRecord& record);

}  // namespace ranksweep::spec
