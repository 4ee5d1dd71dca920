// Measured runs that the model was set against, and how far off it was. The range of an estimate comes from these.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/enum_set.hpp"
#include "core/hardware/generation.hpp"

namespace ranksweep::hardware {

// Ways in which jobs differ that each have their own part of the model, and so their own errors.
enum class Trait : std::uint8_t {
  experts,
  recurrent,  // or sparse attention
  tp,
  pp,
  cp,
  sharded,  // ZeRO 2 or 3
  hybrid_sharded,
  dispatcher,  // DeepEP or HybridEP
  ep_overlap,
  other_schedule,  // than 1F1B
  plain_attention,
  graphs,
  compile,
  lora,
  offload,
  mixed,
};
constexpr std::array<std::string_view, 16> names_of(Trait /*tag*/) {
  return {"experts",
          "recurrent",
          "tp",
          "pp",
          "cp",
          "sharded",
          "hybrid_sharded",
          "dispatcher",
          "ep_overlap",
          "other_schedule",
          "plain_attention",
          "graphs",
          "compile",
          "lora",
          "offload",
          "mixed"};
}

struct KnownRun {
  std::string id;
  std::string source;
  std::string model;
  std::string device;
  std::string architecture;
  Stack stack = Stack::megatron_core;
  Generation generation = Generation::fused;
  Dtype dtype = Dtype::bf16;
  int gpus = 1;
  double parameters = 1;
  int seq_len = 1;
  int tokens = 1;      // of a microbatch, for each GPU that shares it
  double network = 0;  // bytes a second for each GPU; 0 where the job fits in one link domain
  EnumSet<Trait> traits;
  // The predicted step time over the measured one, less 1.
  double error = 0;
  double held_out_error = 0;  // by a fit that did not see the run
};

// The logarithm of a measured step time over the predicted one, for a job that is just like a known run: four runs in
// five fall between `low` and `high`.
struct RangeWidths {
  double dense_low = 0;
  double dense_high = 0;
  double experts_low = 0;
  double experts_high = 0;
};

struct TrackRecord {
  std::vector<KnownRun> runs;
  std::optional<RangeWidths> widths;  // only with runs of many sources; without, the runs are of one's own cluster
};

}  // namespace ranksweep::hardware
