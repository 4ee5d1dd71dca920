"""Times the Python package. The arguments are its folder, a sweep's file and the runs to take the median of."""
import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable

import h5py
import pandas as pd

CALLS = 1000


def read_column(dataset: h5py.Dataset) -> object:
    """As in docs/files.md."""
    if "names" in dataset.attrs:
        return dataset.file[dataset.attrs["names"]].asstr()[:][dataset[:]]
    if codes := h5py.check_enum_dtype(dataset.dtype):
        return pd.Categorical.from_codes(dataset[:], sorted(codes, key=codes.get))
    return dataset[:]


def read_with_h5py(path: str, names: list[str] | None) -> pd.DataFrame:
    with h5py.File(path) as file:
        return pd.DataFrame({name: read_column(file["results"][name]) for name in names or file["results"]})


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    folder, path, repeats = sys.argv[1], sys.argv[2], range(int(sys.argv[3]))
    sys.path.insert(0, folder)
    ranksweep = importlib.import_module("ranksweep")
    specs = [{"model": "llama-3-70b", "cluster": "512 x h100-sxm", "layout": {"tp": 4, "pp": 8, "vpp": 2, "zero": 1},
              "training": {"seq_len": 2048 + 8 * call, "global_batch": 512}} for call in range(CALLS)]
    estimating = statistics.median(seconds_of(lambda: [ranksweep.estimate(spec) for spec in specs]) for _ in repeats)
    figures = {"estimates a second, each of another dict": CALLS / estimating}
    for label, names in ("every column", None), ("three columns", ["tp", "bottleneck", "tokens_per_s"]):
        pairs = [(seconds_of(lambda: ranksweep.read(path, names)), seconds_of(lambda: read_with_h5py(path, names)))
                 for _ in repeats]
        figures[f"read, {label}: seconds"] = statistics.median(ours for ours, _ in pairs)
        figures[f"read, {label}: times as fast as h5py"] = statistics.median(theirs / ours for ours, theirs in pairs)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
