// Transfers on a fabric, in time order. A collective is one transfer, with one rate of progress on all of its links.
// Times are whole nanoseconds.
#pragma once

#include <functional>
#include <map>
#include <queue>

#include "core/fabric/load_meter.hpp"
#include "core/fabric/max_min.hpp"

namespace ranksweep::fabric {

// So many of a transfer's bytes go from one card to another. The shares of a card that sends add up to about 1.
struct Edge {
  int from = 0;
  int to = 0;
  double share = 1;
};

struct Transfer {
  int route = 0;
  double start = 0;
  double nanos = 0;  // when nothing holds it up
  double bytes = 0;  // from one card
  std::int64_t tag = 0;
};

struct Delivery {
  std::int64_t tag = 0;
  double end = 0;
};

// Of a link that carried something.
struct LinkLoad {
  int link = 0;
  double rate = 0;            // bytes a nanosecond, when it is sound
  std::vector<double> bytes;  // in each interval
  std::map<int, double> job_bytes;
};

class Network {
 public:
  // The first two must outlive it.
  Network(const Topology& topology, std::span<const Failure> failures, std::int64_t seed, LoadMeter meter);

  // `edges` is called again when a failure moves the paths.
  int add_route(int job, std::function<std::vector<Edge>()> edges);

  // Returns false when no link can hold it up, and it is then not delivered. One that started in the past is taken to
  // have had its first rate since then.
  bool start(const Transfer& transfer);
  // Goes on to the next deliveries, of which there are none when nothing will move again.
  std::span<const Delivery> advance();
  // The transfers that failures have stopped for good, with the times at which they stopped.
  std::vector<Delivery> stalled() const;

  // By link. It ends the run.
  std::vector<LinkLoad> loads();
  double interval() const { return meter_.interval(); }

 private:
  struct Route {
    int job = 0;
    int series = 0;
    std::function<std::vector<Edge>()> edges;
    std::vector<Use> uses;
    std::vector<Use> shared;  // those that may fill at some time, by their numbers in `sharing_`
  };

  struct Moving {
    Transfer transfer;
    double since = 0;
    double left = 0;           // nanoseconds at full speed, as of `since`
    double speed = 0;          // from 0 to 1
    std::int64_t version = 0;  // 0: the flow is spare
    bool is_new = false;
  };

  struct Due {
    double time = 0;
    std::int64_t version = 0;
    int flow = 0;

    auto operator<=>(const Due&) const = default;
  };

  void find_paths(Route& route);
  void flush_loads(const Route& route);
  void admit(const Transfer& transfer);
  void settle(Moving& moving, double until);
  void share_links();
  void change_health();
  double capacity_of(int link) const;

  const Topology& topology_;
  std::span<const Failure> failures_;
  std::int64_t seed_;
  LoadMeter meter_;
  Health health_, worst_health_;
  std::vector<double> changes_;  // seconds at which failures start or end, the latest first
  std::vector<Route> routes_;
  MaxMin sharing_;
  std::vector<int> shared_links_;                                 // by link: its number in `sharing_`, or -1
  std::map<int, std::pair<int, std::map<int, double>>> metered_;  // by link: its series, and each job's bytes
  std::vector<Moving> moving_;                                    // by flow
  std::multimap<double, Transfer> waiting_;                       // by start
  std::priority_queue<Due, std::vector<Due>, std::greater<>> ends_;
  std::vector<Delivery> delivered_;
  std::int64_t versions_ = 0;
  double now_ = 0;
  double next_sharing_ = 0;
};

}  // namespace ranksweep::fabric
