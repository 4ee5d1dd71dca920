#include "jobs/trace/trace_job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/parallel/training_keys.hpp"
#include "io/store/stored_rows.hpp"
#include "io/store/stored_scenario.hpp"
#include "io/text/errors.hpp"
#include "io/text/text.hpp"
#include "jobs/runner/progress.hpp"
#include "jobs/runner/record.hpp"
#include "jobs/runner/shards.hpp"
#include "jobs/sweep/results_table.hpp"
#include "jobs/trace/trace_worker.hpp"

namespace ranksweep::trace {
namespace {

// A small job still gets blocks to share and to resume; a large one gets blocks that repay each process's first pass.
constexpr std::int64_t kWantedBlocks = 64;
constexpr std::int64_t kLeastBlockRows = 250'000;
constexpr std::int64_t kMostBlockRows = 3'000'000;
// What a trace and each of its ranks cost beside their rows, in rows.
constexpr std::int64_t kRowsOfATrace = 20'000;
constexpr std::int64_t kRowsOfARank = 100;

// Measured on the examples in sweeps/. Times are most of a file: durations compress away without jitter, and sizes
// without uneven routing.
double likely_bytes(const TraceSize& size, const timeline::Variation& variation) {
  constexpr double kBytesOfATrace = 28'000;
  const double durations = variation.jitter > 0 ? 2.7 : 0;
  const double sizes = size.peers > 0 ? 4.5 : 0;
  return kBytesOfATrace + 10.0 * size.ranks + 3.7 * size.compute + 7.2 * size.messages +
         (durations + sizes) * size.events() + 5.0 * size.peers;
}

// A card and about one uplink for each rank, both ways, busy in every other interval.
double likely_fabric_bytes(const Corpus& corpus) {
  constexpr double kBytesOfALoad = 4;
  double ranks = 0;
  for (std::int64_t trace = 0; trace < corpus.size(); ++trace)
    ranks += static_cast<double>(corpus.size_of(trace).ranks);
  return ranks * 2 * corpus.fabric().load_intervals * kBytesOfALoad;
}

// For people, the keys that all these traces share are left out, but for the usual ones.
format::Table table_of_traces(const store::ResultFile& file, const std::vector<std::int64_t>& rows, bool all_keys) {
  std::vector<format::TableColumn> columns{{"trace"}, {"model"}, {"cluster"}, {"tp"}, {"pp"}, {"dp"}};
  const bool has_fabric = store::has_fabric(file);
  if (has_fabric) columns.insert(columns.begin() + 1, {"job"});
  const std::ptrdiff_t usual = std::ssize(columns);
  const auto add_key = [&](std::string_view key) {
    if (std::ranges::count(columns, key, &format::TableColumn::key) == 0 && key != "etp")
      columns.push_back({std::string(key)});
  };
  for (const Key& key : parallel::layout_keys()) add_key(key.name);
  for (const char* key : {"seq_len", "global_batch", "dtype", "steps", "jitter", "expert_skew", "seed"}) add_key(key);
  // For people, a model's name tells its own keys.
  for (const search::LaterColumn& later : search::later_columns()) {
    if (!all_keys && find_key(parallel::training_keys(), later.column.name) != nullptr) add_key(later.column.name);
  }
  if (has_fabric) {
    for (const std::string& key : store::scenario_keys()) add_key(key);
  }
  const std::ptrdiff_t keys = std::ssize(columns);
  columns.insert(columns.end(), {{"step_time_s", "estimated step", format::Style::seconds},
                                 {"traced_step_time_s", "traced step", format::Style::seconds},
                                 {"compute_events", "compute", format::Style::commas},
                                 {"message_events", "messages", format::Style::commas}});
  if (has_fabric) {
    if (!all_keys) columns.resize(columns.size() - 2);
    columns.insert(columns.end(), {{"solo_step_time_s", "solo step", format::Style::seconds},
                                   {"sharing_slowdown", "slowdown", format::Style::signed_percent}});
  }
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &format::TableColumn::key);
  format::Table table{columns, store::stored_rows(file.table("/results"), rows, names).rows};
  for (std::ptrdiff_t column = keys - 1; !all_keys && column >= usual; --column) {
    const std::string first = format::csv_field(table.rows.front()[column]);
    if (std::ranges::any_of(table.rows, [&](const auto& row) { return format::csv_field(row[column]) != first; }))
      continue;
    table.columns.erase(table.columns.begin() + column);
    for (std::vector<format::Value>& row : table.rows) row.erase(row.begin() + column);
  }
  return table;
}

class TraceJob final : public runner::Job {
 public:
  TraceJob(const spec::Spec& spec, const std::vector<search::ChosenPoint>& points, std::int64_t shards)
      : corpus_(spec, points, std::max<std::int64_t>(shards, 1)) {
    for (std::int64_t trace = 0; trace < corpus_.size(); ++trace) {
      const TraceSize size = corpus_.size_of(trace);
      total_.compute += size.compute;
      total_.messages += size.messages;
      total_.peers += size.peers;
      bytes_ += likely_bytes(size, corpus_.variation(trace));
    }
    if (spec.fabric.is_given()) bytes_ += likely_fabric_bytes(corpus_);
    std::vector<runner::Shard> files(std::max<std::int64_t>(shards, 1));
    for (std::int64_t file = 0; file < std::ssize(files); ++file)
      files[file] = cut_blocks(corpus_.first_trace(file), corpus_.first_trace(file + 1));
    if (shards > corpus_.size() / corpus_.jobs())
      text::warn(fmt::format("a shard holds whole {}, so {} of the {} will be empty",
                             spec.fabric.jobs.empty() ? "traces" : "scenarios",
                             shards - corpus_.size() / corpus_.jobs(), shards));
    plan_ = {.layout = {.kind = store::FileKind::trace,
                        .attributes = {{"traces", corpus_.size()}, {"events", total_.events()}},
                        .texts = sweep::stored_texts(spec),
                        .schemas = trace_file_schemas(corpus_)},
             .blocks = std::ssize(blocks_),
             .item_name = "events",
             .items = total_.events()};
    if (spec.fabric.is_given())
      plan_.layout.attributes.insert(plan_.layout.attributes.end(),
                                     {{"scenarios", corpus_.size() / corpus_.jobs()}, {"jobs", corpus_.jobs()}});
    if (shards > 0) plan_.shards = std::move(files);
    std::string numbers;
    for (const search::ChosenPoint& point : points) numbers += fmt::format("{}\n", point.number);
    if (!points.empty()) plan_.layout.texts.emplace_back("points", numbers);
    if (const std::int64_t unfit = corpus_.points_that_do_not_fit(); unfit > 0) {
      text::warn(
          corpus_.point_count() == 1
              ? "the point does not fit in memory; it is traced as if it did"
              : fmt::format(
                    "{} of the {} points would not fit in memory; each is traced as if it did, with `fits` false",
                    text::with_commas(unfit), text::with_commas(corpus_.point_count())));
    }
  }

