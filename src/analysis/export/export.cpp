#include "analysis/export/export.hpp"

#include <fmt/core.h>

#include <numeric>

#include "analysis/export/writers.hpp"
#include "io/store/stored_rows.hpp"
#include "io/store/stored_scenario.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"

namespace ranksweep::exports {
namespace {

// Perfetto's viewer struggles with JSON near a gigabyte.
constexpr std::int64_t kLargeForAViewer = 500'000'000;

struct FormatWriter {
  std::int64_t (*write)(const TraceChoice&, Destination&, const std::string&);
  std::vector<std::string_view> files;  // in a trace's folder; empty when a trace is one file
  std::string_view one_of_several;      // a trace's file or folder when several are exported
};

FormatWriter writer_for(ExportFormat format) {
  switch (format) {
    case ExportFormat::csv: return {write_csv_pair, {kMessagesCsv, kComputeCsv}, "trace-#/"};
    case ExportFormat::chakra: return {write_chakra, {kChakraRank, kChakraGroups}, "trace-#/"};
    case ExportFormat::kineto: return {write_kineto, {kKinetoRank}, "trace-#/"};
    case ExportFormat::perfetto: return {write_perfetto, {}, "trace-#.json"};
    case ExportFormat::matrix: return {write_matrix, {}, "trace-#.csv"};
    case ExportFormat::goal: break;
  }
  return {write_goal, {}, "trace-#.goal"};
}

std::vector<int> numbers_below(std::int64_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

format::Table commit_export(const ExportRequest& request, output::Output& output, std::int64_t records) {
  output.commit();
  return {{{"path"},
           {"files", "", format::Style::commas},
           {"records", "", format::Style::commas},
           {"bytes", "size", format::Style::bytes}},
          {{request.output, output.files(), records, output.bytes()}}};
}

text::InputError no_row_passes(const ExportRequest& request) {
  return text::InputError{fmt::format("--where '{}' selects nothing in {}{}", text::printable(request.where),
                                      request.input,
                                      request.traces.empty() ? "" : " among the traces " + request.traces)};
}

format::Table export_results(const ExportRequest& request, const store::ResultFile& file) {
  const bool is_sweep = file.kind() == store::FileKind::sweep;
  if (request.format != ExportFormat::csv) {
    if (is_sweep) store::count_traces(file);
    throw text::InputError("--results is a table, which exports only --to csv");
  }
  if (!request.ranks.empty() || !request.steps.empty() || request.flows || request.waits ||
      (is_sweep && !request.traces.empty())) {
    throw text::InputError(
        fmt::format("{}--ranks, --steps, --flows and --waits are for events, but this exports the results of {}; "
                    "choose rows with --where",
                    is_sweep ? "--traces, " : "", request.input));
  }
  const NumberList rows("--traces", request.traces);
  if (!is_sweep) rows.choose(numbers_below(store::count_traces(file)), request.input + " holds the traces");
  output::Output output(request.output, request.force);
  TextOut out(output.create());
  const std::int64_t records = write_results_csv(file, request.where, rows, out);
  if (records == 0 && !request.where.empty()) throw no_row_passes(request);
  out.close();
  return commit_export(request, output, records);
}

std::vector<int> chosen_traces(const ExportRequest& request, const store::ResultFile& file) {
  std::vector<int> traces = NumberList("--traces", request.traces)
                                .choose(numbers_below(store::count_traces(file)), request.input + " holds the traces");
  if (request.where.empty()) return traces;
  std::vector<std::uint8_t> passes;
  scan_results(file, request.where, [&](std::int64_t /*first*/, std::span<const std::uint8_t> kept) {
    passes.insert(passes.end(), kept.begin(), kept.end());
  });
  std::erase_if(traces, [&](int trace) { return passes[trace] == 0; });
  if (traces.empty()) throw no_row_passes(request);
  return traces;
}

format::Table export_traces(const ExportRequest& request, const store::ResultFile& file) {
  if (request.flows && request.format != ExportFormat::csv) {
    throw text::InputError(
        "--flows applies only to --to csv; GOAL always has flows, and the other formats have collectives");
  }
  if (request.waits && request.format != ExportFormat::kineto && request.format != ExportFormat::perfetto) {
    throw text::InputError("--waits applies only to --to kineto and --to perfetto");
  }
  const NumberList ranks("--ranks", request.ranks);
  const NumberList steps("--steps", request.steps);
  const std::vector<int> traces = chosen_traces(request, file);
  const bool several = traces.size() > 1;
  const FormatWriter writer = writer_for(request.format);
  const std::string each(several ? writer.one_of_several : "");
  std::vector<std::string> patterns;
  patterns.reserve(writer.files.size());
  for (const std::string_view name : writer.files) patterns.push_back(each + std::string(name));
  if (several && patterns.empty()) patterns.push_back(each);

  output::Output output(request.output, patterns, request.force);
  Destination destination(output);
  std::int64_t records = 0;
  bool partial = false;
  const store::StoredTable results = file.table("/results");
  for (const int number : traces) {
    store::StoredTrace trace(file, number);
    std::vector<int> written = numbers_below(std::ssize(trace.ranks().rank));
    std::erase_if(written, [&](int rank) { return !trace.is_written(rank); });
    const bool has_rails = store::has_fabric(file) && store::stored_text(results, number, "topology") == "rail";
    const TraceChoice choice{
        trace,
        ranks.choose(written, fmt::format("trace {} holds the ranks", number)),
        steps.choose(numbers_below(trace.steps()), fmt::format("trace {} holds the steps", number)),
        request.flows,
        request.waits,
        request.by.value_or(request.format == ExportFormat::goal ? Ends::node : Ends::rank),
        store::stored_number(results, number, "link"),
        has_rails ? std::max(1, static_cast<int>(store::stored_number(results, number, "gpus_per_node"))) : 1};
    partial |= choice.ranks.size() < trace.ranks().size();
    records += writer.write(choice, destination, several ? numbered_name(each, number) : "");
  }
  format::Table done = commit_export(request, output, records);
  if (partial && (request.format == ExportFormat::chakra || request.format == ExportFormat::goal)) {
    text::warn(
        fmt::format("not every rank is exported, so the sends and receives with the others are left out{}",
                    request.format == ExportFormat::chakra ? "; a simulator needs every member of a group" : ""));
  }
  if (partial && request.format == ExportFormat::matrix)
    text::warn("not every rank is exported, so the matrix lacks what the others send");
  if (request.format == ExportFormat::perfetto && output.bytes() / output.files() > kLargeForAViewer) {
    text::warn("Perfetto's viewer may not open a file this large; narrow it with --ranks and --steps");
  }
  return done;
}

}  // namespace

format::Table export_file(const ExportRequest& request) {
  const bool suits_goal =
      request.format == ExportFormat::goal && (request.by == Ends::rank || request.by == Ends::node);
  if (request.by && request.format != ExportFormat::matrix && !suits_goal)
    throw text::InputError("--by applies only to --to matrix, and as rank or node to --to goal");
  const store::ResultFile file(request.input);
  return file.kind() == store::FileKind::sweep || request.results ? export_results(request, file)
                                                                  : export_traces(request, file);
}

}  // namespace ranksweep::exports
