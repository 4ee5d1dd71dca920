#include "core/kernels/recorder.hpp"

namespace ranksweep::kernels {

Activity message_activity(Component component, Phase phase, const Message& message, const Transfer& transfer) {
  return {.component = component,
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

void append_kernels(Activities& activities, Component component, Phase phase, const Kernels& kernels, bool routed) {
  const bool continues = !activities.empty() && !activities.back().is_message &&
                         activities.back().component == component && activities.back().phase == phase;
  if (!continues) activities.push_back({.component = component, .phase = phase, .routed = routed});
  Activity& activity = activities.back();
  activity.seconds += kernels.seconds;
  activity.memory_seconds += kernels.memory_seconds;
  activity.flops += kernels.flops;
  activity.memory_bytes += kernels.bytes;
}

}  // namespace ranksweep::kernels
