// GOAL, the schedule language of LogGOPSim and htsim.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/export/rank_graph.hpp"
#include "analysis/export/writers.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::exports {
namespace {

constexpr GraphStyle kGoalStyle{.expand_collectives = true};

void write_transfer(TextOut& out, const GraphNode& node, int peer, std::int64_t tag) {
  const bool sends = node.kind == GraphNode::Kind::send;
  out.write(sends ? "send " : "recv ", node.bytes, sends ? "b to " : "b from ", peer, " tag ", tag);
}

std::int64_t write_by_rank(const TraceChoice& choice, TextOut& out) {
  const NodeVisitor write_node = [&](const GraphNode& node, const timeline::StepEvents& /*events*/) {
    out.write("l", node.id + 1, ": ");
    if (node.kind == GraphNode::Kind::compute) {
      out.write("calc ", node.duration_ns);
    } else {
      write_transfer(out, node, node.peer, node.tag);
    }
    out.write("\n");
    for (const std::int64_t cause : node.after) out.write("l", node.id + 1, " requires l", cause + 1, "\n");
  };
  std::int64_t records = 0;
  out.write("num_ranks ", choice.ranks.back() + 1, "\n");
  for (int rank = 0; rank <= choice.ranks.back(); ++rank) {
    out.write("\nrank ", rank, " {\n");
    if (std::ranges::binary_search(choice.ranks, rank))
      records += visit_rank_graph(choice, rank, kGoalStyle, write_node);
    out.write("}\n");
  }
  return records;
}

// A GOAL rank is a link domain, with a nic for each GPU. Transfers inside it are computations, which the peer's
// receive requires.
class DomainWriter {
 public:
  DomainWriter(const TraceChoice& choice, TextOut& out) : choice_(choice), out_(out) {
    const std::vector<std::int32_t>& domains = choice.trace.ranks().link_domain;
    for (std::size_t rank = 0; rank < domains.size(); ++rank) {
      const bool is_first = rank == 0 || domains[rank] != domains[rank - 1];
      places_.push_back(is_first ? Place{rank == 0 ? 0 : places_.back().host + 1, 0}
                                 : Place{places_.back().host, places_.back().gpu + 1});
    }
    most_gpus_ = std::ranges::max(places_, {}, &Place::gpu).gpu + 1;
    if (most_gpus_ > kMostGpus) {
      throw text::InputError(fmt::format(
          "GOAL can hold a link domain of up to {} GPUs, and this trace has {}; use --by rank", kMostGpus, most_gpus_));
    }
  }

  std::int64_t write() {
    std::int64_t records = 0;
    const int hosts = places_[choice_.ranks.back()].host + 1;
    out_.write("num_ranks ", hosts, "\n");
    auto rank = choice_.ranks.begin();
    for (int host = 0; host < hosts; ++host) {
      out_.write("\nrank ", host, " {\n");
      for (; rank != choice_.ranks.end() && places_[*rank].host == host; ++rank) {
        records += visit_rank_graph(
            choice_, *rank, kGoalStyle,
            [&](const GraphNode& node, const timeline::StepEvents& events) { write_node(*rank, node, events); });
      }
      out_.write("}\n");
    }
    return records;
  }

 private:
  // A GOAL cpu does one thing at a time, so each GPU has three. LogGOPSim numbers them in a byte.
  enum Cpu : int { computing, link, network, cpus };
  static constexpr int kMostGpus = 255 / cpus;

  struct Place {
    int host = 0;
    int gpu = 0;
  };

  // Where the whole message stays in the domain, its share of the traced time. Else the network may set that time.
  std::int64_t link_nanos(const GraphNode& node, const timeline::MessageRows& messages) const {
    const std::vector<int>& members = choice_.trace.groups()[messages.group_id[node.row]];
    const auto bytes = static_cast<double>(node.bytes);
    if (messages.group[node.row] != parallel::Group::pp &&
        places_[members.front()].host != places_[members.back()].host)
      return std::llround(bytes / choice_.link_rate);
    const double hops = messages.collective_type[node.row] == kernels::Collective::broadcast
                            ? static_cast<double>(members.size() - 1)
                            : 1;
    return std::llround(static_cast<double>(messages.duration_ns[node.row]) * bytes /
                        std::max(bytes, static_cast<double>(messages.wire_bytes[node.row])) / hops);
  }

  void write_node(int rank, const GraphNode& node, const timeline::StepEvents& events) {
    const Place own = places_[rank];
    const bool sends = node.kind == GraphNode::Kind::send;
    const bool is_local = node.kind != GraphNode::Kind::compute && places_[node.peer].host == own.host;
    const auto [from, to] = sends ? std::pair(rank, node.peer) : std::pair(node.peer, rank);
    out_.write("r", rank, "_", node.id, ": ");
    if (node.kind == GraphNode::Kind::compute) {
      out_.write("calc ", node.duration_ns, " cpu ", own.gpu * cpus + computing, "\n");
    } else if (is_local) {
      out_.write("calc ", sends ? link_nanos(node, events.messages) : 0, " cpu ",
                 own.gpu * cpus + (sends ? link : network), "\n");
    } else {
      write_transfer(out_, node, places_[node.peer].host,
                     (node.tag * most_gpus_ + places_[from].gpu) * most_gpus_ + places_[to].gpu);
      out_.write(" cpu ", own.gpu * cpus + network, " nic ", own.gpu, "\n");
    }
    for (const std::int64_t cause : node.after) write_requirement(rank, node.id, rank, cause);
    if (!is_local) return;
    const auto [other, is_first] = halves_.try_emplace({from, to, node.tag}, node.id);
    if (is_first) return;
    write_requirement(to, sends ? other->second : node.id, from, sends ? node.id : other->second);
    halves_.erase(other);
  }

  void write_requirement(int rank, std::int64_t node, int cause_rank, std::int64_t cause) {
    out_.write("r", rank, "_", node, " requires r", cause_rank, "_", cause, "\n");
  }

  const TraceChoice& choice_;
  TextOut& out_;
  std::vector<Place> places_;  // by rank
  int most_gpus_ = 1;
  std::map<std::tuple<int, int, std::int64_t>, std::int64_t> halves_;  // of local transfers, until the other comes
};

}  // namespace

std::int64_t write_goal(const TraceChoice& choice, Destination& destination, const std::string& name) {
  const std::unique_ptr<TextOut> out = destination.create(name);
  const std::int64_t records =
      choice.by == Ends::rank ? write_by_rank(choice, *out) : DomainWriter(choice, *out).write();
  out->close();
  return records;
}

}  // namespace ranksweep::exports
