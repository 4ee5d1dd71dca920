#include "io/spec/trace_section.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/spec/device_section.hpp"
#include "io/text/text.hpp"

namespace ranksweep::spec {
namespace {

// Calls `visit(key, values)` for each axis.
template <typename Trace, typename Visit>
void visit_trace_axes(Trace& trace, Visit visit) {
  const std::vector<Key>& keys = trace_keys().axes;
  visit(keys[0], trace.steps);
  visit(keys[1], trace.jitter);
  visit(keys[2], trace.seed);
  visit(keys[3], trace.expert_skew);
}

// In the order of their keys.
constexpr std::array kNoiseKinds{&timeline::Noise::step, &timeline::Noise::microbatch, &timeline::Noise::documents,
                                 &timeline::Noise::pass, &timeline::Noise::collectives};

timeline::Noise preset_noise(const Node& name) {
  if (name.is_word("recorded")) return timeline::kRecordedNoise;
  if (!name.is_word("none")) name.fail("give 'recorded', 'none', or a map such as {microbatch: 2%, collectives: 4%}");
  return {};
}

timeline::Noise read_noise(const Node& node) {
  if (!node.is_map()) return preset_noise(node);
  const std::vector<Key>& keys = trace_keys().noise;
  node.check_keys(key_names(keys, {"base"}));
  const Node* base = node.find("base");
  timeline::Noise noise = base == nullptr ? timeline::Noise{} : preset_noise(*base);
  for (std::size_t kind = 0; kind < keys.size(); ++kind) {
    if (const Node* value = node.find(keys[kind].name)) noise.*kNoiseKinds[kind] = read_value(*value, keys[kind]);
  }
  return noise;
}

std::string noise_text(const timeline::Noise& noise) {
  const std::vector<Key>& keys = trace_keys().noise;
  KeyTexts texts(keys.size());
  for (std::size_t kind = 0; kind < keys.size(); ++kind)
    texts[kind] = {std::string(keys[kind].name), value_text(noise.*kNoiseKinds[kind], keys[kind])};
  return flow_map(texts);
}

int read_position(const Node* node, const Key& key) {
  return node == nullptr ? -1 : static_cast<int>(read_value(*node, key));
}

double read_slowdown(const Node& entry) { return read_value(entry.require("slowdown", "1.3"), trace_keys().slowdown); }

std::vector<RankRange> read_rank_ranges(const Node& section) {
  std::vector<RankRange> ranges;
  for (const Node* entry : section.listed("ranks")) {
    if (entry->is_word("all")) return {};
    for (const RankRange& range : read_ranges(*entry, trace_keys().rank)) ranges.push_back(range);
  }
  std::ranges::sort(ranges, {}, &RankRange::first);
  std::vector<RankRange> apart;
  for (const RankRange& range : ranges) {
    if (apart.empty() || range.first > apart.back().last + 1) apart.push_back(range);
    apart.back().last = std::max(apart.back().last, range.last);
  }
  return apart;
}

std::string slowed_text(const char* key, int position, double slowdown) {
  return flow_map({{key, std::to_string(position)}, {"slowdown", value_text(slowdown, trace_keys().slowdown)}});
}

}  // namespace

std::vector<RankRange> read_ranges(const Node& entry, const Key& key) {
  std::vector<RankRange> ranges;
  if (entry.is_map()) {
    for (const double number : read_axis(entry, key))
      ranges.push_back({static_cast<int>(number), static_cast<int>(number)});
    return ranges;
  }
  for (const std::string& part : text::split(entry.scalar(fmt::format("{}s, as in '0-7,64'", key.name)), ',')) {
    const std::vector<std::string> ends = text::split(part, '-');
    const auto number = [&](const std::string& text) {
      const Node node{Node::Kind::scalar, entry.key, std::string(text::trimmed(text)), {}, entry.origin};
      return read_position(&node, key);
    };
    if (ends.size() > 2 || text::trimmed(ends.front()).empty() || number(ends.back()) < number(ends.front())) {
      entry.fail(fmt::format("'{}' is no range of {}s; write them as in '0-7,64'", part, key.name));
    }
    ranges.push_back({number(ends.front()), number(ends.back())});
  }
  return ranges;
}

const TraceKeys& trace_keys() {
  static const TraceKeys keys{
      .axes = {{"steps", Measure::whole, 1, 1e6, "Training steps in a trace"},
               {"jitter", Measure::fraction, 0, 0.4, "Standard deviation of an event's duration, over its mean"},
               {"seed", Measure::whole, 0, 9e15, "Seed of the random numbers"},
               {"expert_skew", Measure::fraction, 0, 4, "Standard deviation of the log of an expert's popularity"}},
      .noise = {{"step", Measure::fraction, 0, 0.4, "Standard deviation of compute that a whole step shares"},
                {"microbatch", Measure::fraction, 0, 0.4, "Standard deviation of compute that follows a microbatch"},
                {"documents", Measure::fraction, 0, 1, "The same, skewed as by documents of unequal length"},
                {"pass", Measure::fraction, 0, 0.4, "Standard deviation of compute in one pass of one rank"},
                {"collectives", Measure::fraction, 0, 1, "A collective's median delay, over its undisturbed time"}},
      .max_events = {"max_events", Measure::count, 1, 1e17, "The most events in the whole file"},
      .max_step_events = {"max_step_events", Measure::count, 1, 5e7,
                          "The most events in a step of one rank of each stage"},
      .rank = {"rank", Measure::whole, 0, hardware::kMostGpus - 1, "A rank, from 0"},
      .node = {"node", Measure::whole, 0, hardware::kMostGpus - 1, "A node, from 0"},
      .slowdown = {"slowdown", Measure::real, 1, 1000, "How many times as long it takes"}};
  return keys;
}

std::vector<std::string> trace_key_names() {
  return key_names(trace_keys().axes, {"noise", "stragglers", "slow_links", "ranks", "max_events", "max_step_events"});
}

TraceSpec read_trace(const Node& section) {
  const TraceKeys& keys = trace_keys();
  section.check_keys(trace_key_names());
  TraceSpec trace;
  std::size_t variants = 1;
  visit_trace_axes(trace, [&](const Key& key, auto& values) {
    const Node* node = section.find(key.name);
    if (node == nullptr) return;
    const std::vector<double> axis = read_axis(*node, key);
    values.assign(axis.begin(), axis.end());
    check_axis_size(section, variants *= axis.size());
  });
  for (const Node* entry : section.listed("stragglers")) {
    entry->check_keys({"rank", "slowdown"});
    trace.stragglers.push_back({read_position(&entry->require("rank", "17"), keys.rank), read_slowdown(*entry)});
  }
  for (const Node* entry : section.listed("slow_links")) {
    entry->check_keys({"node", "rank", "slowdown"});
    const SlowLink link{read_position(entry->find("node"), keys.node), read_position(entry->find("rank"), keys.rank),
                        read_slowdown(*entry)};
    if ((link.node < 0) == (link.rank < 0)) entry->fail("give either 'node' or 'rank'");
    trace.slow_links.push_back(link);
  }
  if (const Node* noise = section.find("noise")) trace.noise = read_noise(*noise);
  trace.ranks = read_rank_ranges(section);
  if (const Node* most = section.find("max_events")) {
    trace.max_events = static_cast<std::int64_t>(read_value(*most, keys.max_events));
  }
  if (const Node* most = section.find("max_step_events")) {
    trace.max_step_events = static_cast<std::int64_t>(read_value(*most, keys.max_step_events));
  }
  return trace;
}

KeyTexts trace_texts(const TraceSpec& trace) {
  KeyTexts texts;
  visit_trace_axes(trace, [&](const Key& key, const auto& values) {
    texts.emplace_back(key.name, axis_text(std::vector<double>(values.begin(), values.end()), key));
  });
  const auto add_list = [&](const char* key, const auto& entries, auto text_of) {
    std::vector<std::string> items(entries.size());
    std::ranges::transform(entries, items.begin(), text_of);
    if (!items.empty()) texts.emplace_back(key, flow_list(items));
  };
  if (trace.noise != timeline::Noise{}) texts.emplace_back("noise", noise_text(trace.noise));
  add_list("stragglers", trace.stragglers,
           [](const Straggler& straggler) { return slowed_text("rank", straggler.rank, straggler.slowdown); });
  add_list("slow_links", trace.slow_links, [](const SlowLink& link) {
    return slowed_text(link.node >= 0 ? "node" : "rank", std::max(link.node, link.rank), link.slowdown);
  });
  add_list("ranks", trace.ranks, [](const RankRange& range) { return fmt::format("{}-{}", range.first, range.last); });
  if (trace.max_events > 0) texts.emplace_back("max_events", std::to_string(trace.max_events));
  if (trace.max_step_events > 0) texts.emplace_back("max_step_events", std::to_string(trace.max_step_events));
  return texts;
}

}  // namespace ranksweep::spec
