#include "core/hardware/profile.hpp"

#include "core/base/enum_names.hpp"
#include "core/hardware/device.hpp"

namespace ranksweep::hardware {
namespace {

// GeForce cards run above the clock that their peak is stated for. No 8-bit GEMM in Stas Bekman's search for the best
// shapes comes near 87% of its peak.
using D = DeviceProfile;
constexpr Constant<D> kDeviceConstants[] = {
    {"gemm_efficiency", &D::gemm_efficiency, 0.3, 1.05, 0.1, "Share of the peak that a large GEMM sustains", true},
    {"gemm8_efficiency", &D::gemm8_efficiency, 0.2, 0.87, 0.1, "The same for 8-bit GEMMs", true},
    {"gemm_ramp_depth", &D::gemm_ramp_depth, 10, 2000, 0.2, "Inner dimension at which a GEMM runs at half that rate"},
    {"gemm_tail_waves", &D::gemm_tail_waves, 0.02, 2, 0.2, "Waves of tiles that a GEMM's last, part-filled wave loses"},
    {"memory_efficiency", &D::memory_efficiency, 0.25, 0.95, 0.1, "Share of the memory bandwidth that a kernel gets",
     true},
    {"kernel_latency_us", &D::kernel_latency_us, 1, 20, 0.2, "Time of an empty kernel on the device"},
    {"attention_efficiency", &D::attention_efficiency, 0.15, 0.85, 0.1,
     "Share of the peak for long flash attention, with the vendor's kernels", true},
    {"attention_ramp_keys", &D::attention_ramp_keys, 20, 4000, 0.5, "Keys a query at which it runs at half that rate"},
    {"attention_backward_share", &D::attention_backward_share, 0.5, 1.1, 0.1,
     "Its backward rate over its forward rate"},
    {"unaligned_gemm_share", &D::unaligned_gemm_share, 0.05, 1, 0.3,
     "Rate left when a GEMM's side is no multiple of 8"},
    {"link_efficiency", &D::link_efficiency, 0.3, 0.98, 0.05, "Share of the in-node link that a large collective gets",
     true},
    {"link_latency_us", &D::link_latency_us, 1, 100, 0.2, "Time of an empty collective"},
    {"link_hop_us", &D::link_hop_us, 0.05, 20, 0.2, "Latency of one ring step inside a node"},
    {"link_ramp_us", &D::link_ramp_us, 0.1, 1000, 0.2, "Time scale on which a collective's pipeline of chunks fills"},
    {"pair_efficiency", &D::pair_efficiency, 0.4, 1, 0.05, "Share of that rate that a group of only two GPUs gets"},
    {"switch_reduction", &D::switch_reduction, 1, 1.75, 0.05, "Speed-up of an 8-GPU all-reduce that the switch sums"},
    {"network_efficiency", &D::network_efficiency, 0.3, 0.96, 0.04,
     "Share of the network that a large collective gets"},
    {"network_hop_us", &D::network_hop_us, 1, 100, 0.3, "Latency of one ring step between nodes"},
    {"gemm4_efficiency", &D::gemm4_efficiency, 0.2, 0.8, 0.15, "Share of the peak that a large 4-bit GEMM sustains",
     true},
    {"scaled_gemm_share", &D::scaled_gemm_share, 0.5, 1, 0.07,
     "Rate of an 8-bit GEMM with a scale for each row or block, over one with a single scale"},
    {"attention8_speedup", &D::attention8_speedup, 1, 2, 0.15, "Rate of attention in FP8, over that in 16 bits"},
    {"dispatch_link_share", &D::dispatch_link_share, 0.3, 1.2, 0.1,
     "Rate of DeepEP and HybridEP on the in-node link, over a collective's"},
    {"dispatch_network_share", &D::dispatch_network_share, 0.3, 1.2, 0.1, "The same on the network"},
    {"host_link_efficiency", &D::host_link_efficiency, 0.2, 0.95, 0.15, "Share of the host link that a copy gets"},
    {"gemm8_ramp_depth", &D::gemm8_ramp_depth, 10, 4000, 0.4,
     "Inner dimension at which an 8-bit GEMM runs at half its rate; a 4-bit one needs twice that"},
    {"power_exponent", &D::power_exponent, 0.33, 1, 0.2,
     "Under a power limit, rates of arithmetic follow this power of it"},
    {"flash2_efficiency", &D::flash2_efficiency, 0.15, 0.85, 0.2,
     "Share that FlashAttention-2 gets of the peak of Ampere's instructions", true},
    {"softmax_head_dim", &D::softmax_head_dim, 5, 500, 0.5,
     "Head width whose products take as long as attention's softmax"},
    {"wide_head_share", &D::wide_head_share, 0.15, 1.3, 0.25,
     "Attention's backward rate with heads wider than 128, over that with 128"},
    {"grouped_gemm_share", &D::grouped_gemm_share, 0.3, 1.1, 0.05,
     "Rate of a GEMM over several experts, over a dense one's"},
    {"grouped8_share", &D::grouped8_share, 0.3, 1.1, 0.07,
     "What a narrow one keeps of that, unless the experts' MLP is fused"},
    {"expert_gemm_us", &D::expert_gemm_us, 0.1, 50, 0.7, "Time that each further expert adds to it"},
    {"early_gemm_share", &D::early_gemm_share, 0.6, 1.1, 0.05,
     "On a device with FP4, the rate of GEMMs before 2025-09 over the newest"},
    {"early_attention_share", &D::early_attention_share, 0.4, 1.1, 0.1, "The same for the vendor's attention"},
    {"graph_latency_share", &D::graph_latency_share, 0.1, 1, 0.3,
     "Share of a kernel's latency that is left in a CUDA graph"},
    {"host_slowdown", &D::host_slowdown, 0.4, 3, 0.2, "Time of a launch on its usual host, over the stack's figure",
     true},
    {"context_gib", &D::context_gib, 0.1, 20, 0.7, "Memory of the context and the libraries' kernels"},
    {"communicator_gib", &D::communicator_gib, 0.02, 16, 0.7, "Buffers of each group of ranks"},
    {"grouped_ramp_depth", &D::grouped_ramp_depth, 5, 2000, 0.8,
     "Inner dimension at which a GEMM over several experts runs at half its rate"},
};

using S = StackProfile;
constexpr Constant<S> kStackConstants[] = {
    {"gemm_share", &S::gemm_share, 0.8, 1.1, 0.02, "Share of the device's GEMM rate that the stack's libraries reach"},
    {"attention_share", &S::attention_share, 0.3, 1.2, 0.05, "The same for its flash attention"},
    {"elementwise_traffic", &S::elementwise_traffic, 1, 5, 0.3, "Traffic of norms and activations, over the least"},
    {"softmax_traffic", &S::softmax_traffic, 0.5, 4, 0.3, "Traffic of plain attention's softmax, over one full pass"},
    {"loss_traffic", &S::loss_traffic, 1, 12, 0.4, "Traffic of the cross-entropy, over the least"},
    {"optimizer_traffic", &S::optimizer_traffic, 1, 5, 0.3, "Traffic of the update, over the least"},
    {"kernel_launch_us", &S::kernel_launch_us, 2, 150, 0.5, "Host time to launch a kernel, framework included"},
    {"collective_launch_us", &S::collective_launch_us, 5, 500, 0.5, "Host time to launch a collective"},
    {"pass_launch_us", &S::pass_launch_us, 20, 10000, 0.7, "Host time to start a forward or backward pass"},
    {"step_overhead_us", &S::step_overhead_us, 100, 100000, 0.7, "Idle device time between steps"},
    {"pipeline_send_us", &S::pipeline_send_us, 5, 3000, 0.7, "Time to set up and synchronise a pipeline send"},
    {"collective_share", &S::collective_share, 0.5, 1.1, 0.04,
     "Share of the benchmark rate that collectives reach in training"},
    {"sharded_collective_share", &S::sharded_collective_share, 0.05, 1, 0.7,
     "The same on the network for the per-layer collectives of ZeRO 2 and 3"},
    {"tp_overlap_cost", &S::tp_overlap_cost, 0.02, 1, 0.4, "Compute time lost for each second of hidden TP traffic"},
    {"cp_overlap_cost", &S::cp_overlap_cost, 0.02, 1, 0.5, "The same for the ring of context parallelism"},
    {"dp_overlap_cost", &S::dp_overlap_cost, 0.02, 1, 0.4, "The same for hidden data-parallel traffic"},
    {"pp_overlap_cost", &S::pp_overlap_cost, 0.02, 1, 0.7, "The same for hidden pipeline sends"},
    {"expert_imbalance", &S::expert_imbalance, 1, 2, 0.15,
     "Tokens on the busiest of many expert ranks, over the mean, for a sparse router"},
    {"straggler_loss", &S::straggler_loss, 0.0001, 0.01, 0.5,
     "Slowdown from the slowest GPU, for each doubling of the job"},
    {"compiled_traffic", &S::compiled_traffic, 1, 5, 0.3, "Traffic of norms and activations under torch.compile"},
    {"ep_overlap_cost", &S::ep_overlap_cost, 0.02, 1, 0.7,
     "Compute time lost for each second of hidden expert traffic, beside the multiprocessors that it takes"},
    {"cast_traffic", &S::cast_traffic, 0.3, 6, 0.4,
     "Traffic of the casts to a narrow dtype, over that of separate kernels"},
    {"routing_traffic", &S::routing_traffic, 0.5, 8, 0.25,
     "Traffic of sorting tokens by expert, over that of separate copies"},
    {"unfused_routing_cost", &S::unfused_routing_cost, 1, 5, 0.3,
     "Factor on routing's traffic and launches before they were fused"},
    {"routing_launch_us", &S::routing_launch_us, 20, 10000, 0.7, "Host time to route a layer's tokens, in each pass"},
    {"expert_launch_us", &S::expert_launch_us, 0.5, 200, 0.7,
     "Host time for each expert in a GEMM, and again in its cast"},
    {"expert_sync_us", &S::expert_sync_us, 5, 5000, 0.7,
     "Idle device time while the host reads the experts' token counts"},
    {"paired_launch_cost", &S::paired_launch_cost, 1, 3, 0.2,
     "Factor on a layer's launches when two microbatches' passes are paired"},
    {"gather_launch_us", &S::gather_launch_us, 20, 5000, 0.5,
     "Host time to gather and free a module's weights under ZeRO 3"},
    {"allocator_slack", &S::allocator_slack, 0.005, 1, 0.7,
     "Memory that the allocator holds unused, over activations and buffers"},
    {"routed_token_ns", &S::routed_token_ns, 0.1, 100, 0.8,
     "Time to choose and index each expert of a token, in each pass"},
    {"cast4_cost", &S::cast4_cost, 0.5, 20, 0.7,
     "Factor on a cast to FP4, for its Hadamard rotation and stochastic rounding"},
};

template <typename Owner>
void set_values(const Profile::Values& values, std::span<const Constant<Owner>> constants, Owner& owner) {
  for (const Constant<Owner>& constant : constants) {
    const auto found = values.find(std::string(constant.name));
    if (found != values.end()) owner.*constant.member = found->second;
  }
}

}  // namespace

std::span<const Constant<DeviceProfile>> device_constants() { return kDeviceConstants; }
std::span<const Constant<StackProfile>> stack_constants() { return kStackConstants; }

void apply_profile(const Profile& profile, Device& device) {
  for (const std::string* key : {&device.architecture, &device.name}) {
    const auto found = profile.devices.find(*key);
    if (found != profile.devices.end()) set_values(found->second, device_constants(), device.profile);
  }
  for (const Profile::MeasuredPair& pair : profile.errors) {
    if (pair.device == device.name) device.evidence[index_of(pair.stack)] = pair.evidence;
  }
}

void apply_profile(const Profile& profile, Stack stack, StackProfile& constants) {
  const auto found = profile.stacks.find(stack);
  if (found != profile.stacks.end()) set_values(found->second, stack_constants(), constants);
}

}  // namespace ranksweep::hardware
