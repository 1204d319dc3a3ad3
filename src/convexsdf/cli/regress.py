"""``convexsdf regress``: penalized least squares on a table."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from . import options
from .options import DATA, MODEL, flag, name_or_number, names, option

INFERENCE = "Inference"
PENALTIES = (
    "lasso",
    "ridge",
    "elastic-net",
    "adaptive-lasso",
    "adaptive-elastic-net",
    "group-lasso",
    "non-negative",
    "none",
)


def regress(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A table: CSV, Excel, Parquet or Stata.")
    ],
    target: Annotated[str, option("NAME", "The column to explain.", DATA)],
    use: Annotated[
        list[str] | None, option("NAMES", "Regressors. By default all other numbers.", DATA)
    ] = None,
    drop: Annotated[list[str] | None, option("NAMES", "Columns to leave out.", DATA)] = None,
    categorical: Annotated[
        list[str] | None, option("NAMES", "Columns to turn into dummies.", DATA)
    ] = None,
    weights: Annotated[str | None, option("NAME", "A column of sample weights.", DATA)] = None,
    penalty: Annotated[str, option("NAME", f"{', '.join(PENALTIES)}.", MODEL)] = "lasso",
    alpha: Annotated[
        str | None,
        option(
            "VALUE", "A number, cv or bic. By default cv, or if adaptive the Oracle rate.", MODEL
        ),
    ] = None,
    l1_ratio: Annotated[
        float | None, option("SHARE", "The elastic net's share of lasso; 0.5 by default.", MODEL)
    ] = None,
    groups: Annotated[
        list[str] | None, option("LABELS", "For group-lasso, one per penalized column.", MODEL)
    ] = None,
    unpenalized: Annotated[
        list[str] | None, option("NAMES", "Columns that the penalty leaves alone.", MODEL)
    ] = None,
    standardize: Annotated[
        bool, flag("--standardize", "Penalize the coefficients of standardized columns.", MODEL)
    ] = False,
    no_intercept: Annotated[bool, flag("--no-intercept", "Fit no intercept.", MODEL)] = False,
    singular: Annotated[str, option("KIND", "classical or minimum-norm.", MODEL)] = "classical",
    folds: Annotated[int, option("COUNT", "Consecutive folds for cv.", MODEL)] = 5,
    shuffle: Annotated[bool, flag("--shuffle", "Draw the folds at random.", MODEL)] = False,
    one_se: Annotated[bool, flag("--one-se", "Use the one-standard-error rule.", MODEL)] = False,
    solver: options.Solver = "auto",
    tol: options.Tolerance = 1e-7,
    inference: Annotated[
        str | None, option("METHOD", "least-squares (default), oracle or bootstrap.", INFERENCE)
    ] = None,
    covariance: Annotated[
        str | None, option("KIND", "hc3 (default), homoskedastic or hac.", INFERENCE)
    ] = None,
    level: Annotated[float | None, option("SHARE", "0.95 by default.", INFERENCE)] = None,
    draws: Annotated[int, option("COUNT", "Bootstrap replicates.", INFERENCE)] = 1999,
    seed: Annotated[int, option("NUMBER", "For the bootstrap and --shuffle.", INFERENCE)] = 0,
    jobs: Annotated[int, option("COUNT", "Workers for folds and replicates.", INFERENCE)] = 1,
    out: options.Out = None,
    as_json: options.Json = False,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
) -> None:
    """Fit a penalized regression, with intervals and residual diagnostics."""
    from ..errors import InputError
    from ..inputs import as_choice, as_number
    from ..regression.reading import read_regression
    from .outcome import Outcome
    from .records import plain, result_record

    with Outcome(out, as_json, [file]) as outcome:
        penalty = as_choice(penalty.lower().replace("_", "-"), "--penalty", PENALTIES)
        as_number(seed, "--seed", low=0, high=2**32 - 1)
        outcome.data = data = read_regression(
            file,
            target,
            use=names(use),
            drop=names(drop) or (),
            categorical=names(categorical) or (),
            weights=weights,
            decimal=decimal,
            encoding=encoding,
        )
        strength = _strength(penalty, alpha)
        if strength != "cv" and (one_se or shuffle or folds != 5):
            raise InputError("--folds, --shuffle and --one-se need --alpha cv. Leave them out.")
        ordered = data.y.is_monotonic_increasing or data.y.is_monotonic_decreasing
        if strength == "cv" and ordered and not shuffle:
            note = "The rows are sorted by the target, so the folds were drawn at random."
            outcome.data, shuffle = replace(data, notes=[*data.notes, note]), True
        running = {"n_jobs": jobs, "progress": sys.stderr.isatty() and not as_json}
        fit = _estimator(
            strength,
            {"cv": _folds(folds, seed if shuffle else None), **running}
            | {"rule": "one_se" if one_se else "minimum"},
            penalty=_penalty(penalty, l1_ratio, names(groups)),
            fit_intercept=not no_intercept,
            standardize=standardize,
            unpenalized=_with_dummies(names(unpenalized), data.X.columns),
            singular=_keyword(singular),
            solver=solver.lower(),
            tol=tol,
        ).fit(data.X, data.y, data.weights)
        asked = {"method": _keyword(inference), "covariance": _keyword(covariance), "level": level}
        asked = {key: value for key, value in asked.items() if value is not None}
        if asked.get("method") == "bootstrap":
            asked |= {"n_draws": draws, "random_state": seed, **running}
        found = fit.analyze(data.X, data.y, sample_weight=data.weights, **asked)
        table = found.inference and found.inference.table.rename_axis("name")
        outcome.show(
            found, record=result_record(fit) | {"inference": plain(table)} if as_json else None
        )


def _keyword(text: str | None) -> str | None:
    return text and text.lower().replace("-", "_")


def _strength(penalty: str, alpha: str | None) -> str | float:
    from ..errors import InputError

    if penalty in ("none", "non-negative"):
        if alpha is not None:
            raise InputError(f"--alpha has no meaning with --penalty {penalty}. Leave it out.")
        return 0.0
    adaptive = penalty.startswith("adaptive")
    strength = name_or_number(alpha or ("auto" if adaptive else "cv"))
    if isinstance(strength, str) and strength not in ("cv", "bic", "auto" if adaptive else "cv"):
        raise InputError(f"--alpha must be a number, cv or bic, not {alpha!r}.")
    return strength


def _penalty(name: str, l1_ratio: float | None, groups: list[str] | None) -> Any:
    from ..catalog import penalties, sets
    from ..errors import InputError

    if (groups is None) == (name == "group-lasso"):
        raise InputError("--penalty group-lasso and --groups go together, as in --groups a,a,b.")
    if l1_ratio is not None and name != "elastic-net":
        raise InputError("--l1-ratio needs --penalty elastic-net.")
    makers: dict[str, Any] = {
        "ridge": penalties.Ridge,
        "elastic-net": lambda: penalties.ElasticNet(0.5 if l1_ratio is None else l1_ratio),
        "adaptive-lasso": penalties.AdaptiveLasso,
        "adaptive-elastic-net": penalties.AdaptiveElasticNet,
        "group-lasso": lambda: penalties.GroupLasso(groups),
        "non-negative": sets.NonNegative,
    }
    return makers.get(name, penalties.Lasso)()


def _with_dummies(given: list[str] | None, columns: Any) -> list[str] | None:
    """The columns named, where the name of a categorical one stands for all its dummies."""
    from ..data.tables import find_label

    def expand(name: str) -> list[str]:
        dummies = [column for column in columns if column.startswith(f"{name}=")]
        return dummies or [find_label(columns, name) or name]

    return given and [column for name in given for column in expand(name)]


def _folds(count: int, seed: int | None) -> Any:
    from sklearn.model_selection import KFold

    from ..inputs import as_number

    as_number(count, "--folds", low=2)
    return count if seed is None else KFold(count, shuffle=True, random_state=seed)


def _estimator(alpha: str | float, validation: dict[str, Any], **shared: Any) -> Any:
    from ..regression.estimator import PenalizedLS
    from ..regression.validation import PenalizedLSCV

    if alpha == "cv":
        return PenalizedLSCV(**validation, **shared)
    return PenalizedLS(alpha=alpha, **shared)
