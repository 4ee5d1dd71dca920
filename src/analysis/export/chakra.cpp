// MLCommons Chakra execution traces, with the attributes that ASTRA-sim reads. The numbers are those of et_def.proto.
#include "analysis/export/rank_graph.hpp"
#include "analysis/export/writers.hpp"
#include "core/base/json_writer.hpp"
#include "io/text/errors.hpp"

#ifdef RANKSWEEP_HAS_PROTOZERO

#include <protozero/pbf_writer.hpp>

namespace ranksweep::exports {
namespace {

enum NodeField : protozero::pbf_tag_type {
  node_id = 1,
  node_name,
  node_type,
  node_data_deps = 5,
  node_start_time_micros,
  node_duration_micros,
  node_attr = 10
};
enum ValueField : protozero::pbf_tag_type {
  int32_val = 7,
  int64_val = 9,
  uint64_val = 13,
  bool_val = 27,
  string_val = 29
};
constexpr protozero::pbf_tag_type kAttributeName = 1;
constexpr protozero::pbf_tag_type kMetadataVersion = 1;

// By GraphNode::Kind, and by Collective.
constexpr std::array<std::int32_t, 4> kNodeTypes{4, 7, 5, 6};
constexpr std::array<std::int64_t, 5> kCollectiveTypes{0, 2, 7, 6, 5};

std::uint64_t nearest_micros(std::int64_t nanos) { return (nanos + 500) / 1000; }

// Chakra keeps 0 for the group of all ranks.
std::string chakra_group(std::int64_t group_id) { return std::to_string(group_id + 1); }

// Every number here is a plain varint on the wire, since none is negative.
void add_attribute(protozero::pbf_writer& node, const char* key, ValueField field, std::int64_t value) {
  protozero::pbf_writer attribute(node, node_attr);
  attribute.add_string(kAttributeName, key);
  if (field == string_val) {
    attribute.add_string(field, chakra_group(value));
  } else {
    attribute.add_int64(field, value);
  }
}

void encode_node(const GraphNode& node, const timeline::StepEvents& events, const store::StoredTrace& trace, int rank,
                 std::string& bytes) {
  protozero::pbf_writer out(bytes);
  out.add_int64(node_id, node.id);
  out.add_string(node_name, node.name.data(), node.name.size());
  out.add_enum(node_type, kNodeTypes[index_of(node.kind)]);
  out.add_packed_int64(node_data_deps, node.after.begin(), node.after.end());
  out.add_uint64(node_start_time_micros, nearest_micros(node.start_ns));
  out.add_uint64(node_duration_micros, nearest_micros(node.duration_ns));
  add_attribute(out, "is_cpu_op", bool_val, 0);
  if (node.kind == GraphNode::Kind::compute) {
    add_attribute(out, "num_ops", int64_val, events.compute.flop_count[node.row]);
    add_attribute(out, "tensor_size", uint64_val, events.compute.memory_accessed_bytes[node.row]);
  } else if (node.kind == GraphNode::Kind::collective) {
    const kernels::Collective collective = events.messages.collective_type[node.row];
    const int group = events.messages.group_id[node.row];
    const std::int64_t shards = collective == kernels::Collective::all_gather ? std::ssize(trace.groups()[group]) : 1;
    add_attribute(out, "comm_type", int64_val, kCollectiveTypes[index_of(collective)]);
    add_attribute(out, "comm_size", int64_val, ceil_div(events.messages.size_bytes[node.row], shards));
    add_attribute(out, "pg_name", string_val, group);
  } else {
    const bool sends = node.kind == GraphNode::Kind::send;
    add_attribute(out, "comm_size", int64_val, node.bytes);
    add_attribute(out, "comm_src", int32_val, sends ? rank : node.peer);
    add_attribute(out, "comm_dst", int32_val, sends ? node.peer : rank);
    add_attribute(out, "comm_tag", int32_val, node.tag);
  }
}

void write_delimited(TextOut& out, std::string& message) {
  std::string length;
  protozero::add_varint_to_buffer(&length, message.size());
  out.write(length, message);
  message.clear();
}

void write_groups_json(const store::StoredTrace& trace, TextOut& out) {
  JsonWriter json;
  json.open_object(JsonSpacing::spaced);
  for (std::int64_t group = 0; group < std::ssize(trace.groups()); ++group) {
    json.new_line().key(chakra_group(group)).open_array(JsonSpacing::spaced);
    for (const int member : trace.groups()[group]) json.value(member);
    json.close();
  }
  out.write(json.new_line().close().text(), "\n");
  out.close();
}

}  // namespace

std::int64_t write_chakra(const TraceChoice& choice, Destination& destination, const std::string& folder) {
  write_groups_json(choice.trace, *destination.create(folder + std::string(kChakraGroups)));
  std::int64_t records = 0;
  std::string message;
  for (const int rank : choice.ranks) {
    const std::unique_ptr<TextOut> out = destination.create(folder + numbered_name(kChakraRank, rank));
    protozero::pbf_writer(message).add_string(kMetadataVersion, "1.0.0");
    write_delimited(*out, message);
    records += visit_rank_graph(choice, rank, {.one_at_a_time = true},
                                [&](const GraphNode& node, const timeline::StepEvents& events) {
                                  encode_node(node, events, choice.trace, rank, message);
                                  write_delimited(*out, message);
                                });
    out->close();
  }
  return records;
}

}  // namespace ranksweep::exports

#else

std::int64_t ranksweep::exports::write_chakra(const TraceChoice& /*choice*/, Destination& /*destination*/,
                                              const std::string& /*folder*/) {
  throw text::RunError("this build cannot export to Chakra; install protozero (libprotozero-dev) and build again");
}

#endif
