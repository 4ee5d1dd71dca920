#include "analysis/export/export.hpp"

#include <memory>

#include "cli/command.hpp"
#include "core/base/enum_names.hpp"

namespace ranksweep {
namespace {

struct ExportArguments {
  exports::ExportRequest request;
  std::string to;
  std::string by;
  format::Format format = format::Format::table;
};

cli::Action define_export(cli::Command& command) {
  const auto arguments = std::make_shared<ExportArguments>();
  exports::ExportRequest& request = arguments->request;
  const auto formats = names_of(exports::ExportFormat{});
  command.option("FILE", request.input, "A trace file, or for csv also a sweep file", cli::Need::required);
  command.choice("--to", arguments->to, {formats.begin(), formats.end()}, "The format to write", cli::Need::required);
  command.option("-o,--output", request.output,
                 "A file for perfetto, goal, matrix and results; a folder for the other formats and for several traces",
                 cli::Need::required);
  command.option("--traces,--trace", request.traces, "Only these traces, as 0-3,7");
  command.option("--where", request.where, "Only the traces or points whose results pass this filter");
  command.option("--ranks", request.ranks, "Only these ranks, as 0-7,64");
  command.option("--steps", request.steps, "Only these steps, from 0; 2- is from the third on");
  const auto ends = names_of(exports::Ends{});
  command.choice("--by", arguments->by, {ends.begin(), ends.end()},
                 "What sends and receives: in a matrix by default a rank, and in goal a node. Any but a rank sends "
                 "only what crosses the network");
  command.flag("--flows", request.flows, "In csv, expand collectives into point-to-point flows");
  command.flag("--waits", request.waits,
               "In kineto and perfetto, start a collective when its rank is ready, as a profiler does");
  command.flag("--results", request.results, "Export a trace file's results, a row for each trace, and not its events");
  command.flag("--force", request.force, "Replace an earlier export");
  command.format(arguments->format);
  command.example("ranksweep-report export traces.h5 --to perfetto --trace 0 --ranks 0-7 -o timeline.json");
  return [arguments] {
    arguments->request.format = *enum_named<exports::ExportFormat>(arguments->to);
    arguments->request.by = enum_named<exports::Ends>(arguments->by);
    format::print(format::render(exports::export_file(arguments->request), arguments->format));
  };
}

const cli::CommandRegistration kExportCommand(80, "export", "Write traces or results in other tools' formats",
                                              define_export);

}  // namespace
}  // namespace ranksweep
