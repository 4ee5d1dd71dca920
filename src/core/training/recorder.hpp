// Takes down a piece's activities: always their sums, and for a trace the list too.
#pragma once

#include <array>

#include "core/training/kernels.hpp"
#include "core/training/route.hpp"
#include "core/training/step_plan.hpp"

namespace ranksweep::training {

// What some work costs one GPU.
struct Load {
  double compute = 0;  // these four are seconds on its clock
  double local_bandwidth = 0;
  double intra_node = 0;
  double inter_node = 0;
  double flops = 0;
  double memory_bytes = 0;
  double link_bytes = 0;
  double network_bytes = 0;

  void add(double times, const Load& more) {
    compute += times * more.compute;
    local_bandwidth += times * more.local_bandwidth;
    intra_node += times * more.intra_node;
    inter_node += times * more.inter_node;
    flops += times * more.flops;
    memory_bytes += times * more.memory_bytes;
    link_bytes += times * more.link_bytes;
    network_bytes += times * more.network_bytes;
  }
  void add(double times, const Transfer& transfer, double exposed_seconds) {
    (transfer.network_bytes > 0 ? inter_node : intra_node) += times * exposed_seconds;
    link_bytes += times * (transfer.wire_bytes - transfer.network_bytes);
    network_bytes += times * transfer.network_bytes;
  }
};

// The time for which the work's own traffic keeps the network card from other messages, in each of its two passes.
inline double card_seconds_per_pass(const Load& load, double network) { return load.network_bytes / network / 2; }

using PassSeconds = std::array<double, kCountOf<parallel::Pass>>;

// One microbatch through one piece, on one GPU.
struct PieceCost {
  PassSeconds device{};
  PassSeconds host{};  // to launch it
  Load load;
  double kept_bytes = 0;     // from its forward pass until its backward pass
  double working_bytes = 0;  // at most, while one of its passes runs

  double seconds() const { return device[0] + device[1] + device[2]; }
};

using Routes = std::array<Route, kCountOf<parallel::Group>>;

// A message before it is placed.
struct Message {
  Collective collective = Collective::all_reduce;
  parallel::Group group = parallel::Group::tp;
  double bytes = 0;
  bool routed = false;
};

// The activity for a message, with nothing of it hidden.
Activity message_activity(Block block, Phase phase, const Message& message, const Transfer& transfer);

class Recorder {
 public:
  // `list` may be null.
  Recorder(const Routes& routes, const hardware::StackProfile& stack, PieceCost& cost, PieceWork* list)
      : routes_(routes), stack_(stack), cost_(cost), list_(list) {}

  // Labels what follows.
  void begin(parallel::Pass pass, Phase phase, Block block) {
    pass_ = pass;
    phase_ = phase;
    block_ = block;
  }
  void begin(Block block) { block_ = block; }
  // Follows `begin`, and is listed before all that the pass has so far.
  void prefetch(const Message& message, double hidden_seconds);

  void compute(const Kernels& kernels, bool routed = false);
  // `lead` and `slack` are as in Activity.
  void send(const Message& message, double lead = 0, double slack = 0);
  double seconds_of(const Message& message) const { return transfer_of(message).seconds; }
  // The part of a message that a `window` of compute hides, less what the compute loses to it.
  double hidden(const Message& message, double window, double overlap_cost) const {
    return std::min(seconds_of(message), window) * (1 - overlap_cost);
  }

  template <typename Body>
  void repeat(int times, Body body) {
    if (list_ != nullptr) {
      for (int round = 0; round < times; ++round) body();
    } else if (times > 0) {
      weight_ = times;
      body();
      weight_ = 1;
    }
  }

  bool uses_network(parallel::Group group) const { return routes_[index_of(group)].uses_network(); }
  PieceCost& cost() { return cost_; }

 private:
  Transfer transfer_of(const Message& message) const {
    return routes_[index_of(message.group)].transfer(message.collective, message.bytes);
  }

  const Routes& routes_;
  const hardware::StackProfile& stack_;
  PieceCost& cost_;
  PieceWork* list_;
  parallel::Pass pass_ = parallel::Pass::forward;
  Phase phase_ = Phase::forward;
  Block block_ = Block::attention;
  double weight_ = 1;
};

}  // namespace ranksweep::training
