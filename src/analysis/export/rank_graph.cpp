#include "analysis/export/rank_graph.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "analysis/export/flows.hpp"
#include "analysis/export/writers.hpp"
#include "core/timeline/stream.hpp"

namespace ranksweep::exports {
namespace {

// Compute has a stream beside those of the messages.
constexpr std::size_t kComputing = timeline::kStreamCount;
constexpr std::int64_t kNoNode = -1;

class GraphBuilder {
 public:
  GraphBuilder(const TraceChoice& choice, int rank, GraphStyle style, const NodeVisitor& visit)
      : choice_(choice), rank_(rank), style_(style), visit_(visit), expander_(choice.trace.ranks()) {}

  std::int64_t build() {
    for (const int step : choice_.steps) {
      list_items(step);
      for (const Item& item : items_) {
        if (item.table == nullptr) {
          add_compute(item.row);
        } else if (item.table == &events_.messages) {
          add_message(item.row);
        } else {
          add_arrival(*item.table, item.row);
        }
      }
      for (std::vector<Finished>& stream : streams_) {
        if (!stream.empty()) stream.erase(stream.begin(), stream.end() - 1);
      }
    }
    return node_.id;
  }

 private:
  // A compute event, one of the rank's messages, or a pipeline neighbour's send to it.
  struct Item {
    std::int64_t start = 0;
    std::int64_t op_id = -1;
    const timeline::MessageRows* table = nullptr;
    std::size_t row = 0;
  };

  // An event is over when its last nodes are: at most a send and a receive inside its link domain, and two across.
  struct Finished {
    std::int64_t end = 0;
    std::array<std::int64_t, 4> nodes{kNoNode, kNoNode, kNoNode, kNoNode};

    Finished(std::int64_t at, std::int64_t node) : end(at) { nodes[0] = node; }
    std::int64_t newest() const { return std::ranges::max(nodes); }
  };

  bool is_chosen(int rank) const { return std::ranges::binary_search(choice_.ranks, rank); }

  void list_items(int step) {
    choice_.trace.read(rank_, step, events_);
    const timeline::MessageRows& own = events_.messages;
    items_.clear();
    for (std::size_t row = 0; row < events_.compute.size(); ++row) {
      items_.push_back({.start = events_.compute.start_ns[row], .row = row});
    }
    // A rank hears from the stages that it sends to.
    std::vector<int> neighbours;
    for (std::size_t row = 0; row < own.size(); ++row) {
      items_.push_back({own.start_ns[row], own.op_id[row], &own, row});
      const bool is_send = own.group[row] == parallel::Group::pp;
      if (is_send && std::ranges::count(neighbours, own.dst_rank[row]) == 0) neighbours.push_back(own.dst_rank[row]);
    }
    std::erase_if(neighbours, [&](int neighbour) { return !is_chosen(neighbour); });
    heard_.resize(neighbours.size());
    for (std::size_t index = 0; index < neighbours.size(); ++index) {
      timeline::MessageRows& theirs = heard_[index];
      choice_.trace.read_messages(neighbours[index], step, index + 1, theirs);
      for (std::size_t row = 0; row < theirs.size(); ++row) {
        if (theirs.dst_rank[row] != rank_ || theirs.group[row] != parallel::Group::pp) continue;
        items_.push_back({theirs.start_ns[row], theirs.op_id[row], &theirs, row});
      }
    }
    std::ranges::sort(items_, {}, [](const Item& item) { return std::tuple(item.start, item.op_id, item.row); });
  }

  static void add_nodes(std::vector<std::int64_t>& after, const Finished& event) {
    after.insert(after.end(), event.nodes.begin(), event.nodes.end());
  }

  // What an event on `stream` that was ready at `ready` comes after.
  void find_causes(std::size_t stream, std::int64_t ready, int microbatch) {
    causes_.clear();
    if (!streams_[stream].empty()) add_nodes(causes_, streams_[stream].back());
    for (std::size_t other = 0; other < streams_.size(); ++other) {
      const bool pipeline = other != kComputing && timeline::is_pipeline(static_cast<timeline::Stream>(other));
      if (other == stream || (pipeline && timeline::is_receive(static_cast<timeline::Stream>(other)))) continue;
      const std::vector<Finished>& events = streams_[other];
      const auto later = std::ranges::upper_bound(events, ready, {}, &Finished::end);
      // A pipeline send holds up only what starts the moment that it ends.
      if (later == events.begin() || (pipeline && later[-1].end != ready)) continue;
      std::int64_t& known = awaited_[stream][other];
      const std::int64_t newest = later[-1].newest() + 1;
      if (newest > known) add_nodes(causes_, later[-1]);
      known = std::max(known, newest);
    }
    const auto arrival = arrivals_.find(microbatch);
    if (arrival == arrivals_.end() || arrival->second.end > ready) return;
    add_nodes(causes_, arrival->second);
    if (stream == kComputing) arrivals_.erase(arrival);
  }

