#include "core/timeline/replay.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/vectorised.hpp"

namespace ranksweep::timeline {
namespace {

std::int64_t scaled_count(std::int64_t count, double factor) {
  return static_cast<std::int64_t>(nearest_whole(static_cast<double>(count) * factor));
}

RANKSWEEP_VECTORISED void draw_durations(const double* __restrict nanos, std::uint32_t rows, double slowdown,
                                         double jitter, std::uint32_t key, std::int64_t* __restrict durations) {
  for (std::uint32_t row = 0; row < rows; ++row)
    durations[row] = static_cast<std::int64_t>(jittered(nanos[row] * slowdown, jitter, key, row));
}

// The processor does not foresee reads that go round many channels of the log.
constexpr int kOperationsAhead = 64;

// Where a rank is on one stream.
struct StreamCursor {
  const Operation* next = nullptr;
  std::int64_t free_at = 0;
  std::int64_t op_id = 0;
  std::int32_t group_id = 0;
  std::int32_t dst_rank = 0;
};

}  // namespace

const StepEvents& Replay::step_of(const OperationLog& log, int rank, int step) {
  if (rank == rank_ && step == step_) return events_;
  rank_ = rank;
  step_ = step;
  start_from_program(wiring_.stage_of(rank));
  ComputeRows& compute = events_.compute;
  MessageRows& messages = events_.messages;
  std::ranges::fill(compute.rank, rank);
  std::ranges::fill(compute.step, step);
  std::ranges::fill(messages.src_rank, rank);
  std::ranges::fill(messages.step, step);
  resize_rows(events_.peers, 0);
  run_clock(log, rank, step);
  // A broadcast goes along the group from its first member, so the last one sends nothing.
  for (const std::uint32_t number : broadcasts_) {
    const std::uint32_t row = rows_[number];
    messages.wire_bytes[row] = messages.dst_rank[row] > rank ? messages.size_bytes[row] : 0;
  }
  if (log.is_cut_off) cut_off(log.duration);
  sort_messages();
  return events_;
}

void Replay::start_from_program(const StageRanks& stage) {
  const StageProgram& program = stage.program;
  if (!std::exchange(has_cut_, false) && &stage == stage_) return;
  stage_ = &stage;
  const auto take = [](auto /*name*/, auto /*unit*/, auto& column, const auto& shared) {
    if (!shared.empty()) column = shared;
  };
  ComputeRows::columns(take, events_.compute, program.compute);
  MessageRows::columns(take, events_.messages, program.messages);
  resize_rows(events_.compute, program.compute.phase.size());
  resize_rows(events_.messages, program.messages.stage.size());
  order_.resize(events_.messages.size());
  std::iota(order_.begin(), order_.end(), 0U);
  rows_ = order_;
  compute_nanos_.clear();
  for (const std::uint32_t number : program.order) {
    const Instruction& instruction = program.instructions[number];
    if (instruction.kind == Instruction::Kind::compute) compute_nanos_.push_back(instruction.nanos);
  }
  broadcasts_.clear();
  for (std::uint32_t row = 0; row < program.messages.stage.size(); ++row) {
    if (program.messages.collective_type[row] == kernels::Collective::broadcast) broadcasts_.push_back(row);
  }
}

// The same clock rules as in the first pass, for one rank.
void Replay::run_clock(const OperationLog& log, int rank, int step) {
  const std::int64_t begin =
      log.begins[(std::ranges::lower_bound(log.ranks, rank) - log.ranks.begin()) * variation_.steps + step];
  std::array<StreamCursor, kStreamCount> cursors;
  for (std::size_t stream = 0; stream < kStreamCount; ++stream) {
    const Membership membership = wiring_.membership(rank, stream);
    if (membership.channel < 0) continue;
    cursors[stream] = {
        &log.channels[membership.channel][std::int64_t{wiring_.channels[membership.channel].operations} * step], begin,
        membership.first_op + step * wiring_.ops_per_step, membership.group_id, membership.dst_rank};
  }
  const std::uint32_t key = stream_key(variation_.seed, Draw::compute, step, rank);
  const double slowdown = variation_.slowdown_of(rank).compute;
  const double jitter = variation_.jitter;
  const bool skewed = variation_.expert_skew > 0;
  const bool noisy = variation_.noise.moves_compute();
  noised_ = {};
  const Instruction* instructions = stage_->program.instructions.data();
  ComputeRows& compute = events_.compute;
  MessageRows& messages = events_.messages;
  draw_durations(compute_nanos_.data(), compute_nanos_.size(), slowdown, jitter, key, compute.duration_ns.data());
  std::int64_t clock = begin;
  std::int64_t input = begin;
  std::uint32_t computes = 0;
  std::size_t sent = 0;
  for (const std::uint32_t number : stage_->program.order) {
    const Instruction& instruction = instructions[number];
    const bool uneven = skewed && instruction.load != Instruction::Load::even;
    if (instruction.kind == Instruction::Kind::compute) {
      std::int64_t& nanos = compute.duration_ns[computes];
      if (uneven || noisy) {
        const double factor = slowdown * (uneven ? load_compute(computes) : 1) * (noisy ? noise_of(computes) : 1);
        nanos = static_cast<std::int64_t>(jittered(instruction.nanos * factor, jitter, key, computes));
      }
      compute.start_ns[computes++] = clock;
      clock += nanos;
      continue;
    }
    if (instruction.kind > Instruction::Kind::receive) {
      if (instruction.kind == Instruction::Kind::pause) clock += static_cast<std::int64_t>(instruction.nanos);
      if (instruction.kind == Instruction::Kind::issue)
        issues_[index_of(instruction.stream)].push(clock - static_cast<std::int64_t>(instruction.lead));
      continue;
    }
    StreamCursor& cursor = cursors[index_of(instruction.stream)];
    __builtin_prefetch(cursor.next + kOperationsAhead);
    const Operation operation = *cursor.next++;
    if (instruction.kind == Instruction::Kind::receive) {
      input = std::max(input, operation.end);
      clock = std::max(clock, operation.end);
      continue;
    }
    const std::uint32_t row = rows_[sent];
    const std::int64_t ready = instruction.is_issued ? issues_[index_of(instruction.stream)].pop()
                                                     : clock - static_cast<std::int64_t>(instruction.lead);
    messages.ready_ns[row] = std::max(std::max(instruction.needs_input ? input : begin, cursor.free_at), ready);
    messages.start_ns[row] = operation.start;
    messages.duration_ns[row] = operation.end - operation.start;
    messages.op_id[row] = cursor.op_id++;
    messages.group_id[row] = cursor.group_id;
    messages.dst_rank[row] = cursor.dst_rank;
    cursor.free_at = operation.end;
    if (uneven) load_message(sent, instruction.load);
    if (instruction.slack < kNeverWaits)
      clock = std::max(clock, operation.end - static_cast<std::int64_t>(instruction.slack));
    ++sent;
  }
}

// What the job did not come to keeps its rows, with no time and no work.
void Replay::cut_off(std::int64_t end) {
  has_cut_ = true;
  const auto cut = [end](auto& rows, std::vector<std::int64_t>& one_amount, std::vector<std::int64_t>& other_amount) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows.start_ns[row] >= end) one_amount[row] = other_amount[row] = 0;
      rows.start_ns[row] = std::min(rows.start_ns[row], end);
      rows.duration_ns[row] = std::min(rows.duration_ns[row], end - rows.start_ns[row]);
    }
  };
  MessageRows& messages = events_.messages;
  PeerRows& peers = events_.peers;
  std::size_t peer = 0;
  for (const std::uint32_t row : rows_) {
    messages.ready_ns[row] = std::min(messages.ready_ns[row], end);
    for (; peer < peers.size() && peers.op_id[peer] == messages.op_id[row]; ++peer) {
      if (messages.start_ns[row] >= end) peers.size_bytes[peer] = peers.reverse_bytes[peer] = 0;
    }
  }
  cut(events_.compute, events_.compute.flop_count, events_.compute.memory_accessed_bytes);
  cut(messages, messages.size_bytes, messages.wire_bytes);
}

