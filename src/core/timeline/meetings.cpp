#include "core/timeline/meetings.hpp"

#include <algorithm>
#include <deque>

#include "core/base/invariant.hpp"
#include "core/timeline/clocks.hpp"
#include "core/timeline/port.hpp"

namespace ranksweep::timeline {
namespace {

class FirstPass {
 public:
  FirstPass(const Wiring& wiring, const Variation& variation, std::span<const int> ranks)
      : wiring_(wiring), variation_(variation), slots_(wiring.grid.size()) {
    for (auto* by_slot : {&clocks_, &begins_, &inputs_, &scratch_, &loads_, &factors_}) by_slot->resize(slots_);
    rank_keys_.resize(slots_);
    outgoing_.resize(slots_);
    incoming_.resize(slots_);
    for (const int rank : wiring.slot_ranks) slowdowns_.push_back(variation.slowdown_of(rank).compute);
    for (auto* by_channel : {&free_at_, &starts_, &paces_}) by_channel->resize(wiring.channels.size());
    channel_keys_.resize(wiring.channels.size());
    slow_channels();
    open_log(ranks);
    for (const Cohort& cohort : wiring.cohorts) {
      for (const Instruction& instruction : cohort.program.instructions) {
        longest_lead_ = std::max(longest_lead_, instruction.lead);
      }
    }
  }

  MeetingLog run(const std::function<void()>& between_tasks) {
    for (step_ = 0; step_ < variation_.steps; ++step_) {
      begin_step();
      // A task each in turn, so that the stages stay close in time and the ports need little history.
      for (bool moved = true; moved;) {
        between_tasks();
        horizon_ = std::ranges::min(clocks_) - longest_lead_;
        moved = false;
        for (std::size_t cohort = 0; cohort < states_.size(); ++cohort) moved |= run_task(cohort);
      }
      end_step();
    }
    log_.duration = static_cast<std::int64_t>(std::ranges::max(clocks_));
    return std::move(log_);
  }

 private:
  // Where a cohort is in its step.
  struct State {
    std::size_t task = 0;
    std::uint32_t place = 0;
    std::uint32_t computes = 0;
    std::uint32_t messages = 0;
    RoutingCase loaded;                                       // what its part of `loads_` is for
    std::array<std::deque<std::vector<double>>, 2> arrivals;  // sent to it, forward and backward, and not yet taken
  };

  void slow_channels() {
    channel_slowdowns_.assign(wiring_.channels.size(), 1);
    if (variation_.slowdowns.empty()) return;
    for (const std::vector<Seat>& seats : wiring_.seats) {
      for (int rank = 0; rank < std::ssize(seats); ++rank) {
        const Seat& seat = seats[rank];
        if (seat.channel < 0) continue;
        const bool uses_network = wiring_.channels[seat.channel].uses_network;
        double& slowest = channel_slowdowns_[seat.channel];
        for (const RankSlowdown& end : {variation_.slowdown_of(rank), variation_.slowdown_of(seat.dst_rank)}) {
          slowest = std::max({slowest, end.link, uses_network ? end.network : 1});
        }
      }
    }
  }

  void open_log(std::span<const int> ranks) {
    log_.ranks.assign(ranks.begin(), ranks.end());
    log_.begins.resize(ranks.size() * variation_.steps);
    log_.channels.resize(wiring_.channels.size());
    for (const int rank : ranks) {
      for (std::size_t track = 0; track < kTrackCount; ++track) {
        const int channel = wiring_.seat(rank, track).channel;
        if (channel < 0) continue;
        log_.channels[channel].reserve(static_cast<std::size_t>(wiring_.channels[channel].meetings) * variation_.steps);
      }
    }
  }

  void begin_step() {
    states_.assign(wiring_.cohorts.size(), {});
    held_.assign(wiring_.teams.size(), 0);
    begins_ = inputs_ = clocks_;
    for (int slot = 0; slot < slots_; ++slot) {
      const int rank = wiring_.slot_ranks[slot];
      rank_keys_[slot] = stream_key(variation_.seed, Draw::compute, step_, rank);
      const auto logged = std::ranges::lower_bound(log_.ranks, rank);
      if (logged == log_.ranks.end() || *logged != rank) continue;
      log_.begins[(logged - log_.ranks.begin()) * variation_.steps + step_] = static_cast<std::int64_t>(clocks_[slot]);
    }
    for (std::ptrdiff_t channel = 0; channel < std::ssize(channel_keys_); ++channel) {
      channel_keys_[channel] = stream_key(variation_.seed, Draw::message, step_, channel);
    }
  }

  // A rank's step ends with its last message, so that steps never mix in its rows.
  void end_step() {
    for (std::size_t cohort = 0; cohort < states_.size(); ++cohort) {
      if (states_[cohort].place < wiring_.cohorts[cohort].program.order.size()) {
        broken_invariant("the stages of a step wait for one another");
      }
    }
    for (const Team& team : wiring_.teams) {
      spread_to_members(team, &free_at_[team.first_channel], scratch_.data());
      for (const int slot : team.slots) clocks_[slot] = std::max(clocks_[slot], scratch_[slot]);
    }
  }

