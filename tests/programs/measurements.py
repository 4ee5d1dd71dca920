"""Writes measured files for the tests of ranksweep-report."""
import json

from harness import SHARED

SAMPLES = SHARED / "samples"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_groups(path, groups):
    rows = "".join(f"{name},{float(value)!r}\n" for name, values in groups.items() for value in values)
    return write(path, "group,value\n" + rows)


def write_events(folder, latencies, model="m", wall_s=None):
    """A run of 8 sequences of 125 tokens, so that a latency of 1 ms is a million tokens a second."""
    records = [{"type": "run_start", "model_name": model, "batch_size": 8, "config": {"seq_len": 125}}]
    records += [{"type": "iteration", "iter": row, "latency_ms": value} for row, value in enumerate(latencies)]
    records += [{"type": "run_end", "avg_ms": -1}] + ([{"type": "time_elapsed", "sec": wall_s}] if wall_s else [])
    return write(folder / "events.jsonl", "".join(json.dumps(record) + "\n" for record in records))


def by_name(result, key="datasets"):
    return {item["name"]: item for item in result[key]}
