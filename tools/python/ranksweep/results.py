"""The tables of result files, as DataFrames."""
import os
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranksweep import _core
from ranksweep._arguments import Path, encoded
from ranksweep._messages import InputError


def open_columns(path: Path, columns: Sequence[str] | None, where: str | None, table: str, trace: int) -> _core.Columns:
    names = [columns] if isinstance(columns, str) else None if columns is None else list(columns)
    return _core.Columns(encoded(path), table, trace, names, where or "")


def _categorical(codes: NDArray[np.generic], names: list[str]) -> pd.Categorical:
    # A file's names may repeat, and those of pandas may not.
    places, distinct = pd.factorize(pd.Index(names))
    return pd.Categorical.from_codes(codes if len(distinct) == len(names) else places[codes], distinct)


def read_rows(source: _core.Columns, first: int, end: int) -> pd.DataFrame:
    """Those of the stored rows that pass the filter, with their numbers as the index."""
    columns, count = source.describe(), source.select(first, end)
    needed = count * sum(np.dtype(dtype).itemsize for _, dtype, _ in columns)
    if needed > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")):
        raise InputError(f"{count:,} rows need {needed / 2**30:,.0f} GiB, and this machine has {memory / 2**30:,.0f}; "
                         "narrow them with columns= or where=, or go through the file with read_pieces")
    arrays = [np.empty(count, dtype) for _, dtype, _ in columns]
    source.fill(arrays)
    index = pd.RangeIndex(first, end) if count == end - first else pd.Index(np.frombuffer(source.passed(), np.int64))
    return pd.DataFrame({name: _categorical(values, names) if names else values
                         for (name, _, names), values in zip(columns, arrays)}, index=index, copy=False)


def read(path: Path, columns: Sequence[str] | None = None, where: str | None = None, *, table: str = "results",
         trace: int = 0) -> pd.DataFrame:
    """A sweep's points, or a table of a trace. Only the columns and rows that are asked for are held in memory.

    `where` is as on the command line, and may name other columns. The index is the rows' numbers in the file.

    >>> points = read("sweep.h5", columns=["tp", "bottleneck"], where="fits and tp <= 4")
    >>> int(points.tp.max()), points.bottleneck.dtype.name
    (4, 'category')
    """
    source = open_columns(path, columns, where, table, trace)
    return read_rows(source, 0, source.stored_rows())


def read_pieces(path: Path, columns: Sequence[str] | None = None, where: str | None = None, *, rows: int = 1 << 20,
                table: str = "results", trace: int = 0) -> Iterator[pd.DataFrame]:
    """What `read` gives, from so many stored `rows` at a time. All pieces have the same categories, and none is empty.

    >>> fastest = max(piece.tokens_per_s.max() for piece in read_pieces("sweep.h5", ["tokens_per_s"], "fits"))
    >>> bool(fastest == read("sweep.h5", where="fits").tokens_per_s.max())
    True
    """
    if rows < 1:
        raise InputError(f"rows: {rows} will not do; give a whole number of at least 1")
    source = open_columns(path, columns, where, table, trace)
    stored = source.stored_rows()
    pieces = (read_rows(source, first, min(first + rows, stored)) for first in range(0, stored, rows))
    return (piece for piece in pieces if len(piece))
