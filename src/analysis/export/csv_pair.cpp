// The two files of MegatronLM-Sim, with its column names and order, and further columns after them.
#include "analysis/export/flows.hpp"
#include "analysis/export/writers.hpp"

namespace ranksweep::exports {
namespace {

Scaled as_millions(std::int64_t value) { return {value, 6}; }

class CsvPairWriter {
 public:
  CsvPairWriter(const TraceChoice& choice, TextOut& messages, TextOut& compute)
      : choice_(choice), ranks_(choice.trace.ranks()), messages_(messages), compute_(compute), expander_(ranks_) {}

  std::int64_t write() {
    messages_.write(
        "msg_id,src_rank,dst_rank,size_bytes,size_mb,collective_type,start_time_ms,end_time_ms,duration_ms,stage,"
        "layer_id,pipeline_stage_src,pipeline_stage_dst,dp_group_src,dp_group_dst,"
        "op_id,group,group_id,step,microbatch,wire_bytes,ready_time_ms,src_node,dst_node,on_network\n");
    compute_.write(
        "event_id,rank,compute_type,start_time_ms,end_time_ms,duration_ms,layer_id,flop_count,tflops,"
        "memory_accessed_bytes,pipeline_stage,dp_group,tp_rank,phase,step,microbatch\n");
    for (const int rank : choice_.ranks) {
      for (const int step : choice_.steps) {
        choice_.trace.read(rank, step, events_);
        write_compute(rank, ranks_.compute_offset[rank] + step * std::ssize(events_.compute.rank));
        write_messages(ranks_.messages_offset[rank] + step * std::ssize(events_.messages.src_rank));
      }
    }
    return records_;
  }

 private:
  // Ids hold the event's row in the trace file, so they are the same whatever is selected.
  void write_compute(int rank, std::int64_t first_row) {
    const timeline::ComputeRows& rows = events_.compute;
    for (std::size_t row = 0; row < rows.size(); ++row, ++records_) {
      compute_.write("comp_");
      compute_.write_row(first_row + row, rank, name_of(rows.compute_type[row]), as_millions(rows.start_ns[row]),
                         as_millions(rows.start_ns[row] + rows.duration_ns[row]), as_millions(rows.duration_ns[row]),
                         rows.layer_id[row], rows.flop_count[row], Scaled{rows.flop_count[row], 12},
                         rows.memory_accessed_bytes[row], ranks_.pp[rank], ranks_.dp[rank], ranks_.tp[rank],
                         name_of(rows.phase[row]), rows.step[row], rows.microbatch[row]);
    }
  }

  void write_messages(std::int64_t first_row) {
    const timeline::MessageRows& rows = events_.messages;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!choice_.flows) {
        messages_.write("msg_", first_row + row);
        const Flow whole{.to = rows.dst_rank[row],
                         .sent = rows.wire_bytes[row],
                         .start_ns = rows.start_ns[row],
                         .duration_ns = rows.duration_ns[row]};
        finish_message(row, whole, rows.size_bytes[row]);
        continue;
      }
      const std::vector<Flow>& flows = expander_.expand(events_, row, choice_.trace.groups()[rows.group_id[row]]);
      for (std::size_t round = 0; round < flows.size(); ++round) {
        if (flows[round].to < 0 || flows[round].sent == 0) continue;
        messages_.write("msg_", first_row + row, "_", round);
        finish_message(row, flows[round], flows[round].sent);
      }
    }
  }

  void finish_message(std::size_t row, const Flow& flow, std::int64_t size_bytes) {
    const timeline::MessageRows& rows = events_.messages;
    const int rank = rows.src_rank[row];
    messages_.write(",", rank, ",", flow.to, ",", size_bytes, ",", as_millions(size_bytes), ",",
                    name_of(rows.collective_type[row]), ",", as_millions(flow.start_ns), ",",
                    as_millions(flow.start_ns + flow.duration_ns), ",", as_millions(flow.duration_ns), ",",
                    name_of(rows.stage[row]));
    if (rows.group[row] == parallel::Group::pp && rows.microbatch[row] >= 0)
      messages_.write("_mb", rows.microbatch[row]);
    messages_.write_row("", rows.layer_id[row], ranks_.pp[rank], ranks_.pp[flow.to], ranks_.dp[rank],
                        ranks_.dp[flow.to], rows.op_id[row], name_of(rows.group[row]), rows.group_id[row],
                        rows.step[row], rows.microbatch[row], flow.sent, as_millions(rows.ready_ns[row]),
                        ranks_.node[rank], ranks_.node[flow.to],
                        ranks_.link_domain[rank] == ranks_.link_domain[flow.to] ? 0 : 1);
    ++records_;
  }

  const TraceChoice& choice_;
  const timeline::RankRows& ranks_;
  TextOut& messages_;
  TextOut& compute_;
  timeline::StepEvents events_;
  FlowExpander expander_;
  std::int64_t records_ = 0;
};

}  // namespace

std::int64_t write_csv_pair(const TraceChoice& choice, Destination& destination, const std::string& folder) {
  const std::unique_ptr<TextOut> messages = destination.create(folder + std::string(kMessagesCsv));
  const std::unique_ptr<TextOut> compute = destination.create(folder + std::string(kComputeCsv));
  const std::int64_t records = CsvPairWriter(choice, *messages, *compute).write();
  messages->close();
  compute->close();
  return records;
}

}  // namespace ranksweep::exports