  const runner::JobPlan& plan() const override { return plan_; }
  std::unique_ptr<runner::Worker> make_worker() const override { return make_trace_worker(corpus_, blocks_, shelf_); }
  double estimate_bytes() const override { return bytes_; }

  std::string describe(format::Format format) const override {
    if (format == format::Format::json || format == format::Format::csv) {
      return runner::render_record({{"points", corpus_.point_count()},
                                    {"traces", corpus_.size()},
                                    {"events", total_.events()},
                                    {"compute_events", total_.compute},
                                    {"message_events", total_.messages},
                                    {"peer_bytes_rows", total_.peers},
                                    {"blocks", plan_.blocks},
                                    {"estimated_bytes", static_cast<std::int64_t>(bytes_)}},
                                   format);
    }
    return fmt::format("{}\nThe file would take about {}, and needs twice that on disk until it is merged.\n",
                       headline(), text::human_bytes(bytes_));
  }

  std::string summarise(const std::string& path, format::Format format) const override {
    constexpr std::int64_t kListedTraces = 10;
    const bool for_programs = format == format::Format::json || format == format::Format::csv;
    std::vector<std::int64_t> rows(for_programs ? corpus_.size() : std::min(corpus_.size(), kListedTraces));
    std::iota(rows.begin(), rows.end(), 0);
    const store::ResultFile file(path);
    const format::Table table = table_of_traces(file, rows, for_programs);
    if (store::has_fabric(file)) {
      const std::int64_t cut = std::ranges::count(file.table("/results").column("cut_off").all_integers(), 1);
      if (cut > 0)
        text::warn(fmt::format("failures cut the job off in {}; these have `cut_off` true, and no step time",
                               text::counted(cut, "trace")));
    }
    if (for_programs) return format::render(table, format);
    runner::announce(fmt::format("For more, try 'ranksweep-report summary {}'", text::shell_word(path)));
    const std::int64_t unlisted = corpus_.size() - std::ssize(rows);
    return fmt::format("{}\n\n{}{}", headline(), format::render(table, format),
                       unlisted > 0 ? fmt::format("\nAnd {} more.\n", text::with_commas(unlisted)) : "");
  }

