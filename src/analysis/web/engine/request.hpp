// What the analyzer page asks about: lines of KEY=VALUE, named as in a spec and in the program's own units.
//
//   model.layers=80            training.dtype=1          layout.tp=8
//   pool0.name=h100-sxm        pool0.gpus=512            pool0.bf16=9.895e14
//
// A choice is its position among the choices, a list has commas between those, and a flag is 0 or 1.
// The page has checked each value's range.
#pragma once

#include <string>
#include <string_view>

#include "core/hardware/track_record.hpp"
#include "core/parallel/point.hpp"

namespace ranksweep::web {

struct AnalyzerRequest {
  parallel::Point point;
  // From the sections "published" and "own", with a record's widths, and "published0" and so on, with its runs.
  hardware::TrackRecord published, own;
  double headroom = 0;  // search.headroom: the share of usable memory that the best layout should leave free
  std::string problem;  // why there is no point; empty when there is
};

AnalyzerRequest read_analyzer_request(std::string_view text);

}  // namespace ranksweep::web
