"""Measurements between DataFrames and the C++ code."""
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ranksweep import _core


def doubles(packed: bytearray) -> NDArray[np.float64]:
    return np.frombuffer(packed, np.float64)


def narrowed(values: NDArray[np.float64]) -> NDArray[np.generic]:
    """As integers, if all are."""
    are_whole = np.all((np.abs(values) < 2**53) & (values == np.floor(values)))
    return values.astype(np.int64) if are_whole else values


def to_pandas(frame: _core.Frame) -> pd.DataFrame:
    return pd.DataFrame({name: narrowed(doubles(values)) if isinstance(values, bytearray) else values
                         for name, values in frame.columns().items()})


def from_pandas(name: str, data: pd.DataFrame, origin: _core.Origin) -> _core.Frame:
    frame = _core.Frame(name, origin)
    for column, values in data.items():
        if pd.api.types.is_numeric_dtype(values):
            frame.add_column(str(column), np.ascontiguousarray(values.to_numpy(np.float64, na_value=np.nan)), [], [])
            continue
        cells = values.astype(object)
        is_number = cells.map(lambda cell: isinstance(cell, (int, float, np.number))).astype(bool)
        codes, texts = pd.factorize(cells.astype(str).where(cells.notna() & ~is_number))
        numbers = np.ascontiguousarray(cells.where(is_number, np.nan).to_numpy(np.float64))
        frame.add_column(str(column), numbers, codes.tolist(), texts.tolist())
    return frame
