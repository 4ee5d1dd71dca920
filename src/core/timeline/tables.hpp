// The tables of a trace, as columns in memory. docs/traces.md says what each column means.
//
// `columns(visit, tables...)` calls `visit(name, unit, column...)` for each column, with that column of every argument.
// The file's schema, its writer and its reader all follow from it.
#pragma once

#include <cstdint>
#include <vector>

#include "core/base/keys.hpp"
#include "core/kernels/activity.hpp"

namespace ranksweep::timeline {

// What a message is for: the `stage` column. The first twenty are the components of the model in each phase.
enum class Purpose : std::uint8_t { pp_forward = 20, pp_backward, optimizer, batch, gradients, parameters };
constexpr std::array<std::string_view, 26> names_of(Purpose /*tag*/) {
  return {"attn_fwd",          "attn_bwd",      "attn_recompute", "attn_wgrad",     "mlp_fwd",
          "mlp_bwd",           "mlp_recompute", "mlp_wgrad",      "experts_fwd",    "experts_bwd",
          "experts_recompute", "experts_wgrad", "embedding_fwd",  "embedding_bwd",  "embedding_recompute",
          "embedding_wgrad",   "loss_fwd",      "loss_bwd",       "loss_recompute", "loss_wgrad",
          "pp_forward",        "pp_backward",   "optimizer",      "batch",          "gradients",
          "parameters"};
}

constexpr Purpose purpose_of(kernels::Component component, kernels::Phase phase) {
  constexpr std::size_t kPhasesOfAPass = index_of(kernels::Phase::update);
  if (component >= kernels::Component::optimizer) {
    return static_cast<Purpose>(index_of(Purpose::optimizer) + index_of(component) -
                                index_of(kernels::Component::optimizer));
  }
  if (phase == kernels::Phase::update) return Purpose::gradients;
  return static_cast<Purpose>(index_of(component) * kPhasesOfAPass + index_of(phase));
}

constexpr bool is_backward(Purpose purpose) {
  return purpose == Purpose::pp_backward ||
         (purpose < Purpose::pp_forward &&
          index_of(purpose) % index_of(kernels::Phase::update) == index_of(kernels::Phase::backward));
}

// Ordered by rank, then by start.
struct ComputeRows {
  static constexpr std::string_view kName = "compute";

  std::vector<std::int32_t> rank, step, microbatch;
  std::vector<std::int16_t> layer_id;
  std::vector<kernels::Component> compute_type;
  std::vector<kernels::Phase> phase;
  std::vector<std::int64_t> start_ns, duration_ns, flop_count, memory_accessed_bytes;

  std::size_t size() const { return rank.size(); }

  template <typename Visit, typename... Rows>
  static void columns(Visit&& visit, Rows&... rows) {
    visit("rank", "", rows.rank...);
    visit("step", "", rows.step...);
    visit("microbatch", "", rows.microbatch...);
    visit("layer_id", "", rows.layer_id...);
    visit("compute_type", "", rows.compute_type...);
    visit("phase", "", rows.phase...);
    visit("start_ns", "ns", rows.start_ns...);
    visit("duration_ns", "ns", rows.duration_ns...);
    visit("flop_count", "FLOP", rows.flop_count...);
    visit("memory_accessed_bytes", "B", rows.memory_accessed_bytes...);
  }
};

// Ordered by src_rank, then by start. A collective has a row for each member.
struct MessageRows {
  static constexpr std::string_view kName = "messages";

  std::vector<std::int32_t> src_rank, dst_rank;
  std::vector<std::int64_t> op_id;
  std::vector<parallel::Group> group;
  std::vector<std::int32_t> group_id;
  std::vector<kernels::Collective> collective_type;
  std::vector<Purpose> stage;
  std::vector<std::int32_t> step, microbatch;
  std::vector<std::int16_t> layer_id;
  std::vector<std::int64_t> size_bytes, wire_bytes, ready_ns, start_ns, duration_ns;

  std::size_t size() const { return src_rank.size(); }

  template <typename Visit, typename... Rows>
  static void columns(Visit&& visit, Rows&... rows) {
    visit("src_rank", "", rows.src_rank...);
    visit("dst_rank", "", rows.dst_rank...);
    visit("op_id", "", rows.op_id...);
    visit("group", "", rows.group...);
    visit("group_id", "", rows.group_id...);
    visit("collective_type", "", rows.collective_type...);
    visit("stage", "", rows.stage...);
    visit("step", "", rows.step...);
    visit("microbatch", "", rows.microbatch...);
    visit("layer_id", "", rows.layer_id...);
    visit("size_bytes", "B", rows.size_bytes...);
    visit("wire_bytes", "B", rows.wire_bytes...);
    visit("ready_ns", "ns", rows.ready_ns...);
    visit("start_ns", "ns", rows.start_ns...);
    visit("duration_ns", "ns", rows.duration_ns...);
  }
};

// A row for each other member of each uneven all-to-all, in the order of the messages. Empty when routing is even.
struct PeerRows {
  static constexpr std::string_view kName = "peer_bytes";

