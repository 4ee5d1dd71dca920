"""Makes trace files, and reads them with h5py alone."""
import json
import random
from dataclasses import dataclass

import h5py
import pandas as pd

from harness import ranksweep

SMALL = {
    "model": {"family": "gpt", "layers": 8, "hidden": 2048, "heads": 16, "vocab": 32000},
    "cluster": "16 x a100-sxm-80gb",
    "training": {"seq_len": 1024, "global_batch": 16},
    "layout": {"tp": 2, "pp": 4},
}
EXPERTS = {"family": "llama", "layers": 4, "hidden": 2048, "heads": 16, "ffn": 4096, "vocab": 32000, "experts": 16,
           "top_k": 2, "expert_ffn": 2048}


@dataclass
class Trace:
    point: pd.Series
    compute: pd.DataFrame
    messages: pd.DataFrame
    peer_bytes: pd.DataFrame
    ranks: pd.DataFrame
    groups: pd.DataFrame

    def members(self):
        return {group_id: list(ranks) for group_id, ranks in self.groups.groupby("group_id")["rank"]}


def read_column(dataset):
    values, enum = dataset[:], h5py.check_enum_dtype(dataset.dtype)
    if enum and values.dtype != bool:
        return pd.Categorical.from_codes(values.astype(int), sorted(enum, key=enum.get))
    if "names" in dataset.attrs:
        return dataset.file[dataset.attrs["names"]].asstr()[:][values]
    return values


def read_table(group):
    table = pd.DataFrame({name: read_column(dataset) for name, dataset in group.items()})
    if "start_ns" in table:
        table["end_ns"] = table.start_ns + table.duration_ns
    return table


def read_results(path):
    with h5py.File(path) as file:
        return read_table(file["results"])


def read_traces(path, numbers=None):
    with h5py.File(path) as file:
        results = read_table(file["results"])
        return [
            Trace(results.iloc[number], **{name: read_table(table) for name, table in file[f"traces/{number}"].items()})
            for number in (range(len(results)) if numbers is None else numbers)
        ]


def write_spec(folder, name="spec", **sections):
    """SMALL with these sections in place of its own."""
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps({**SMALL, **sections}))
    return path


def make_file(folder, name="trace", **sections):
    path = folder / f"{name}.h5"
    ranksweep("trace", write_spec(folder, name, **sections), "-o", path)
    return path


def make_trace(folder, name="trace", **sections):
    return read_traces(make_file(folder, name, **sections))[0]


def random_sections(seed):
    """A spec of a few legal points, which between them use every layout key."""
    rng = random.Random(seed)
    pick = lambda *choices: rng.choice(choices)  # noqa: E731
    pp, tp, cp = pick(1, 2, 2, 4, 4), pick(1, 2, 2, 4), pick(1, 1, 1, 2, 4)
    dp = pick(1, 2, 4) if tp * cp * pp < 32 else pick(1, 2)
    layout = {
        "tp": tp, "pp": pp, "cp": cp, "micro_batch": pick(1, 2), "sequence_parallel": pick(False, True),
        "recompute": pick("none", "selective", "full"), "zero": pick(0, 0, 1, 1, 2, 3), "dp_overlap": [False, True],
        "schedule": pick("1f1b", "1f1b", "gpipe", "zb-1p", "zb-2p"), "cp_comm": pick("p2p", "p2p", "a2a"),
    }
    model = {"family": pick("gpt", "llama"), "layers": 8, "hidden": pick(2048, 4096), "heads": 16, "ffn": 8192,
             "kv_heads": pick(2, 16), "vocab": pick(32000, 50257)}
    if pick(False, False, True):
        model.update(experts=16, top_k=2, expert_ffn=2048, dense_layers=pick(0, 1), shared_expert_ffn=pick(0, 2048))
        layout.update(sequence_parallel=True, etp=pick(1, tp), ep=pick(dp, dp * cp),
                      moe_dispatcher=pick("alltoall", "alltoall", "allgather"))
    elif cp == 1:
        layout["rank_order"] = pick("tp-cp-ep-dp-pp", "tp-cp-ep-dp-pp", "tp-cp-ep-pp-dp")
    layout["tp_overlap"] = layout["sequence_parallel"] and pick(False, True)
    if layout["schedule"] == "1f1b" and pp > 1:
        layout["vpp"] = [1, 2]
    gpus, node = tp * cp * pp * dp, {"gpus_per_node": pick(4, 8), "network": pick("100 Gb/s", "200 Gb/s", "400 Gb/s")}
    pools = [{"device": pick("a100-sxm-80gb", "h100-sxm", "mi300x"), "gpus": gpus, **node}]
    placement = pick("", "", "stages", "replicas")
    if "rank_order" not in layout or layout["rank_order"].endswith("pp"):
        by_replicas = placement == "replicas" and dp > 1 and "ep" not in layout and layout["zero"] < 2
        if by_replicas or placement == "stages" and pp > 1:
            pools = [{"device": device, "gpus": gpus // 2, **node} for device in ("a100-sxm-80gb", "h100-sxm")]
            layout.update(placement=placement, split=pick("even", "balanced"))
    batch = layout["micro_batch"] * dp * pp * pick(1, 2, 4)
    training = {"seq_len": pick(2048, 4096), "global_batch": batch, "dtype": pick("bf16", "bf16", "fp16")}
    return {"model": model, "cluster": {"pools": pools}, "training": training, "layout": layout}
