"""The pandas side of bench_readers.py. It prints JSON.

    pandas_yardstick.py write ROWS FILE.jsonl FILE.csv   the same seeded latencies in both formats
    pandas_yardstick.py read FILE                        their statistics, and the CPU time of reading and computing
"""
import json
import sys
import time

import numpy as np
import pandas as pd

PIECE = 500_000


def write(rows: int, jsonl: str, csv: str) -> dict[str, float]:
    generator = np.random.default_rng(1)
    with open(jsonl, "w") as events, open(csv, "w") as table:
        table.write("type,iter,latency_ms\n")
        for first in range(0, rows, PIECE):
            texts = [repr(value) for value in generator.lognormal(2, 0.3, min(PIECE, rows - first)).tolist()]
            events.writelines(f'{{"type": "iteration", "iter": {row}, "latency_ms": {text}}}\n'
                              for row, text in enumerate(texts, first))
            table.writelines(f"iteration,{row},{text}\n" for row, text in enumerate(texts, first))
    return {"rows": rows}


def read(path: str) -> dict[str, float]:
    """As a careful user would: only the column needed, and JSON in pieces, which is faster and fits in memory."""
    start = time.process_time()
    if path.endswith(".csv"):
        values = pd.read_csv(path, usecols=["latency_ms"])["latency_ms"]
    else:
        values = pd.concat(piece["latency_ms"] for piece in pd.read_json(path, lines=True, chunksize=100_000))
    figures = {"count": len(values), "mean": values.mean(), "std": values.std(), "min": values.min(),
               "max": values.max(), **dict(zip(["p50", "p90", "p95", "p99"], values.quantile([0.5, 0.9, 0.95, 0.99])))}
    return {**figures, "cpu_s": time.process_time() - start}


if __name__ == "__main__":
    print(json.dumps(write(int(sys.argv[2]), *sys.argv[3:5]) if sys.argv[1] == "write" else read(sys.argv[2])))
