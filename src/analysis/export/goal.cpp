// GOAL, the schedule language of LogGOPSim and htsim.
#include <algorithm>

#include "analysis/export/rank_graph.hpp"
#include "analysis/export/writers.hpp"

namespace ranksweep::exports {

std::int64_t write_goal(const TraceChoice& choice, Destination& destination, const std::string& name) {
  const std::unique_ptr<TextOut> out = destination.create(name);
  const NodeVisitor write_node = [&](const GraphNode& node, const timeline::StepEvents& /*events*/) {
    out->write("l", node.id + 1, ": ");
    if (node.kind == GraphNode::Kind::compute) {
      out->write("calc ", node.duration_ns, "\n");
    } else {
      const bool sends = node.kind == GraphNode::Kind::send;
      out->write(sends ? "send " : "recv ", node.bytes, sends ? "b to " : "b from ", node.peer, " tag ", node.tag,
                 "\n");
    }
    for (const std::int64_t cause : node.after) out->write("l", node.id + 1, " requires l", cause + 1, "\n");
  };
  std::int64_t records = 0;
  out->write("num_ranks ", choice.ranks.back() + 1, "\n");
  for (int rank = 0; rank <= choice.ranks.back(); ++rank) {
    out->write("\nrank ", rank, " {\n");
    if (std::ranges::binary_search(choice.ranks, rank)) {
      records += visit_rank_graph(choice, rank, {.expand_collectives = true}, write_node);
    }
    out->write("}\n");
  }
  out->close();
  return records;
}

}  // namespace ranksweep::exports
