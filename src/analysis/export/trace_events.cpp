// Chrome's Trace Event JSON, in the dialects of Kineto (PyTorch's profiler) and of Perfetto's viewer.
#include <algorithm>
#include <bitset>
#include <limits>
#include <utility>

#include "analysis/export/writers.hpp"
#include "core/timeline/track.hpp"
#include "io/format/value.hpp"

namespace ranksweep::exports {
namespace {

// Events of one thread must not overlap, so compute and each track get a stream of their own.
constexpr int kComputeStream = 1;
constexpr int kFirstTrackStream = 2;

Scaled as_micros(std::int64_t nanos) { return {nanos, 3}; }

timeline::Track track_at(const timeline::MessageRows& rows, std::size_t row) {
  return timeline::track_of(rows.group[row], rows.collective_type[row], rows.stage[row]);
}

struct ShownSpan {
  std::int64_t start = 0;
  std::int64_t duration = 0;
};

// A profiler sees NCCL's kernel from its launch, with the wait for the other members inside it.
ShownSpan span_of_message(const timeline::MessageRows& rows, std::size_t row, bool waits) {
  const std::int64_t start = waits ? rows.ready_ns[row] : rows.start_ns[row];
  return {start, rows.start_ns[row] + rows.duration_ns[row] - start};
}

// The events of a file, with the commas between them.
class EventList {
 public:
  explicit EventList(TextOut& file) : out(file) {}

  // Leaves the event's object open.
  template <typename... Name>
  void open(std::string_view phase, std::int64_t pid, int tid, const Name&... name) {
    out.write(std::exchange(empty_, false) ? "\n" : ",\n", R"({"ph":")", phase, R"(","pid":)", pid, R"(,"tid":)", tid,
              R"(,"name":")", name..., "\"");
  }

  // Leaves its args open.
  void open_span(std::string_view category, std::int64_t start, std::int64_t duration) {
    out.write(R"(,"cat":")", category, R"(","ts":)", as_micros(start), R"(,"dur":)", as_micros(duration),
              R"(,"args":{)");
  }

  void close_compute(const timeline::ComputeRows& rows, std::size_t row) {
    out.write(R"("step":)", rows.step[row], R"(,"microbatch":)", rows.microbatch[row], R"(,"layer_id":)",
              rows.layer_id[row], R"(,"flop_count":)", rows.flop_count[row], R"(,"memory_accessed_bytes":)",
              rows.memory_accessed_bytes[row], "}}");
  }

  void close_message(const timeline::MessageRows& rows, std::size_t row) {
    out.write(R"("step":)", rows.step[row], R"(,"microbatch":)", rows.microbatch[row], R"(,"layer_id":)",
              rows.layer_id[row], R"(,"stage":")", name_of(rows.stage[row]), R"(","op_id":)", rows.op_id[row],
              R"(,"group_id":)", rows.group_id[row], R"(,"dst_rank":)", rows.dst_rank[row], R"(,"size_bytes":)",
              rows.size_bytes[row], R"(,"wire_bytes":)", rows.wire_bytes[row], R"(,"wait_ns":)",
              rows.start_ns[row] - rows.ready_ns[row], "}}");
  }

  void label(std::string_view kind, std::int64_t pid, int tid, std::string_view key, const format::Value& value) {
    open("M", pid, tid, kind);
    out.write(R"(,"args":{")", key, "\":", format::to_json(value, false), "}}");
  }

  void label_streams(std::int64_t pid, const timeline::MessageRows& rows) {
    label("thread_name", pid, kComputeStream, "name", "compute");
    std::bitset<timeline::kTrackCount> used;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const timeline::Track track = track_at(rows, row);
      if (used[index_of(track)]) continue;
      used.set(index_of(track));
      std::string name(name_of(rows.group[row]));
      if (rows.collective_type[row] == training::Collective::p2p)
        name += timeline::is_backward(rows.stage[row]) ? " backward" : " forward";
      label("thread_name", pid, stream_of(track), "name", name);
    }
  }

  static int stream_of(timeline::Track track) { return kFirstTrackStream + static_cast<int>(track); }

  TextOut& out;

 private:
  bool empty_ = true;
};

// Holistic Trace Analysis knows communication by these names, and a kernel's step by the host call that launched it.
class KinetoRank {
 public:
  KinetoRank(TextOut& out, int rank, bool waits) : list_(out), rank_(rank), waits_(waits) {}

  void write_step(const timeline::StepEvents& events, int step, bool is_first) {
    const timeline::ComputeRows& compute = events.compute;
    const timeline::MessageRows& messages = events.messages;
    if (is_first) list_.label_streams(rank_, messages);
    write_marker(events, step);
    for (std::size_t row = 0; row < compute.size(); ++row) {
      open_kernel(kComputeStream, compute.start_ns[row], compute.duration_ns[row], compute_name(compute, row));
      list_.close_compute(compute, row);
    }
    constexpr std::array<std::string_view, kCountOf<training::Collective>> kKernels{
        "AllReduce", "AllGather", "ReduceScatter", "AllToAll", "Broadcast", "SendRecv"};
    for (std::size_t row = 0; row < messages.size(); ++row) {
      const ShownSpan span = span_of_message(messages, row, waits_);
      open_kernel(EventList::stream_of(track_at(messages, row)), span.start, span.duration, "ncclKernel_",
                  kKernels[index_of(messages.collective_type[row])], "_", name_of(messages.group[row]));
      list_.close_message(messages, row);
    }
  }

