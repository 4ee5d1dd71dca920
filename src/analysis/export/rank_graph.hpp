// A rank's events as a graph of dependencies, for simulators that ignore recorded times and replay the order.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "analysis/export/selection.hpp"

namespace ranksweep::exports {

struct GraphNode {
  enum class Kind : std::uint8_t { compute, collective, send, receive };

  Kind kind = Kind::compute;
  std::int64_t id = 0;  // counts from 0 on each rank
  std::string_view name;
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  std::size_t row = 0;  // of the step's compute or messages, for those two kinds
  // For a send or a receive. Its two halves have the same bytes and tag, and no other transfer of the pair has that
  // tag.
  int peer = 0;
  std::int64_t bytes = 0;
  std::int64_t tag = 0;
  std::vector<std::int64_t> after;  // lower ids, each once
};

struct GraphStyle {
  // Otherwise only uneven all-to-alls and the steps of a context-parallel ring become sends and receives.
  bool expand_collectives = false;
  // A rank's collectives and sends follow one another, in an order that all ranks agree on.
  bool one_at_a_time = false;
};

using NodeVisitor = std::function<void(const GraphNode&, const timeline::StepEvents&)>;

// Visits the rank's nodes in the chosen steps, by id, and returns how many there were. A node comes after the one
// before it on its stream, after whatever had ended on the other streams when it was ready, and after its microbatch's
// arrival. Transfers with ranks that are not chosen are left out.
std::int64_t visit_rank_graph(const TraceChoice& choice, int rank, GraphStyle style, const NodeVisitor& visit);

}  // namespace ranksweep::exports
