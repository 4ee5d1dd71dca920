// From the INPUT... of a command line to datasets.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/datasets/dataset.hpp"

namespace ranksweep::datasets {

// `add_input_options` in report/options.hpp puts these on a command line.
struct InputOptions {
  std::string column;                 // empty: the obvious one
  std::vector<std::string> group_by;  // each may be a list with commas
  std::string where;
  std::vector<std::string> datasets;  // names or wildcards of those to keep; empty: all
  std::string name_from = "auto";     // auto, folder or file
  std::string name_regex;
  std::string decimal = "auto";  // auto, point or comma
  std::string table;             // of a trace file; empty: the one that has the column
  std::optional<std::int64_t> trace;
  std::optional<std::int64_t> batch, seq_len;  // where a file lacks them
  std::int64_t warmup = 0;                     // rows to leave out at the start of each dataset
  bool with_timing = false;                    // tenancy and hogging need it
  bool split_devices = false;                  // with no `group_by`, group by a column of devices if there is one
  bool needs_times = false;                    // a column without a unit gets the one that its export shows
  std::string unit;                            // of a column of times whose name has none
};

// An input is a file, a folder or a pattern with * and **, after an optional NAME=.
// Returns at least one dataset, all in one unit, or throws InputError.
std::vector<Dataset> load_datasets(const std::vector<std::string>& inputs, const InputOptions& options, Notes& notes);

}  // namespace ranksweep::datasets
