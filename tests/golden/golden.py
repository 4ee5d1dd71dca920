"""Sets the built programs' results beside the golden table, and says what moved. See tools/golden."""
import argparse
import csv
import gzip
import hashlib
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import h5py

import cases

HERE = Path(__file__).resolve().parent
RANKSWEEP = Path(os.environ.get("RANKSWEEP_BUILD", HERE.parents[1] / "build")) / "bin" / "ranksweep"
POINTS = HERE / "points.csv.gz"
TRACES = HERE / "traces.json"
TOLERANCE = 1e-12
ROWS_OF_A_CASE = 24
# These tell a case's rows apart, so a row is found again when points are numbered anew.
LAYOUT = ("tp pp cp ep etp micro_batch rank_order placement vpp schedule ends_as_layers split sequence_parallel "
          "tp_overlap cp_comm moe_dispatcher recompute zero dp_overlap").split()
# A sweep's counts, which stand beside each of its rows.
COUNTS = ["legal_points", "illegal_points", "duplicate_points"]

Row = dict[str, str]


def result_file(command: str, name: str, spec: cases.Spec, folder: Path) -> h5py.File:
    path = folder / name.replace("/", "_")
    path.write_text(json.dumps(spec))
    done = subprocess.run([RANKSWEEP, command, path, "-o", f"{path}.h5", "--threads", "1"], capture_output=True)
    if done.returncode != 0:
        raise RuntimeError(f"{name}: {done.stderr.decode()}")
    return h5py.File(f"{path}.h5")


def cells_of(dataset: h5py.Dataset, rows: Any = slice(None)) -> list[str]:
    values = dataset[:][rows]
    if "names" in dataset.attrs:
        return list(dataset.file[dataset.attrs["names"]].asstr()[:][values])
    if codes := h5py.check_enum_dtype(dataset.dtype):
        names = {code: name for name, code in codes.items()}
        return [names[code] for code in values]
    return [f"{value:.15g}" if isinstance(value, float) else str(value) for value in values.tolist()]


def sampled_rows(name: str, file: h5py.File) -> list[Row]:
    results = file["results"]
    layouts = [" ".join(cells) for cells in zip(*(cells_of(results[key]) for key in LAYOUT))]
    chosen = sorted(range(len(layouts)), key=lambda row: hashlib.sha256(f"{name} {layouts[row]}".encode()).digest())
    chosen = sorted(chosen[:ROWS_OF_A_CASE])
    columns = {column: cells_of(dataset, chosen) for column, dataset in results.items()}
    counts = {key: str(file.attrs[key]) for key in COUNTS}
    return [{"case": name} | dict(zip(columns, cells)) | counts for cells in zip(*columns.values())]


def measure_case(folder: Path, case: tuple[str, cases.Spec]) -> list[Row]:
    with result_file("run", *case, folder) as file:
        return sampled_rows(case[0], file)


def measure_points(folder: Path) -> list[Row]:
    with ProcessPoolExecutor() as processes:
        return [row for rows in processes.map(partial(measure_case, folder), cases.sweeps()) for row in rows]


def measure_traces(folder: Path) -> dict[str, Row]:
    """For each trace its step time, and a digest of each column of each table."""
    traces = {}
    for name, spec in cases.traces():
        with result_file("trace", name, spec, folder) as file:
            traces[name] = {"traced_step_time_s": cells_of(file["results/traced_step_time_s"])[0]}
            for table, columns in file["traces/0"].items():
                for column, dataset in columns.items():
                    digest = hashlib.sha256("\n".join(cells_of(dataset)).encode()).hexdigest()
                    traces[name][f"{table}/{column}"] = f"#{digest[:12]}"
    return traces


def change(before: str, after: str) -> float:
    """Relative for numbers; infinite for anything else that differs."""
    if before == after:
        return 0
    try:
        old, new = float(before), float(after)
    except ValueError:
        return math.inf
    return abs(new - old) / abs(old) if old != 0 and not math.isnan(old + new) else math.inf


def differences(what: str, before: dict[str, Row], after: dict[str, Row]) -> Iterator[str]:
    for verb, names in (("gone", before.keys() - after.keys()), ("new", after.keys() - before.keys())):
        if names:
            yield f"{len(names)} {what} are {verb}, such as {min(names)}"
    old_columns, new_columns = ({column for row in rows.values() for column in row} for rows in (before, after))
    for verb, columns in (("gone", old_columns - new_columns), ("new", new_columns - old_columns)):
        if columns:
            yield f"columns of the {what} are {verb}: {', '.join(sorted(columns))}"

    moves = defaultdict(list)
    common = sorted(before.keys() & after.keys())
    for name in common:
        for column in before[name].keys() & after[name].keys():
            if (size := change(before[name][column], after[name][column])) > TOLERANCE:
                moves[column].append((size, name))
    for column, moved in sorted(moves.items()):
        size, name = max(moved)
        amount = "" if math.isinf(size) else f", by {sorted(moved)[len(moved) // 2][0]:.2g} (median) to {size:.2g}"
        words = Counter(word for _, each in moved for word in each.split(" ")[0].split("/") if not word.isdigit())
        yield (f"{column} moved in {len(moved)} of {len(common)} {what}{amount}\n"
               f"    where: {', '.join(f'{word} {count}' for word, count in words.most_common(8))}\n"
               f"    most:  {before[name][column]} to {after[name][column]} in {name}")


def by_name(rows: list[Row]) -> dict[str, Row]:
    return {" ".join([row["case"], *(f"{key}={row[key]}" for key in LAYOUT)]): row for row in rows}


def stored() -> tuple[list[Row], dict[str, Row]]:
    if not POINTS.exists():
        return [], {}
    with gzip.open(POINTS, "rt", newline="") as file:
        return list(csv.DictReader(file)), json.loads(TRACES.read_text())


def store(points: list[Row], traces: dict[str, Row]) -> None:
    with tempfile.TemporaryFile("w+", newline="") as text:
        writer = csv.DictWriter(text, list(points[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(points)
        text.seek(0)
        POINTS.write_bytes(gzip.compress(text.read().encode(), mtime=0))
    TRACES.write_text(json.dumps(traces, indent=1) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/golden", description="Rewrites the golden table, and says what moved.")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if anything moved")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        points, traces = measure_points(Path(folder)), measure_traces(Path(folder))
    old_points, old_traces = stored()
    moved = [*differences("points", by_name(old_points), by_name(points)), *differences("traces", old_traces, traces)]
    print("\n".join(moved) or f"{len(points):,} points and {len(traces)} traces are as before, to {TOLERANCE:g}.")
    if moved and not arguments.check:
        store(points, traces)
    return 1 if moved and arguments.check else 0


if __name__ == "__main__":
    sys.exit(main())
