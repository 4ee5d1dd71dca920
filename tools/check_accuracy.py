"""Sets the model against published runs: as built in, and refitted with each model and each source left out."""
import argparse
import csv
import json
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable

import yaml

ROOT = Path(__file__).resolve().parent.parent
CATALOGUE = ROOT / "src/io/spec/catalogue"
NEW, OLD = "runs-2026.csv", "runs.csv"
# The catalogue's names for the devices whose timings pin the curves.
TIMED = {("aic", "A100-80GB"): "a100-sxm-80gb", ("aic", "H100-80GB"): "h100-sxm", ("aic", "B200"): "b200",
         ("aic", "GB200"): "gb200", ("stas_mamf", "AMD MI355X"): "mi355x", ("primus-turbo", "mi300x"): "mi300x"}

DOUBTED_WEIGHT = 0.1

Row = dict[str, Any]


@dataclass
class Figure:
    """A share, and the limits that the project promises for it. Never loosen one to pass."""
    name: str
    value: float
    most: float | None = None
    least: float = 0

    def holds(self) -> bool:
        return self.most is None or self.least <= self.value <= self.most

    def __str__(self) -> str:
        limit = "" if self.most is None else f"at most {self.most:.2%}"
        limit += f", at least {self.least:.0%}" if self.least else ""
        return f"{self.name:<58}{self.value:>7.1%}  {limit}{'' if self.holds() else '  FAILS'}"


def read_rows(path: Path) -> list[Row]:
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, rows: list[Row]) -> Path:
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def dispatch_timings(measured: Path) -> list[Row]:
    """Whole calls in 16 bits, as training makes them. A rate counts each copy of a token, its own too."""
    timings = []
    for row in read_rows(measured / "dispatch.csv"):
        notes = dict(note.split("=", 1) for note in row["notes"].split("; "))
        if notes["timing"] != "api" or "superseded" in notes or "doubt" in notes or "max_nodes_per_token" in notes:
            continue
        sent = int(row["tokens_per_gpu"]) * float(notes["copies"]) * 2 * int(row["hidden"])
        for rate in ["dispatch_gb_per_s", "combine_gb_per_s"] if row["dispatch_dtype"] == "bf16" else []:
            timings.append({**row, "experts": notes["experts"], "time_us": sent / float(row[rate]) / 1e3})
    return timings


def timing_tables(measured: Path, folder: Path) -> list[Path]:
    tables = [write_rows(folder / "dispatch.csv", dispatch_timings(measured))]
    for name in "gemm.csv", "collectives.csv", "amd-gemm.csv", "amd-attention.csv":
        # The FP8 timings start from 16-bit inputs. Those of `aic` are left out, being of kernels for inference.
        rows = [{**row, "device": TIMED[row["source"], row["device"]], "with_cast": row.get("dtype") == "fp8"}
                for row in read_rows(measured / name) if (row["source"], row["device"]) in TIMED]
        rows = [row for row in rows if row["source"] != "aic" or not row["with_cast"]]
        tables.append(write_rows(folder / name, rows))
    return tables


def run_table(measured: Path, name: str, folder: Path) -> Path:
    """The runs, with what their notes say of their dates and of how far they can be trusted."""
    rows = read_rows(measured / name)
    for row in rows:
        release = re.search(r"release=v?(\d\d)\.(\d\d)", row["notes"])
        row.setdefault("software_date", f"20{release[1]}-{release[2]}" if release else "")
        row["weight"] = DOUBTED_WEIGHT if "doubt=" in row["notes"] else 1
        if not row["layers"] and (measured / row["model"]).exists():
            row["model"] = (measured / row["model"]).resolve()
    return write_rows(folder / name, rows)


def answer(*command: object) -> Any:
    words = [str(word) for word in command] + ["--format", "json"]
    return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)


def mean_of(sources: Iterable[Row], key: str = "mean_abs_error") -> float:
    return statistics.mean(float(source[key]) for source in sources if source[key] is not None)


def built_in_figures(program: Path, measured: Path) -> list[Figure]:
    new, old = (answer(program, "validate", measured / name) for name in (NEW, OLD))
    calculon = answer(program, "validate", ROOT / "sweeps/megatron-papers.csv")["sources"][1]
    figures = []
    for name, result, limit in (NEW, new, 0.07), (OLD, old, 0.05):
        summary = result["summary"]
        figures += [Figure(f"{name}: not modelled", summary["unmodelled"] / summary["runs"], 0),
                    Figure(f"{name}: fitted", summary["mean_of_sources"], limit),
                    Figure(f"{name}: pick loss", summary["pick_loss"], 0.03),
                    Figure(f"{name}: ran, but called out_of_memory",
                           summary["ran_but_called_out_of_memory"] / summary["ran"], 0.03),
                    Figure(f"{name}: ran, but called tight", summary["ran_but_called_tight"] / summary["ran"], 1 / 3)]
    simumax, = [source for source in old["sources"] if source["source"] == "simumax"]
    return figures + [Figure("Allocated memory, SimuMax", simumax["memory_mean_abs_error"], 0.02),
                      Figure(f"Allocated memory, {NEW}", new["summary"]["memory_mean_abs_error"], 0.08),
                      Figure(f"Reserved memory, {NEW}", new["summary"]["reserved_memory_mean_abs_error"], 0.1),
                      Figure("Calculon's eight runs", calculon["mean_abs_error"], 0.0365)]


