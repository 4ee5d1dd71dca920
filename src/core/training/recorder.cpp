#include "core/training/recorder.hpp"

namespace ranksweep::training {

Activity message_activity(Block block, Phase phase, const Message& message, const Transfer& transfer) {
  return {.block = block,
          .phase = phase,
          .is_message = true,
          .routed = message.routed,
          .collective = message.collective,
          .group = message.group,
          .seconds = transfer.seconds,
          .size_bytes = message.bytes,
          .wire_bytes = transfer.wire_bytes,
          .network_bytes = transfer.network_bytes};
}

void Recorder::compute(const Kernels& kernels, bool routed) {
  if (kernels.seconds == 0) return;
  cost_.device[index_of(pass_)] += weight_ * kernels.seconds;
  cost_.host[index_of(pass_)] += weight_ * kernels.launches * stack_.kernel_launch_us * kMicrosecond;
  cost_.load.add(weight_, {.compute = kernels.seconds - kernels.memory_seconds,
                           .local_bandwidth = kernels.memory_seconds,
                           .flops = kernels.flops,
                           .memory_bytes = kernels.bytes});
  if (list_ == nullptr) return;
  Activities& activities = (*list_)[index_of(pass_)];
  const bool continues = !activities.empty() && !activities.back().is_message && activities.back().block == block_ &&
                         activities.back().phase == phase_;
  if (!continues) activities.push_back({.block = block_, .phase = phase_, .routed = routed});
  Activity& activity = activities.back();
  activity.seconds += kernels.seconds;
  activity.memory_seconds += kernels.memory_seconds;
  activity.flops += kernels.flops;
  activity.memory_bytes += kernels.bytes;
}

void Recorder::send(const Message& message, double lead, double slack) {
  const Transfer transfer = transfer_of(message);
  if (transfer.wire_bytes == 0) return;
  const double exposed = std::max(0.0, transfer.seconds - lead - slack);
  cost_.device[index_of(pass_)] += weight_ * exposed;
  cost_.host[index_of(pass_)] += weight_ * stack_.collective_launch_us * kMicrosecond;
  cost_.load.add(weight_, transfer, exposed);
  if (list_ == nullptr) return;
  Activity& activity = (*list_)[index_of(pass_)].emplace_back(message_activity(block_, phase_, message, transfer));
  activity.lead = lead;
  activity.slack = slack;
}

void Recorder::prefetch(const Message& message, double hidden_seconds) {
  Activities* activities = list_ == nullptr ? nullptr : &(*list_)[index_of(pass_)];
  const std::ptrdiff_t earlier = activities == nullptr ? 0 : std::ssize(*activities);
  send(message, 0, hidden_seconds);
  if (activities != nullptr) std::rotate(activities->begin(), activities->begin() + earlier, activities->end());
}

}  // namespace ranksweep::training
