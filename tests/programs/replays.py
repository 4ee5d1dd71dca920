"""Reads Chakra and GOAL files, and runs their graphs as a simulator would."""
import collections
import re
from dataclasses import dataclass, field

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.internal.decoder import _DecodeVarint


@dataclass
class Node:
    kind: str  # calc, collective, send or recv
    nanos: int = 0
    size: int = 0
    peer: int = -1
    tag: int = -1
    after: list = field(default_factory=list)  # places in the rank's list
    fields: dict = field(default_factory=dict)


def chakra_messages():
    """The fields of Chakra's et_def.proto that ASTRA-sim reads, for Google's protobuf library."""
    schema = {
        "Attribute": "name 1 string, int32_val 7 int32, int64_val 9 int64, uint64_val 13 uint64, bool_val 27 bool, "
                     "string_val 29 string",
        "Metadata": "version 1 string",
        "Node": "id 1 uint64, name 2 string, type 3 int32, data_deps 5 uint64, start_time_micros 6 uint64, "
                "duration_micros 7 uint64, attr 10 message",
    }
    file, kinds = descriptor_pb2.FileDescriptorProto(name="chakra.proto"), descriptor_pb2.FieldDescriptorProto
    for name, fields in schema.items():
        message = file.message_type.add(name=name)
        for key, number, kind in map(str.split, fields.split(",")):
            message.field.add(name=key, number=int(number), type=getattr(kinds, f"TYPE_{kind.upper()}"),
                              label=kinds.LABEL_REPEATED if key in ("attr", "data_deps") else kinds.LABEL_OPTIONAL,
                              type_name=".Attribute" if kind == "message" else None)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    make = getattr(message_factory, "GetMessageClass", None) or message_factory.MessageFactory(pool).GetPrototype
    return {name: make(pool.FindMessageTypeByName(name)) for name in schema}


CHAKRA = chakra_messages()
ATTRIBUTE_TYPES = {"is_cpu_op": "bool", "num_ops": "int64", "tensor_size": "uint64", "comm_type": "int64",
                   "comm_size": "int64", "pg_name": "string", "comm_src": "int32", "comm_dst": "int32",
                   "comm_tag": "int32"}


def read_chakra(path):
    data, at, records = path.read_bytes(), 0, []
    while at < len(data):
        length, at = _DecodeVarint(data, at)
        records.append(data[at:(at := at + length)])
    assert CHAKRA["Metadata"].FromString(records[0]).version
    nodes = []
    for record in map(CHAKRA["Node"].FromString, records[1:]):
        assert record.id == len(nodes) and all(a.HasField(f"{ATTRIBUTE_TYPES[a.name]}_val") for a in record.attr)
        fields = {a.name: getattr(a, f"{ATTRIBUTE_TYPES[a.name]}_val") for a in record.attr}
        assert fields["is_cpu_op"] is False
        kind = {4: "calc", 5: "send", 6: "recv", 7: "collective"}[record.type]
        nodes.append(Node(kind, record.duration_micros * 1000, fields.get("comm_size", 0),
                          fields.get("comm_dst" if kind == "send" else "comm_src"), fields.get("comm_tag"),
                          list(record.data_deps), fields))
    return nodes


def read_goal(text):
    blocks = re.findall(r"\nrank (\d+) \{\n([^}]*)\}\n", text)
    assert text.startswith(f"num_ranks {len(blocks)}\n")
    assert [int(rank) for rank, _ in blocks] == list(range(len(blocks)))
    graphs = []
    for _, body in blocks:
        nodes, places = [], {}
        for line in body.splitlines():
            if found := re.fullmatch(r"(\w+) requires (\w+)", line):
                nodes[places[found[1]]].after.append(places[found[2]])
                continue
            label, nanos, kind, size, peer, tag, cpu, nic = re.fullmatch(
                r"(\w+): (?:calc (\d+)|(send|recv) (\d+)b (?:to|from) (\d+) tag (\d+))(?: cpu (\d+))?(?: nic (\d+))?",
                line).groups()
            assert places.setdefault(label, len(nodes)) == len(nodes)
            nodes.append(Node(kind, 0, int(size), int(peer), int(tag)) if kind else Node("calc", int(nanos)))
            nodes[-1].fields = {"cpu": int(cpu or 0), "nic": int(nic or 0)}
        graphs.append(nodes)
    return graphs


def replay(graphs, groups):
    """When the last node ends. Fails if a node never can, or if two halves of a transfer differ in size.

    A receive ends with its send, and a group's n-th collective starts when all of its members have come to theirs.
    """
    causes, durations, meetings, halves = {}, {}, collections.defaultdict(list), collections.defaultdict(dict)
    for rank, nodes in enumerate(graphs):
        turns = collections.Counter()
        for place, node in enumerate(nodes):
            causes[rank, place] = [(rank, cause) for cause in node.after]
            durations[rank, place] = 0 if node.kind == "recv" else node.nanos
            if node.kind == "collective":
                turns[group := node.fields["pg_name"]] += 1
                meetings[group, turns[group]].append((rank, place))
            elif node.kind != "calc":
                pair = (rank, node.peer) if node.kind == "send" else (node.peer, rank)
                assert node.kind not in halves[pair, node.tag]
                halves[pair, node.tag][node.kind] = (rank, place, node.size)
    for transfer in halves.values():
        assert transfer["send"][2] == transfer["recv"][2]
        causes[transfer["recv"][:2]].append(transfer["send"][:2])
    for (group, _), members in meetings.items():
        assert [rank for rank, _ in members] == groups[group]
        parts = [graphs[rank][place] for rank, place in members]
        assert len({(part.size, part.fields["comm_type"]) for part in parts}) == 1
        causes.update(dict.fromkeys(members, [cause for member in members for cause in causes[member]]))

    effects, waiting, ends = collections.defaultdict(list), {node: len(causes[node]) for node in causes}, {}
    for node, before in causes.items():
        for cause in before:
            effects[cause].append(node)
    ready = [node for node, count in waiting.items() if count == 0]
    for node in ready:
        ends[node] = max((ends[cause] for cause in causes[node]), default=0) + durations[node]
        for effect in effects[node]:
            waiting[effect] -= 1
            if waiting[effect] == 0:
                ready.append(effect)
    assert len(ends) == len(causes), "the graphs wait for one another"
    return max(ends.values())
