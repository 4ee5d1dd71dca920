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

void MaxMin::set_capacity(int link, double capacity) {
  links_[link].capacity = links_[link].unwanted = links_[link].spare = capacity;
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
  flow.rate = 0;
  flow.most_rate = most_rate;
  flow.places.resize(uses.size());
  for (int use = 0; use < std::ssize(uses); ++use) {
    SharedLink& link = links_[uses[use].link];
    flow.places[use] = static_cast<int>(link.crossings.size());
    link.crossings.push_back({number, use, uses[use].share});
    link.unwanted -= most_rate * uses[use].share;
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
    link.unwanted += leaving.most_rate * leaving.uses[use].share;
    link.spare += leaving.rate * leaving.uses[use].share;
    if (link.crossings.empty()) link.unwanted = link.spare = link.capacity;  // without the rounding
    if (link.held > 0) relieved_.push_back(leaving.uses[use].link);
  }
  spare_flows_.push_back(flow);
}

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
  work_ = 0;
  std::size_t filled = 0;
  for (int round = 0; filled < open_.size(); ++round) {
    for (; filled < open_.size(); ++filled) release(open_[filled]);
    fill();
    for (const Contested& contested : contested_) open_disturbed(contested, round >= kCarefulRounds);
  }
  for (const int number : open_) {
    Flow& flow = flows_[number];
    flow.is_open = false;
    if (flow.bottleneck >= 0) ++links_[flow.bottleneck].held;
    for (const Use& use : flow.uses) {
      links_[use.link].spare -= flow.rate * use.share;
      links_[use.link].contested = -1;
    }
  }
  contested_.clear();
  contested_uses_.clear();
  use_ends_.resize(1);
  solved_.swap(open_);
  open_.clear();
  return solved_;
}

// Gives an open flow's rate back to its links.
void MaxMin::release(int flow) {
  for (const Use& use : flows_[flow].uses) {
    SharedLink& link = links_[use.link];
    link.spare += flows_[flow].rate * use.share;
    if (link.unwanted >= -kRounding * link.capacity) continue;
    if (link.contested < 0) {
      link.contested = static_cast<int>(contested_.size());
      contested_.push_back({use.link});
    }
    contested_[link.contested].spare = link.spare;
    contested_[link.contested].open_weight += use.share;
    contested_uses_.push_back({link.contested, use.share});
  }
  use_ends_.push_back(contested_uses_.size());
}

std::span<const Use> MaxMin::contested_uses(int open) const {
  return std::span(contested_uses_).subspan(use_ends_[open], use_ends_[open + 1] - use_ends_[open]);
}

MaxMin::Stop MaxMin::next_stop(int open) const {
  Stop stop{flows_[open_[open]].most_rate, open};
  for (const Use& use : contested_uses(open)) {
    const Contested& link = contested_[use.link];
    if (link.room < stop.rate * link.weight) stop = {std::max(0.0, link.room) / link.weight, open, use.link};
  }
  return stop;
}

// Progressive filling: the open flows rise together, and each stops at its limit or when one of its links is full.
void MaxMin::fill() {
  work_ += std::ssize(contested_uses_);
  for (Contested& link : contested_) {
    link.room = link.spare;
    link.weight = link.open_weight;
    link.fastest = link.level_weight = 0;
  }
  for (int open = 0; open < std::ssize(open_); ++open) stops_.push_back(next_stop(open));
  std::make_heap(stops_.begin(), stops_.end(), std::greater<>{});
  while (!stops_.empty()) {
    std::pop_heap(stops_.begin(), stops_.end(), std::greater<>{});
    // Flows that stopped since may have left it more room.
    const Stop stop = stops_.back() = next_stop(stops_.back().open);
    if (stop.rate > stops_.front().rate * (1 + kRounding / 1000)) {
      std::push_heap(stops_.begin(), stops_.end(), std::greater<>{});
      continue;
    }
    stops_.pop_back();
    Flow& flow = flows_[open_[stop.open]];
    flow.rate = stop.rate;
    flow.bottleneck = stop.contested < 0 ? -1 : contested_[stop.contested].link;
    if (stop.contested >= 0 && contested_[stop.contested].level_weight == 0) {
      contested_[stop.contested].level = stop.rate;
      contested_[stop.contested].level_weight = contested_[stop.contested].weight;
    }
    for (const Use& use : contested_uses(stop.open)) {
      Contested& link = contested_[use.link];
      link.room -= stop.rate * use.share;
      link.weight -= use.share;
      link.fastest = stop.rate;
    }
  }
}

void MaxMin::open_disturbed(const Contested& link, bool with_all_faster) {
  const int number = link.link;
  const bool has_filled = link.level_weight > 0;
  const SharedLink& shared = links_[number];
  if (shared.held == 0 && !has_filled) return;
  const bool has_room = link.room > kRounding * shared.capacity;
  faster_.clear();
  for (const Crossing& crossing : shared.crossings) {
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