double Replay::noise_of(std::size_t row) {
  const ComputeRows& rows = stage_->program.compute;
  const NoisyPass pass = noisy_pass(step_, rows.microbatch[row], rows.phase[row]);
  if (pass != noised_)
    noise_ = pass_factor(variation_.noise, variation_.seed, pass, rank_, wiring_.grid.place(rank_).dp);
  noised_ = pass;
  return noise_;
}

const std::vector<double>& Replay::loads_at(int microbatch, int layer) {
  constexpr std::size_t kMostKeptLoads = 2'000'000;
  const int replica = wiring_.grid.place(rank_).expert_dp;
  if (replica != loaded_replica_ || loads_.size() * (wiring_.point.layout.ep + 16) > kMostKeptLoads) loads_.clear();
  loaded_replica_ = replica;
  const auto [found, is_new] = loads_.try_emplace({step_, microbatch, layer});
  if (is_new) expert_loads(variation_, wiring_.point, found->first, replica, found->second);
  return found->second;
}

double Replay::load_compute(std::size_t row) {
  const ComputeRows& even = stage_->program.compute;
  const double load = loads_at(even.microbatch[row], even.layer_id[row])[wiring_.grid.place(rank_).ep];
  events_.compute.flop_count[row] = scaled_count(even.flop_count[row], load);
  events_.compute.memory_accessed_bytes[row] = scaled_count(even.memory_accessed_bytes[row], load);
  return load;
}

