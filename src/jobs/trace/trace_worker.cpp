#include "jobs/trace/trace_worker.hpp"

#include <algorithm>
#include <optional>

#include "core/timeline/replay.hpp"
#include "jobs/runner/signals.hpp"
#include "jobs/trace/chunk_stream.hpp"
#include "jobs/trace/trace_results.hpp"

namespace ranksweep::trace {
namespace {

enum SchemaIndex : std::size_t {
  results_index,
  compute_index,
  messages_index,
  peers_index,
  ranks_index,
  groups_index,
  steps_index,
  links_index,
  loads_index,
  link_jobs_index,
};

// Where the `part`th of `parts` equal shares of the trace's rows starts.
TracePlace start_of_part(const timeline::RankRows& ranks, std::int64_t part, std::int64_t parts) {
  const int last = ranks.rank.back();
  if (part == parts) return {last, 1};
  const auto first_row = [&](int rank) {
    return static_cast<double>(ranks.compute_offset[rank] + ranks.messages_offset[rank] +
                               ranks.peer_bytes_offset[rank]);
  };
  const auto rows = [&](int rank) {
    return static_cast<double>(ranks.compute_count[rank] + ranks.messages_count[rank] + ranks.peer_bytes_count[rank]);
  };
  const double row = (first_row(last) + rows(last)) * part / parts;
  const int rank = std::ranges::upper_bound(ranks.rank, row, {}, first_row)[-1];
  return {rank, (row - first_row(rank)) / rows(rank)};
}

class TraceWorker final : public runner::Worker {
 public:
  TraceWorker(const Corpus& corpus, const std::vector<TraceBlock>& blocks, ScenarioShelf& shelf)
      : corpus_(corpus), blocks_(blocks), shelf_(shelf), results_(corpus) {}

  void compute(std::int64_t number, runner::BlockOutput& output) override {
    const TraceBlock& block = blocks_[number];
    if (block.traces == 0) output.write({"/results", results_index}, {});
    for (std::int64_t trace = block.first_trace; trace < block.first_trace + block.traces; ++trace) {
      prepare(trace, block.parts > 1 || block.traces < corpus_.jobs());
      const TracePlace from = start_of_part(trace_->ranks(), block.part, block.parts);
      const TracePlace to = start_of_part(trace_->ranks(), block.part + 1, block.parts);
      compute_.own(*trace_, from, to);
      messages_.own(*trace_, from, to);
      peers_.own(*trace_, from, to);
      output.count(compute_.rows_left() + messages_.rows_left());
      write_events(output);
      if (block.part == 0) write_small_tables(output);
    }
  }

 private:
  void prepare(std::int64_t trace, bool shared) {
    if (trace_ != nullptr && trace_->number() == trace) return;
    replay_.reset();
    log_.reset();
    trace_ = nullptr;
    if (const std::int64_t number = trace / corpus_.jobs(); !scenario_ || scenario_->number() != number) {
      scenario_.reset();
      scenario_ = shared ? shelf_.shared(number) : std::make_shared<PreparedScenario>(corpus_, number);
    }
    trace_ = &scenario_->trace(trace % corpus_.jobs());
    replay_.emplace(trace_->wiring(), trace_->variation());
  }

  void write_events(store::RowSink& sink) {
    const int steps = trace_->variation().steps;
    while (true) {
      const RankStep at = std::min({compute_.wanted(), messages_.wanted(), peers_.wanted()});
      if (at == kNoRankStep) return;
      runner::throw_if_stop_requested();
      const auto rank = static_cast<int>(at / steps);
      if (!log_ || !log_->covers(rank)) {
        log_.reset();
        log_ = scenario_->log_for(trace_->number() % corpus_.jobs(), rank);
      }
      const timeline::StepEvents& events = replay_->step_of(*log_, rank, static_cast<int>(at % steps));
      compute_.take(at, events.compute, sink);
      messages_.take(at, events.messages, sink);
      peers_.take(at, events.peers, sink);
    }
  }

  template <typename Rows>
  static void write_whole(const std::string& path, const Rows& rows, SchemaIndex schema, store::RowSink& sink) {
    const auto size = static_cast<std::int64_t>(rows.size());
    sink.write({path, schema, size, 0, size}, store::values_of(rows));
  }

  // The first part always owns the first chunk of compute, so it has a log by now.
  void write_small_tables(store::RowSink& sink) {
    const std::int64_t trace = trace_->number();
    const std::int64_t stored = trace_->number_in_file();
    messages_.write_if_empty(sink);
    peers_.write_if_empty(sink);
    write_whole(store::trace_table_path<timeline::RankRows>(stored), trace_->ranks(), ranks_index, sink);
    write_whole(store::trace_table_path<timeline::GroupRows>(stored), trace_->wiring().groups, groups_index, sink);
    results_.write(*scenario_, trace, log_->duration, results_index, sink);
    if (!corpus_.fabric().is_given() || trace % corpus_.jobs() > 0) return;

    const timeline::FabricTables tables = scenario_->with_fabric([](FabricRun& run) { return run.tables(); });
    const auto write = [&]<typename Rows>(const Rows& rows, SchemaIndex schema) {
      write_whole(store::scenario_table_path<Rows>(stored / corpus_.jobs()), rows, schema, sink);
    };
    write(tables.steps, steps_index);
    write(tables.links, links_index);
    write(tables.loads, loads_index);
    write(tables.link_jobs, link_jobs_index);
  }

  const Corpus& corpus_;
  const std::vector<TraceBlock>& blocks_;
  ScenarioShelf& shelf_;
  TraceResults results_;
  std::shared_ptr<PreparedScenario> scenario_;
  const PreparedTrace* trace_ = nullptr;
  std::shared_ptr<const timeline::OperationLog> log_;
  std::optional<timeline::Replay> replay_;
  ChunkStream<timeline::ComputeRows> compute_{compute_index, &timeline::RankRows::compute_offset,
                                              &timeline::RankRows::compute_count};
  ChunkStream<timeline::MessageRows> messages_{messages_index, &timeline::RankRows::messages_offset,
                                               &timeline::RankRows::messages_count};
  ChunkStream<timeline::PeerRows> peers_{peers_index, &timeline::RankRows::peer_bytes_offset,
                                         &timeline::RankRows::peer_bytes_count};
};

}  // namespace

std::vector<store::TableSchema> trace_file_schemas(const Corpus& corpus) {
  store::TableSchema ranks = store::schema_of<timeline::RankRows>();
  std::ranges::find(ranks.columns, "device", &Column::name)->categories = corpus.device_names();
  std::vector schemas{trace_results_schema(corpus),
                      store::schema_of<timeline::ComputeRows>(),
                      store::schema_of<timeline::MessageRows>(),
                      store::schema_of<timeline::PeerRows>(),
                      ranks,
                      store::schema_of<timeline::GroupRows>()};
  if (corpus.fabric().is_given()) {
    schemas.insert(schemas.end(), {store::schema_of<timeline::StepRows>(), store::schema_of<timeline::LinkRows>(),
                                   store::schema_of<timeline::LoadRows>(), store::schema_of<timeline::LinkJobRows>()});
  }
  return schemas;
}

std::unique_ptr<runner::Worker> make_trace_worker(const Corpus& corpus, const std::vector<TraceBlock>& blocks,
                                                  ScenarioShelf& shelf) {
  return std::make_unique<TraceWorker>(corpus, blocks, shelf);
}

}  // namespace ranksweep::trace
