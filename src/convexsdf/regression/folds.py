"""The folds of a cross-validation: of rows in memory, or of accumulated moments."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit, check_cv

from ..arrays import Array
from ..errors import InputError
from ..inputs import in_order
from ..solvers.threads import blas_threads
from .design import Design
from .moments import Data, RegressionMoments, lazy_arrays
from .products import CrossProducts, cross_products
from .sample import Sample, is_lazy


@dataclass(frozen=True)
class RowFolds:
    """Folds from a splitter. A training set's cross-products are the total less the test set's."""

    data: Sample
    design: Design | None
    splits: list[tuple[Array, Array]]
    products: CrossProducts | None

    def __len__(self) -> int:
        return len(self.splits)

    def held(self, fold: int) -> tuple[Data, CrossProducts | None]:
        """The held-out data, and the training cross-products if subtraction gives them."""
        (train, test), rows = self.splits[fold], len(self.data.y)
        held = self.data.take(test)
        complement = (np.bincount(np.append(train, test), minlength=rows) == 1).all()
        return held, self.products.without(held) if self.products and complement else None

    def training(self, fold: int) -> Data:
        """The training data."""
        return self.data.take(self.splits[fold][0])


@dataclass(frozen=True)
class MomentFolds:
    """Each of several moments is held out in turn. It has the methods of `RowFolds`."""

    data: RegressionMoments
    parts: list[RegressionMoments]
    design: None = None

    def __len__(self) -> int:
        return len(self.parts)

    def held(self, fold: int) -> tuple[Data, CrossProducts | None]:
        return self.parts[fold], None

    def training(self, fold: int) -> Data:
        first, *others = self.parts[:fold] + self.parts[fold + 1 :]
        return sum(others, first)


def as_folds(
    X: Any, y: Any, sample_weight: Any, cv: Any, groups: Any, intercept: bool
) -> RowFolds | MomentFolds:
    """Validate what a user passed to `PenalizedLSCV.fit`."""
    if is_lazy(X):
        return _moment_folds(_lazy_parts(lazy_arrays(X, y, sample_weight), cv))
    parts = list(X) if isinstance(X, list | tuple) else [X]
    if any(isinstance(part, RegressionMoments) for part in parts):
        if y is not None or sample_weight is not None:
            raise InputError("Moments already hold y and any weights. Pass them alone.")
        return _moment_folds(parts)
    sample = Sample.of(X, y, sample_weight)
    splits = _splits(cv, sample, groups)
    with blas_threads(sample.entries):
        products = cross_products(sample, intercept)
        design = Design.from_products(products, sample.count)
    return RowFolds(sample, design, splits, products if design else None)


def _splits(cv: Any, sample: Sample, groups: Any) -> list[tuple[Array, Array]]:
    rows = np.arange(len(sample.y))
    if isinstance(groups, pd.Series):
        groups = in_order(groups, "groups", sample.index)
    if isinstance(cv, TimeSeriesSplit):
        sample.require_time_order("TimeSeriesSplit")
    try:
        splits = [(rows[a], rows[b]) for a, b in check_cv(cv).split(sample.X, sample.y, groups)]
    except (ValueError, IndexError) as error:
        raise InputError(f"cv cannot split these rows: {error}") from None
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights
    splits = [(train, test) for train, test in splits if weights[test].any()]
    if not splits or not all(weights[train].any() for train, _ in splits):
        raise InputError("cv leaves a fold with no rows that carry weight. Use other folds.")
    return splits


def _moment_folds(parts: list[Any]) -> MomentFolds:
    if len(parts) < 2 or not all(isinstance(part, RegressionMoments) for part in parts):
        raise InputError("To cross-validate from moments, pass a list with those of each fold.")
    total = sum(parts[1:], parts[0])
    return MomentFolds(total, [part.with_columns(total.columns, total.size) for part in parts])


def _lazy_parts(arrays: list[Any], cv: Any) -> list[RegressionMoments]:
    """The moments of consecutive folds, cut where scikit-learn cuts them."""
    height = len(arrays[0])
    if not isinstance(cv, numbers.Integral) or not 2 <= int(cv) <= height:
        raise InputError(
            f"With a Dask array, cv must be a number of folds from 2 to {height}. For other "
            "folds, pass a list with the RegressionMoments of each."
        )
    size, longer = divmod(height, int(cv))
    cuts = [fold * size + min(fold, longer) for fold in range(int(cv) + 1)]
    return [RegressionMoments.of(*(array[a:b] for array in arrays)) for a, b in pairwise(cuts)]
