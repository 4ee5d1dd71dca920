// One named series of measurements: a file's column, or one group of it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/base/arithmetic.hpp"
#include "io/datasets/facts.hpp"
#include "io/datasets/series.hpp"

namespace ranksweep::datasets {

// Things that the user should know, such as rows that were left out. Commands print them as warnings.
using Notes = std::vector<std::string>;

struct Dataset {
  std::string name;       // unique among those loaded together; just "17" for rank 17 of a lone file
  std::string file_name;  // what its file is called, before that was made unique
  std::string path;
  std::vector<std::pair<std::string, std::string>> group;  // each --group-by column, and its value here
  std::string column, unit;
  bool is_rate = false;  // more is better, as with throughput
  bool in_time_order = true;

  Series values;             // never empty
  std::int64_t missing = 0;  // rows that had no value
  std::int64_t missing_at_start = 0;
  Series throughput;  // tokens a second of each row; empty without a time, a batch and a sequence length
  // These two are filled only when InputOptions::with_timing is on.
  Series iterations;  // of each row of `throughput` or of a log: its `iter`, or else its row number
  Series timestamps;  // of each of `values`; empty when the file has none

  // Each is empty or NaN where the file does not say.
  std::string model, device;
  double batch = kUnknown, seq_len = kUnknown, gpus = kUnknown;
  double tokens = kUnknown;                       // of all the rows
  double busy_s = kUnknown;                       // the sum of the rows' times
  double wall_s = kUnknown;                       // as the run recorded it
  double began_s = kUnknown, ended_s = kUnknown;  // on the clock of `timestamps`, which may lie inside
  std::shared_ptr<const RunFacts> facts;

  // For a sentence: "rank 17".
  std::string label() const {
    return group.size() == 1 && name == group[0].second ? group[0].first + " " + name : name;
  }
};

}  // namespace ranksweep::datasets
