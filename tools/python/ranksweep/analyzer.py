"""Named datasets of measurements, with their statistics and plots."""
import json
import os
import pathlib
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranksweep import _core, _plots
from ranksweep._arguments import Path, encoded
from ranksweep._frames import doubles, from_pandas, to_pandas
from ranksweep._messages import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LabelExtractor = Callable[[pathlib.Path], str]
Names = str | Iterable[str] | None

_BATCH = re.compile(r"(?:^|[_-])(?:b|bs|batch_?)(\d+)(?=$|[_.-])", re.IGNORECASE)


def extract_batch_size(path: Path) -> str:
    """A label from the batch in a file's name, or the name itself where it has none.

    >>> extract_batch_size("gpt2_b8_L128_latencies_ms.csv")
    'batch_8'
    """
    stem = pathlib.Path(path).stem
    return f"batch_{found[1]}" if (found := _BATCH.search(stem)) else stem


def extract_model_and_batch(path: Path) -> str:
    """A label from a file's name up to its batch, or the name itself where it has none.

    >>> extract_model_and_batch("gpt2_b8_L128_latencies_ms.csv")
    'gpt2_b8'
    """
    stem = pathlib.Path(path).stem
    return stem[:found.end()] if (found := _BATCH.search(stem)) else stem


class DataAnalyzer:
    """Holds datasets as DataFrames, in `data`. What is changed there is what is analysed.

    >>> shared = DataAnalyzer()
    >>> shared.load_pattern("shared/*.csv")
    >>> shared.compute_statistics(percentiles=[50, 99]).columns.tolist()
    ['count', 'mean', 'std', 'min', 'max', 'p50', 'p99']
    """

    def __init__(self) -> None:
        self.data: dict[str, pd.DataFrame] = {}
        self._origins: dict[str, _core.Origin] = {}
        self._files: dict[str, set[str]] = {}

    def load_files(self, paths: Path | Iterable[Path], dataset_name: str | None = None,
                   label_extractor: LabelExtractor | None = None) -> None:
        """Loads CSV, JSON, JSON Lines or training logs, from files, folders or patterns.

        Each file is a dataset, named as the command line names it. Files that `dataset_name` or `label_extractor` give
        one name are joined. Loading a dataset's files again replaces it.
        """
        if dataset_name is not None and label_extractor is not None:
            raise InputError("give dataset_name or label_extractor, and not both")
        inputs = [paths] if isinstance(paths, (str, os.PathLike)) else paths
        loaded: dict[str, list[tuple[str, _core.Frame]]] = {}
        for raw_path, name, was_found in _core.find_files([encoded(path) for path in inputs]):
            if (frame := _core.read_frame(raw_path, was_found)) is None:
                continue
            path = os.fsdecode(raw_path)
            if label_extractor is not None:
                name = str(label_extractor(pathlib.Path(path)))
            elif dataset_name is not None:
                name = dataset_name
            else:
                name = self._free_name(name, os.path.realpath(path), loaded)
            loaded.setdefault(name, []).append((os.path.realpath(path), frame))
        if not loaded:
            raise InputError("none of those files holds measurements")
        for name, files in loaded.items():
            self._add(name, files)

    def load_pattern(self, pattern: Path, label_extractor: LabelExtractor | None = None) -> None:
        """Loads the files that match. `**` goes into subfolders."""
        self.load_files(pattern, label_extractor=label_extractor)

    def _free_name(self, name: str, path: str, taken: Iterable[str]) -> str:
        """Another file with the same name must not replace a dataset, nor join it."""
        known = next((other for other in self.data if self._files.get(other) == {path} and other not in taken
                      and re.fullmatch(re.escape(name) + r"(#\d+)?", other)), None)
        names = (name if copy == 1 else f"{name}#{copy}" for copy in range(1, 1 << 30))
        return known or next(other for other in names if other not in self.data and other not in taken)

    def _add(self, name: str, files: list[tuple[str, _core.Frame]]) -> None:
        paths = {path for path, _ in files}
        tables, origins = [to_pandas(frame) for _, frame in files], [frame.origin() for _, frame in files]
        earlier = self._files.get(name, set()) if name in self.data else None
        if earlier is not None and not (earlier and earlier <= paths):
            if earlier & paths:
                raise InputError(f"{name} already holds some of those files, and others; load them all in one call, or "
                                 "clear() first")
            tables, origins, paths = [self.data[name], *tables], [self._origin(name), *origins], earlier | paths
        for origin in origins[1:]:
            origins[0] = origins[0].common_with(origin)
        self.data[name] = pd.concat(tables, ignore_index=True)
        self._origins[name], self._files[name] = origins[0], paths

    def _origin(self, name: str) -> _core.Origin:
        return self._origins.get(name) or _core.Origin(name)

    def list_datasets(self) -> list[str]:
        """Their names, in the order in which they were loaded."""
        return list(self.data)

    def get_data(self, name: str) -> pd.DataFrame:
        """The dataset itself, and no copy."""
        if name not in self.data:
            raise InputError(f"there is no dataset {name!r}; the datasets are {', '.join(self.data) or 'none'}")
        return self.data[name]

    def get_columns(self, name: str) -> list[str]:
        """The names of a dataset's columns."""
        return list(self.get_data(name).columns)

    def clear(self) -> None:
        """Forgets every dataset."""
        for held in self.data, self._origins, self._files:
            held.clear()

    def _frames(self, datasets: Names = None) -> dict[str, _core.Frame]:
        names = [datasets] if isinstance(datasets, str) else list(self.data if datasets is None else datasets)
        if not names:
            raise InputError("there are no datasets; load some with load_files or load_pattern")
        return {name: from_pandas(name, self.get_data(name), self._origin(name)) for name in names}

    def _timed_frames(self, latency_column: str, batch_size: float | None, seq_len: float | None,
                      datasets: Names = None) -> dict[str, _core.Frame]:
        frames = self._frames(datasets)
        for frame in frames.values():
            frame.prepare_throughput(latency_column, batch_size, seq_len)
        return frames

    def _values(self, column: str, datasets: Names = None) -> dict[str, NDArray[np.float64]]:
        return {name: doubles(frame.values(column)) for name, frame in self._frames(datasets).items()}

    def compute_statistics(self, column: str = "latency_ms", percentiles: Sequence[float] = (50, 90, 95, 99),
                           datasets: Names = None) -> pd.DataFrame:
        """A row for each dataset, by its name, as in `ranksweep-report stats`."""
        percents = [float(percent) for percent in percentiles]
        report: dict[str, Any] = json.loads(_core.statistics(list(self._frames(datasets).values()), column, percents))
        rows = pd.DataFrame(report["datasets"]).set_index("name").rename_axis("dataset")
        keys = ["count", "mean", "std", "min", "max", *(f"p{percent!r}".removesuffix(".0") for percent in percents)]
        return rows[keys].astype(float).astype({"count": int})

    def add_throughput_column(self, latency_column: str = "latency_ms", batch_size: float | None = None,
                              seq_len: float | None = None, throughput_column: str = "throughput") -> None:
        """Adds each row's tokens a second to every dataset. Without a batch or a length, each file's own counts.

        >>> solo = DataAnalyzer()
        >>> solo.data["gpt2"] = pd.DataFrame({"latency_ms": [500.0]})
        >>> solo.add_throughput_column(batch_size=8, seq_len=128)
        >>> solo.get_data("gpt2").throughput.tolist()
        [2048.0]
        """
        frames = self._timed_frames(latency_column, batch_size, seq_len)
        for name, rates in {name: doubles(frame.throughput()) for name, frame in frames.items()}.items():
            self.data[name][throughput_column] = rates

    def export_summary(self, column: str = "latency_ms", output_file: Path = "summary.csv",
                       percentiles: Sequence[float] = (50, 90, 95, 99)) -> pd.DataFrame:
        """Writes `compute_statistics` as CSV, and returns it. A name that a spreadsheet would run stays text."""
        if any(os.path.realpath(output_file) in paths for paths in self._files.values()):
            raise InputError(f"{output_file} holds a dataset; give another output_file")
        summary = self.compute_statistics(column, percentiles)
        header, *lines = summary.to_csv(index=False).splitlines()
        rows = [f"dataset,{header}", *(f"{_core.csv_field(name)},{line}" for name, line in zip(summary.index, lines))]
        pathlib.Path(output_file).write_text("\n".join(rows) + "\n", encoding="utf-8")
        return summary

    def plot_distributions(self, column: str = "latency_ms", plot_type: str = "hist", bins: int = 30,
                           datasets: Names = None, figsize: tuple[float, float] = (9, 5)) -> "Figure":
        """Each dataset's histogram (`hist`), its smoothed density (`kde`), or `both`."""
        if plot_type not in ("hist", "kde", "both"):
            raise InputError(f"plot_type: {plot_type!r} is not known; give hist, kde or both")
        values = self._values(column, datasets)
        figure, (axes,) = _plots.panels(1, 1, figsize)
        _plots.distributions(axes, values, column, plot_type, bins)
        return figure

    def plot_boxplot(self, column: str = "latency_ms", datasets: Names = None,
                     figsize: tuple[float, float] = (9, 5)) -> "Figure":
        """A box for each dataset."""
        values = self._values(column, datasets)
        figure, (axes,) = _plots.panels(1, 1, figsize)
        _plots.boxes(axes, values, column)
        return figure

    def plot_comparison(self, dataset: str, column: str = "latency_ms",
                        metrics: Sequence[str] = ("mean", "median", "p95", "p99", "max"),
                        figsize: tuple[float, float] = (7, 4)) -> "Figure":
        """Bars of one dataset's statistics: `mean`, `median`, `std`, `min`, `max`, or a percentile such as `p99.9`."""
        keys = ["p50" if metric == "median" else metric for metric in metrics]
        percents = {key: float(key[1:]) for key in keys if re.fullmatch(r"p\d+(\.\d*[1-9])?", key)}
        summary = self.compute_statistics(column, list(percents.values()), [dataset]).iloc[0]
        if unknown := [key for key in keys if key not in summary]:
            raise InputError(f"metrics: {unknown[0]!r} is not known; give mean, median, std, min, max, p95 or the like")
        figure, (axes,) = _plots.panels(1, 1, figsize)
        _plots.bars(axes, dict(zip(metrics, summary[keys])), column, dataset)
        return figure