  std::int64_t kernels() const { return kernels_; }

 private:
  // Beside the ranks, which stand for the devices.
  static constexpr int kHostProcess = 1'000'000'000;

  void write_marker(const timeline::StepEvents& events, int step) {
    std::int64_t from = std::numeric_limits<std::int64_t>::max();
    std::int64_t to = 0;
    const auto cover = [&](const auto& rows) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        from = std::min(from, rows.start_ns[row]);
        to = std::max(to, rows.start_ns[row] + rows.duration_ns[row]);
      }
    };
    cover(events.compute);
    cover(events.messages);
    for (const std::int64_t ready : events.messages.ready_ns) from = std::min(from, ready);
    list_.open("X", kHostProcess, kHostProcess, "ProfilerStep#", step);
    list_.open_span("user_annotation", from, to - from);
    list_.out.write("}}");
  }

  template <typename... Name>
  void open_kernel(int stream, std::int64_t start, std::int64_t duration, const Name&... name) {
    ++kernels_;
    list_.open("X", kHostProcess, kHostProcess, "cudaLaunchKernel");
    list_.open_span("cuda_runtime", start, 0);
    list_.out.write(R"("correlation":)", kernels_, "}}");
    list_.open("X", rank_, stream, name...);
    list_.open_span("kernel", start, duration);
    list_.out.write(R"("device":)", rank_, R"(,"stream":)", stream, R"(,"correlation":)", kernels_, ",");
  }

  EventList list_;
  int rank_;
  bool waits_;
  std::int64_t kernels_ = 0;
};

}  // namespace

std::int64_t write_kineto(const TraceChoice& choice, Destination& destination, const std::string& folder) {
  std::int64_t records = 0;
  timeline::StepEvents events;
  for (const int rank : choice.ranks) {
    const std::unique_ptr<TextOut> out = destination.create(folder + numbered_name(kKinetoRank, rank));
    // Holistic Trace Analysis finds the rank with a pattern that needs the space.
    out->write(R"({"schemaVersion": 1, "distributedInfo": {"rank": )", rank, R"(, "backend": "nccl", "world_size": )",
               choice.trace.ranks().size(), "},\n", R"("deviceProperties": [{"id": )", rank, R"(, "name": )",
               format::to_json(choice.trace.device_of(rank), false), "}],\n", R"("traceEvents": [)");
    KinetoRank writer(*out, rank, choice.waits);
    for (const int step : choice.steps) {
      choice.trace.read(rank, step, events);
      writer.write_step(events, step, step == choice.steps.front());
    }
    out->write("\n]}\n");
    out->close();
    records += writer.kernels();
  }
  return records;
}

std::int64_t write_perfetto(const TraceChoice& choice, Destination& destination, const std::string& name) {
  const std::unique_ptr<TextOut> out = destination.create(name);
  out->write(R"({"displayTimeUnit": "ms", "traceEvents": [)");
  EventList list(*out);
  const timeline::RankRows& ranks = choice.trace.ranks();
  std::int64_t records = 0;
  timeline::StepEvents events;
  const timeline::ComputeRows& compute = events.compute;
  const timeline::MessageRows& messages = events.messages;
  for (const int rank : choice.ranks) {
    list.label("process_name", rank, 0, "name",
               "rank " + std::to_string(rank) + " (stage " + std::to_string(ranks.pp[rank]) + ", node " +
                   std::to_string(ranks.node[rank]) + ", " + choice.trace.device_of(rank) + ")");
    list.label("process_sort_index", rank, 0, "sort_index", rank);
    for (const int step : choice.steps) {
      choice.trace.read(rank, step, events);
      if (step == choice.steps.front()) list.label_streams(rank, messages);
      for (std::size_t row = 0; row < compute.size(); ++row, ++records) {
        list.open("X", rank, kComputeStream, compute_name(compute, row));
        list.open_span("compute", compute.start_ns[row], compute.duration_ns[row]);
        list.close_compute(compute, row);
      }
      for (std::size_t row = 0; row < messages.size(); ++row, ++records) {
        list.open("X", rank, EventList::stream_of(track_at(messages, row)), message_name(messages, row));
        const ShownSpan span = span_of_message(messages, row, choice.waits);
        list.open_span("communication", span.start, span.duration);
        list.close_message(messages, row);
      }
    }
  }
  out->write("\n]}\n");
  out->close();
  return records;
}

}  // namespace ranksweep::exports
