// Max-min fair rates of flows that come and go.
//
// Rates are max-min fair exactly when each flow has its own limit or a bottleneck: a full link on which no flow is
// faster (Bertsekas and Gallager, Data Networks, 6.5). So a change is first shared out among the flows that it touches,
// with the others held still, and those whose bottleneck it breaks then join in, until none is left.
#pragma once

#include <span>
#include <vector>

#include "core/fabric/topology.hpp"

namespace ranksweep::fabric {

class MaxMin {
 public:
  int add_link();
  // The link must have no flows.
  void set_capacity(int link, double capacity) { links_[link].capacity = capacity; }

  // The flow puts its rate times a use's share on each link. `uses` must outlive it, and name no link twice. The
  // numbers of removed flows are given out again.
  int add(std::span<const Use> uses, double most_rate);
  // It must have been solved.
  void remove(int flow);

  // Returns the flows whose rates may have changed, the new ones among them, until the next change.
  std::span<const int> solve();
  double rate(int flow) const { return flows_[flow].rate; }

 private:
  struct Crossing {
    int flow = 0;
    int use = 0;
    double share = 0;
  };

  struct SharedLink {
    double capacity = 0;
    double demand = 0;  // were every flow at its limit
    std::vector<Crossing> crossings;
    int held = 0;  // flows whose bottleneck it is
    // Of the last filling that it was in.
    std::int64_t filling = 0;
    int rising = 0;     // flows that have no rate yet
    double room = 0;    // for them
    double weight = 0;  // the sum of their shares
    double fastest = 0;
    double level = 0;  // the rate at which it filled, for flows of this weight
    double level_weight = 0;
  };

  struct Flow {
    double rate = 0;
    double most_rate = 0;
    int bottleneck = -1;
    bool is_open = false;  // to change, in this solve
    bool is_rising = false;
    std::span<const Use> uses;
    std::vector<int> places;  // among the crossings of each use's link
  };

  static bool may_fill(const SharedLink& link);
  void open(int flow);
  void start_filling(int number);
  void fill();
  void stop(int number, double rate, int bottleneck);
  void open_disturbed(int number, bool with_all_faster);

  std::vector<SharedLink> links_;
  std::vector<Flow> flows_;
  std::vector<int> spare_flows_;
  std::vector<int> open_, solved_;
  std::vector<int> relieved_, touched_;        // links
  std::vector<std::pair<double, int>> stops_;  // a heap of rates, each with a link or with ~flow
  std::vector<std::pair<double, const Crossing*>> faster_;
  std::int64_t filling_ = 0;
  std::size_t rising_ = 0;
};

}  // namespace ranksweep::fabric
