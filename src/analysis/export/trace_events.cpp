// Chrome's Trace Event JSON, in the dialects of Kineto (PyTorch's profiler) and of Perfetto's viewer.
#include <algorithm>
#include <bitset>
#include <limits>
#include <string>

#include "analysis/export/writers.hpp"
#include "core/base/json_writer.hpp"
#include "core/timeline/stream.hpp"

namespace ranksweep::exports {
namespace {

// Events of one thread must not overlap, so compute and each stream of messages get a thread of their own.
constexpr int kComputeStream = 1;
constexpr int kFirstMessageStream = 2;

JsonThousandths as_micros(std::int64_t nanos) { return {nanos}; }

struct ShownSpan {
  std::int64_t start = 0;
  std::int64_t duration = 0;
};

// A profiler sees NCCL's kernel from its launch, with the wait for the other members inside it.
ShownSpan span_of_message(const timeline::MessageRows& rows, std::size_t row, bool waits) {
  const std::int64_t start = waits ? rows.ready_ns[row] : rows.start_ns[row];
  return {start, rows.start_ns[row] + rows.duration_ns[row] - start};
}

// The list of events that ends a file's object, one event a line.
class EventList {
 public:
  // `head` is that object so far.
  EventList(TextOut& file, JsonWriter head, const timeline::RankRows& ranks)
      : json(std::move(head)), out_(file), ranks_(ranks) {
    json.key("traceEvents").open_array();
  }

  // Leaves the event's object open.
  void open(JsonLiteral phase, std::int64_t pid, int tid, const auto& name) {
    if (json.text().size() >= kPieceBytes) {
      out_.write(json.text());
      json.clear();
    }
    json.new_line().open_object().member("ph", phase).member("pid", pid).member("tid", tid).member("name", name);
  }

  // Leaves its args open.
  void open_span(JsonLiteral category, std::int64_t start, std::int64_t duration) {
    json.member("cat", category).member("ts", as_micros(start)).member("dur", as_micros(duration));
    json.key("args").open_object();
  }

  void close_event() { json.close().close(); }

  void close_compute(const timeline::ComputeRows& rows, std::size_t row) {
    json.member("step", rows.step[row]).member("microbatch", rows.microbatch[row]);
    json.member("layer_id", rows.layer_id[row]).member("flop_count", rows.flop_count[row]);
    json.member("memory_accessed_bytes", rows.memory_accessed_bytes[row]);
    close_event();
  }

  void close_message(const timeline::MessageRows& rows, std::size_t row) {
    json.member("step", rows.step[row]).member("microbatch", rows.microbatch[row]);
    json.member("layer_id", rows.layer_id[row]).member("stage", name_of(rows.stage[row]));
    json.member("op_id", rows.op_id[row]).member("group_id", rows.group_id[row]).member("dst_rank", rows.dst_rank[row]);
    json.member("size_bytes", rows.size_bytes[row]).member("wire_bytes", rows.wire_bytes[row]);
    json.member("wait_ns", rows.start_ns[row] - rows.ready_ns[row]);
    close_event();
  }

  void label(JsonLiteral kind, std::int64_t pid, int tid, JsonLiteral key, const auto& value) {
    open("M", pid, tid, kind);
    json.key("args").open_object().member(key, value);
    close_event();
  }

  void close_file() {
    out_.write(json.new_line().close().close().text(), "\n");
    out_.close();
  }

  void label_streams(std::int64_t pid, const timeline::MessageRows& rows) {
    label("thread_name", pid, kComputeStream, "name", "compute");
    std::bitset<timeline::kStreamCount> used;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const timeline::Stream stream = timeline::stream_of(rows, row, ranks_);
      if (used[index_of(stream)]) continue;
      used.set(index_of(stream));
      std::string name(name_of(rows.group[row]));
      if (rows.collective_type[row] == kernels::Collective::p2p)
        name += timeline::is_backward(rows.stage[row]) ? " backward" : " forward";
      label("thread_name", pid, thread_of(rows, row), "name", name);
    }
  }

  int thread_of(const timeline::MessageRows& rows, std::size_t row) const {
    return kFirstMessageStream + static_cast<int>(timeline::stream_of(rows, row, ranks_));
  }

  JsonWriter json;

 private:
  static constexpr std::size_t kPieceBytes = 16 << 10;  // stays in a core's first cache

