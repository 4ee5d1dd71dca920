// The `trace:` section.
#pragma once

#include "io/spec/key.hpp"
#include "io/spec/trace_spec.hpp"

namespace ranksweep::spec {

struct TraceKeys {
  std::vector<Key> axes;
  std::vector<Key> noise;
  Key max_events, rank, node, slowdown;
};

const TraceKeys& trace_keys();
std::vector<std::string> trace_key_names();

TraceSpec read_trace(const Node& section);
KeyTexts trace_texts(const TraceSpec& trace);

}  // namespace ranksweep::spec
