// The `export` command: a trace file or a sweep file in other tools' formats.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "io/format/table.hpp"

namespace ranksweep::exports {

enum class ExportFormat : std::uint8_t { csv, chakra, kineto, perfetto, goal, matrix };
constexpr std::array<std::string_view, 6> names_of(ExportFormat /*tag*/) {
  return {"csv", "chakra", "kineto", "perfetto", "goal", "matrix"};
}

// What sends and receives in a traffic matrix, or in GOAL. A card has its GPU's rank.
enum class Ends : std::uint8_t { rank, card, node, leaf };
constexpr std::array<std::string_view, 4> names_of(Ends /*tag*/) { return {"rank", "card", "node", "leaf"}; }

struct ExportRequest {
  std::string input;
  std::string output;
  ExportFormat format = ExportFormat::csv;
  std::string traces, ranks, steps;  // lists such as "0-7,12"; empty: all
  std::string where;                 // on /results
  std::optional<Ends> by;
  bool flows = false;
  bool waits = false;    // a message's span starts when its rank is ready
  bool results = false;  // a trace file's /results instead of its events
  bool force = false;
};

// Returns one row that says what was written. Nothing appears under `request.output` unless all of it is written.
format::Table export_file(const ExportRequest& request);

}  // namespace ranksweep::exports
