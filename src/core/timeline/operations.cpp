#include "core/timeline/operations.hpp"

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
    for (auto* by_slot : {&clocks_, &begins_, &inputs_, &scratch_, &loads_, &noises_, &factors_})
      by_slot->resize(slots_);
    rank_keys_.resize(slots_);
    outgoing_.resize(slots_);
    incoming_.resize(slots_);
    for (const int rank : wiring.slot_ranks) slowdowns_.push_back(variation.slowdown_of(rank).compute);
    for (auto* by_channel : {&free_at_, &starts_, &paces_, &delayed_paces_}) by_channel->resize(wiring.channels.size());
    channel_keys_.resize(wiring.channels.size());
    slow_channels();
    open_log(ranks);
    for (const StageRanks& stage : wiring.stages) {
      for (const Instruction& instruction : stage.program.instructions) {
        longest_lead_ = std::max(longest_lead_, instruction.lead);
      }
    }
  }

  OperationLog run(const std::function<void()>& between_tasks) {
    for (step_ = 0; step_ < variation_.steps; ++step_) {
      begin_step();
      // A task each in turn, so that the stages stay close in time and the ports need little history.
      for (bool moved = true; moved;) {
        between_tasks();
        horizon_ = std::ranges::min(clocks_) - longest_lead_;
        moved = false;
        for (std::size_t stage = 0; stage < states_.size(); ++stage) moved |= run_task(stage);
      }
      end_step();
    }
    log_.duration = static_cast<std::int64_t>(std::ranges::max(clocks_));
    return std::move(log_);
  }

 private:
  // Where a stage is in its step.
  struct State {
    std::size_t task = 0;
    std::uint32_t place = 0;
    std::uint32_t computes = 0;
    std::uint32_t messages = 0;
    RoutingCase loaded;                                                      // what its part of `loads_` is for
    NoisyPass noised;                                                        // and its part of `noises_`
    std::array<std::deque<std::vector<double>>, kPipelineStreams> arrivals;  // sent to it, and not yet taken
  };

  void slow_channels() {
    channel_slowdowns_.assign(wiring_.channels.size(), 1);
    if (variation_.slowdowns.empty()) return;
    for (const std::vector<Membership>& memberships : wiring_.memberships) {
      for (int rank = 0; rank < std::ssize(memberships); ++rank) {
        const Membership& membership = memberships[rank];
        if (membership.channel < 0) continue;
        const bool uses_network = wiring_.channels[membership.channel].uses_network;
        double& slowest = channel_slowdowns_[membership.channel];
        for (const RankSlowdown& end : {variation_.slowdown_of(rank), variation_.slowdown_of(membership.dst_rank)}) {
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
      for (std::size_t stream = 0; stream < kStreamCount; ++stream) {
        const int channel = wiring_.membership(rank, stream).channel;
        if (channel < 0) continue;
        log_.channels[channel].reserve(static_cast<std::size_t>(wiring_.channels[channel].operations) *
                                       variation_.steps);
      }
    }
  }

  void begin_step() {
    states_.assign(wiring_.stages.size(), {});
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
    for (std::size_t stage = 0; stage < states_.size(); ++stage) {
      if (states_[stage].place < wiring_.stages[stage].program.order.size()) {
        broken_invariant("the stages of a step wait for one another");
      }
    }
    for (const Team& team : wiring_.teams) {
      spread_to_members(team, &free_at_[team.first_channel], scratch_.data());
      for (const int slot : team.slots) clocks_[slot] = std::max(clocks_[slot], scratch_[slot]);
    }
  }

  // Returns whether the stage got any further.
  bool run_task(std::size_t index) {
    const StageRanks& stage = wiring_.stages[index];
    State& state = states_[index];
    if (state.task == stage.program.task_ends.size()) return false;
    const std::uint32_t from = state.place;
    while (state.place < stage.program.task_ends[state.task]) {
      if (!run_instruction(stage, state)) return state.place > from;
    }
    ++state.task;
    return true;
  }

  const Instruction* next_of(int stage) const {
    const StageProgram& program = wiring_.stages[stage].program;
    const std::uint32_t place = states_[stage].place;
    return place < program.order.size() ? &program.instructions[program.order[place]] : nullptr;
  }

  // Returns false when the stage must wait for another.
  bool run_instruction(const StageRanks& stage, State& state) {
    const Instruction& instruction = stage.program.instructions[stage.program.order[state.place]];
    if (instruction.kind == Instruction::Kind::compute) {
      compute(stage, state, instruction);
      return true;
    }
    const int team = stage.teams[index_of(instruction.stream)];
    if (instruction.kind == Instruction::Kind::receive) return receive(stage, state, wiring_.teams[team]);
    for (const int other : wiring_.teams[team].stages) {
      const Instruction* next = next_of(other);
      if (next == nullptr || next->kind != instruction.kind || next->stream != instruction.stream) return false;
    }
    run_operation(wiring_.teams[team], held_[team]++);
    return true;
  }

  void compute(const StageRanks& stage, State& state, const Instruction& instruction) {
    const int first = stage.first_slot;
    const double* factors = &slowdowns_[first];
    if (is_uneven(instruction)) {
      const ComputeRows& rows = stage.program.compute;
      route_tokens(stage, state, {step_, rows.microbatch[state.computes], rows.layer_id[state.computes]});
      for (int slot = first; slot < first + stage.size; ++slot) factors_[slot] = slowdowns_[slot] * loads_[slot];
      factors = &factors_[first];
    }
    if (variation_.noise.moves_compute()) {
      draw_noise(stage, state);
      for (int index = 0; index < stage.size; ++index)
        factors_[first + index] = factors[index] * noises_[first + index];
      factors = &factors_[first];
    }
    add_durations(&clocks_[first], stage.size, instruction.nanos, factors, variation_.jitter, &rank_keys_[first],
                  state.computes++);
    ++state.place;
  }

  void draw_noise(const StageRanks& stage, State& state) {
    const ComputeRows& rows = stage.program.compute;
    const NoisyPass pass = noisy_pass(step_, rows.microbatch[state.computes], rows.phase[state.computes]);
    if (state.noised == pass) return;
    state.noised = pass;
    for (int slot = stage.first_slot; slot < stage.first_slot + stage.size; ++slot) {
      const int rank = wiring_.slot_ranks[slot];
      noises_[slot] = pass_factor(variation_.noise, variation_.seed, pass, rank, wiring_.grid.place(rank).dp);
    }
  }

  // A collective that is held up does not fill its ports for any longer.
  const double* with_delays(const Team& team, const double* paces, std::uint32_t ordinal) {
    if (variation_.noise.collectives == 0 || team.receiver >= 0) return paces;
    for (int index = 0, channel = team.first_channel; index < team.channels; ++index, ++channel)
      delayed_paces_[channel] = paces[index] * collective_factor(variation_.noise, channel_keys_[channel], ordinal);
    return &delayed_paces_[team.first_channel];
  }

  bool is_uneven(const Instruction& instruction) const {
    return instruction.load != Instruction::Load::even && variation_.expert_skew > 0;
  }

  void route_tokens(const StageRanks& stage, State& state, RoutingCase routing) {
    if (state.loaded == routing) return;
    state.loaded = routing;
    replica_loads_.resize(wiring_.point.layout.expert_dp());
    for (std::vector<double>& loads : replica_loads_) loads.clear();
    for (int slot = stage.first_slot; slot < stage.first_slot + stage.size; ++slot) {
      const parallel::RankPlace& place = wiring_.grid.place(wiring_.slot_ranks[slot]);
      std::vector<double>& loads = replica_loads_[place.expert_dp];
      if (loads.empty()) expert_loads(variation_, wiring_.point, routing, place.expert_dp, loads);
      loads_[slot] = loads[place.ep];
    }
  }

  bool receive(const StageRanks& stage, State& state, const Team& team) {
    auto& arrivals = state.arrivals[pipeline_index(team.stream)];
    if (arrivals.empty()) return false;
    const double* times = arrivals.front().data();
    wait_for(&clocks_[stage.first_slot], stage.size, times, 0);
    wait_for(&inputs_[stage.first_slot], stage.size, times, 0);
    record(team, times, times);
    arrivals.pop_front();
    ++state.place;
    return true;
  }

  // Runs the message that all of the team's stages have come to. A send has one member.
  void run_operation(const Team& team, std::uint32_t ordinal) {
    double* starts = &starts_[team.first_channel];
    double* ends = &free_at_[team.first_channel];
    double nanos = 0;
    double port_nanos = 0;
    for (const int index : team.stages) {
      const Instruction& instruction = *next_of(index);
      const int first = wiring_.stages[index].first_slot;
      find_ready(&scratch_[first], wiring_.stages[index].size, &clocks_[first], instruction.lead,
                 instruction.needs_input ? &inputs_[first] : &begins_[first]);
      nanos = std::max(nanos, instruction.nanos);
      port_nanos = std::max(port_nanos, instruction.port_nanos);
    }
    raise_to_members(team, scratch_.data(), ends);
    std::copy_n(ends, team.channels, starts);
    const double* paces = paces_of(team);
    add_durations(ends, team.channels, nanos, with_delays(team, paces, ordinal), variation_.jitter,
                  &channel_keys_[team.first_channel], ordinal);
    if (port_nanos > 0) share_ports(team, paces);
    record(team, starts, ends);

    if (team.receiver >= 0) {
      states_[team.receiver].arrivals[pipeline_index(team.stream)].emplace_back(ends, ends + team.channels);
    }
    spread_to_members(team, ends, scratch_.data());
    for (const int index : team.stages) {
      const StageRanks& stage = wiring_.stages[index];
      const int first = stage.first_slot;
      wait_for(&clocks_[first], stage.size, &scratch_[first], next_of(index)->slack);
      ++states_[index].place;
      ++states_[index].messages;
    }
  }

  // How many times longer than planned each channel takes: as its slowest link, and as its busiest expert rank.
  const double* paces_of(const Team& team) {
    const double* slowdowns = &channel_slowdowns_[team.first_channel];
    const int index = team.stages.front();
    if (!is_uneven(*next_of(index))) return slowdowns;
    const MessageRows& rows = wiring_.stages[index].program.messages;
    State& state = states_[index];
    route_tokens(wiring_.stages[index], state, {step_, rows.microbatch[state.messages], rows.layer_id[state.messages]});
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
      const int stage = place.lane * wiring_.point.layout.pp + place.pp;
      const int to_receiver =
          team.receiver < 0 ? 0 : wiring_.stages[team.receiver].first_slot - wiring_.stages[stage].first_slot;
      const double port_nanos = next_of(stage)->port_nanos;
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
    std::vector<Operation>* channels = &log_.channels[team.first_channel];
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
  std::vector<State> states_;        // by stage
  std::vector<std::uint32_t> held_;  // by team: its operations so far in this step
  // By slot. `begins_` is when the step began, and `inputs_` when the last microbatch arrived.
  std::vector<double> clocks_, begins_, inputs_, slowdowns_, loads_, noises_, factors_, scratch_;
  std::vector<std::uint32_t> rank_keys_;
  std::vector<Port> outgoing_, incoming_;
  // By channel. `free_at_` is when its last message ended.
  std::vector<double> free_at_, starts_, channel_slowdowns_, paces_, delayed_paces_;
  std::vector<std::uint32_t> channel_keys_;
  std::vector<std::vector<double>> replica_loads_;
  OperationLog log_;
};

}  // namespace

std::size_t ranks_within(const Wiring& wiring, int steps, std::span<const int> ranks, double bytes) {
  std::vector<bool> kept(wiring.channels.size());
  double used = 0;
  for (std::size_t count = 0; count < ranks.size(); ++count) {
    for (std::size_t stream = 0; stream < kStreamCount; ++stream) {
      const int channel = wiring.membership(ranks[count], stream).channel;
      if (channel < 0 || kept[channel]) continue;
      kept[channel] = true;
      used += 1.0 * sizeof(Operation) * wiring.channels[channel].operations * steps;
    }
    used += 1.0 * sizeof(std::int64_t) * steps;
    // The first rank's neighbours share most of its channels, so they are worth keeping at any size.
    if (count == 0) bytes = std::max(bytes, 2 * used);
    if (used > bytes) return count;
  }
  return ranks.size();
}

OperationLog time_operations(const Wiring& wiring, const Variation& variation, std::span<const int> ranks,
                             const std::function<void()>& between_tasks) {
  return FirstPass(wiring, variation, ranks).run(between_tasks);
}

}  // namespace ranksweep::timeline
