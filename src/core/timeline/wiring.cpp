#include "core/timeline/wiring.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "core/base/invariant.hpp"

namespace ranksweep::timeline {
namespace {

class Wirer {
 public:
  explicit Wirer(Wiring& wiring) : wiring_(wiring), grid_(wiring.grid), pp_(wiring.point.layout.pp) {}

  void wire() {
    assign_slots();
    for (std::size_t index = 0; index < kStreamCount; ++index) {
      const auto stream = static_cast<Stream>(index);
      if (std::ranges::none_of(wiring_.stages, [&](const StageRanks& one) { return operations(one, stream) > 0; }))
        continue;
      wiring_.memberships[index].resize(grid_.size());
      number_groups(group_of(stream));
      if (is_pipeline(stream)) {
        wire_pipeline(stream);
      } else {
        wire_groups(stream);
      }
    }
  }

 private:
  struct NumberedGroups {
    int first_id = 0;
    std::vector<std::vector<int>> members;
  };

  static int operations(const StageRanks& stage, Stream stream) {
    return stage.program.stream_counts[index_of(stream)];
  }
  int stage_index(int rank) const { return grid_.place(rank).lane * pp_ + grid_.place(rank).pp; }

  void assign_slots() {
    std::vector<int>& ranks = wiring_.slot_ranks;
    ranks.resize(grid_.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    std::ranges::sort(ranks, {}, [&](int rank) { return std::tuple(stage_index(rank), grid_.place(rank).tp, rank); });
    rank_slots_.resize(ranks.size());
    for (int slot = 0; slot < grid_.size(); ++slot) {
      rank_slots_[ranks[slot]] = slot;
      StageRanks& stage = wiring_.stages[stage_index(ranks[slot])];
      if (stage.size++ == 0) stage.first_slot = slot;
    }
  }

  void number_groups(parallel::Group kind) {
    NumberedGroups& numbered = kinds_[index_of(kind)];
    if (!numbered.members.empty()) return;
    numbered = {group_count_, grid_.groups(kind)};
    for (const std::vector<int>& members : numbered.members) {
      for (const int rank : members) {
        wiring_.groups.group_id.push_back(group_count_);
        wiring_.groups.group.push_back(kind);
        wiring_.groups.rank.push_back(rank);
      }
      ++group_count_;
    }
  }

  void wire_groups(Stream stream) {
    const NumberedGroups& numbered = kinds_[index_of(group_of(stream))];
    // Groups whose first members share a stage span the same stages.
    std::map<int, std::vector<int>> by_first_stage;
    for (std::size_t group = 0; group < numbered.members.size(); ++group) {
      by_first_stage[stage_index(numbered.members[group].front())].push_back(static_cast<int>(group));
    }
    for (const auto& [first_stage, groups] : by_first_stage) {
      Team team{.stream = stream, .first_channel = channel_count(), .channels = static_cast<int>(groups.size())};
      const std::vector<int>& sample = numbered.members[groups.front()];
      for (const int rank : sample) {
        if (std::ranges::count(team.stages, stage_index(rank)) == 0) team.stages.push_back(stage_index(rank));
      }
      const int count = operations(wiring_.stages[first_stage], stream);
      for (const int stage : team.stages) {
        if (operations(wiring_.stages[stage], stream) != count) {
          broken_invariant("the members of a group disagree on its collectives");
        }
      }
      if (count == 0) continue;
      team.slots.resize(groups.size() * sample.size());
      for (const int group : groups) enrol_group(team, numbered.members[group], numbered.first_id + group, count);
      add_team(std::move(team));
    }
  }

  void enrol_group(Team& team, const std::vector<int>& members, int group_id, int count) {
    const std::size_t size = members.size();
    const std::size_t to_next = team.stream == Stream::ring_backward ? size - 1 : 1;
    for (std::size_t member = 0; member < size; ++member) {
      team.slots[member * team.channels + channel_count() - team.first_channel] = rank_slots_[members[member]];
      wiring_.memberships[index_of(team.stream)][members[member]] = {
          channel_count(), group_id, members[(member + to_next) % size], wiring_.ops_per_step};
      // The members of a collective share its op_id, but each send of a ring has its own.
      if (is_ring(team.stream) || member + 1 == size) wiring_.ops_per_step += count;
    }
    wiring_.channels.push_back({count, grid_.place(members.front()).domain != grid_.place(members.back()).domain});
  }

  void wire_pipeline(Stream stream) {
    std::vector<Membership>& memberships = wiring_.memberships[index_of(stream)];
    const NumberedGroups& pipelines = kinds_[index_of(parallel::Group::pp)];
    for (std::size_t group = 0; group < pipelines.members.size(); ++group) {
      for (const int rank : pipelines.members[group])
        memberships[rank].group_id = pipelines.first_id + static_cast<int>(group);
    }
    const int to_next = pp_ + stage_step_of(stream);
    for (const StageRanks& stage : wiring_.stages) {
      const int count = operations(stage, stream);
      if (count == 0) continue;
      Team team{.stream = stream, .first_channel = channel_count(), .channels = stage.size};
      team.stages = {stage_index(wiring_.slot_ranks[stage.first_slot])};
      for (int slot = stage.first_slot; slot < stage.first_slot + stage.size; ++slot) {
        const int rank = wiring_.slot_ranks[slot];
        const int peer = is_receive(stream) ? rank : grid_.on_stage(rank, (grid_.place(rank).pp + to_next) % pp_);
        memberships[rank] = {channel_count(), memberships[rank].group_id, peer, wiring_.ops_per_step};
        wiring_.channels.push_back({count, grid_.place(rank).domain != grid_.place(peer).domain});
        team.slots.push_back(slot);
        if (is_receive(stream)) continue;
        team.receiver = stage_index(peer);
        wiring_.stages[team.receiver].senders[pipeline_index(stream)] = static_cast<int>(wiring_.teams.size());
        wiring_.ops_per_step += count;
      }
      add_team(std::move(team));
    }
  }

  int channel_count() const { return static_cast<int>(wiring_.channels.size()); }

  void add_team(Team team) {
    team.in_order =
        std::ranges::adjacent_find(team.slots, [](int one, int next) { return next != one + 1; }) == team.slots.end();
    for (const int stage : team.stages) {
      wiring_.stages[stage].teams[index_of(team.stream)] = static_cast<int>(wiring_.teams.size());
    }
    wiring_.teams.push_back(std::move(team));
  }

  Wiring& wiring_;
  const parallel::RankGrid& grid_;
  int pp_;
  std::vector<int> rank_slots_;
  std::array<NumberedGroups, kCountOf<parallel::Group>> kinds_;
  int group_count_ = 0;
};

}  // namespace

Wiring::Wiring(parallel::Point traced, const training::StepPlan& plan)
    : point(std::move(traced)), grid(point.cluster, point.layout, plan.detail.arrangement.pool_order) {
  for (const std::vector<training::StagePlan>& lane : plan.lanes) {
    for (int stage = 0; stage < point.layout.pp; ++stage)
      stages.push_back({compile_stage(point, plan.map, lane, stage)});
  }
  Wirer(*this).wire();
}

std::vector<double> channel_slowdowns(const Wiring& wiring, const Variation& variation) {
  std::vector<double> slowdowns(wiring.channels.size(), 1);
  if (variation.slowdowns.empty()) return slowdowns;
  for (const std::vector<Membership>& memberships : wiring.memberships) {
    for (int rank = 0; rank < std::ssize(memberships); ++rank) {
      const Membership& membership = memberships[rank];
      if (membership.channel < 0) continue;
      const bool uses_network = wiring.channels[membership.channel].uses_network;
      double& slowest = slowdowns[membership.channel];
      for (const RankSlowdown& end : {variation.slowdown_of(rank), variation.slowdown_of(membership.dst_rank)}) {
        slowest = std::max({slowest, end.link, uses_network ? end.network : 1});
      }
    }
  }
  return slowdowns;
}

}  // namespace ranksweep::timeline
