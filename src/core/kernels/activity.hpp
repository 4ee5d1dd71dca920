// The one description of a step's work. The estimate sums it, and a trace lays it on each rank's timeline.
#pragma once

#include <span>
#include <vector>

#include "core/parallel/rank_grid.hpp"

namespace ranksweep::kernels {

enum class Collective : std::uint8_t { all_reduce, all_gather, reduce_scatter, all_to_all, broadcast, p2p };
constexpr std::array<std::string_view, 6> names_of(Collective /*tag*/) {
  return {"all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast", "p2p"};
}

// The part of the model that an activity belongs to. `mlp` includes the router and the shared experts.
enum class Component : std::uint8_t {
  attention,
  mlp,
  experts,
  embedding,
  loss,
  optimizer,
  batch,
  gradients,
  parameters,
  offload,  // waiting for copies to and from the host
};
constexpr std::array<std::string_view, 10> names_of(Component /*tag*/) {
  return {"attention", "mlp",   "experts",   "embedding",  "loss",
          "optimizer", "batch", "gradients", "parameters", "offload"};
}

enum class Phase : std::uint8_t { forward, backward, recompute, weight_gradient, update };
constexpr std::array<std::string_view, 5> names_of(Phase /*tag*/) {
  return {"forward", "backward", "recompute", "weight_gradient", "update"};
}

// A rank runs its activities in order, with one clock:
//
//   compute   start = clock;  clock = start + seconds
//   message   ready = clock - lead;  start = the latest `ready` in the group;
//             clock = max(clock, start + seconds - slack)
//
// So `lead` is the part of a message that runs beside the compute before it, and `slack` beside the compute after it.
// A p2p in group `cp` is a ring step: every member sends to the next member at once (to the previous one in the
// backward phase).
struct Activity {
  Component component = Component::attention;
  Phase phase = Phase::forward;
  bool is_message = false;
  bool routed = false;  // its size follows the tokens that the rank's experts get; `seconds` is for the busiest rank
  Collective collective = Collective::all_reduce;
  parallel::Group group = parallel::Group::tp;
  double seconds = 0;

  double flops = 0;
  double memory_bytes = 0;
  double memory_seconds = 0;  // of `seconds`, in kernels that memory bandwidth limits

  double size_bytes = 0;     // the whole tensor; in an all-to-all, what one rank supplies
  double wire_bytes = 0;     // what this rank sends
  double network_bytes = 0;  // of those, what leaves its link domain, averaged over the domain's members
  double lead = 0;
  double slack = 0;

  // What it adds to the rank's clock when no other rank is late.
  double exposed_seconds() const { return seconds > lead + slack ? seconds - lead - slack : 0; }
};

using Activities = std::vector<Activity>;

inline double exposed_seconds(std::span<const Activity> activities) {
  double seconds = 0;
  for (const Activity& activity : activities) seconds += activity.exposed_seconds();
  return seconds;
}

}  // namespace ranksweep::kernels