  std::vector<std::int64_t> op_id;
  std::vector<std::int32_t> src_rank, dst_rank;
  std::vector<std::int64_t> size_bytes, reverse_bytes;

  std::size_t size() const { return op_id.size(); }

  template <typename Visit, typename... Rows>
  static void columns(Visit&& visit, Rows&... rows) {
    visit("op_id", "", rows.op_id...);
    visit("src_rank", "", rows.src_rank...);
    visit("dst_rank", "", rows.dst_rank...);
    visit("size_bytes", "B", rows.size_bytes...);
    visit("reverse_bytes", "B", rows.reverse_bytes...);
  }
};

// A row for every rank of the job, written or not. It is also the index: a rank's rows of a table are `count` from
// `offset` on, and each step has an equal share of them.
struct RankRows {
  static constexpr std::string_view kName = "ranks";

  std::vector<std::int32_t> rank, node, link_domain, pool;
  std::vector<std::int32_t> device;  // an index into the devices' names
  std::vector<std::int32_t> tp, cp, dp, pp, etp, ep, expert_dp;
  std::vector<double> slowdown, link_slowdown, network_slowdown;
  std::vector<std::int64_t> compute_offset, compute_count, messages_offset, messages_count;
  std::vector<std::int64_t> peer_bytes_offset, peer_bytes_count;
  std::vector<std::int32_t> leaf;

  std::size_t size() const { return rank.size(); }

  template <typename Visit, typename... Rows>
  static void columns(Visit&& visit, Rows&... rows) {
    visit("rank", "", rows.rank...);
    visit("node", "", rows.node...);
    visit("link_domain", "", rows.link_domain...);
    visit("pool", "", rows.pool...);
    visit("device", "", rows.device...);
    visit("tp", "", rows.tp...);
    visit("cp", "", rows.cp...);
    visit("dp", "", rows.dp...);
    visit("pp", "", rows.pp...);
    visit("etp", "", rows.etp...);
    visit("ep", "", rows.ep...);
    visit("expert_dp", "", rows.expert_dp...);
    visit("slowdown", "", rows.slowdown...);
    visit("link_slowdown", "", rows.link_slowdown...);
    visit("network_slowdown", "", rows.network_slowdown...);
    visit("compute_offset", "", rows.compute_offset...);
    visit("compute_count", "", rows.compute_count...);
    visit("messages_offset", "", rows.messages_offset...);
    visit("messages_count", "", rows.messages_count...);
    visit("peer_bytes_offset", "", rows.peer_bytes_offset...);
    visit("peer_bytes_count", "", rows.peer_bytes_count...);
    visit("leaf", "", rows.leaf...);
  }
};

// A row for each member of each group that carries messages, ordered by group_id, which counts from 0, then by rank.
struct GroupRows {
  static constexpr std::string_view kName = "groups";

  std::vector<std::int32_t> group_id;
  std::vector<parallel::Group> group;
  std::vector<std::int32_t> rank;

  std::size_t size() const { return rank.size(); }

  template <typename Visit, typename... Rows>
  static void columns(Visit&& visit, Rows&... rows) {
    visit("group_id", "", rows.group_id...);
    visit("group", "", rows.group...);
    visit("rank", "", rows.rank...);
  }
};

template <typename Rows>
void resize_rows(Rows& rows, std::size_t size) {
  Rows::columns([&](auto /*name*/, auto /*unit*/, auto& column) { column.resize(size); }, rows);
}

// The values are in the order of the columns.
template <typename Rows, typename... Values>
void add_row(Rows& rows, Values... values) {
  const std::array<double, sizeof...(Values)> numbers{static_cast<double>(values)...};
  auto next = numbers.begin();
  Rows::columns(
      [&]<typename Cell>(auto /*name*/, auto /*unit*/, std::vector<Cell>& column) {
        column.push_back(KeyType<Cell>::member_of({*next++}));
      },
      rows);
}

// One rank's events in one step.
struct StepEvents {
  ComputeRows compute;
  MessageRows messages;
  PeerRows peers;
};

}  // namespace ranksweep::timeline
