// The tables of one scenario on a fabric, in the form of tables.hpp. docs/fabrics.md says what each column means.
#pragma once

#include "core/fabric/fabric.hpp"

namespace ranksweep::timeline {

// The steps that each job has ended, by trace and then by step.
struct StepRows {
  static constexpr std::string_view kName = "steps";

  std::vector<std::int64_t> trace;
  std::vector<std::int32_t> step;
  std::vector<std::int64_t> start_ns, duration_ns, solo_duration_ns;

  std::size_t size() const { return trace.size(); }

  template <typename Visit, typename... Rows>
  static void columns(Visit&& visit, Rows&... rows) {
    visit("trace", "", rows.trace...);
    visit("step", "", rows.step...);
    visit("start_ns", "ns", rows.start_ns...);
    visit("duration_ns", "ns", rows.duration_ns...);
    visit("solo_duration_ns", "ns", rows.solo_duration_ns...);
  }
};

enum class Direction : std::uint8_t { up, down };
constexpr std::array<std::string_view, 2> names_of(Direction /*tag*/) { return {"up", "down"}; }

// Those that carried something. `link` is the row's number.
struct LinkRows {
  static constexpr std::string_view kName = "links";

  std::vector<std::int32_t> link;
  std::vector<fabric::Tier> tier;
  std::vector<std::int32_t> owner, index;
  std::vector<Direction> direction;
  std::vector<double> rate, bytes, mean_load, peak_load;

  std::size_t size() const { return link.size(); }

  template <typename Visit, typename... Rows>
  static void columns(Visit&& visit, Rows&... rows) {
    visit("link", "", rows.link...);
    visit("tier", "", rows.tier...);
    visit("owner", "", rows.owner...);
    visit("index", "", rows.index...);
    visit("direction", "", rows.direction...);
    visit("rate", "B/s", rows.rate...);
    visit("bytes", "B", rows.bytes...);
    visit("mean_load", "fraction", rows.mean_load...);
    visit("peak_load", "fraction", rows.peak_load...);
  }
};

// By link, then by start. An interval in which a link was idle has no row.
struct LoadRows {
  static constexpr std::string_view kName = "loads";

  std::vector<std::int32_t> link;
  std::vector<std::int64_t> start_ns, duration_ns, bytes;

  std::size_t size() const { return link.size(); }

  template <typename Visit, typename... Rows>
  static void columns(Visit&& visit, Rows&... rows) {
    visit("link", "", rows.link...);
    visit("start_ns", "ns", rows.start_ns...);
    visit("duration_ns", "ns", rows.duration_ns...);
    visit("bytes", "B", rows.bytes...);
  }
};

// By link, then by trace.
struct LinkJobRows {
  static constexpr std::string_view kName = "link_jobs";

  std::vector<std::int32_t> link;
  std::vector<std::int64_t> trace;
  std::vector<double> bytes;

  std::size_t size() const { return link.size(); }

  template <typename Visit, typename... Rows>
  static void columns(Visit&& visit, Rows&... rows) {
    visit("link", "", rows.link...);
    visit("trace", "", rows.trace...);
    visit("bytes", "B", rows.bytes...);
  }
};

struct FabricTables {
  StepRows steps;
  LinkRows links;
  LoadRows loads;
  LinkJobRows link_jobs;
};

}  // namespace ranksweep::timeline
