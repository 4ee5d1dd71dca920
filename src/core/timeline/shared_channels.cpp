#include "core/timeline/shared_channels.hpp"

#include <cmath>
#include <utility>

namespace ranksweep::timeline {

int cohort_size(const Wiring& wiring) {
  const auto needs_network = [&](const Membership& member) {
    return member.channel < 0 || wiring.channels[member.channel].uses_network;
  };
  const std::vector<Membership>& members = wiring.memberships[index_of(parallel::Group::tp)];
  return members.empty() || std::ranges::any_of(members, needs_network) ? 1 : wiring.point.layout.tp;
}

SharedChannels::SharedChannels(const SharingJob& job, int number, fabric::Network& network, OperationLog& log,
                               std::vector<int>& runnable)
    : job_(job),
      number_(number),
      network_(network),
      log_(log),
      runnable_(runnable),
      states_(job.wiring.channels.size()),
      slowdowns_(channel_slowdowns(job.wiring, job.variation)),
      next_waiting_(job.wiring.grid.size()) {
  const int cohort = cohort_size(job.wiring);
  for (const Team& team : job.wiring.teams) {
    for (int index = 0; index < team.channels; ++index) {
      State& state = states_[team.first_channel + index];
      state.team = &team;
      state.members = team.receiver >= 0 ? 2 : static_cast<int>(team.slots.size()) / team.channels;
      state.siblings = team.receiver >= 0 ? cohort : 1;
      state.first_sibling = team.first_channel + index % (team.channels / state.siblings);
    }
  }
}

// A send's channels go by slot, and so by tensor-parallel coordinate first.
int SharedChannels::sibling(int first, int index) const {
  return first + index * (states_[first].team->channels / states_[first].siblings);
}

SharedChannels::Pending& SharedChannels::first_unended(int channel) {
  State& state = states_[channel];
  return state.pending[state.ended - state.first];
}

double SharedChannels::run_local(int channel, double ready, const Instruction& message, double load) {
  State& state = states_[channel];
  const double start = std::max(ready, state.free_at);
  state.free_at = start + nanos_of(channel, message, load);
  state.first = ++state.ended;
  log_.add(channel, start, state.free_at);
  return state.free_at;
}

void SharedChannels::join(int channel, std::int64_t number, double ready, const Instruction* message, double load) {
  State& state = states_[channel];
  if (number == state.first + std::ssize(state.pending))
    state.pending.push({.missing = state.members, .staying = state.members});
  Pending& operation = state.pending[number - state.first];
  operation.ready = std::max(operation.ready, ready);
  operation.load = std::max(operation.load, load);
  if (message != nullptr && (operation.message == nullptr || message->nanos > operation.message->nanos))
    operation.message = message;
  if (--operation.missing == 0) start_ready(channel);
}

double SharedChannels::await(int channel, std::int64_t number, int cohort) {
  State& state = states_[channel];
  if (number < state.first) return state.free_at;
  Pending& operation = state.pending[number - state.first];
  if (operation.end < 0) next_waiting_[cohort] = std::exchange(operation.first_waiting, cohort);
  return operation.end;
}

void SharedChannels::leave(int channel, std::int64_t number) {
  State& state = states_[channel];
  if (--state.pending[number - state.first].staying == 0) drop_finished(state);
}

void SharedChannels::drop_finished(State& state) {
  for (; state.first < state.ended && state.pending[0].staying == 0; ++state.first) state.pending.pop();
}

void SharedChannels::start_ready(int channel) {
  // Latency sets the time of such a message, and it loads no link to speak of.
  constexpr double kMostUnroutedBytes = 4096;
  State& state = states_[channel];
  while (!state.is_moving && state.ended < state.first + std::ssize(state.pending)) {
    Pending& operation = first_unended(channel);
    if (operation.missing > 0) return;
    operation.start = std::max(operation.ready, state.free_at);
    operation.nanos = nanos_of(channel, *operation.message, operation.load);
    state.is_moving = job_.wiring.channels[channel].uses_network && operation.message->size_bytes > kMostUnroutedBytes;
    if (!state.is_moving) {
      end_first(channel, operation.start + operation.nanos);
    } else if (++states_[state.first_sibling].started_siblings == state.siblings) {
      return transfer(state.first_sibling);
    }
  }
}

// As it lasts without a fabric.
double SharedChannels::nanos_of(int channel, const Instruction& message, double load) {
  State& state = states_[channel];
  const std::vector<QueuedOperation>& queued = job_.queued[channel];
  if (state.next_queued < queued.size() && queued[state.next_queued].number == state.ended)
    return queued[state.next_queued++].nanos;
  const Variation& variation = job_.variation;
  const int operations = job_.wiring.channels[channel].operations;
  if (state.keyed_step < 0 || state.ended >= (state.keyed_step + 1) * operations) {
    state.keyed_step = state.ended / operations;
    state.key = stream_key(variation.seed, Draw::message, state.keyed_step, channel);
  }
  const auto ordinal = static_cast<std::uint32_t>(state.ended - state.keyed_step * operations);
  double pace = load * slowdowns_[channel];
  if (variation.noise.collectives > 0 && state.team->receiver < 0)
    pace *= collective_factor(variation.noise, state.key, ordinal);
  return jittered(message.nanos * pace, variation.jitter, state.key, ordinal);
}

void SharedChannels::transfer(int first) {
  State& state = states_[first];
  const Instruction& message = *first_unended(first).message;
  const TrafficPattern pattern = pattern_of(message.collective);
  int& known = state.routes[index_of(pattern)];
  if (known < 0) {
    known = static_cast<int>(routes_.size());
    std::vector<int> channels(state.siblings);
    for (int index = 0; index < state.siblings; ++index) channels[index] = sibling(first, index);
    routes_.push_back({0, {job_.wiring, *state.team, channels, pattern, job_.cards}});
    routes_.back().number =
        network_.add_route(number_, [this, index = known] { return routes_[index].traffic.edges(); });
  }
  double start = 0;
  double nanos = 0;
  for (int index = 0; index < state.siblings; ++index) {
    const Pending& operation = first_unended(sibling(first, index));
    start += operation.start / state.siblings;
    nanos += operation.nanos / state.siblings;
  }
  const fabric::Transfer transfer{routes_[known].number, std::round(start), std::round(nanos),
                                  routes_[known].traffic.bytes_of(message), std::int64_t{number_} << 32 | first};
  state.started_siblings = 0;
  state.due = transfer.start + transfer.nanos;
  if (transfer.bytes == 0 || !network_.start(transfer)) deliver(first, state.due);
}

void SharedChannels::end_first(int channel, double end) {
  State& state = states_[channel];
  Pending& operation = state.pending[state.ended++ - state.first];
  operation.end = state.free_at = end;
  log_.add(channel, operation.start, end);
  for (int cohort = operation.first_waiting; cohort >= 0; cohort = next_waiting_[cohort]) runnable_.push_back(cohort);
  drop_finished(state);
}

void SharedChannels::deliver(int channel, double end) {
  const double delay = end - states_[channel].due;
  const int siblings = states_[channel].siblings;
  for (int index = 0; index < siblings; ++index) {
    const int own = sibling(channel, index);
    states_[own].is_moving = false;
    end_first(own, first_unended(own).start + first_unended(own).nanos + delay);
  }
  for (int index = 0; index < siblings; ++index) start_ready(sibling(channel, index));
}

double SharedChannels::abandon() {
  double latest = 0;
  for (int channel = 0; channel < std::ssize(states_); ++channel) {
    State& state = states_[channel];
    latest = std::max(latest, state.free_at);
    if (state.is_moving) log_.add(channel, first_unended(channel).start, static_cast<double>(kNever));
    log_.channels[channel].resize(log_.channels[channel].capacity(), {kNever, kNever});
  }
  return latest;
}

}  // namespace ranksweep::timeline
