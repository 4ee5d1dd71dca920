"""Prints the points per CPU second that Calculon evaluates in full, with its logging disabled.

    calculon_rate.py CHECKOUT SWEEP.h5 SECONDS

The points are drawn from a sweep file, on the devices that Calculon describes. Its start-up, and the points that it
rejects, are not timed.
"""
import importlib
import json
import logging
import random
import sys
import time
from pathlib import Path
from typing import Any

import h5py

SYSTEMS = {"a100-sxm-80gb": "a100_80g.json", "h100-sxm": "h100_80g_nvl8.json"}
KEYS = ("device gpus hidden ffn seq_len heads head_dim layers global_batch tp pp dp vpp micro_batch zero "
        "sequence_parallel recompute").split()


def sample_points(path: str, count: int) -> list[dict[str, Any]]:
    with h5py.File(path) as file:
        results = file["results"]
        rows = random.Random(1).choices(range(len(results["tp"])), k=count)
        columns = {key: results[key][:][rows].tolist() for key in KEYS}
        devices = file[results["device"].attrs["names"]].asstr()[:]
    points = [dict(zip(columns, values)) for values in zip(*columns.values())]
    return [{**point, "device": devices[point["device"]]} for point in points if devices[point["device"]] in SYSTEMS]


def application(point: dict[str, Any]) -> dict[str, Any]:
    names = {"hidden": "hidden", "feedforward": "ffn", "seq_size": "seq_len", "attn_heads": "heads",
             "attn_size": "head_dim", "num_blocks": "layers"}
    return {theirs: point[ours] for theirs, ours in names.items()}


def execution(point: dict[str, Any]) -> dict[str, Any]:
    names = {"num_procs": "gpus", "tensor_par": "tp", "pipeline_par": "pp", "data_par": "dp",
             "batch_size": "global_batch", "microbatch_size": "micro_batch", "pipeline_interleaving": "vpp"}
    unused = ["seq_par_ag_redo", "data_par_overlap", "weight_offload", "activations_offload", "optimizer_offload"]
    return {
        **{theirs: point[ours] for theirs, ours in names.items()},
        **dict.fromkeys(unused, False),
        "tensor_par_net": 0,
        "pipeline_par_net": 1,
        "data_par_net": 1,
        "datatype": "float16",
        "fused_activation": True,
        "attention_type": "multihead",
        "activation_recompute": ["none", "attn_only", "full"][point["recompute"]],
        "optimizer_sharding": point["zero"] > 0 and point["dp"] > 1,
        "tensor_par_comm_type": "rs_ag" if point["sequence_parallel"] else "ar",
        "tensor_par_overlap": "none",
        "training": True,
    }


def main(checkout: str, sweep: str, seconds: str) -> None:
    sys.path.insert(0, checkout)
    calculon = importlib.import_module("calculon")
    llm = calculon.Llm
    logging.disable()
    systems = {
        device: calculon.System(json.loads(Path(checkout, "systems", name).read_text()))
        for device, name in SYSTEMS.items()
    }
    evaluated, cpu_s = 0, 0.0
    for point in sample_points(sweep, 20_000):
        shape, layout, system = llm.Application(application(point)), execution(point), systems[point["device"]]
        start = time.process_time()
        try:
            model = llm(shape, logging.getLogger())
            model.compile(system, llm.Execution.from_json(layout))
            model.run(system)
            model.get_stats_json(False)
        except llm.Error:
            continue
        cpu_s += time.process_time() - start
        evaluated += 1
        if cpu_s > float(seconds):
            break
    print(evaluated / cpu_s)


if __name__ == "__main__":
    main(*sys.argv[1:])
