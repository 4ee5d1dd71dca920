#include "jobs/trace/trace_worker.hpp"

#include <algorithm>
#include <optional>

#include "core/timeline/replay.hpp"
#include "jobs/runner/signals.hpp"
#include "jobs/sweep/results_table.hpp"
#include "jobs/trace/chunk_stream.hpp"

namespace ranksweep::trace {
namespace {

enum SchemaIndex : std::size_t { results_index, compute_index, messages_index, peers_index, ranks_index, groups_index };

constexpr std::int64_t kTraceResultChunkRows = 4096;

// What /results has beside a sweep's columns.
struct TraceFigures {
  std::int64_t trace = 0;
  std::int64_t steps = 0;
  double jitter = 0;
  std::int64_t seed = 0;
  double expert_skew = 0;
  double duration_s = 0;
  double traced_step_time_s = 0;
  TraceSize size;

  template <typename Visit>
  void columns(Visit&& visit) const {
    visit("trace", "", "The trace's number: its tables are under /traces/N", trace);
    visit("steps", "", "Training steps in the trace", steps);
    visit("jitter", "fraction", "Standard deviation of an event's duration, over its mean", jitter);
    visit("seed", "", "Seed of the random numbers", seed);
    visit("expert_skew", "", "Standard deviation of the log of an expert's popularity", expert_skew);
    visit("duration_s", "s", "When the trace's last event ends, over all ranks", duration_s);
    visit("traced_step_time_s", "s", "The duration over the steps; step_time_s is the estimate", traced_step_time_s);
    visit("ranks_written", "", "Ranks whose events are in the file", size.ranks_written);
    visit("compute_events", "", "Rows of the compute table", size.compute);
    visit("message_events", "", "Rows of the messages table", size.messages);
  }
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
  TraceWorker(const Corpus& corpus, const std::vector<TraceBlock>& blocks, TraceShelf& shelf)
      : corpus_(corpus), blocks_(blocks), shelf_(shelf), evaluator_(corpus.sweep()) {}

  void compute(std::int64_t number, runner::BlockOutput& output) override {
    const TraceBlock& block = blocks_[number];
    for (std::int64_t trace = block.first_trace; trace < block.first_trace + block.traces; ++trace) {
      prepare(trace, block.parts > 1);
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
    if (trace_ && trace_->number() == trace) return;
    replay_.reset();
    log_.reset();
    trace_.reset();
    trace_ = shared ? shelf_.shared(trace) : std::make_shared<PreparedTrace>(corpus_, trace);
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
        log_ = trace_->log_for(rank);
      }
      const timeline::StepEvents& events = replay_->step_of(*log_, rank, static_cast<int>(at % steps));
      compute_.take(at, events.compute, sink);
      messages_.take(at, events.messages, sink);
      peers_.take(at, events.peers, sink);
    }
  }

  template <typename Rows>
  void write_whole(const Rows& rows, SchemaIndex schema, store::RowSink& sink) const {
    const auto size = static_cast<std::int64_t>(rows.size());
    sink.write({store::trace_table_path<Rows>(trace_->number()), schema, size, 0, size}, store::values_of(rows));
  }

  // The first part always owns the first chunk of compute, so it has a log by now.
  void write_small_tables(store::RowSink& sink) {
    messages_.write_if_empty(sink);
    peers_.write_if_empty(sink);
    write_whole(trace_->ranks(), ranks_index, sink);
    write_whole(trace_->wiring().groups, groups_index, sink);

    const std::int64_t trace = trace_->number();
    const timeline::Variation& variation = trace_->variation();
    const double seconds = static_cast<double>(log_->duration) / 1e9;
    const TraceFigures figures{
        trace,   variation.steps,           variation.jitter,      variation.seed, variation.expert_skew,
        seconds, seconds / variation.steps, corpus_.size_of(trace)};
    const std::span<const ColumnValues> estimated = evaluator_.evaluate({&corpus_.point_of(trace), 1});
    const auto later = estimated.begin() + search::kFirstReleaseColumns;
    std::vector<ColumnValues> values(estimated.begin(), later);
    figures.columns(
        [&](auto /*name*/, auto /*unit*/, auto /*meaning*/, const auto& value) { values.push_back({&value}); });
    values.insert(values.end(), later, estimated.end());
    sink.write({"/results", results_index, corpus_.size(), trace, 1}, values);
  }

  const Corpus& corpus_;
  const std::vector<TraceBlock>& blocks_;
  TraceShelf& shelf_;
  search::ResultRows evaluator_;
  std::shared_ptr<PreparedTrace> trace_;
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
  store::TableSchema results = sweep::results_schema(corpus.sweep(), kTraceResultChunkRows);
  auto place = results.columns.begin() + search::kFirstReleaseColumns;
  TraceFigures{}.columns([&]<typename Value>(auto name, auto unit, auto meaning, const Value& /*value*/) {
    place = results.columns.insert(place, column_of<Value>(name, unit, meaning)) + 1;
  });
  store::TableSchema ranks = store::schema_of<timeline::RankRows>();
  std::ranges::find(ranks.columns, "device", &Column::name)->categories = corpus.device_names();
  return {results,
          store::schema_of<timeline::ComputeRows>(),
          store::schema_of<timeline::MessageRows>(),
          store::schema_of<timeline::PeerRows>(),
          ranks,
          store::schema_of<timeline::GroupRows>()};
}

std::unique_ptr<runner::Worker> make_trace_worker(const Corpus& corpus, const std::vector<TraceBlock>& blocks,
                                                  TraceShelf& shelf) {
  return std::make_unique<TraceWorker>(corpus, blocks, shelf);
}

}  // namespace ranksweep::trace
