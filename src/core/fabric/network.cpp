#include "core/fabric/network.hpp"

#include <numeric>
#include <utility>

namespace ranksweep::fabric {
namespace {

// Doubles hold no whole nanoseconds beyond these 52 days, so what would end later never does.
constexpr double kLastNanosecond = 0x1p52;

// Where a change reaches far, the next ones are taken together: for a time that grows with the work, which bounds the
// processor's time for each simulated second, up to a share of the transfers' own. Smaller changes are exact.
constexpr std::int64_t kMostExactWork = 1000;
constexpr double kNanosForEachWork = 25;
constexpr double kMostDeferredShare = 0.25;

}  // namespace

Network::Network(const Topology& topology, std::span<const Failure> failures, std::int64_t seed, LoadMeter meter)
    : topology_(topology),
      failures_(failures),
      seed_(seed),
      meter_(std::move(meter)),
      health_(topology.health(failures, 0)),
      worst_health_(topology.health(failures, kForever)),
      shared_links_(topology.links(), -1) {
  for (const Failure& failure : failures) changes_.insert(changes_.end(), {failure.start, failure.end});
  std::ranges::sort(changes_, std::greater{});
}

int Network::add_route(int job, std::function<std::vector<Edge>()> edges) {
  find_paths(routes_.emplace_back(Route{job, meter_.add_series(), std::move(edges)}));
  return static_cast<int>(routes_.size()) - 1;
}

double Network::capacity_of(int link) const {
  return topology_.can_fill(link, health_) ? topology_.rate(link, health_) : kForever;
}

void Network::find_paths(Route& route) {
  std::vector<Use> hops;
  for (const Edge& edge : route.edges()) topology_.add_path(edge.from, edge.to, edge.share, seed_, health_, hops);
  std::ranges::stable_sort(hops, {}, &Use::link);
  route.uses.clear();
  for (const Use& hop : hops) {
    if (route.uses.empty() || route.uses.back().link != hop.link) route.uses.push_back({hop.link});
    route.uses.back().share += hop.share;
  }
  route.shared.clear();
  for (const Use& use : route.uses) {
    int& shared = shared_links_[use.link];
    if (shared < 0) {
      if (!topology_.can_fill(use.link, worst_health_)) continue;
      shared = sharing_.add_link();
      sharing_.set_capacity(shared, capacity_of(use.link));
    }
    route.shared.push_back({shared, use.share});
  }
}

void Network::flush_loads(const Route& route) {
  const double bytes = std::accumulate(meter_.bytes(route.series).begin(), meter_.bytes(route.series).end(), 0.0);
  if (bytes == 0) return;
  for (const Use& use : route.uses) {
    const auto [entry, is_new] = metered_.try_emplace(use.link);
    auto& [series, job_bytes] = entry->second;
    if (is_new) series = meter_.add_series();
    meter_.add_share(route.series, series, use.share);
    job_bytes[route.job] += bytes * use.share;
  }
  meter_.clear(route.series);
}

bool Network::start(const Transfer& transfer) {
  const Route& route = routes_[transfer.route];
  if (route.shared.empty()) {
    meter_.add(route.series, transfer.start, transfer.start + transfer.nanos, transfer.bytes);
    return false;
  }
  waiting_.emplace(transfer.start, transfer);
  return true;
}

void Network::admit(const Transfer& transfer) {
  const int flow = sharing_.add(routes_[transfer.route].shared, transfer.bytes / transfer.nanos);
  if (flow == std::ssize(moving_)) moving_.emplace_back();
  moving_[flow] = {.transfer = transfer, .since = transfer.start, .left = transfer.nanos, .is_new = true};
}

void Network::settle(Moving& moving, double until) {
  if (moving.speed == 0) return;
  const double done = std::min(moving.left, moving.speed * (until - moving.since));
  meter_.add(routes_[moving.transfer.route].series, moving.since, until,
             moving.transfer.bytes * done / moving.transfer.nanos);
  moving.left -= done;
  moving.since = until;
}

void Network::share_links() {
  for (; !waiting_.empty() && waiting_.begin()->first <= now_; waiting_.erase(waiting_.begin()))
    admit(waiting_.begin()->second);
  double shortest = kForever;
  for (const int flow : sharing_.solve()) {
    Moving& moving = moving_[flow];
    const double speed = std::min(1.0, sharing_.rate(flow) / (moving.transfer.bytes / moving.transfer.nanos));
    shortest = std::min(shortest, moving.transfer.nanos / speed);
    if (!std::exchange(moving.is_new, false)) {
      if (speed == moving.speed) continue;
      settle(moving, now_);
      moving.since = now_;
    }
    moving.speed = speed;
    moving.version = ++versions_;
    const double end = std::round(moving.since + moving.left / speed);
    if (end < kLastNanosecond) ends_.push({end, moving.version, flow});
  }
  if (sharing_.work() > kMostExactWork)
    next_sharing_ = now_ + std::floor(std::min(kNanosForEachWork * static_cast<double>(sharing_.work()),
                                               kMostDeferredShare * shortest));
}

// Every transfer starts again with what it has left, on paths that may have moved.
void Network::change_health() {
  const double seconds = changes_.back();
  next_sharing_ = now_;
  while (!changes_.empty() && changes_.back() == seconds) changes_.pop_back();
  std::vector<Moving> stopped;
  for (int flow = 0; flow < std::ssize(moving_); ++flow) {
    if (std::exchange(moving_[flow].version, 0) == 0) continue;
    settle(moving_[flow], now_);
    stopped.push_back(moving_[flow]);
    sharing_.remove(flow);
  }
  const Health before = std::exchange(health_, topology_.health(failures_, seconds));
  for (int link = 0; link < std::ssize(shared_links_); ++link) {
    if (shared_links_[link] >= 0) sharing_.set_capacity(shared_links_[link], capacity_of(link));
  }
  const auto is_live = [](double left) { return left > 0; };
  if (topology_.fabric().routing != Routing::spray && !std::ranges::equal(before, health_, {}, is_live, is_live)) {
    for (Route& route : routes_) {
      flush_loads(route);
      find_paths(route);
    }
  }
  for (const Moving& moving : stopped) {
    Transfer rest = moving.transfer;
    rest.start = now_;
    rest.nanos = std::max(moving.left, 0.25);
    rest.bytes *= rest.nanos / moving.transfer.nanos;
    admit(rest);
  }
}

std::span<const Delivery> Network::advance() {
  delivered_.clear();
  while (delivered_.empty()) {
    if (now_ >= next_sharing_) share_links();
    const auto is_stale = [&] { return !ends_.empty() && ends_.top().version != moving_[ends_.top().flow].version; };
    while (is_stale()) ends_.pop();
    const double end = ends_.empty() ? kForever : ends_.top().time;
    const double change = changes_.empty() ? kForever : std::round(changes_.back() * 1e9);
    const double start = sharing_.has_room_to_share() ? now_ : waiting_.empty() ? kForever : waiting_.begin()->first;
    const double next = std::min({end, change, std::max(start, next_sharing_)});
    if (next >= kLastNanosecond) break;
    now_ = std::max(now_, next);
    if (end > now_ && change <= now_) change_health();
    for (; !ends_.empty() && ends_.top().time <= now_; ends_.pop()) {
      if (is_stale()) continue;
      const Due& due = ends_.top();
      Moving& moving = moving_[due.flow];
      meter_.add(routes_[moving.transfer.route].series, moving.since, due.time,
                 moving.transfer.bytes * moving.left / moving.transfer.nanos);
      moving.version = 0;
      sharing_.remove(due.flow);
      delivered_.push_back({moving.transfer.tag, due.time});
    }
  }
  return delivered_;
}

std::vector<Delivery> Network::stalled() const {
  std::vector<Delivery> stalled;
  for (const Moving& moving : moving_) {
    if (moving.version != 0) stalled.push_back({moving.transfer.tag, moving.since});
  }
  return stalled;
}

std::vector<LinkLoad> Network::loads() {
  for (const Route& route : routes_) flush_loads(route);
  const Health sound = topology_.health({}, 0);
  std::vector<LinkLoad> loads;
  for (auto& [link, metered] : metered_) {
    const std::span<const double> bytes = meter_.bytes(metered.first);
    loads.push_back({link, topology_.rate(link, sound), {bytes.begin(), bytes.end()}, std::move(metered.second)});
  }
  return loads;
}

}  // namespace ranksweep::fabric
