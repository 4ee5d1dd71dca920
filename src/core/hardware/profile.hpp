// The fitted constants of the cost model. `device_constants` and `stack_constants` say what each one means.
// The values here serve devices that no profile names.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/hardware/track_record.hpp"

namespace ranksweep::hardware {

struct DeviceProfile {
  double gemm_efficiency = 0.75;
  double gemm8_efficiency = 0.65;
  double gemm_ramp_depth = 100;
  double gemm_tail_waves = 0.1;
  double memory_efficiency = 0.85;
  double kernel_latency_us = 4;
  double attention_efficiency = 0.6;
  double attention_ramp_keys = 300;
  double attention_backward_share = 0.9;
  double unaligned_gemm_share = 0.3;
  double link_efficiency = 0.75;
  double link_latency_us = 8;
  double link_hop_us = 1;
  double link_ramp_us = 10;
  double pair_efficiency = 0.8;
  double switch_reduction = 1;
  double network_efficiency = 0.85;
  double network_hop_us = 5;
  double gemm4_efficiency = 0.55;
  double scaled_gemm_share = 0.9;
  double attention8_speedup = 1.25;
  double dispatch_link_share = 0.8;
  double dispatch_network_share = 0.92;
  double host_link_efficiency = 0.75;
  double gemm8_ramp_depth = 200;
  double power_exponent = 0.6;
  double flash2_efficiency = 0.6;
  double softmax_head_dim = 30;
  double wide_head_share = 0.8;
  double grouped_gemm_share = 0.9;
  double grouped8_share = 0.85;
  double expert_gemm_us = 2;
  double early_gemm_share = 0.95;
  double early_attention_share = 0.9;
  double graph_latency_share = 0.6;
  double host_slowdown = 1;
  double context_gib = 0.6;
  double communicator_gib = 0.3;
  double grouped_ramp_depth = 100;

  bool operator==(const DeviceProfile&) const = default;
};

struct StackProfile {
  double gemm_share = 1;
  double attention_share = 1;
  double elementwise_traffic = 1.2;
  double softmax_traffic = 1.2;
  double loss_traffic = 1.2;
  double optimizer_traffic = 1.2;
  double kernel_launch_us = 50;
  double collective_launch_us = 100;
  double pass_launch_us = 500;
  double step_overhead_us = 3000;
  double pipeline_send_us = 50;
  double collective_share = 1;
  double sharded_collective_share = 0.7;
  double tp_overlap_cost = 0.3;
  double cp_overlap_cost = 0.2;
  double dp_overlap_cost = 0.2;
  double pp_overlap_cost = 0.3;
  double expert_imbalance = 1.1;
  double straggler_loss = 0.003;
  double compiled_traffic = 1.1;
  double ep_overlap_cost = 0.1;
  double cast_traffic = 1.2;
  double routing_traffic = 1.3;
  double unfused_routing_cost = 1.5;
  double routing_launch_us = 500;
  double expert_launch_us = 15;
  double expert_sync_us = 150;
  double paired_launch_cost = 1.2;
  double gather_launch_us = 800;
  double allocator_slack = 0.1;
  double routed_token_ns = 3;
  double cast4_cost = 1.5;

  bool operator==(const StackProfile&) const = default;
};

template <typename Owner>
struct Constant {
  std::string_view name;
  double Owner::* member;
  double least;
  double most;
  double spread;  // how far it plausibly differs between installations, as the logarithm of a ratio
  std::string_view meaning;
  bool varies_by_device = false;  // within an architecture
};

std::span<const Constant<DeviceProfile>> device_constants();
std::span<const Constant<StackProfile>> stack_constants();

// The mean absolute step-time error on measured runs of one device and stack, with each model held out of the fit.
struct Evidence {
  int runs = 0;  // 0: nothing was measured
  double mean_error = 0;

  bool operator==(const Evidence&) const = default;
};

// The contents of a profile file. Constants that it leaves out keep their values.
struct Profile {
  using Values = std::map<std::string, double>;  // by constant name
  struct MeasuredPair {
    std::string device;
    Stack stack = Stack::megatron_core;
    Evidence evidence;
  };

  std::map<std::string, Values> devices;  // by architecture or by device name; the name wins
  std::map<Stack, Values> stacks;
  std::vector<MeasuredPair> errors;
  TrackRecord record;
  Month software_date;  // for a job that gives none, so that it runs what the profile's runs were taken to run
};

struct Device;

// Apply the built-in profile first, then the user's.
void apply_profile(const Profile& profile, Device& device);
void apply_profile(const Profile& profile, Stack stack, StackProfile& constants);

}  // namespace ranksweep::hardware
