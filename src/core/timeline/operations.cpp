#include "core/timeline/operations.hpp"

#include <algorithm>
#include <utility>

#include "core/base/invariant.hpp"
#include "core/timeline/clocks.hpp"
#include "core/timeline/port.hpp"
#include "core/timeline/queue.hpp"

namespace ranksweep::timeline {
namespace {

class FirstPass {
 public:
  FirstPass(const Wiring& wiring, const Variation& variation, std::span<const int> ranks, QueuedOperations* queued)
      : wiring_(wiring), variation_(variation), queued_(queued), slots_(wiring.grid.size()) {
    for (auto* by_slot : {&clocks_, &begins_, &inputs_, &scratch_, &loads_, &noises_, &factors_})
      by_slot->resize(slots_);
    rank_keys_.resize(slots_);
    outgoing_.resize(slots_);
    incoming_.resize(slots_);
    for (const int rank : wiring.slot_ranks) slowdowns_.push_back(variation.slowdown_of(rank).compute);
    for (auto* by_channel : {&free_at_, &starts_, &paces_, &delayed_paces_}) by_channel->resize(wiring.channels.size());
    channel_keys_.resize(wiring.channels.size());
    channel_slowdowns_ = channel_slowdowns(wiring, variation);
    current_.resize(wiring.stages.size());
    sends_.resize(wiring.teams.size());
    log_ = empty_log(wiring, variation.steps, ranks);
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
        horizon_ = earliest_start();
        moved = false;
        for (std::size_t stage = 0; stage < states_.size(); ++stage) moved |= run_task(stage);
      }
      end_step();
    }
    log_.duration = static_cast<std::int64_t>(std::ranges::max(clocks_));
    return std::move(log_);
  }

 private:
  using Times = std::vector<double>;  // one for each rank of a stage

  // Where a stage is in its step.
  struct State {
    std::size_t task = 0;
    std::uint32_t place = 0;
    std::uint32_t computes = 0;
    std::uint32_t messages = 0;
    bool has_offered = false;  // the send at `place`
    RoutingCase loaded;        // what its part of `loads_` is for
    NoisyPass noised;          // and its part of `noises_`
    // By stream: when it issued the messages that have not yet run, or when what it has not yet received arrived.
    std::array<Queue<Times>, kStreamCount> pending;
  };

  // The halves of a team's pipeline sends that wait for the other half.
  struct Sends {
    Queue<std::pair<const Instruction*, Times>> offers;
    Queue<Times> posts;
  };

