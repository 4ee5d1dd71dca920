#include "core/fabric/max_min.hpp"

#include <algorithm>
#include <functional>

namespace ranksweep::fabric {
namespace {

// Rates and loads that differ by less count as equal.
constexpr double kRounding = 1e-9;

}  // namespace

int MaxMin::add_link() {
  links_.emplace_back();
  return static_cast<int>(links_.size()) - 1;
}

int MaxMin::add(std::span<const Use> uses, double most_rate) {
  if (spare_flows_.empty()) {
    spare_flows_.push_back(static_cast<int>(flows_.size()));
    flows_.emplace_back();
  }
  const int number = spare_flows_.back();
  spare_flows_.pop_back();
  Flow& flow = flows_[number];
  flow.uses = uses;
  flow.most_rate = most_rate;
  flow.places.resize(uses.size());
  for (int use = 0; use < std::ssize(uses); ++use) {
    SharedLink& link = links_[uses[use].link];
    flow.places[use] = static_cast<int>(link.crossings.size());
    link.crossings.push_back({number, use, uses[use].share});
    link.demand += most_rate * uses[use].share;
  }
  open(number);
  return number;
}

void MaxMin::remove(int flow) {
  Flow& leaving = flows_[flow];
  if (leaving.bottleneck >= 0) --links_[leaving.bottleneck].held;
  leaving.bottleneck = -1;
  for (std::size_t use = 0; use < leaving.uses.size(); ++use) {
    SharedLink& link = links_[leaving.uses[use].link];
    const Crossing last = link.crossings[leaving.places[use]] = link.crossings.back();
    flows_[last.flow].places[last.use] = leaving.places[use];
    link.crossings.pop_back();
    link.demand = link.crossings.empty() ? 0 : link.demand - leaving.most_rate * leaving.uses[use].share;
    if (link.held > 0) relieved_.push_back(leaving.uses[use].link);
  }
  spare_flows_.push_back(flow);
}

bool MaxMin::may_fill(const SharedLink& link) { return link.demand > link.capacity * (1 + kRounding); }

void MaxMin::open(int flow) {
  Flow& opened = flows_[flow];
  if (opened.bottleneck >= 0) --links_[opened.bottleneck].held;
  opened.bottleneck = -1;
  if (!opened.is_open) open_.push_back(flow);
  opened.is_open = true;
}

std::span<const int> MaxMin::solve() {
  // A change that spreads so far is cheaper to follow with more flows at a time.
  constexpr int kCarefulRounds = 3;
  for (const int number : relieved_) {
    for (std::size_t place = 0; links_[number].held > 0; ++place) {
      const int flow = links_[number].crossings[place].flow;
      if (flows_[flow].bottleneck == number) open(flow);
    }
  }
  relieved_.clear();
  std::size_t filled = 0;
  for (int round = 0; filled < open_.size(); ++round) {
    filled = open_.size();
    fill();
    for (const int link : touched_) open_disturbed(link, round >= kCarefulRounds);
  }
  for (const int flow : open_) {
    flows_[flow].is_open = false;
    if (flows_[flow].bottleneck >= 0) ++links_[flows_[flow].bottleneck].held;
  }
  solved_.swap(open_);
  open_.clear();
  return solved_;
}

void MaxMin::start_filling(int number) {
  SharedLink& link = links_[number];
  link.filling = filling_;
  link.rising = 0;
  link.room = link.capacity;
  link.weight = link.fastest = link.level_weight = 0;
  for (const Crossing& crossing : link.crossings) {
    const Flow& flow = flows_[crossing.flow];
    if (flow.is_open) {
      ++link.rising;
      link.weight += crossing.share;
    } else {
      link.room -= flow.rate * crossing.share;
    }
  }
  touched_.push_back(number);
}

// Progressive filling: the open flows rise together, and each stops at its limit or when one of its links is full.
void MaxMin::fill() {
  ++filling_;
  touched_.clear();
  stops_.clear();
  double highest_limit = 0;
  for (const int number : open_) {
    Flow& flow = flows_[number];
    flow.is_rising = true;
    stops_.emplace_back(flow.most_rate, ~number);
    highest_limit = std::max(highest_limit, flow.most_rate);
    for (const Use& use : flow.uses) {
      if (links_[use.link].filling != filling_ && may_fill(links_[use.link])) start_filling(use.link);
    }
  }
  const auto level_of = [](const SharedLink& link) { return std::max(0.0, link.room) / link.weight; };
  for (const int link : touched_) {
    if (const double level = level_of(links_[link]); level < highest_limit) stops_.emplace_back(level, link);
  }
  std::ranges::make_heap(stops_, std::greater{});
  for (rising_ = open_.size(); rising_ > 0;) {
    std::ranges::pop_heap(stops_, std::greater{});
    const auto [rate, subject] = stops_.back();
    stops_.pop_back();
    if (subject < 0) {
      if (flows_[~subject].is_rising) stop(~subject, rate, -1);
      continue;
    }
    SharedLink& link = links_[subject];
    if (link.rising == 0) continue;
    // Flows that stopped since have left it more room.
    if (level_of(link) > rate) {
      stops_.emplace_back(level_of(link), subject);
      std::ranges::push_heap(stops_, std::greater{});
      continue;
    }
    link.level = rate;
    link.level_weight = link.weight;
    for (const Crossing& crossing : link.crossings) {
      if (flows_[crossing.flow].is_rising) stop(crossing.flow, rate, subject);
    }
  }
}

void MaxMin::stop(int number, double rate, int bottleneck) {
  Flow& flow = flows_[number];
  flow.rate = rate;
  flow.bottleneck = bottleneck;
  flow.is_rising = false;
  --rising_;
  for (const Use& use : flow.uses) {
    SharedLink& link = links_[use.link];
    if (link.filling != filling_) continue;
    --link.rising;
    link.room -= rate * use.share;
    link.weight -= use.share;
    link.fastest = std::max(link.fastest, rate);
  }
}

void MaxMin::open_disturbed(int number, bool with_all_faster) {
  const SharedLink& link = links_[number];
  const bool has_filled = link.level_weight > 0;
  if (link.held == 0 && !has_filled) return;
  const bool has_room = link.room > kRounding * link.capacity;
  faster_.clear();
  for (const Crossing& crossing : link.crossings) {
    const Flow& flow = flows_[crossing.flow];
    if (flow.is_open) continue;
    if (flow.bottleneck == number && (has_room || link.fastest > flow.rate * (1 + kRounding))) {
      open(crossing.flow);
    } else if (has_filled && flow.rate > link.level + kRounding * flow.rate) {
      faster_.emplace_back(flow.rate, &crossing);
    }
  }
  // The fastest give way first, which may raise the level above the rest.
  std::ranges::sort(faster_, std::greater{});
  double load = link.level * link.level_weight;
  double weight = link.level_weight;
  for (const auto& [rate, crossing] : faster_) {
    if (!with_all_faster && rate * (1 + kRounding) < load / weight) return;
    open(crossing->flow);
    load += rate * crossing->share;
    weight += crossing->share;
  }
}

}  // namespace ranksweep::fabric