void Replay::load_message(std::size_t number, Instruction::Load load) {
  const std::uint32_t row = rows_[number];
  const MessageRows& even = stage_->program.messages;
  const std::vector<double>& loads = loads_at(even.microbatch[number], even.layer_id[number]);
  const int own = wiring_.grid.place(rank_).ep;
  MessageRows& messages = events_.messages;
  if (load == Instruction::Load::own) {
    messages.size_bytes[row] = scaled_count(even.size_bytes[number], loads[own]);
    messages.wire_bytes[row] = scaled_count(even.wire_bytes[number], loads[own]);
    return;
  }
  // Every rank sends an expert rank the same share of its tokens, and gets that share back.
  const int members = wiring_.point.layout.ep;
  const auto share_of = [&](int member) { return scaled_count(even.size_bytes[number], loads[member] / members); };
  const bool dispatch = load == Instruction::Load::dispatch;
  PeerRows& peers = events_.peers;
  std::size_t peer_row = peers.size();
  resize_rows(peers, peer_row + members - 1);
  const std::int64_t own_share = share_of(own);
  std::int64_t wire_bytes = 0;
  for (int member = 0, peer = rank_; member < members - 1; ++member, ++peer_row) {
    peer = wiring_.memberships[index_of(parallel::Group::ep)][peer].dst_rank;
    const std::int64_t peer_share = share_of(wiring_.grid.place(peer).ep);
    peers.op_id[peer_row] = messages.op_id[row];
    peers.src_rank[peer_row] = rank_;
    peers.dst_rank[peer_row] = peer;
    peers.size_bytes[peer_row] = dispatch ? peer_share : own_share;
    peers.reverse_bytes[peer_row] = dispatch ? own_share : peer_share;
    wire_bytes += peers.size_bytes[peer_row];
  }
  messages.size_bytes[row] = dispatch ? even.size_bytes[number] : own_share * members;
  messages.wire_bytes[row] = wire_bytes;
}

// The rows stay in the order of the rank before, which is nearly this one's too. Equal starts go in program order.
void Replay::sort_messages() {
  const std::int64_t* const starts = events_.messages.start_ns.data();
  const auto precedes = [&](std::uint32_t row, std::uint32_t other) {
    return starts[row] < starts[other] || (starts[row] == starts[other] && order_[row] < order_[other]);
  };
  for (std::uint32_t row = 1, count = order_.size(); row < count; ++row) {
    row = std::adjacent_find(starts + row - 1, starts + count, std::greater_equal()) - starts + 1;
    if (row >= count) break;
    std::uint32_t place = row;
    while (place > 0 && precedes(row, place - 1)) --place;
    if (place == row) continue;
    const auto move_up = [&](auto /*name*/, auto /*unit*/, auto& column) {
      const auto moved = column[row];
      std::copy_backward(&column[place], &column[row], &column[row] + 1);
      column[place] = moved;
    };
    MessageRows::columns(move_up, events_.messages);
    move_up("", "", order_);
    for (; place <= row; ++place) rows_[order_[place]] = place;
  }
}

}  // namespace ranksweep::timeline
