// Takes down activities: always their sums, and for a trace the list too.
#pragma once

#include <algorithm>

#include "core/kernels/kernel_timer.hpp"
#include "core/kernels/route.hpp"

namespace ranksweep::kernels {

// What some work costs one GPU.
template <typename Number>
struct Load {
  Number compute{};  // these four are seconds on its clock
  Number local_bandwidth{};
  Number intra_node{};
  Number inter_node{};
  Number flops{};
  Number memory_bytes{};
  Number link_bytes{};
  Number network_bytes{};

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

  // Messages that each hold the GPU up for `exposed_seconds`.
  void add_messages(double times, Number wire_bytes, Number of_those_on_network, Number exposed_seconds) {
    const auto uses_network = of_those_on_network > 0;
    inter_node += uses_network ? times * exposed_seconds : Number{};
    intra_node += uses_network ? Number{} : times * exposed_seconds;
    link_bytes += times * (wire_bytes - of_those_on_network);
    network_bytes += times * of_those_on_network;
  }

  // The time for which this traffic keeps a network card from other messages, in each of the work's two passes.
  Number card_seconds_per_pass(double card_rate) const { return network_bytes / card_rate / 2; }
};

// Work that falls into the parts which the enum `Part` names.
template <typename Part>
struct Cost {
  std::array<double, kCountOf<Part>> device{};  // seconds
  std::array<double, kCountOf<Part>> host{};    // seconds to launch it
  Load<double> load;
};

template <typename Part>
using ActivityLists = std::array<Activities, kCountOf<Part>>;

// A message before it is placed.
struct Message {
  Collective collective = Collective::all_reduce;
  parallel::Group group = parallel::Group::tp;
  double bytes = 0;
  bool routed = false;
  bool is_launched_by_gemm = false;  // so that it costs the host nothing more
};

// The activity for a message, with nothing of it hidden.
Activity message_activity(Component component, Phase phase, const Message& message, const Transfer& transfer);
// Kernels that follow others of the same component and phase join their activity.
void append_kernels(Activities& activities, Component component, Phase phase, const Kernels& kernels, bool routed);

// Seconds of the host's time.
class LaunchTimes {
 public:
  explicit LaunchTimes(const parallel::Recipe& recipe)
      : graphs_(recipe.cuda_graphs),
        kernel_(recipe.profile.kernel_launch_us * kMicrosecond * (recipe.compile ? kCompiledShare : 1)),
        collective_(recipe.profile.collective_launch_us * kMicrosecond) {}

  double kernel(Component component) const { return is_captured(component) ? 0 : kernel_; }
  double collective(Component component) const { return is_captured(component) ? 0 : collective_; }
  double other(Component component, double seconds) const { return is_captured(component) ? 0 : seconds; }
  // For a pass of one layer. Megatron's partial graphs are two: the mixer, and what precedes the dispatch.
  double replays() const {
    const int graphs = graphs_ == parallel::CudaGraphs::partial ? 2 : graphs_ == parallel::CudaGraphs::layer ? 1 : 0;
    return graphs * kLaunchesOfReplay * kernel_;
  }

 private:
  // Compiled code launches fewer kernels, and without the framework's dispatch.
  static constexpr double kCompiledShare = 0.5;
  // A replay copies its inputs into place, and goes through autograd.
  static constexpr double kLaunchesOfReplay = 2;

  bool is_captured(Component component) const {
    if (graphs_ == parallel::CudaGraphs::partial) return component <= Component::mlp;
    return graphs_ == parallel::CudaGraphs::layer ? component <= Component::experts
                                                  : graphs_ == parallel::CudaGraphs::full;
  }

  parallel::CudaGraphs graphs_;
  double kernel_;
  double collective_;
};

template <typename Part>
class Recorder {
 public:
  // `lists` may be null.
  Recorder(const parallel::Recipe& recipe, Cost<Part>& cost, ActivityLists<Part>* lists)
      : launches_(recipe), cost_(cost), lists_(lists) {}

  // Labels what follows.
  void begin(Part part, Phase phase, Component component) {
    part_ = index_of(part);
    phase_ = phase;
    component_ = component;
  }
  void begin(Component component) { component_ = component; }

  void compute(const Kernels& kernels, bool routed = false) {
    if (kernels.seconds == 0) return;
    cost_.device[part_] += times_ * kernels.seconds;
    cost_.host[part_] += times_ * kernels.launches * launches_.kernel(component_);
    cost_.load.add(times_, {.compute = kernels.seconds - kernels.memory_seconds,
                            .local_bandwidth = kernels.memory_seconds,
                            .flops = kernels.flops,
                            .memory_bytes = kernels.bytes});
    if (is_listing()) append_kernels((*lists_)[part_], component_, phase_, kernels, routed);
  }

  // The host's time that does not follow the count of kernels.
  void keep_host(double seconds) { cost_.host[part_] += times_ * launches_.other(component_, seconds); }
  void replay_graphs() { cost_.host[part_] += launches_.replays(); }

  // `lead` and `slack` are as in Activity. A message that goes to nobody is left out.
  void send(const Message& message, const Transfer& transfer, double lead = 0, double slack = 0) {
    if (transfer.wire_bytes == 0) return;
    const double exposed = std::max(0.0, transfer.seconds - lead - slack);
    cost_.device[part_] += times_ * exposed;
    if (!message.is_launched_by_gemm) cost_.host[part_] += times_ * launches_.collective(component_);
    cost_.load.add_messages(times_, transfer.wire_bytes, transfer.network_bytes, exposed);
    if (!is_listing()) return;
    Activity& activity = (*lists_)[part_].emplace_back(message_activity(component_, phase_, message, transfer));
    activity.lead = lead;
    activity.slack = slack;
  }

  // A message that is listed before all that the part has so far.
  void prefetch(const Message& message, const Transfer& transfer, double slack) {
    if (!is_listing()) return send(message, transfer, 0, slack);
    Activities& activities = (*lists_)[part_];
    const std::ptrdiff_t earlier = std::ssize(activities);
    send(message, transfer, 0, slack);
    std::rotate(activities.begin(), activities.begin() + earlier, activities.end());
  }

  // For the sums alone, the body runs once and counts `times` times.
  template <typename Body>
  void repeat(int times, Body body) {
    if (is_listing()) {
      for (int round = 0; round < times; ++round) body();
    } else if (times > 0) {
      times_ = times;
      body();
      times_ = 1;
    }
  }

  bool is_listing() const { return lists_ != nullptr; }
  Phase phase() const { return phase_; }

 private:
  LaunchTimes launches_;
  Cost<Part>& cost_;
  ActivityLists<Part>* lists_;
  std::size_t part_ = 0;
  Phase phase_ = Phase::forward;
  Component component_ = Component::attention;
  double times_ = 1;
};

}  // namespace ranksweep::kernels
