// The `trace:` section.
#pragma once

#include "io/spec/key.hpp"
#include "io/spec/trace_spec.hpp"

namespace ranksweep::spec {

struct TraceKeys {
  std::vector<Key> axes;
  std::vector<Key> noise;
  Key max_events, max_step_events, rank, node, slowdown;
};

const TraceKeys& trace_keys();
std::vector<std::string> trace_key_names();

// Of ranks or nodes, in the order given: "0-7,64", or a range as a map.
std::vector<RankRange> read_ranges(const Node& entry, const Key& key);

TraceSpec read_trace(const Node& section);
KeyTexts trace_texts(const TraceSpec& trace);

}  // namespace ranksweep::spec
