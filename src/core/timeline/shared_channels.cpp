#include "core/timeline/shared_channels.hpp"

#include <utility>

namespace ranksweep::timeline {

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
  for (const Team& team : job.wiring.teams) {
    for (State& state : std::span(states_).subspan(team.first_channel, team.channels)) {
      state.team = &team;
      state.members = team.receiver >= 0 ? 2 : static_cast<int>(team.slots.size()) / team.channels;
    }
  }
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

double SharedChannels::await(int channel, std::int64_t number, int rank) {
  State& state = states_[channel];
  if (number < state.first) return state.free_at;
  Pending& operation = state.pending[number - state.first];
  if (operation.end < 0) next_waiting_[rank] = std::exchange(operation.first_waiting, rank);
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
  State& state = states_[channel];
  while (!state.is_moving && state.ended < state.first + std::ssize(state.pending)) {
    Pending& operation = state.pending[state.ended - state.first];
    if (operation.missing > 0) return;
    operation.start = std::max(operation.ready, state.free_at);
    const double nanos = nanos_of(channel, operation);
    state.is_moving = transfer(channel, operation, nanos);
    if (!state.is_moving) end_first(channel, operation.start + nanos);
  }
}

// As it lasts without a fabric.
double SharedChannels::nanos_of(int channel, const Pending& operation) {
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
  double pace = operation.load * slowdowns_[channel];
  if (variation.noise.collectives > 0 && state.team->receiver < 0)
    pace *= collective_factor(variation.noise, state.key, ordinal);
  return jittered(operation.message->nanos * pace, variation.jitter, state.key, ordinal);
}

bool SharedChannels::transfer(int channel, const Pending& operation, double nanos) {
  // Latency sets the time of such a message, and it loads no link to speak of.
  constexpr double kMostUnroutedBytes = 4096;
  const Instruction& message = *operation.message;
  if (!job_.wiring.channels[channel].uses_network || message.size_bytes <= kMostUnroutedBytes) return false;
  const TrafficPattern pattern = pattern_of(message.collective);
  int& known = states_[channel].routes[index_of(pattern)];
  if (known < 0) {
    known = static_cast<int>(routes_.size());
    routes_.push_back({0, {job_.wiring, *states_[channel].team, channel, pattern, job_.cards}});
    routes_.back().number =
        network_.add_route(number_, [this, index = known] { return routes_[index].traffic.edges(); });
  }
  const double bytes = routes_[known].traffic.bytes_of(message);
  return bytes > 0 &&
         network_.start({routes_[known].number, operation.start, nanos, bytes, std::int64_t{number_} << 32 | channel});
}

void SharedChannels::end_first(int channel, double end) {
  State& state = states_[channel];
  Pending& operation = state.pending[state.ended++ - state.first];
  operation.end = state.free_at = end;
  log_.add(channel, operation.start, end);
  for (int rank = operation.first_waiting; rank >= 0; rank = next_waiting_[rank]) runnable_.push_back(rank);
  drop_finished(state);
}

void SharedChannels::deliver(int channel, double end) {
  states_[channel].is_moving = false;
  end_first(channel, end);
  start_ready(channel);
}

double SharedChannels::abandon() {
  double latest = 0;
  for (int channel = 0; channel < std::ssize(states_); ++channel) {
    State& state = states_[channel];
    latest = std::max(latest, state.free_at);
    if (state.is_moving) log_.add(channel, state.pending[state.ended - state.first].start, static_cast<double>(kNever));
    log_.channels[channel].resize(log_.channels[channel].capacity(), {kNever, kNever});
  }
  return latest;
}

}  // namespace ranksweep::timeline
