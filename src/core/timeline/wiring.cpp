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
  explicit Wirer(Wiring& wiring) : wiring_(wiring), grid_(wiring.grid), stages_(wiring.point.layout.pp) {}

  void wire() {
    assign_slots();
    for (std::size_t index = 0; index < kTrackCount; ++index) {
      const auto track = static_cast<Track>(index);
      if (std::ranges::none_of(wiring_.cohorts, [&](const Cohort& one) { return meetings(one, track) > 0; })) continue;
      wiring_.seats[index].resize(grid_.size());
      number_groups(group_of(track));
      if (is_pipeline(track)) {
        wire_pipeline(track);
      } else {
        wire_groups(track);
      }
    }
  }

 private:
  struct NumberedGroups {
    int first_id = 0;
    std::vector<std::vector<int>> members;
  };

  static int meetings(const Cohort& cohort, Track track) { return cohort.program.track_counts[index_of(track)]; }
  int cohort_index(int rank) const { return grid_.place(rank).lane * stages_ + grid_.place(rank).pp; }

  void assign_slots() {
    std::vector<int>& ranks = wiring_.slot_ranks;
    ranks.resize(grid_.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    std::ranges::sort(ranks, {}, [&](int rank) { return std::tuple(cohort_index(rank), grid_.place(rank).tp, rank); });
    rank_slots_.resize(ranks.size());
    for (int slot = 0; slot < grid_.size(); ++slot) {
      rank_slots_[ranks[slot]] = slot;
      Cohort& cohort = wiring_.cohorts[cohort_index(ranks[slot])];
      if (cohort.size++ == 0) cohort.first_slot = slot;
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

  void wire_groups(Track track) {
    const NumberedGroups& numbered = kinds_[index_of(group_of(track))];
    // Groups whose first members share a cohort span the same cohorts.
    std::map<int, std::vector<int>> by_first_cohort;
    for (std::size_t group = 0; group < numbered.members.size(); ++group) {
      by_first_cohort[cohort_index(numbered.members[group].front())].push_back(static_cast<int>(group));
    }
    for (const auto& [first_cohort, groups] : by_first_cohort) {
      Team team{.track = track, .first_channel = channel_count(), .channels = static_cast<int>(groups.size())};
      const std::vector<int>& sample = numbered.members[groups.front()];
      for (const int rank : sample) {
        if (std::ranges::count(team.cohorts, cohort_index(rank)) == 0) team.cohorts.push_back(cohort_index(rank));
      }
      const int count = meetings(wiring_.cohorts[first_cohort], track);
      for (const int cohort : team.cohorts) {
        if (meetings(wiring_.cohorts[cohort], track) != count) {
          broken_invariant("the members of a group disagree on its collectives");
        }
      }
      if (count == 0) continue;
      team.slots.resize(groups.size() * sample.size());
      for (const int group : groups) seat_group(team, numbered.members[group], numbered.first_id + group, count);
      add_team(std::move(team));
    }
  }

  void seat_group(Team& team, const std::vector<int>& members, int group_id, int count) {
    const std::size_t size = members.size();
    const std::size_t to_next = team.track == Track::ring_backward ? size - 1 : 1;
    for (std::size_t member = 0; member < size; ++member) {
      team.slots[member * team.channels + channel_count() - team.first_channel] = rank_slots_[members[member]];
      wiring_.seats[index_of(team.track)][members[member]] = {channel_count(), group_id,
                                                              members[(member + to_next) % size], wiring_.ops_per_step};
      // The members of a collective share its op_id, but each send of a ring has its own.
      if (is_ring(team.track) || member + 1 == size) wiring_.ops_per_step += count;
    }
    wiring_.channels.push_back({count, grid_.place(members.front()).domain != grid_.place(members.back()).domain});
  }

  void wire_pipeline(Track track) {
    std::vector<Seat>& seats = wiring_.seats[index_of(track)];
    const NumberedGroups& pipelines = kinds_[index_of(parallel::Group::pp)];
    for (std::size_t group = 0; group < pipelines.members.size(); ++group) {
      for (const int rank : pipelines.members[group])
        seats[rank].group_id = pipelines.first_id + static_cast<int>(group);
    }
    const int to_next = track == Track::send_forward ? 1 : stages_ - 1;
    for (const Cohort& cohort : wiring_.cohorts) {
      const int count = meetings(cohort, track);
      if (count == 0) continue;
      Team team{.track = track, .first_channel = channel_count(), .channels = cohort.size};
      team.cohorts = {cohort_index(wiring_.slot_ranks[cohort.first_slot])};
      for (int slot = cohort.first_slot; slot < cohort.first_slot + cohort.size; ++slot) {
        const int rank = wiring_.slot_ranks[slot];
        const int peer = is_receive(track) ? rank : grid_.on_stage(rank, (grid_.place(rank).pp + to_next) % stages_);
        seats[rank] = {channel_count(), seats[rank].group_id, peer, wiring_.ops_per_step};
        wiring_.channels.push_back({count, grid_.place(rank).domain != grid_.place(peer).domain});
        team.slots.push_back(slot);
        if (is_receive(track)) continue;
        team.receiver = cohort_index(peer);
        wiring_.ops_per_step += count;
      }
      add_team(std::move(team));
    }
  }

  int channel_count() const { return static_cast<int>(wiring_.channels.size()); }

  void add_team(Team team) {
    team.in_order =
        std::ranges::adjacent_find(team.slots, [](int one, int next) { return next != one + 1; }) == team.slots.end();
    for (const int cohort : team.cohorts) {
      wiring_.cohorts[cohort].teams[index_of(team.track)] = static_cast<int>(wiring_.teams.size());
    }
    wiring_.teams.push_back(std::move(team));
  }

  Wiring& wiring_;
  const parallel::RankGrid& grid_;
  int stages_;
  std::vector<int> rank_slots_;
  std::array<NumberedGroups, kCountOf<parallel::Group>> kinds_;
  int group_count_ = 0;
};

}  // namespace

Wiring::Wiring(parallel::Point traced, const training::StepPlan& plan)
    : point(std::move(traced)), grid(point.cluster, point.layout, plan.detail.arrangement.pool_order) {
  for (const std::vector<training::StagePlan>& lane : plan.lanes) {
    for (int stage = 0; stage < point.layout.pp; ++stage) cohorts.push_back({compile_stage(point, lane[stage], stage)});
  }
  Wirer(*this).wire();
}

}  // namespace ranksweep::timeline