  void begin_step() {
    states_.assign(wiring_.stages.size(), {});
    held_.assign(wiring_.teams.size(), 0);
    begins_ = inputs_ = clocks_;
    for (int slot = 0; slot < slots_; ++slot) {
      const int rank = wiring_.slot_ranks[slot];
      rank_keys_[slot] = stream_key(variation_.seed, Draw::compute, step_, rank);
      log_.begin_step(rank, step_, clocks_[slot]);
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

  // Of any message that has yet to book its ports.
  double earliest_start() {
    double earliest = std::ranges::min(clocks_) - longest_lead_;
    const auto reach = [&](Queue<Times>& queue) {
      if (!queue.empty()) earliest = std::min(earliest, std::ranges::min(queue[0]) - longest_lead_);
    };
    for (State& state : states_) std::ranges::for_each(state.pending, reach);
    for (Sends& sends : sends_) reach(sends.posts);
    return earliest;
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
    switch (instruction.kind) {
      case Instruction::Kind::compute: compute(stage, state, instruction); return true;
      case Instruction::Kind::receive: return receive(stage, state, instruction);
      case Instruction::Kind::message:
        return is_pipeline(instruction.stream) ? send(stage, state, instruction) : meet(stage, instruction);
      case Instruction::Kind::post: {
        const int team = stage.senders[pipeline_index(instruction.stream)];
        sends_[team].posts.push(ready_times(stage, instruction));
        if (!sends_[team].offers.empty() && sends_[team].offers[0].first->slack < kNeverWaits) deliver(team);
        break;
      }
      case Instruction::Kind::issue:
        state.pending[index_of(instruction.stream)].push(ready_times(stage, instruction));
        break;
      case Instruction::Kind::pause:
        for (double& clock : std::span(clocks_).subspan(stage.first_slot, stage.size)) clock += instruction.nanos;
    }
    ++state.place;
    return true;
  }

  void find_ready_times(const StageRanks& stage, const Instruction& instruction, double* times) const {
    const int first = stage.first_slot;
    find_ready(times, stage.size, &clocks_[first], instruction.lead,
               instruction.needs_input ? &inputs_[first] : &begins_[first]);
  }
  Times ready_times(const StageRanks& stage, const Instruction& instruction) const {
    Times times(stage.size);
    find_ready_times(stage, instruction, times.data());
    return times;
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

  bool receive(const StageRanks& stage, State& state, const Instruction& instruction) {
    Queue<Times>& arrivals = state.pending[index_of(instruction.stream)];
    if (arrivals.empty()) deliver(stage.senders[pipeline_index(instruction.stream)]);
    if (arrivals.empty()) return false;
    const Times times = arrivals.pop();
    wait_for(&clocks_[stage.first_slot], stage.size, times.data(), 0);
    wait_for(&inputs_[stage.first_slot], stage.size, times.data(), 0);
    record(wiring_.teams[stage.teams[index_of(instruction.stream)]], times.data(), times.data());
    ++state.place;
    return true;
  }

  bool send(const StageRanks& stage, State& state, const Instruction& instruction) {
    const int team = stage.teams[index_of(instruction.stream)];
    if (!std::exchange(state.has_offered, true)) {
      sends_[team].offers.push({&instruction, ready_times(stage, instruction)});
      if (instruction.slack < kNeverWaits) deliver(team);
    }
    if (instruction.slack < kNeverWaits) {
      if (!sends_[team].offers.empty()) return false;
      wait_for(&clocks_[stage.first_slot], stage.size, &free_at_[wiring_.teams[team].first_channel], instruction.slack);
    }
    state.has_offered = false;
    ++state.place;
    ++state.messages;
    return true;
  }

  // An asynchronous send books its ports only when it is received, and so gives way to the passes beside it.
  void deliver(int number) {
    const Team& team = wiring_.teams[number];
    Sends& sends = sends_[number];
    if (sends.offers.empty() || sends.posts.empty()) return;
    auto [instruction, times] = sends.offers.pop();
    current_[team.stages.front()] = instruction;
    find_ready(&scratch_[team.slots.front()], team.channels, times.data(), 0, sends.posts.pop().data());
    run_operation(team, held_[number]++);
    std::copy_n(&free_at_[team.first_channel], team.channels, times.begin());
    states_[team.receiver].pending[index_of(receiving_end(team.stream))].push(std::move(times));
  }

  // Runs a collective, once all of its team's stages have come to it. One that was issued earlier books its ports only
  // now, and so gives way to the messages of the passes beside it.
  bool meet(const StageRanks& own, const Instruction& instruction) {
    const int number = own.teams[index_of(instruction.stream)];
    const Team& team = wiring_.teams[number];
    for (const int index : team.stages) {
      const Instruction* next = current_[index] = next_of(index);
      if (next == nullptr || next->kind != instruction.kind || next->stream != instruction.stream) return false;
    }
    for (const int index : team.stages) {
      double* ready = &scratch_[wiring_.stages[index].first_slot];
      if (current_[index]->is_issued) {
        std::ranges::copy(states_[index].pending[index_of(team.stream)].pop(), ready);
      } else {
        find_ready_times(wiring_.stages[index], *current_[index], ready);
      }
    }
    run_operation(team, held_[number]++);
    spread_to_members(team, &free_at_[team.first_channel], scratch_.data());
    for (const int index : team.stages) {
      const StageRanks& stage = wiring_.stages[index];
      wait_for(&clocks_[stage.first_slot], stage.size, &scratch_[stage.first_slot], current_[index]->slack);
      ++states_[index].place;
      ++states_[index].messages;
    }
    return true;
  }

  // Runs the team's `current_` message, for which its members are ready at the times in `scratch_`.
  void run_operation(const Team& team, std::uint32_t ordinal) {
    double* starts = &starts_[team.first_channel];
    double* ends = &free_at_[team.first_channel];
    double nanos = 0;
    double port_nanos = 0;
    for (const int index : team.stages) {
      nanos = std::max(nanos, current_[index]->nanos);
      port_nanos = std::max(port_nanos, current_[index]->port_nanos);
    }
    raise_to_members(team, scratch_.data(), ends);
    std::copy_n(ends, team.channels, starts);
    const double* paces = paces_of(team);
    add_durations(ends, team.channels, nanos, with_delays(team, paces, ordinal), variation_.jitter,
                  &channel_keys_[team.first_channel], ordinal);
    if (port_nanos > 0) {
      if (queued_ != nullptr) unqueued_.assign(ends, ends + team.channels);
      share_ports(team, paces);
      if (queued_ != nullptr) note_queueing(team, ordinal);
    }
    record(team, starts, ends);
  }

  void note_queueing(const Team& team, std::uint32_t ordinal) {
    for (int index = 0, channel = team.first_channel; index < team.channels; ++index, ++channel) {
      if (free_at_[channel] == unqueued_[index]) continue;
      (*queued_)[channel].push_back(
          {std::int64_t{wiring_.channels[channel].operations} * step_ + ordinal, free_at_[channel] - starts_[channel]});
    }
  }

  // How many times longer than planned each channel takes: as its slowest link, and as its busiest expert rank.
  const double* paces_of(const Team& team) {
    const double* slowdowns = &channel_slowdowns_[team.first_channel];
    const int index = team.stages.front();
    if (!is_uneven(*current_[index])) return slowdowns;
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
      const double port_nanos = current_[stage]->port_nanos;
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
    for (int index = 0; index < team.channels; ++index)
      log_.add(team.first_channel + index, starts[index], ends[index]);
  }

  const Wiring& wiring_;
  const Variation& variation_;
  QueuedOperations* queued_;  // may be null
  int slots_;
  int step_ = 0;
  double longest_lead_ = 0;
  double horizon_ = 0;
  std::vector<const Instruction*> current_;  // by stage
  std::vector<Sends> sends_;                 // by team
  std::vector<double> unqueued_;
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

OperationLog time_operations(const Wiring& wiring, const Variation& variation, std::span<const int> ranks,
                             const std::function<void()>& between_tasks) {
  return FirstPass(wiring, variation, ranks, nullptr).run(between_tasks);
}

QueuedOperations queued_operations(const Wiring& wiring, const Variation& variation,
                                   const std::function<void()>& between_tasks) {
  QueuedOperations queued(wiring.channels.size());
  FirstPass(wiring, variation, {}, &queued).run(between_tasks);
  return queued;
}

}  // namespace ranksweep::timeline
