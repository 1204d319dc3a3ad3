"""Results, errors and data as the plain values that JSON can hold."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..data.align import ReturnData
from ..errors import ArbitrageError, SolverError


def result_record(result: Any) -> dict[str, Any]:
    """An estimator's parameters and its fitted values, named without their underscore.

    Any other result gives its public attributes. Series with a value per date are left to the
    CSV files, and objects that are not data are left out.
    """
    estimator = hasattr(result, "get_params")
    record = {"parameters": plain(result.get_params(deep=False))} if estimator else {}
    for name in dir(result):
        if name[0] != "_" and name.endswith("_") == estimator and name != "n_features_in_":
            value = getattr(result, name, NotImplemented)
            if _is_reported(name, value):
                record[name.removesuffix("_")] = plain(value)
    return record


def error_record(error: Exception) -> dict[str, Any]:
    """An error's kind and message, with the evidence that it carries."""
    record: dict[str, Any] = {"error": type(error).__name__, "message": str(error)}
    if isinstance(error, ArbitrageError):
        record |= {"tau_min": error.tau_min, "cost": error.cost, "portfolio": error.portfolio}
    if isinstance(error, SolverError):
        record["certificate"] = error.certificate
    return plain(record)


def data_record(data: Any) -> Any:
    """What was read: in full for returns, and otherwise the facts in its summary."""
    if not isinstance(data, ReturnData):
        summary = data.summary() if hasattr(data, "summary") else data
        return plain(summary and summary.sections)
    return plain(
        {
            "frequency": data.frequency,
            "start": data.returns.index[0],
            "end": data.returns.index[-1],
            "dates": len(data.returns),
            "assets": data.returns.shape[1],
            "factors": [] if data.factors is None else data.factors.columns,
            "dropped_dates": data.dropped_dates,
            "dropped_columns": data.dropped_columns,
        }
    )


def plain(value: Any) -> Any:
    """Convert to dictionaries, lists, text and finite numbers; NaN and infinities become None.

    >>> plain({"gap": np.inf, "weights": pd.Series({"a": 1.0})})
    {'gap': None, 'weights': {'a': 1.0}}
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, pd.DataFrame):
        labelled = value.reset_index() if value.index.name else value
        return plain(labelled.to_dict("records"))
    if dataclasses.is_dataclass(value):
        return plain({item.name: getattr(value, item.name) for item in dataclasses.fields(value)})
    if isinstance(value, Mapping | pd.Series):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | pd.Index | np.ndarray):
        return [plain(item) for item in value]
    return str(value).removesuffix(" 00:00:00")


def _is_reported(name: str, value: Any) -> bool:
    if isinstance(value, pd.Series | pd.DataFrame):
        return not isinstance(value.index, pd.DatetimeIndex)
    scalar = value is None or isinstance(value, numbers.Real | str)
    return scalar or name.startswith("certificate")
