// Chooses the points of a sweep that a page holds.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/store/reader.hpp"

namespace ranksweep::web {

struct KeptPoints {
  std::vector<std::int64_t> rows;  // of /results, ascending
  std::int64_t points = 0;         // that match `where`
  std::int64_t fitting = 0;        // of those
  std::int64_t settings = 0;       // that those belong to
  std::string how;                 // a sentence; empty when every point is kept
  // Where it is not empty: what the rows are sure to include.
  bool has_fronts = false;        // of each model
  bool has_each_model = false;    // its fastest point, and that point's runner-up
  std::int64_t top_of_model = 0;  // so many of the fastest
  std::int64_t top_of_setting = 0;
  std::vector<std::string> cell_axes;  // the best point for each pair of values of any two of these
};

// At most `most` rows: the best and the fronts first, then an even sample. `axes` are the columns that a map can span.
KeptPoints reduce_sweep(const store::ResultFile& file, const std::string& where, const std::vector<std::string>& axes,
                        std::int64_t most);

}  // namespace ranksweep::web
