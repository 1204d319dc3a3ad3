"""Parquet and Stata files, whose columns come with names and types."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError
from .files import opening
from .header import column_labels
from .limits import check_bytes, check_shape
from .names import tidy_name

FORMATS = {".parquet": "Parquet", ".pq": "Parquet", ".dta": "Stata"}


def read_cells(file: Path) -> pd.DataFrame:
    """The cells of `TextTable`, indexed by row number. A saved index becomes the first columns."""
    kind = FORMATS[file.suffix.lower()]
    with opening(file):
        size = file.stat().st_size
    try:
        frame = _read_stata(file, size) if kind == "Stata" else _read_parquet(file)
        if frame.index.names != [None] or frame.index.dtype.kind not in "iu":
            names = [level or "" for level in frame.index.names]
            frame = frame.reset_index(names=names, allow_duplicates=True)
        labels = column_labels(tidy_name(str(label)) for label in frame.columns)
        cells = {label: _cells(frame.iloc[:, place]) for place, label in enumerate(labels)}
    except (InputError, MemoryError):
        raise
    except Exception as error:  # On a damaged file, these libraries raise errors of every type.
        raise InputError(
            f"Cannot read {file.name} as a {kind} table: {error}. Save it again, or as CSV."
        ) from error
    if frame.empty:
        raise InputError(f"{file.name} has no data. Check that it is the right file.")
    return pd.DataFrame(cells, pd.RangeIndex(1, len(frame) + 1), copy=False)


def _read_stata(file: Path, size: int) -> pd.DataFrame:
    check_bytes(size, file.name)
    return pd.read_stata(file)


def _read_parquet(file: Path) -> pd.DataFrame:
    from pyarrow import dataset  # slow to import

    source = dataset.dataset(file, format="parquet", partitioning="hive")
    check_shape(source.count_rows(), len(source.schema), file.name)
    return pd.read_parquet(file)


def _cells(column: pd.Series) -> Any:
    """Text, except that doubles with fractions stay doubles: they can be nothing but numbers."""
    if column.dtype.kind == "f":
        values = column.to_numpy(f"f{column.dtype.itemsize}", na_value=np.nan)
        whole = not ((values != np.floor(values)) & ~np.isnan(values) | (abs(values) > 1e15)).any()
        if not whole and values.itemsize == 8:
            return values
        # Through text, the single-precision -99.99 becomes the double -99.99.
        array = pa.array(values, from_pandas=True)
        text = (array.cast(pa.int64(), safe=False) if whole else array).cast(pa.string())
    elif column.dtype.kind in "iub":
        text = pa.array(column.astype("Int8") if column.dtype.kind == "b" else column)
    else:
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.end_time.dt.normalize()
        codes, distinct = pd.factorize(column)
        written = pa.array([str(value).strip() for value in distinct], pa.string())
        text = written.take(pa.array(codes, mask=codes < 0))
    return pd.arrays.ArrowExtensionArray(text.cast(pa.string()).fill_null(""))
