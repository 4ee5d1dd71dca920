// The traffic matrix: the bytes of all flows between each pair of ranks, cards or nodes.
#include <map>

#include "analysis/export/flows.hpp"
#include "analysis/export/writers.hpp"

namespace ranksweep::exports {

std::int64_t write_matrix(const TraceChoice& choice, Destination& destination, const std::string& name) {
  const timeline::RankRows& ranks = choice.trace.ranks();
  const std::vector<std::int32_t>& end_of = choice.by == MatrixEnds::node ? ranks.node : ranks.rank;
  const std::unique_ptr<TextOut> out = destination.create(name);
  out->write("src,dst,bytes\n");
  FlowExpander expander(ranks);
  timeline::StepEvents events;
  std::map<int, std::int64_t> sent;  // by one end, to each other
  std::int64_t records = 0;
  for (auto rank = choice.ranks.begin(); rank != choice.ranks.end(); ++rank) {
    for (const int step : choice.steps) {
      choice.trace.read(*rank, step, events);
      for (std::size_t row = 0; row < events.messages.size(); ++row) {
        for (const Flow& flow : expander.expand(events, row, choice.trace.groups()[events.messages.group_id[row]])) {
          if (flow.to < 0 || flow.sent == 0) continue;
          if (choice.by == MatrixEnds::rank || ranks.link_domain[*rank] != ranks.link_domain[flow.to])
            sent[end_of[flow.to]] += flow.sent;
        }
      }
    }
    // A node's ranks follow one another.
    if (rank + 1 != choice.ranks.end() && end_of[rank[1]] == end_of[*rank]) continue;
    for (const auto& [peer, bytes] : sent) out->write_row(end_of[*rank], peer, bytes);
    records += std::ssize(sent);
    sent.clear();
  }
  out->close();
  return records;
}

}  // namespace ranksweep::exports
