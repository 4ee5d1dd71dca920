// How far an estimate can be trusted: its range, the runs behind that, and whether its memory will do.
#pragma once

#include <span>

#include "core/accuracy/range.hpp"
#include "core/accuracy/reserve.hpp"
#include "io/format/table.hpp"

namespace ranksweep::advice {

struct Outlook {
  // `own` must outlive it.
  Outlook(const parallel::Point& point, const training::DetailedEstimate& detail, const hardware::TrackRecord& own);

  hardware::KnownRun job;
  accuracy::Range range;
  accuracy::Reserve reserve;
  double step_time;
  double tokens_per_s_per_gpu;
  double tflops_per_gpu;  // model FLOPs, as in the MFU
};

// One outlook for each row. In CSV, `nearest_runs` holds only their ids.
void add_outlook_columns(format::Table& table, std::span<const Outlook> outlooks, format::Format format);

// Each is a few sentences.
std::string range_text(const Outlook& outlook);
std::string nearest_text(const Outlook& outlook);
std::string reserve_text(const Outlook& outlook);

}  // namespace ranksweep::advice