  // Sends `node_` off, with what the caller has set and `causes_`.
  std::int64_t emit(GraphNode::Kind kind, std::int64_t also_after = kNoNode) {
    node_.kind = kind;
    node_.after = causes_;
    node_.after.push_back(also_after);
    if (style_.one_at_a_time && (kind == GraphNode::Kind::collective || kind == GraphNode::Kind::send)) {
      node_.after.push_back(std::exchange(last_transfer_, node_.id));
    }
    std::ranges::sort(node_.after);
    node_.after.erase(std::ranges::unique(node_.after).begin(), node_.after.end());
    if (node_.after.front() == kNoNode) node_.after.erase(node_.after.begin());
    visit_(node_, events_);
    return node_.id++;
  }

  void describe(std::string_view name, std::size_t row, std::int64_t start, std::int64_t duration) {
    node_.name = name;
    node_.row = row;
    node_.start_ns = start;
    node_.duration_ns = duration;
  }

  std::int64_t emit_transfer(GraphNode::Kind kind, int peer, std::int64_t bytes, std::int64_t also_after = kNoNode) {
    if (peer < 0 || !is_chosen(peer)) return kNoNode;
    node_.peer = peer;
    node_.bytes = std::max<std::int64_t>(bytes, 1);
    node_.tag = (kind == GraphNode::Kind::send ? sent_to_ : heard_from_)[peer]++;
    return emit(kind, also_after);
  }

  void add_compute(std::size_t row) {
    const timeline::ComputeRows& rows = events_.compute;
    find_causes(kComputing, rows.start_ns[row], rows.microbatch[row]);
    describe(compute_name(rows, row), row, rows.start_ns[row], rows.duration_ns[row]);
    streams_[kComputing].emplace_back(rows.start_ns[row] + rows.duration_ns[row], emit(GraphNode::Kind::compute));
  }

  void add_arrival(const timeline::MessageRows& rows, std::size_t row) {
    std::vector<Finished>& stream =
        streams_[index_of(timeline::receiving_end(timeline::stream_of(rows, row, choice_.trace.ranks())))];
    causes_.clear();
    if (!stream.empty()) add_nodes(causes_, stream.back());
    describe(message_name(rows, row), row, rows.start_ns[row], rows.duration_ns[row]);
    stream.emplace_back(rows.start_ns[row] + rows.duration_ns[row],
                        emit_transfer(GraphNode::Kind::receive, rows.src_rank[row], rows.wire_bytes[row]));
    arrivals_.insert_or_assign(rows.microbatch[row], stream.back());
  }

  void add_message(std::size_t row) {
    const timeline::MessageRows& rows = events_.messages;
    const kernels::Collective collective = rows.collective_type[row];
    const std::size_t stream = index_of(timeline::stream_of(rows, row, choice_.trace.ranks()));
    find_causes(stream, rows.ready_ns[row], rows.microbatch[row]);
    describe(message_name(rows, row), row, rows.start_ns[row], rows.duration_ns[row]);
    const std::int64_t end = rows.start_ns[row] + rows.duration_ns[row];
    if (!style_.expand_collectives && collective != kernels::Collective::p2p && !store::is_uneven(events_, row)) {
      streams_[stream].emplace_back(end, emit(GraphNode::Kind::collective));
      return;
    }
    const std::vector<Flow>& flows = expander_.expand(events_, row, choice_.trace.groups()[rows.group_id[row]]);
    Finished last(end, kNoNode);
    for (auto flow = flows.begin(); flow != flows.end();) {
      Finished round(end, kNoNode);
      for (std::size_t used = 0; flow != flows.end() && (used == 0 || flow->joins_round); ++flow) {
        describe(node_.name, row, flow->start_ns, flow->duration_ns);
        const std::int64_t received = emit_transfer(GraphNode::Kind::receive, flow->from, flow->received);
        round.nodes.at(used++) = received;
        round.nodes.at(used++) =
            emit_transfer(GraphNode::Kind::send, flow->to, flow->sent, flow->passes_on ? received : kNoNode);
      }
      if (round.newest() == kNoNode) continue;
      last = round;
      causes_.assign(round.nodes.begin(), round.nodes.end());
    }
    if (last.newest() != kNoNode) streams_[stream].push_back(last);
  }

  const TraceChoice& choice_;
  int rank_;
  GraphStyle style_;
  const NodeVisitor& visit_;
  timeline::StepEvents events_;
  std::vector<timeline::MessageRows> heard_;  // of each pipeline neighbour
  std::vector<Item> items_;
  FlowExpander expander_;
  GraphNode node_;
  std::vector<std::int64_t> causes_;
  std::array<std::vector<Finished>, timeline::kStreamCount + 1> streams_;
  // [stream][other]: the stream's events already come after the other's nodes below this id.
  std::array<std::array<std::int64_t, timeline::kStreamCount + 1>, timeline::kStreamCount + 1> awaited_{};
  std::map<int, Finished> arrivals_;  // by microbatch, until its compute starts
  std::map<int, std::int64_t> sent_to_, heard_from_;
  std::int64_t last_transfer_ = kNoNode;
};

}  // namespace

std::int64_t visit_rank_graph(const TraceChoice& choice, int rank, GraphStyle style, const NodeVisitor& visit) {
  return GraphBuilder(choice, rank, style, visit).build();
}

}  // namespace ranksweep::exports
