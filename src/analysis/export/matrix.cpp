// The traffic matrix: the bytes of all flows between each pair of ranks, cards, nodes or leaves.
#include <map>

#include "analysis/export/flows.hpp"
#include "analysis/export/writers.hpp"

namespace ranksweep::exports {

std::int64_t write_matrix(const TraceChoice& choice, Destination& destination, const std::string& name) {
  const timeline::RankRows& ranks = choice.trace.ranks();
  const std::vector<std::int32_t>& end_of = choice.by == Ends::leaf   ? ranks.leaf
                                            : choice.by == Ends::node ? ranks.node
                                                                      : ranks.rank;
  // On rails, data crosses its node to the card of its destination's rail.
  const int rails = choice.by == Ends::leaf ? choice.rails : 1;
  const std::unique_ptr<TextOut> out = destination.create(name);
  out->write("src,dst,bytes\n");
  FlowExpander expander(ranks);
  timeline::StepEvents events;
  std::map<std::pair<int, int>, std::int64_t> sent;
  std::int64_t records = 0;
  for (auto rank = choice.ranks.begin(); rank != choice.ranks.end(); ++rank) {
    for (const int step : choice.steps) {
      choice.trace.read(*rank, step, events);
      for (std::size_t row = 0; row < events.messages.size(); ++row) {
        for (const Flow& flow : expander.expand(events, row, choice.trace.groups()[events.messages.group_id[row]])) {
          if (flow.to < 0 || flow.sent == 0) continue;
          if (choice.by == Ends::rank || ranks.link_domain[*rank] != ranks.link_domain[flow.to])
            sent[{end_of[*rank] / rails * rails + end_of[flow.to] % rails, end_of[flow.to]}] += flow.sent;
        }
      }
    }
    // A rank's row is whole at once, and there are too many to keep.
    if (rank + 1 != choice.ranks.end() && choice.by >= Ends::node) continue;
    for (const auto& [ends, bytes] : sent) out->write_row(ends.first, ends.second, bytes);
    records += std::ssize(sent);
    sent.clear();
  }
  out->close();
  return records;
}

}  // namespace ranksweep::exports