  // Returns whether the cohort got any further.
  bool run_task(std::size_t index) {
    const Cohort& cohort = wiring_.cohorts[index];
    State& state = states_[index];
    if (state.task == cohort.program.task_ends.size()) return false;
    const std::uint32_t from = state.place;
    while (state.place < cohort.program.task_ends[state.task]) {
      if (!run_instruction(cohort, state)) return state.place > from;
    }
    ++state.task;
    return true;
  }

  const Instruction* next_of(int cohort) const {
    const StageProgram& program = wiring_.cohorts[cohort].program;
    const std::uint32_t place = states_[cohort].place;
    return place < program.order.size() ? &program.instructions[program.order[place]] : nullptr;
  }

  // Returns false when the cohort must wait for another.
  bool run_instruction(const Cohort& cohort, State& state) {
    const Instruction& instruction = cohort.program.instructions[cohort.program.order[state.place]];
    if (instruction.kind == Instruction::Kind::compute) {
      compute(cohort, state, instruction);
      return true;
    }
    const int team = cohort.teams[index_of(instruction.track)];
    if (instruction.kind == Instruction::Kind::receive) return receive(cohort, state, wiring_.teams[team]);
    for (const int other : wiring_.teams[team].cohorts) {
      const Instruction* next = next_of(other);
      if (next == nullptr || next->kind != instruction.kind || next->track != instruction.track) return false;
    }
    meet(wiring_.teams[team], held_[team]++);
    return true;
  }

  void compute(const Cohort& cohort, State& state, const Instruction& instruction) {
    const int first = cohort.first_slot;
    const double* factors = &slowdowns_[first];
    if (is_uneven(instruction)) {
      const ComputeRows& rows = cohort.program.compute;
      route_tokens(cohort, state, {step_, rows.microbatch[state.computes], rows.layer_id[state.computes]});
      for (int slot = first; slot < first + cohort.size; ++slot) factors_[slot] = slowdowns_[slot] * loads_[slot];
      factors = &factors_[first];
    }
    add_durations(&clocks_[first], cohort.size, instruction.nanos, factors, variation_.jitter, &rank_keys_[first],
                  state.computes++);
    ++state.place;
  }

  bool is_uneven(const Instruction& instruction) const {
    return instruction.load != Instruction::Load::even && variation_.expert_skew > 0;
  }

  void route_tokens(const Cohort& cohort, State& state, RoutingCase routing) {
    if (state.loaded == routing) return;
    state.loaded = routing;
    replica_loads_.resize(wiring_.point.layout.expert_dp());
    for (std::vector<double>& loads : replica_loads_) loads.clear();
    for (int slot = cohort.first_slot; slot < cohort.first_slot + cohort.size; ++slot) {
      const parallel::RankPlace& place = wiring_.grid.place(wiring_.slot_ranks[slot]);
      std::vector<double>& loads = replica_loads_[place.expert_dp];
      if (loads.empty()) expert_loads(variation_, wiring_.point, routing, place.expert_dp, loads);
      loads_[slot] = loads[place.ep];
    }
  }

  bool receive(const Cohort& cohort, State& state, const Team& team) {
    auto& arrivals = state.arrivals[team.track == Track::receive_forward ? 0 : 1];
    if (arrivals.empty()) return false;
    const double* times = arrivals.front().data();
    wait_for(&clocks_[cohort.first_slot], cohort.size, times, 0);
    wait_for(&inputs_[cohort.first_slot], cohort.size, times, 0);
    record(team, times, times);
    arrivals.pop_front();
    ++state.place;
    return true;
  }

  // Runs the message that all of the team's cohorts have come to. A send is a meeting of one.
  void meet(const Team& team, std::uint32_t ordinal) {
    double* starts = &starts_[team.first_channel];
    double* ends = &free_at_[team.first_channel];
    double nanos = 0;
    double port_nanos = 0;
    for (const int index : team.cohorts) {
      const Instruction& instruction = *next_of(index);
      const int first = wiring_.cohorts[index].first_slot;
      find_ready(&scratch_[first], wiring_.cohorts[index].size, &clocks_[first], instruction.lead,
                 instruction.needs_input ? &inputs_[first] : &begins_[first]);
      nanos = std::max(nanos, instruction.nanos);
      port_nanos = std::max(port_nanos, instruction.port_nanos);
    }
    raise_to_members(team, scratch_.data(), ends);
    std::copy_n(ends, team.channels, starts);
    const double* paces = paces_of(team);
    add_durations(ends, team.channels, nanos, paces, variation_.jitter, &channel_keys_[team.first_channel], ordinal);
    if (port_nanos > 0) share_ports(team, paces);
    record(team, starts, ends);

    if (team.receiver >= 0) {
      states_[team.receiver].arrivals[team.track == Track::send_forward ? 0 : 1].emplace_back(ends,
                                                                                              ends + team.channels);
    }
    spread_to_members(team, ends, scratch_.data());
    for (const int index : team.cohorts) {
      const Cohort& cohort = wiring_.cohorts[index];
      const int first = cohort.first_slot;
      wait_for(&clocks_[first], cohort.size, &scratch_[first], next_of(index)->slack);
      ++states_[index].place;
      ++states_[index].messages;
    }
  }

