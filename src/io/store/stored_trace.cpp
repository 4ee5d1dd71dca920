#include "io/store/stored_trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "io/store/rows_reader.hpp"
#include "io/store/trace_schema.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::store {
namespace {

constexpr std::int64_t kLatestNanos = std::int64_t{1} << 60;

// The first release stored no leaves. They follow from the size of one, which it gave for a single pool.
void number_leaves(const ResultFile& file, std::int64_t trace, timeline::RankRows& ranks) {
  std::int64_t size = 0;
  file.table("/results").column("gpus_per_leaf").read(trace, std::span(&size, 1));
  for (std::size_t rank = 1, first = 0; rank < ranks.size(); ++rank) {
    const bool is_full =
        static_cast<std::int64_t>(rank - first) >= size && ranks.link_domain[rank] != ranks.link_domain[rank - 1];
    if (is_full || ranks.pool[rank] != ranks.pool[rank - 1]) first = rank;
    ranks.leaf[rank] = ranks.leaf[rank - 1] + (first == rank ? 1 : 0);
  }
}

}  // namespace

std::int64_t count_traces(const ResultFile& file) {
  if (file.kind() != FileKind::trace) {
    throw text::InputError(fmt::format(
        "{0} holds a sweep and no traces; `ranksweep trace --from {0}` traces its best points", file.path()));
  }
  return file.table("/results").rows();
}

struct StoredTrace::Readers {
  Readers(ResultFile source, std::int64_t trace)
      : file(std::move(source)),
        compute(file, trace_table_path<timeline::ComputeRows>(trace)),
        peers(file, trace_table_path<timeline::PeerRows>(trace)) {}

  ResultFile file;
  RowsReader<timeline::ComputeRows> compute;
  RowsReader<timeline::PeerRows> peers;
  std::map<std::size_t, RowsReader<timeline::MessageRows>> messages;
};

StoredTrace::StoredTrace(const ResultFile& file, std::int64_t number) : number_(number) {
  if (const std::int64_t traces = count_traces(file); number < 0 || number >= traces) {
    throw text::InputError(fmt::format("{} has no trace {}; its traces are 0 to {}", file.path(), number, traces - 1));
  }
  readers_ = std::make_unique<Readers>(file, number);
  std::int64_t steps = 0;
  file.table("/results").column("steps").read(number, std::span(&steps, 1));
  steps_ = static_cast<int>(steps);

  RowsReader<timeline::RankRows> ranks(file, trace_table_path<timeline::RankRows>(number), "leaf");
  ranks_ = ranks.all();
  if (ranks.table().find("leaf") == nullptr) number_leaves(file, number, ranks_);
  device_names_ = ranks.table().find("device")->categories;
  const std::int64_t last_rank = std::ssize(ranks_.rank) - 1;
  ranks.require(steps_ > 0 && !device_names_.empty(), "it has no steps or no devices");
  ranks.require_within(ranks_.pp, 0, last_rank, "a stage is outside the job");

  RowsReader<timeline::GroupRows> groups(file, trace_table_path<timeline::GroupRows>(number));
  const timeline::GroupRows members = groups.all();
  groups.require_within(members.rank, 0, last_rank, "a member is outside the job");
  groups.require_within(members.group_id, 0, groups.table().rows() - 1, "a group_id is out of range");
  for (std::size_t row = 0; row < members.size(); ++row) {
    groups_.resize(std::max<std::size_t>(groups_.size(), members.group_id[row] + 1));
    groups_[members.group_id[row]].push_back(members.rank[row]);
  }
  for (const std::vector<int>& group : groups_) {
    groups.require(group.size() > 1 && std::ranges::is_sorted(group), "a group is too small or out of order");
  }
}

StoredTrace::~StoredTrace() = default;

void StoredTrace::read(int rank, int step, timeline::StepEvents& events) {
  const std::int64_t computes = ranks_.compute_count[rank] / steps_;
  RowsReader<timeline::ComputeRows>& compute = readers_->compute;
  compute.read(ranks_.compute_offset[rank] + step * computes, computes, events.compute);
  compute.require_within(events.compute.rank, rank, rank, "its rows disagree with the index");
  compute.require_within(events.compute.start_ns, 0, kLatestNanos, "a time is out of range");
  compute.require_within(events.compute.duration_ns, 0, kLatestNanos, "a time is out of range");

  const std::int64_t peers = ranks_.peer_bytes_count[rank] / steps_;
  readers_->peers.read(ranks_.peer_bytes_offset[rank] + step * peers, peers, events.peers);
  readers_->peers.require_within(events.peers.dst_rank, 0, std::ssize(ranks_.rank) - 1, "a peer is outside the job");
  read_messages(rank, step, 0, events.messages);
}

void StoredTrace::read_messages(int rank, int step, std::size_t cursor, timeline::MessageRows& messages) {
  RowsReader<timeline::MessageRows>& reader =
      readers_->messages.try_emplace(cursor, readers_->file, trace_table_path<timeline::MessageRows>(number_))
          .first->second;
  const std::int64_t count = ranks_.messages_count[rank] / steps_;
  reader.read(ranks_.messages_offset[rank] + step * count, count, messages);
  reader.require_within(messages.src_rank, rank, rank, "its rows disagree with the index");
  reader.require_within(messages.dst_rank, 0, std::ssize(ranks_.rank) - 1, "a peer is outside the job");
  reader.require_within(messages.group_id, 0, std::ssize(groups_) - 1, "a group_id is not in the groups table");
  for (const auto* column : {&messages.ready_ns, &messages.start_ns, &messages.duration_ns, &messages.wire_bytes}) {
    reader.require_within(*column, 0, kLatestNanos, "a time or a size is out of range");
  }
}

}  // namespace ranksweep::store
