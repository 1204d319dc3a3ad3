"""``convexsdf options``: a kernel SDF from files of option quotes."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from . import options
from .options import DATA, FILES, MODEL, flag, name_or_number, names, option

TESTS = "Moments and shape tests"


def kernel(
    quotes: Annotated[
        list[Path],
        typer.Argument(metavar="QUOTES", help="Plain CSV files, or a vendor's, of one underlying."),
    ],
    closes: Annotated[Path, option("FILE", "The underlying's daily closes.", DATA)],
    states: Annotated[
        Path | None, option("FILE", "Dated states, such as VIX, in any units.", DATA)
    ] = None,
    use: Annotated[
        list[str] | None, option("NAMES", "Columns of the states file. By default all.", DATA)
    ] = None,
    rates: Annotated[
        Path | None, option("FILE", "Annual rates. Without them nothing is discounted.", DATA)
    ] = None,
    horizon: Annotated[
        str, option("NAME", "auto, monthly, weekly, same-day or a number of days.", DATA)
    ] = "auto",
    keep_illiquid: Annotated[
        bool, flag("--keep-illiquid", "Keep options without volume or open interest.", DATA)
    ] = False,
    states_at_open: Annotated[
        bool, flag("--states-at-open", "Same-day options may use that day's states.", DATA)
    ] = False,
    shrinkage: Annotated[str, option("RHO", "A positive number, or cv.", MODEL)] = "cv",
    length_scale: Annotated[
        float | None, option("MONEYNESS", "By default two implied deviations.", MODEL)
    ] = None,
    features: Annotated[
        list[str] | None, option("NAMES", "Fields such as implied_volatility.", MODEL)
    ] = None,
    dispersion: Annotated[
        str, option("NAME", "variance, kl, hellinger or a Cressie-Read exponent.", MODEL)
    ] = "variance",
    shape: Annotated[
        list[str] | None, option("NAMES", "Impose decreasing, convex or concave.", MODEL)
    ] = None,
    costs: Annotated[
        float, option("SHARE", "Of the half spread paid; 1 trades at bid and ask.", MODEL)
    ] = 0.0,
    folds: Annotated[int, option("COUNT", "Chronological validation folds.", MODEL)] = 5,
    solver: options.Solver = "auto",
    tol: options.Tolerance = 1e-7,
    scenarios: Annotated[str, option("COUNT", "Scenarios a date, or implied.", TESTS)] = "3",
    null: Annotated[str, option("NAME", "simulated or asymptotic.", TESTS)] = "simulated",
    draws: Annotated[int, option("COUNT", "Of the null; 0 skips the shape tests.", TESTS)] = 999,
    grids: Annotated[int, option("COUNT", "Random grids for each quartile.", TESTS)] = 100,
    by: Annotated[
        str | None, option("NAME", "The state to split in quartiles; by default the first.", TESTS)
    ] = None,
    seed: Annotated[int, option("NUMBER", "Of the draws and grids.", TESTS)] = 0,
    jobs: Annotated[int, option("COUNT", "Worker processes; -1 is one a core.", TESTS)] = 1,
    out: options.Out = None,
    as_json: options.Json = False,
    layout: Annotated[str | None, option("NAME", "Such as optionmetrics or plain.", FILES)] = None,
    column: Annotated[
        list[str] | None, option("FIELD=NAME", "Such as expiry=Maturity. May be repeated.", FILES)
    ] = None,
    date: Annotated[str | None, option("DATE", "The quote date of a snapshot.", FILES)] = None,
    strike_unit: Annotated[
        float | None, option("NUMBER", "What to divide the strikes by.", FILES)
    ] = None,
    rate_units: Annotated[str, option("UNITS", "decimal or percent.", FILES)] = "decimal",
    date_format: options.DateFormat = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
) -> None:
    """Learn the SDF from option quotes, test its shape, and find physical moments."""
    from ..data.quotes import read_options, stack_quotes
    from ..data.series import read_rates, read_series, read_states
    from ..options.panel import OptionPanel
    from .outcome import Outcome

    inputs = [*quotes, *(path for path in (closes, states, rates) if path)]
    text: dict[str, Any] = {"date_format": date_format, "decimal": decimal, "encoding": encoding}
    vendor: dict[str, Any] = {"layout": layout, "date": date, "strike_unit": strike_unit}
    with Outcome(out, as_json, inputs) as outcome:
        columns = dict(item.partition("=")[::2] for item in column or [])
        dated = read_states(states, use=names(use), **text) if states or names(use) else None
        outcome.data = panel = OptionPanel.from_quotes(
            stack_quotes(
                [read_options(path, columns=columns, **vendor, **text) for path in quotes]
            ),
            closes=read_series(closes, **text),
            states=dated if dated is not None and len(dated.columns) else None,
            rates=read_rates(rates, units=rate_units, **text) if rates else None,
            horizon=int(horizon) if horizon.isdecimal() else horizon.lower(),
            liquid_only=not keep_illiquid,
            states_at_open=states_at_open,
        )
        # Imported after the files are read, so that a fault in one is reported without waiting.
        from ..options.estimator import KernelSDF
        from ..options.study import OptionStudy

        fit = KernelSDF(
            states=None if dated is None else list(dated),
            features=names(features),
            shrinkage=name_or_number(shrinkage),
            length_scale=length_scale,
            dispersion=name_or_number(dispersion),
            shape=names(shape),
            costs=costs,
            folds=folds,
            solver=solver.lower(),
            tol=tol,
        ).fit(panel)
        study = OptionStudy.of(
            fit,
            scenarios=int(scenarios) if scenarios.isdecimal() else scenarios.lower(),
            null=null.lower(),
            n_draws=draws,
            grids=grids,
            by=by,
            random_state=seed,
            n_jobs=jobs,
            progress=sys.stderr.isatty(),
        )
        outcome.data = None  # the fit's own summary includes the panel's
        outcome.show(study, record=_record(study) if as_json else None)


def _record(study: Any) -> dict[str, Any]:
    """The fit's JSON, with the panel, the moments and the tests beside it."""
    from .records import plain, result_record

    panel, moments, shapes = study.fit.panel_, study.moments, study.shapes
    premium = moments.variance_risk_premium
    more = {
        "panel": {"dates": len(panel), "options": len(panel.frame), "dropped": panel.dropped},
        "moments": {
            "dates": premium.count(),
            "flagged": (moments.flags != "").sum(),
            "excess_return": moments.physical["excess_return"].mean(),
            "variance_risk_premium": premium.mean(),
            "regressions": moments.regressions(),
        },
        "shape_tests": shapes and shapes.verdicts,
        "shape_quartiles": shapes and shapes.table.reset_index(),
    }
    return result_record(study.fit) | plain(more)
