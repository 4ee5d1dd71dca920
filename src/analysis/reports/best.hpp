// The `best` command: the rows that best_rows.hpp finds, for people.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/reports/report.hpp"
#include "io/datasets/best_rows.hpp"
#include "io/datasets/stored_sweep.hpp"
#include "io/store/stored_rows.hpp"

namespace ranksweep::reports {

// The same rows for people: the figures that matter, those that `query` names, and the axes in which the rows differ.
format::Table best_table(const format::Table& points, const datasets::BestQuery& query);

// A sentence with the main settings that `best_table` leaves out since the rows share them; empty when there are none.
std::string common_settings(const format::Table& points);

// Its `csv` has every column. The command prints that as JSON too, so that `json` is empty.
Report best_report(const store::ResultFile& file, const datasets::BestQuery& query);

}  // namespace ranksweep::reports