 private:
  std::string headline() const {
    return fmt::format("{} of {}, with {}: {} of compute and {}.", text::counted(corpus_.size(), "trace"),
                       corpus_.fabric().jobs.empty()
                           ? text::counted(corpus_.point_count(), "point")
                           : fmt::format("{} in {}", text::counted(corpus_.jobs(), "job"),
                                         text::counted(corpus_.size() / corpus_.jobs(), "scenario")),
                       text::counted(total_.events(), "event"), text::with_commas(total_.compute),
                       text::counted(total_.messages, "message"));
  }

  // Of one file. It has a block even when it has no traces.
  runner::Shard cut_blocks(std::int64_t first, std::int64_t end) {
    // Each process that writes a part of a scenario simulates all of it, which takes longer on a fabric.
    const bool has_fabric = corpus_.fabric().is_given();
    const std::int64_t block_rows =
        has_fabric ? kMostBlockRows : std::clamp(total_.rows() / kWantedBlocks, kLeastBlockRows, kMostBlockRows);
    std::int64_t room = 0;  // in the last block, for more whole traces
    std::int64_t events = 0;
    if (first == end) blocks_.push_back({first, 0});
    for (std::int64_t trace = first; trace < end; ++trace) {
      const TraceSize size = corpus_.size_of(trace);
      events += size.events();
      const std::int64_t parts = ceil_div(size.rows(), block_rows);
      const std::int64_t cost = size.rows() + (has_fabric ? 0 : kRowsOfATrace + kRowsOfARank * size.ranks);
      if (cost <= room && !(has_fabric && trace % corpus_.jobs() == 0)) {
        ++blocks_.back().traces;
      } else {
        for (std::int64_t part = 0; part < parts; ++part) blocks_.push_back({trace, 1, part, parts});
        room = block_rows;
      }
      room -= cost;
    }
    return {std::ssize(blocks_),
            {{"traces", end - first}, {"events", events}, {"scenarios", (end - first) / corpus_.jobs()}}};
  }

  Corpus corpus_;
  mutable ScenarioShelf shelf_{corpus_};
  TraceSize total_;
  double bytes_ = 0;
  std::vector<TraceBlock> blocks_;
  runner::JobPlan plan_;
};

}  // namespace

std::unique_ptr<runner::Job> make_trace_job(const spec::Spec& spec, const std::vector<search::ChosenPoint>& points,
                                            std::int64_t shards) {
  runner::check_shard_count(shards);
  return std::make_unique<TraceJob>(spec, points, shards);
}

}  // namespace ranksweep::trace
