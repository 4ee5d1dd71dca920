// The time, memory and bottleneck of one training step.
#pragma once

#include <vector>

#include "core/parallel/arrangement.hpp"

namespace ranksweep::training {

// Of usable memory. The allocator's reserve was 3% to 8% above the allocated tensors in the measured runs.
inline constexpr double kUsualHeadroom = 0.08;

enum class Bottleneck : std::uint8_t { memory, compute, local_bandwidth, network, pipeline_bubble, host_link };
constexpr std::array<std::string_view, 6> names_of(Bottleneck /*tag*/) {
  return {"memory", "compute", "local_bandwidth", "network", "pipeline_bubble", "host_link"};
}

// Seconds of the critical path.
struct TimeBreakdown {
  double compute = 0;  // kernels that arithmetic limits, and the gaps in which the device waits for its host
  double local_bandwidth = 0;
  double intra_node = 0;  // exposed traffic inside a link domain
  double inter_node = 0;
  double bubble = 0;
  double host_link = 0;  // waiting for copies to and from the host, and for an update there
};

// Bytes on one GPU.
struct MemoryBreakdown {
  double weights = 0;
  double gradients = 0;
  double optimizer = 0;
  double activations = 0;
  double buffers = 0;

  double total() const { return weights + gradients + optimizer + activations + buffers; }
};

// Work over peak rate times step time; for memory, peak over usable.
struct Utilization {
  double memory = 0;
  double compute = 0;
  double local_bandwidth = 0;
  double network = 0;
};

struct Estimate {
  bool fits = false;  // on the GPUs and on their hosts
  Bottleneck bottleneck = Bottleneck::compute;
  double step_time = 0;
  double tokens_per_s = 0;
  double mfu = 0;
  TimeBreakdown time;
  MemoryBreakdown memory;   // of the GPU that is fullest for its size
  int fullest_stage = 0;    // where that GPU is
  Utilization utilization;  // each on its busiest GPU or link
  double host_bytes = 0;    // offloaded, on the node that is fullest for its size
  double host_share = 0;    // of its memory
};

// The GPUs of one pipeline stage in one lane.
struct StageEstimate {
  int lane = 0;
  int stage = 0;
  int pool = 0;
  int layers = 0;
  int microbatches = 0;
  double parameters = 0;    // on each GPU, before ZeRO shards them
  double busy_seconds = 0;  // in its passes
  MemoryBreakdown memory;
  Utilization utilization;
  double host_wait_seconds = 0;  // of `busy_seconds`
};

struct DetailedEstimate {
  Estimate estimate;
  parallel::Arrangement arrangement;
  std::vector<StageEstimate> stages;
};

// The layout must have passed `check_layout`. A balanced split tries to leave `headroom`, a share of usable memory,
// free.
DetailedEstimate estimate_point(const parallel::Point& point, double headroom = 0);

}  // namespace ranksweep::training