  TextOut& out_;
  const timeline::RankRows& ranks_;
};

// Holistic Trace Analysis knows communication by these names, and a kernel's step by the host call that launched it.
class KinetoRank {
 public:
  KinetoRank(EventList& list, int rank, bool waits) : list_(list), rank_(rank), waits_(waits) {}

  void write_step(const timeline::StepEvents& events, int step, bool is_first) {
    const timeline::ComputeRows& compute = events.compute;
    const timeline::MessageRows& messages = events.messages;
    if (is_first) list_.label_streams(rank_, messages);
    write_marker(events, step);
    for (std::size_t row = 0; row < compute.size(); ++row) {
      open_kernel(kComputeStream, compute.start_ns[row], compute.duration_ns[row], compute_name(compute, row));
      list_.close_compute(compute, row);
    }
    constexpr std::array<std::string_view, kCountOf<kernels::Collective>> kKernels{
        "ncclKernel_AllReduce_", "ncclKernel_AllGather_", "ncclKernel_ReduceScatter_",
        "ncclKernel_AllToAll_",  "ncclKernel_Broadcast_", "ncclKernel_SendRecv_"};
    for (std::size_t row = 0; row < messages.size(); ++row) {
      const ShownSpan span = span_of_message(messages, row, waits_);
      kernel_name_.assign(kKernels[index_of(messages.collective_type[row])]).append(name_of(messages.group[row]));
      open_kernel(list_.thread_of(messages, row), span.start, span.duration, kernel_name_);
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
    list_.open("X", kHostProcess, kHostProcess, "ProfilerStep#" + std::to_string(step));
    list_.open_span("user_annotation", from, to - from);
    list_.close_event();
  }

  void open_kernel(int stream, std::int64_t start, std::int64_t duration, std::string_view name) {
    ++kernels_;
    list_.open("X", kHostProcess, kHostProcess, JsonLiteral("cudaLaunchKernel"));
    list_.open_span("cuda_runtime", start, 0);
    list_.json.member("correlation", kernels_);
    list_.close_event();
    list_.open("X", rank_, stream, name);
    list_.open_span("kernel", start, duration);
    list_.json.member("device", rank_).member("stream", stream).member("correlation", kernels_);
  }

  EventList& list_;
  int rank_;
  bool waits_;
  std::int64_t kernels_ = 0;
  std::string kernel_name_;  // kept for its capacity
};

}  // namespace

std::int64_t write_kineto(const TraceChoice& choice, Destination& destination, const std::string& folder) {
  std::int64_t records = 0;
  timeline::StepEvents events;
  for (const int rank : choice.ranks) {
    const std::unique_ptr<TextOut> out = destination.create(folder + numbered_name(kKinetoRank, rank));
    // Holistic Trace Analysis finds the rank with a pattern that needs the space.
    constexpr JsonSpacing kSpaced = JsonSpacing::spaced;
    JsonWriter head;
    head.open_object(kSpaced).member("schemaVersion", 1).key("distributedInfo").open_object(kSpaced);
    head.member("rank", rank).member("backend", "nccl").member("world_size", choice.trace.ranks().size()).close();
    head.new_line().key("deviceProperties").open_array().open_object(kSpaced);
    head.member("id", rank).member("name", choice.trace.device_of(rank)).close().close().new_line();
    EventList list(*out, std::move(head), choice.trace.ranks());
    KinetoRank writer(list, rank, choice.waits);
    for (const int step : choice.steps) {
      choice.trace.read(rank, step, events);
      writer.write_step(events, step, step == choice.steps.front());
    }
    list.close_file();
    records += writer.kernels();
  }
  return records;
}

std::int64_t write_perfetto(const TraceChoice& choice, Destination& destination, const std::string& name) {
  const std::unique_ptr<TextOut> out = destination.create(name);
  JsonWriter head;
  head.open_object(JsonSpacing::spaced).member("displayTimeUnit", "ms");
  EventList list(*out, std::move(head), choice.trace.ranks());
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
        list.open("X", rank, list.thread_of(messages, row), message_name(messages, row));
        const ShownSpan span = span_of_message(messages, row, choice.waits);
        list.open_span("communication", span.start, span.duration);
        list.close_message(messages, row);
      }
    }
  }
  list.close_file();
  return records;
}

}  // namespace ranksweep::exports