  // How many times longer than planned each channel takes: as its slowest link, and as its busiest expert rank.
  const double* paces_of(const Team& team) {
    const double* slowdowns = &channel_slowdowns_[team.first_channel];
    const int index = team.cohorts.front();
    if (!is_uneven(*next_of(index))) return slowdowns;
    const MessageRows& rows = wiring_.cohorts[index].program.messages;
    State& state = states_[index];
    route_tokens(wiring_.cohorts[index], state,
                 {step_, rows.microbatch[state.messages], rows.layer_id[state.messages]});
    double* paces = &paces_[team.first_channel];
    std::fill_n(paces, team.channels, 0.0);
    raise_to_members(team, loads_.data(), paces);
    for (int channel = 0; channel < team.channels; ++channel) paces[channel] *= slowdowns[channel];
    return paces;
  }

  // A transfer cannot end before its bytes are through every port that it uses.
  void share_ports(const Team& team, const double* paces) {
    for (std::size_t member = 0; member < team.slots.size(); member += team.channels) {
      const parallel::RankPlace& place = wiring_.grid.place(wiring_.slot_ranks[team.slots[member]]);
      const int cohort = place.lane * wiring_.point.layout.pp + place.pp;
      const int to_receiver =
          team.receiver < 0 ? 0 : wiring_.cohorts[team.receiver].first_slot - wiring_.cohorts[cohort].first_slot;
      const double port_nanos = next_of(cohort)->port_nanos;
      for (int index = 0; index < team.channels; ++index) {
        const int channel = team.first_channel + index;
        const double nanos = nearest_whole(port_nanos * paces[index]);
        if (!wiring_.channels[channel].uses_network || nanos == 0) continue;
        const int slot = team.slots[member + index];
        free_at_[channel] = std::max({free_at_[channel], outgoing_[slot].book(starts_[channel], nanos, horizon_),
                                      incoming_[slot + to_receiver].book(starts_[channel], nanos, horizon_)});
      }
    }
  }

  void record(const Team& team, const double* starts, const double* ends) {
    std::vector<Meeting>* channels = &log_.channels[team.first_channel];
    for (int index = 0; index < team.channels; ++index) {
      // Only the channels that are kept have room.
      if (channels[index].size() == channels[index].capacity()) continue;
      channels[index].push_back({static_cast<std::int64_t>(starts[index]), static_cast<std::int64_t>(ends[index])});
    }
  }

  const Wiring& wiring_;
  const Variation& variation_;
  int slots_;
  int step_ = 0;
  double longest_lead_ = 0;
  double horizon_ = 0;
  std::vector<State> states_;        // by cohort
  std::vector<std::uint32_t> held_;  // by team: its meetings so far in this step
  // By slot. `begins_` is when the step began, and `inputs_` when the last microbatch arrived.
  std::vector<double> clocks_, begins_, inputs_, slowdowns_, loads_, factors_, scratch_;
  std::vector<std::uint32_t> rank_keys_;
  std::vector<Port> outgoing_, incoming_;
  // By channel. `free_at_` is when its last message ended.
  std::vector<double> free_at_, starts_, channel_slowdowns_, paces_;
  std::vector<std::uint32_t> channel_keys_;
  std::vector<std::vector<double>> replica_loads_;
  MeetingLog log_;
};

}  // namespace

std::size_t ranks_within(const Wiring& wiring, int steps, std::span<const int> ranks, double bytes) {
  std::vector<bool> kept(wiring.channels.size());
  double used = 0;
  for (std::size_t count = 0; count < ranks.size(); ++count) {
    for (std::size_t track = 0; track < kTrackCount; ++track) {
      const int channel = wiring.seat(ranks[count], track).channel;
      if (channel < 0 || kept[channel]) continue;
      kept[channel] = true;
      used += 1.0 * sizeof(Meeting) * wiring.channels[channel].meetings * steps;
    }
    used += 1.0 * sizeof(std::int64_t) * steps;
    // The first rank's neighbours share most of its channels, so they are worth keeping at any size.
    if (count == 0) bytes = std::max(bytes, 2 * used);
    if (used > bytes) return count;
  }
  return ranks.size();
}

MeetingLog run_meetings(const Wiring& wiring, const Variation& variation, std::span<const int> ranks,
                        const std::function<void()>& between_tasks) {
  return FirstPass(wiring, variation, ranks).run(between_tasks);
}

}  // namespace ranksweep::timeline
