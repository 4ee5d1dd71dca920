"""Synthesised traces, and their events as DataFrames."""
import os
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from ranksweep._arguments import Path, Spec, command_json
from ranksweep._messages import InputError
from ranksweep.results import open_columns, read, read_rows


class Trace:
    """One trace of a file. `trace` and `read_trace` make it, and events are read when they are asked for.

    >>> job = read_trace("trace.h5")
    >>> job.compute(rank=1, step=0)[["rank", "step"]].drop_duplicates().values.tolist()
    [[1, 0]]
    """

    def __init__(self, path: Path, number: int = 0) -> None:
        self.path = os.path.abspath(path)
        self.number = number
        self.ranks: pd.DataFrame = read(path, table="ranks", trace=number)
        self._maker: Trace | None = None  # it keeps a temporary file

    def __repr__(self) -> str:
        return f"<Trace {self.number} of {self.path}: {len(self.ranks)} ranks, {self.summary['steps']} steps>"

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each trace of the file."""
        return read(self.path)

    @property
    def summary(self) -> dict[str, Any]:
        """This trace's row: its point, its estimate and its `traced_step_time_s`."""
        return dict(self.results.iloc[[self.number]].to_dict("records")[0])

    @property
    def groups(self) -> pd.DataFrame:
        """The members of each group of ranks."""
        return read(self.path, table="groups", trace=self.number)

    def other(self, number: int) -> "Trace":
        """Another trace of the same file, such as another job's on a shared fabric."""
        found = Trace(self.path, number)
        found._maker = self
        return found

    def compute(self, rank: int | None = None, step: int | None = None, *, columns: Sequence[str] | None = None,
                where: str = "") -> pd.DataFrame:
        """The compute events of a rank, of a step, of both or of all. `columns` and `where` are as in `read`."""
        return self._events("compute", rank, step, columns, where)

    def messages(self, rank: int | None = None, step: int | None = None, *, columns: Sequence[str] | None = None,
                 where: str = "") -> pd.DataFrame:
        """The same for the messages that a rank sends."""
        return self._events("messages", rank, step, columns, where)

    def _events(self, table: str, rank: int | None, step: int | None, columns: Sequence[str] | None,
                where: str) -> pd.DataFrame:
        for name, value, count in ("rank", rank, len(self.ranks)), ("step", step, self.summary["steps"]):
            if value is not None and value not in range(count):
                raise InputError(f"there is no {name} {value!r}; the trace has {count}, numbered from 0")
        if step is not None:
            where = f"step == {step}" + (f" and ({where})" if where else "")
        source = open_columns(self.path, columns, where, table, self.number)
        if rank is None:
            return read_rows(source, 0, source.stored_rows())
        if self.ranks.compute_count[rank] == 0:
            raise InputError(f"rank {rank} was not written; the spec's trace.ranks chooses those that are")
        first = int(self.ranks[f"{table}_offset"][rank])
        return read_rows(source, first, first + int(self.ranks[f"{table}_count"][rank]))


def read_trace(path: Path, number: int = 0) -> Trace:
    """Opens a trace of a file that `ranksweep trace` wrote.

    >>> len(read_trace("trace.h5").ranks)
    8
    """
    return Trace(path, number)


def trace(spec: Spec = None, output: Path | None = None, **options: object) -> Trace:
    """Synthesises a spec's traces, and opens the first. Without `output`, the file lasts as long as the Trace.

    `from_="sweep.h5"` traces a sweep's best points.

    >>> job = trace(model="llama-3-8b", cluster="8 x h100-sxm", seq_len=4096, global_batch=8, set={"layout.tp": 8})
    >>> job.messages(rank=0, where="stage == attn_fwd").collective_type.unique().tolist()
    ['all_reduce']
    """
    if output is not None:
        command_json("trace", spec, {"output": output, **options})
        return Trace(output)
    folder = tempfile.mkdtemp(prefix="ranksweep-")
    try:
        made = trace(spec, os.path.join(folder, "trace.h5"), **options)
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(made, shutil.rmtree, folder, ignore_errors=True)
    return made
