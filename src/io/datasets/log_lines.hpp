// Single lines of training logs, in the words of each framework.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/arithmetic.hpp"
#include "io/datasets/facts.hpp"

namespace ranksweep::datasets {

inline bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// The number that the text starts with, which of a pair "instant/average" is the instant one.
std::optional<double> leading_number(std::string_view text);
double number_after(std::string_view line, std::string_view words);

// Seconds since 1970 of the line's "2026-01-01 00:00:07,250", as if it were UTC.
double clock_of(std::string_view line);

// A step of a framework that logs less than Megatron does. What the line lacks is NaN.
struct BriefStep {
  std::size_t line = 0;
  double iteration = kUnknown;
  double seconds = kUnknown;
  double clock = kUnknown;
  double tflops = kUnknown;
  double tokens_per_s = kUnknown;  // of one GPU
  double reserved_gib = kUnknown;
  double loss = kUnknown;
  double total = kUnknown;  // steps of its progress bar
};

// Megatron Bridge's "Step Time : 6.00s GPU utilization: 400.0MODEL_TFLOP/s/GPU".
std::optional<BriefStep> bridge_step(std::string_view line);
// torchtitan's "step: 10  loss: 9.0  memory: 44.00GiB(46.32%)  tps: 5,851".
std::optional<BriefStep> titan_step(std::string_view line);
// tqdm's " 25%|##   | 1/4 [01:00<03:00, 60.00s/it]", unless its title names other work. Its clock starts with the bar.
std::optional<BriefStep> bar_step(std::string_view line);

// DLLogger's JSON as NeMo 2 would log the same; other lines stay as they are.
std::string as_nemo_line(std::string line);

// Adds what a line at the head of a log says of the job.
void add_log_facts(std::string_view line, RunFacts& facts);

}  // namespace ranksweep::datasets
