#include "core/training/stage_set.hpp"

namespace ranksweep::training {
namespace {

// A chunk with the embedding or the loss that is this many times as long as the others makes like chunks unlike.
constexpr double kLongEnd = 2;

double layers_in(const PieceMix& mix) {
  return mix[index_of(model::Piece::dense_layer)] + mix[index_of(model::Piece::expert_layer)];
}

bool does_the_same(const StageGroup& one, const StageGroup& other) {
  return one.site.pool == other.site.pool && one.site.next == other.site.next &&
         one.site.previous == other.site.previous && one.all == other.all && one.first_chunk == other.first_chunk &&
         one.last_chunk == other.last_chunk && one.widest_chunk == other.widest_chunk;
}

void add_traffic(TimeBreakdown& time, double seconds, double inter_node_share) {
  time.inter_node += seconds * inter_node_share;
  time.intra_node += seconds * (1 - inter_node_share);
}

Bottleneck largest_share(const TimeBreakdown& time) {
  const std::array shares = {time.compute, time.local_bandwidth, time.intra_node + time.inter_node, time.bubble};
  return static_cast<Bottleneck>(index_of(Bottleneck::compute) + (std::ranges::max_element(shares) - shares.begin()));
}

}  // namespace

void StageSet::cut(const parallel::Layout& layout, const std::vector<int>& chunk_layers, bool precise) {
  const model::Model& model = *grid_.setting.model;
  const int chunks = static_cast<int>(chunk_layers.size());
  int dense_left = model.layers - model.expert_layers();
  precise_ = precise;
  has_like_chunks_ = dense_left == 0 || !model.has_experts();
  chunk_mixes_.resize(chunks);
  for (int chunk = 0; chunk < chunks; ++chunk) {
    const int dense = std::min(dense_left, chunk_layers[chunk]);
    dense_left -= dense;
    chunk_mixes_[chunk] = {0, 1.0 * dense, 1.0 * (chunk_layers[chunk] - dense), 0};
    has_like_chunks_ = has_like_chunks_ && chunk_layers[chunk] == chunk_layers[0];
  }
  chunk_mixes_.front()[index_of(model::Piece::embedding)] = chunk_mixes_.back()[index_of(model::Piece::head)] = 1;
  members_.clear();
  for (int lane = 0; lane < grid_.lanes; ++lane) {
    for (int stage = 0; stage < layout.pp; ++stage) {
      StageGroup group{lane, stage, 1, grid_.site(lane, stage)};
      group.all = group.first_chunk = group.last_chunk = group.widest_chunk = chunk_mixes_[stage];
      for (int chunk = stage + layout.pp; chunk < chunks; chunk += layout.pp) {
        group.last_chunk = chunk_mixes_[chunk];
        for (std::size_t piece = 0; piece < group.all.size(); ++piece) group.all[piece] += group.last_chunk[piece];
        if (layers_in(group.last_chunk) >= layers_in(group.widest_chunk)) group.widest_chunk = group.last_chunk;
      }
      if (stage > 0 && does_the_same(members_.back().group, group)) {
        ++members_.back().group.count;
      } else {
        members_.push_back({group, {}, nullptr, members_.size() * kDataOptions});
      }
    }
  }
  if (states_.size() < members_.size() * kDataOptions) states_.resize(members_.size() * kDataOptions);
  known_states_ = 0;
  clocks_.resize(static_cast<std::size_t>(grid_.lanes) * layout.pp);
  auto clock = clocks_.begin();
  for (const Member& member : members_) {
    for (int stage = 0; stage < member.group.count; ++stage) (clock++)->seconds = &member.time.seconds;
  }
}

const Estimate& StageSet::evaluate(const parallel::Layout& layout) {
  if (&grid_.pieces(members_[0].group.site.pool, layout).costs(layout) != members_[0].pieces) time_passes(layout);
  if (const unsigned bit = 1U << data_option(layout); (known_states_ & bit) == 0) {
    known_states_ |= bit;
    for (const Member& member : members_) {
      states_[member.first_state + data_option(layout)] = stage_state(grid_, layout, member.group);
    }
  }
  time_step(layout);
  judge(layout);
  return estimate_;
}

void StageSet::time_passes(const parallel::Layout& layout) {
  for (Member& member : members_) {
    member.pieces = &grid_.pieces(member.group.site.pool, layout).costs(layout);
    time_stage(grid_, layout, member.group, *member.pieces, member.time);
  }
  if (grid_.lanes == 1) {
    lane_microbatches_.assign(1, grid_.setting.training->global_batch / (layout.dp * layout.micro_batch));
  } else {
    std::vector<double> slowest(grid_.lanes);
    for (const Member& member : members_) {
      slowest[member.group.lane] = std::max(slowest[member.group.lane], member.time.seconds.microbatch());
    }
    parallel::share_batch(grid_.setting, layout, layout.vpp > 1 ? layout.pp : 1, slowest, lane_microbatches_);
  }
  for (int lane = 0; lane < grid_.lanes; ++lane) {
    time_pipeline(layout, lane_microbatches_[lane], &clocks_[static_cast<std::size_t>(lane) * layout.pp]);
    if (needs_refining(layout)) refine(layout, lane);
  }
  auto clock = clocks_.begin();
  for (Member& member : members_) {
    member.memory =
        pass_memory(layout, member.group, member.group.first, lane_microbatches_[member.group.lane], *member.pieces);
    member.start = clock->start;
    member.end = 0;
    for (int stage = 0; stage < member.group.count; ++stage) member.end = std::max(member.end, (clock++)->end);
  }
}

bool StageSet::needs_refining(const parallel::Layout& layout) const {
  const bool spans_pools = grid_.lanes == 1 && grid_.pool_order.size() > 1;
  if (spans_pools || parallel::defers_weight_gradients(layout.schedule)) return true;
  if (layout.vpp == 1) return false;
  const DirectionSeconds& first = members_.front().time.seconds.backward;
  const DirectionSeconds& last = members_.back().time.seconds.backward;
  return !has_like_chunks_ || grid_.lanes > 1 || first.first_chunk > kLongEnd * first.last_chunk ||
         last.last_chunk > kLongEnd * last.first_chunk;
}

void StageSet::refine(const parallel::Layout& layout, int lane) {
  chunk_seconds_.resize(chunk_mixes_.size());
  for (const Member& member : members_) {
    if (member.group.lane != lane) continue;
    const StageTime& time = member.time;
    for (int stage = member.group.first; stage < member.group.first + member.group.count; ++stage) {
      for (std::size_t chunk = stage; chunk < chunk_mixes_.size(); chunk += layout.pp) {
        const PieceMix& mix = chunk_mixes_[chunk];
        const PassSeconds sends = {1 - mix[index_of(model::Piece::head)], 1 - mix[index_of(model::Piece::embedding)],
                                   0};
        ChunkSeconds& seconds = chunk_seconds_[chunk];
        for (std::size_t pass = 0; pass < kCountOf<parallel::Pass>; ++pass) {
          double device = 0;
          for (std::size_t piece = 0; piece < mix.size(); ++piece) {
            if (mix[piece] > 0) device += mix[piece] * (*member.pieces)[piece].device[pass] * time.stretch[piece][pass];
          }
          seconds.pass[pass] = device + sends[pass] * time.send_hold[pass];
        }
        seconds.transit = {sends[0] * time.seconds.forward.transit, sends[1] * time.seconds.backward.transit, 0};
      }
    }
  }
  refiner_.refine(layout, lane_microbatches_[lane], chunk_seconds_, precise_,
                  &clocks_[static_cast<std::size_t>(lane) * layout.pp]);
}

// The stages sum their gradients as each ends, all meet for the gradient norm, and then each updates its weights.
void StageSet::time_step(const parallel::Layout& layout) {
  const parallel::Setting& setting = grid_.setting;
  struct Latest {
    double seconds = -1;
    const Member* member = nullptr;
    void offer(double candidate, const Member& owner) {
      if (candidate > seconds) *this = {candidate, &owner};
    }
  } busiest, reduced, updated;
  const auto exposed = [&](const Member& member, const BucketTraffic& traffic, parallel::Pass beside) {
    if (!layout.dp_overlap) return traffic.transfer.seconds;
    return traffic.transfer.seconds - hidden_bucket_seconds(grid_, layout, member.group, member.time, traffic, beside);
  };
  // With overlap, a lane starts late by what the first forward passes cannot hide of the parameter gathers.
  std::array<double, hardware::kMostPools> late{};
  if (layout.dp_overlap) {
    for (const Member& member : members_) {
      const double wait = exposed(member, state_of(member, layout).gather, parallel::Pass::forward) - member.start;
      late[member.group.lane] = std::max(late[member.group.lane], wait);
    }
  }
  double pipeline_end = 0;
  for (const Member& member : members_) {
    const StageGroup& group = member.group;
    const StageState& state = state_of(member, layout);
    const bool at_an_end = group.has(model::Piece::embedding) + group.has(model::Piece::head) > 0;
    pipeline_end = std::max(pipeline_end, member.end);
    busiest.offer(lane_microbatches_[group.lane] * member.time.seconds.microbatch(), member);
    reduced.offer(late[group.lane] + member.end + exposed(member, state.reduce, parallel::Pass::backward) +
                      (layout.sequence_parallel ? state.replicated_sum.seconds : 0) +
                      (at_an_end ? grid_.tied_gradient_sum.seconds : 0),
                  member);
    updated.offer(state.update.seconds + (layout.dp_overlap ? 0 : state.gather.transfer.seconds), member);
  }

  const Load& load = busiest.member->time.load;
  const double microbatches = lane_microbatches_[busiest.member->group.lane];
  const StageState& last_update = state_of(*updated.member, layout);
  TimeBreakdown& time = estimate_.time;
  time = {microbatches * load.compute + last_update.update.seconds - last_update.update.memory_seconds,
          microbatches * load.local_bandwidth + last_update.update.memory_seconds, microbatches * load.intra_node,
          microbatches * load.inter_node, layout.pp > 1 ? std::max(0.0, pipeline_end - busiest.seconds) : 0};
  const StageState& last_sum = state_of(*reduced.member, layout);
  const double sum_share = std::max(last_sum.reduce.inter_node_share, last_sum.gather.inter_node_share);
  add_traffic(time, reduced.seconds - pipeline_end, grid_.tied_gradient_sum.network_bytes > 0 ? 1 : sum_share);
  add_traffic(time, updated.seconds - last_update.update.seconds, last_update.gather.inter_node_share);
  // The overflow flag of fp16 and the gradient norm, then the success flag and the norm for the log.
  const double before_update = layout.zero > 0 ? grid_.world_scalar_seconds : grid_.model_scalar_seconds;
  const double scalars =
      (setting.training->dtype == hardware::Dtype::fp16 ? 2 : 1) * before_update + 2 * grid_.model_scalar_seconds;
  add_traffic(time, scalars, grid_.world_route.uses_network() ? 1 : 0);

  estimate_.step_time = reduced.seconds + updated.seconds + scalars;
  const double steps_per_s = 1 / estimate_.step_time;
  estimate_.tokens_per_s = grid_.step_tokens * steps_per_s;
  estimate_.mfu = grid_.ideal_seconds * steps_per_s;
}

Utilization StageSet::work_of(const parallel::Layout& layout, const Member& member) const {
  const PoolPaces& pace = grid_.paces[member.group.site.pool];
  const StageState& state = state_of(member, layout);
  const Load& load = member.time.load;
  const double microbatches = lane_microbatches_[member.group.lane];
  const double wire = state.reduce.transfer.wire_bytes + state.gather.transfer.wire_bytes;
  const double network = state.reduce.transfer.network_bytes + state.gather.transfer.network_bytes;
  const double link_bytes = microbatches * load.link_bytes + (wire - network);
  const double network_bytes = microbatches * load.network_bytes + network;
  return {0, microbatches * load.flops * pace.flop,
          (microbatches * load.memory_bytes + state.update.bytes) * pace.memory,
          std::max(link_bytes * pace.link, network_bytes * pace.network)};
}

void StageSet::judge(const parallel::Layout& layout) {
  Utilization most;
  for (const Member& member : members_) {
    const StageGroup& group = member.group;
    const Utilization work = work_of(layout, member);
    most.compute = std::max(most.compute, work.compute);
    most.local_bandwidth = std::max(most.local_bandwidth, work.local_bandwidth);
    most.network = std::max(most.network, work.network);
    const MemoryBreakdown memory = member.memory.with(state_of(member, layout).memory);
    if (const double share = memory.total() / grid_.pool(group.site.pool).device.usable_memory; share > most.memory) {
      most.memory = share;
      estimate_.memory = memory;
      estimate_.fullest_stage = group.first;
    }
  }
  const double steps_per_s = 1 / estimate_.step_time;
  estimate_.utilization = {most.memory, most.compute * steps_per_s, most.local_bandwidth * steps_per_s,
                           most.network * steps_per_s};
  estimate_.fits = most.memory <= 1;
  estimate_.bottleneck = estimate_.fits ? largest_share(estimate_.time) : Bottleneck::memory;
}

StageEstimate StageSet::stage_estimate(const parallel::Layout& layout, const Member& member, int stage) const {
  const StageGroup& group = member.group;
  const StageState& state = state_of(member, layout);
  const int microbatches = lane_microbatches_[group.lane];
  const MemoryBreakdown memory = pass_memory(layout, group, stage, microbatches, *member.pieces).with(state.memory);
  const Utilization work = work_of(layout, member);
  double host_wait = 0;
  for (std::size_t piece = 0; piece < group.all.size(); ++piece) {
    for (std::size_t pass = 0; pass < kCountOf<parallel::Pass> && group.all[piece] > 0; ++pass) {
      host_wait += group.all[piece] * (*member.pieces)[piece].device[pass] *
                   (member.time.stretch[piece][pass] - grid_.straggler_stretch);
    }
  }
  const double steps_per_s = 1 / estimate_.step_time;
  return {group.lane,
          stage,
          group.site.pool,
          static_cast<int>(layers_in(group.all)),
          microbatches,
          state.parameters.total(),
          microbatches * member.time.seconds.microbatch(),
          memory,
          {memory.total() / grid_.pool(group.site.pool).device.usable_memory, work.compute * steps_per_s,
           work.local_bandwidth * steps_per_s, work.network * steps_per_s},
          microbatches * host_wait};
}

}  // namespace ranksweep::training
