#include "analysis/reports/best.hpp"

#include <fmt/core.h>

#include <memory>

#include "cli/command.hpp"
#include "io/spec/option_values.hpp"
#include "io/text/errors.hpp"

namespace ranksweep {
namespace {

struct BestArguments {
  std::string path, by, front_columns, emit, headroom;
  std::optional<std::int64_t> top;
  bool pareto = false;
  datasets::BestQuery query;
  format::Format format = format::Format::table;
};

datasets::BestQuery best_query_of(const BestArguments& given, const store::ResultFile& file) {
  if (!given.front_columns.empty() && (!given.pareto || !given.by.empty())) {
    throw text::InputError(fmt::format("unexpected argument '{}'; 'best' reads one file", given.front_columns));
  }
  datasets::BestQuery query = given.query;
  query.headroom = spec::read_headroom(given.headroom, 0);
  if (given.pareto) {
    query.pareto = given.by.empty() ? given.front_columns : given.by;
    if (query.pareto.empty()) query.pareto = datasets::default_pareto(file);
  } else if (!given.by.empty()) {
    query.by = given.by;
  }
  const bool just_one = !given.emit.empty() || !query.group_by.empty();
  query.top = given.top.value_or(given.pareto ? 0 : (just_one ? 1 : query.top));
  return query;
}

void print_best(const BestArguments& given) {
  if (!given.emit.empty() && given.format != format::Format::table)
    throw text::InputError("--emit prints arguments, and takes no --format");
  const store::ResultFile file(given.path);
  const datasets::BestQuery query = best_query_of(given, file);
  const reports::Report report = given.emit.empty() ? reports::best_report(file, query) : reports::Report();
  datasets::Notes notes = report.notes;
  const std::string text =
      !given.emit.empty() ? datasets::best_launch_arguments(given.emit, file, datasets::best_rows(file, query, &notes))
      : given.format == format::Format::json ? format::render(report.csv, format::Format::json)
                                             : reports::render_report(report, given.format);
  for (const std::string& note : notes) text::warn(note);
  format::print(text);
}

cli::Action define_best(cli::Command& command) {
  const auto given = std::make_shared<BestArguments>();
  command.option("FILE", given->path, "A sweep or trace file", cli::Need::required);
  command.option("COLUMNS", given->front_columns, "After --pareto, its columns: train_days,cost");
  command.option("--top", given->top, "How many points: 10, or 1 with --group-by or --emit; 0 lists all");
  command.option("--by", given->by,
                 "The column to rank by, tokens_per_s by default; add :min or :max to turn it round");
  command.option("--where", given->query.where, "Keep the points for which this holds: 'tp <= 8 and dtype == bf16'");
  command.repeated("--group-by", given->query.group_by, "The best for each value of these columns: model,cluster");
  command.flag("--pareto", given->pareto, "The points that no other beats in both speed and cost, or in COLUMNS");
  command.flag("--include-unfit", given->query.include_unfit, "Also rank the points that run out of memory");
  command.option("--headroom", given->headroom, "The share of usable memory that a point must leave free, as in 8%");
  command.choice("--emit", given->emit, {"megatron", "torchtitan"}, "Print the arguments that launch each point");
  command.format(given->format);
  command.example("ranksweep-report best sweep.h5 --top 5 --by mfu --where 'tp <= 8 and dtype == bf16'");
  command.example("ranksweep-report best sweep.h5 --pareto train_days,cost");
  return [given] { print_best(*given); };
}

const cli::CommandRegistration kBestCommand(20, "best", "The best points of a sweep, or its Pareto front", define_best);

}  // namespace
}  // namespace ranksweep
