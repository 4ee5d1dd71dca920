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
  void set_capacity(int link, double capacity);

  // The flow puts its rate times a use's share on each link. `uses` must outlive it, and name no link twice. The
  // numbers of removed flows are given out again.
  int add(std::span<const Use> uses, double most_rate);
  // It must have been solved.
  void remove(int flow);

  // Returns the flows whose rates may have changed, the new ones among them, until the next change.
  std::span<const int> solve();
  // Whether a removal has left room that `solve` would share out.
  bool has_room_to_share() const { return !relieved_.empty(); }
  // How often the last solve went over a flow on a link.
  std::int64_t work() const { return work_; }
  double rate(int flow) const { return flows_[flow].rate; }

 private:
  struct Crossing {
    int flow = 0;
    int use = 0;
    double share = 0;
  };

  struct SharedLink {
    double capacity = 0;
    double unwanted = 0;  // of that, were every flow at its limit
    double spare = 0;     // of that, by the flows that are not open
    int held = 0;         // flows whose bottleneck it is
    int contested = -1;   // its place in `contested_`
    std::vector<Crossing> crossings;
  };

  // A link that open flows cross, and that its flows could fill.
  struct Contested {
    int link = 0;
    double spare = 0;
    double open_weight = 0;  // the sum of their shares
    // Of one filling.
    double room = 0;
    double weight = 0;  // of the flows that still rise
    double fastest = 0;
    double level = 0;  // the rate at which it filled, for flows of this weight
    double level_weight = 0;
  };

  struct Flow {
    double rate = 0;
    double most_rate = 0;
    int bottleneck = -1;
    bool is_open = false;  // to change, in this solve
    std::span<const Use> uses;
    std::vector<int> places;  // among the crossings of each use's link
  };

  // The lowest rate at which an open flow may have to stop.
  struct Stop {
    double rate = 0;
    int open = 0;        // its place in `open_`
    int contested = -1;  // or its own limit

    bool operator>(const Stop& other) const { return rate > other.rate || (rate == other.rate && open > other.open); }
  };

  void open(int flow);
  void release(int flow);
  std::span<const Use> contested_uses(int open) const;
  Stop next_stop(int open) const;
  void fill();
  void open_disturbed(const Contested& link, bool with_all_faster);

  std::vector<SharedLink> links_;
  std::vector<Flow> flows_;
  std::vector<int> spare_flows_;
  std::vector<int> open_, solved_;
  std::vector<int> relieved_;  // links
  std::vector<Contested> contested_;
  std::vector<Use> contested_uses_;       // by open flow, with places in `contested_` for links
  std::vector<std::size_t> use_ends_{0};  // where each open flow's begin, and one more
  std::vector<Stop> stops_;
  std::vector<std::pair<double, const Crossing*>> faster_;
  std::int64_t work_ = 0;
};

}  // namespace ranksweep::fabric