def held_out_figures(result: Row, measured: Path) -> list[Figure]:
    by_model, by_source = result["cross_validated"], result["source_left_out"]
    figures = []
    for name, model_limit, source_limit in (NEW, 0.1, 0.15), (OLD, 0.07, None):
        names = {row["source"] for row in read_rows(measured / name)}
        models, sources = ([row for row in fit["sources"] if row["source"] in names] for fit in (by_model, by_source))
        runs = [run for run in by_source["runs"] if run["source"] in names]
        held = [run["step_time_low_s"] <= run["measured_step_time_s"] <= run["step_time_high_s"] for run in runs]
        widths = [(run["step_time_high_s"] - run["step_time_low_s"]) / 2 / run["predicted_step_time_s"] for run in runs]
        figures += [Figure(f"{name}: each model left out", mean_of(models), model_limit),
                    Figure(f"{name}: each source left out", mean_of(sources), source_limit),
                    Figure("  dense models", mean_of(sources, "dense_mean_abs_error")),
                    Figure("  expert models", mean_of(sources, "experts_mean_abs_error")),
                    Figure("  runs inside their range", statistics.mean(held), 0.92, 0.7),
                    Figure("  the range's median half-width", statistics.median(widths), 0.2)]
    return figures


def drift_from_built_in(fitted: Row) -> Figure:
    built_in = yaml.safe_load((CATALOGUE / "profile.yaml").read_text())

    def constants(profile: Row) -> dict[tuple[str, str], float]:
        return {(owner, name): value for section in ("devices", "stacks") for owner, values in profile[section].items()
                for name, value in values.items()}

    ours, theirs = constants(fitted), constants(built_in)
    drift = max(abs(ours.get(key, 0) / theirs.get(key, 1e-9) - 1) for key in ours.keys() | theirs.keys())
    return Figure("A refit's greatest change to a built-in constant", drift, 0.05)


def print_sources(result: Row) -> None:
    fits = [result[fit]["sources"] for fit in ("fitted", "cross_validated", "source_left_out")]
    print(f"{'source':<16}{'runs':>5}{'fitted':>9}{'model out':>11}{'source out':>12}{'in range':>10}")
    for fitted, by_model, by_source in zip(*fits, strict=True):
        print(f"{fitted['source']:<16}{fitted['runs']:>5}{fitted['mean_abs_error']:>9.1%}"
              f"{by_model['mean_abs_error']:>11.1%}{by_source['mean_abs_error']:>12.1%}"
              f"{by_source['range_held']:>10.0%}")


def refit_figures(options: argparse.Namespace) -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        profile = folder / "profile.yaml"
        tables = [run_table(options.measured, table, folder) for table in (OLD, NEW)]
        result = answer(options.program, "calibrate", *timing_tables(options.measured, folder), *tables, "--fresh",
                        "-o", profile, *(["--no-cross-validation"] if options.depth == "refit" else []))
        text = profile.read_text()
    if options.write:
        constants, _, record = text.partition("\nruns:\n")
        (CATALOGUE / "profile.yaml").write_text(constants + "\n")
        (CATALOGUE / "track_record.yaml").write_text("runs:\n" + record)
    figures = [drift_from_built_in(yaml.safe_load(text))]
    if options.depth == "refit":
        return figures
    print_sources(result)
    return figures + held_out_figures(result, options.measured)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/accuracy", description=__doc__)
    parser.add_argument("--measured", type=Path, default=ROOT.parent / "shared/measured", help="the tables' folder")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/ranksweep")
    parser.add_argument("--depth", choices=["built-in", "refit", "held-out"], default="held-out",
                        help="refit also fits the profile again, and held-out also leaves out each model and source")
    parser.add_argument("--write", action="store_true", help="make the fit the built-in profile, for the next build")
    options = parser.parse_args()
    if not (options.measured / NEW).exists():
        parser.error(f"{options.measured} has no {NEW}; give the folder of the measurements with --measured")
    if options.write and options.depth != "held-out":
        parser.error("--write needs --depth held-out, which the ranges come from")
    figures = [] if options.write else built_in_figures(options.program, options.measured)
    if options.depth != "built-in":
        figures += refit_figures(options)
    print(*figures, sep="\n")
    return 0 if all(figure.holds() for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
