"""``convexsdf smart``: a smart SDF from files of returns."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from . import options
from .options import DATA, FILES, MODEL, flag, option

STUDY = "Out of sample, and intervals"


def smart(
    returns: Annotated[
        list[Path],
        typer.Argument(
            metavar="RETURNS", help="French-library files, or CSV, Excel, Parquet or Stata tables."
        ),
    ],
    factors: Annotated[
        list[Path] | None,
        option("FILE", "Factors to price exactly, and RF. May be repeated.", DATA),
    ] = None,
    use: Annotated[
        list[str] | None,
        option("NAMES", "Factors, such as Mkt-RF,SMB, or none. By default all but RF.", DATA),
    ] = None,
    start: Annotated[str | None, option("DATE", "First date, such as 1963-07.", DATA)] = None,
    end: Annotated[str | None, option("DATE", "Last date, included.", DATA)] = None,
    returns_are: Annotated[
        str | None,
        option("KIND", "total or excess. By default only French portfolios are total.", DATA),
    ] = None,
    risk_free: Annotated[
        Path | None, option("FILE", "The rate to subtract, if not RF of the factors.", DATA)
    ] = None,
    table: Annotated[
        str | None, option("WORDS", "A French table by its title, such as 'equal weighted'.", DATA)
    ] = None,
    gaps: Annotated[
        str, option("POLICY", "drop-dates, drop-columns, or auto to keep the most.", DATA)
    ] = "auto",
    kappa: Annotated[
        str | None,
        option(
            "SHARE", "Bound on pricing errors, as a share of tau_max; or held-out, or paper.", MODEL
        ),
    ] = None,
    tau: Annotated[
        float | None,
        option("BOUND", "The bound itself. By default midway from tau_min to tau_max.", MODEL),
    ] = None,
    max_dispersion: Annotated[
        float | None, option("BUDGET", "Take the tightest bound that this affords.", MODEL)
    ] = None,
    path: Annotated[bool, flag("--path", "Fit 50 bounds, not one.", MODEL)] = False,
    keep: Annotated[
        float | None, option("SHARE", "For --kappa paper: time-series R2 to keep.", MODEL)
    ] = None,
    norm: Annotated[str, option("NAME", "l2, l1, linf or scaled_linf.", MODEL)] = "l2",
    dispersion: Annotated[
        str, option("NAME", "variance, kl, hellinger or a Cressie-Read exponent.", MODEL)
    ] = "variance",
    ridge: Annotated[
        float, option("SHARE", "Shrinkage of the covariance, for more assets than dates.", MODEL)
    ] = 0.0,
    signed: Annotated[bool, flag("--signed", "Let the SDF be negative.", MODEL)] = False,
    unwhitened: Annotated[
        bool, flag("--unwhitened", "Bound the errors in the returns' own units.", MODEL)
    ] = False,
    pc_factors: Annotated[
        int, option("COUNT", "Principal components to price exactly.", MODEL)
    ] = 0,
    pc_assets: Annotated[
        str | None, option("COUNT", "Components to test in place of the assets, or all.", MODEL)
    ] = None,
    rolling: Annotated[
        bool, flag("--rolling", "Refit on moving windows and score the later dates.", STUDY)
    ] = False,
    window: Annotated[
        int | None, option("DATES", "Dates in a window. By default 360.", STUDY)
    ] = None,
    step: Annotated[
        int | None, option("DATES", "Dates between refits. By default 6.", STUDY)
    ] = None,
    expanding: Annotated[bool, flag("--expanding", "Keep every earlier date.", STUDY)] = False,
    placebos: Annotated[
        int | None, option("COUNT", "Show the pooled GLS R2 beside this many placebos.", STUDY)
    ] = None,
    bootstrap: Annotated[
        int | None, option("DRAWS", "Intervals for one fit, from this many resamples.", STUDY)
    ] = None,
    seed: Annotated[int, option("NUMBER", "For placebos and resamples.", STUDY)] = 0,
    jobs: Annotated[int, option("COUNT", "Worker processes; -1 for one per core.", STUDY)] = 1,
    solver: options.Solver = "auto",
    tol: options.Tolerance = 1e-7,
    out: options.Out = None,
    as_json: options.Json = False,
    units: Annotated[str | None, option("UNITS", "Returns: percent or decimal.", FILES)] = None,
    factor_units: Annotated[
        str | None, option("UNITS", "Factors and RF: percent or decimal.", FILES)
    ] = None,
    date_format: options.DateFormat = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
) -> None:
    """Fit the least dispersed SDF within a bound on pricing errors, or test it out of sample."""
    from ..data.align import load_returns
    from ..errors import InputError
    from .outcome import Outcome

    inputs = [*returns, *(factors or []), *([risk_free] if risk_free else [])]
    with Outcome(out, as_json, inputs) as outcome:
        if path + sum(bound is not None for bound in (kappa, tau, max_dispersion)) > 1:
            raise InputError("Give only one of --kappa, --tau, --max-dispersion and --path.")
        given = {
            "window": window,
            "step": step,
            "placebos": placebos,
            "expanding": expanding or None,
        }
        design: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        if bootstrap is not None and (path or rolling or design):
            raise InputError(
                "--bootstrap is for one fit. Leave out --path and the rolling options."
            )
        outcome.data = data = load_returns(
            returns,
            factors=factors,
            use=options.names(use),
            start=start,
            end=end,
            gaps=gaps,
            returns_are=returns_are,
            risk_free=risk_free,
            table=table,
            units=units,
            factor_units=factor_units,
            date_format=date_format,
            decimal=decimal,
            encoding=encoding,
        )
        # Imported after the files are read, so that a fault in one is reported without waiting.
        from ..smart.estimator import SmartSDF
        from ..smart.rolling.study import rolling_study

        study = rolling or bool(design)
        unbounded = study and not path and tau is None and max_dispersion is None
        sdf = SmartSDF(
            kappa=_kappa("held-out" if unbounded and kappa is None else kappa, keep),
            tau=tau,
            max_dispersion=max_dispersion,
            norm=norm.lower(),
            dispersion=options.name_or_number(dispersion),
            nonnegative=not signed,
            whiten=not unwhitened,
            ridge=ridge,
            components=_components(pc_factors, pc_assets),
            solver=solver.lower(),
            tol=tol,
        )
        running: dict[str, Any] = {
            "random_state": seed,
            "n_jobs": jobs,
            "progress": sys.stderr.isatty(),
        }
        if study:
            design |= {"model": sdf, "kappas": 50 if path else None}
            outcome.show(rolling_study(data.returns, factors=data.factors, **design, **running))
        elif bootstrap is not None:
            fit = sdf.fit(data.returns, factors=data.factors)
            outcome.show(fit.bootstrap(n_draws=bootstrap, **running))
        else:
            outcome.show((sdf.path if path else sdf.fit)(data.returns, factors=data.factors))


def _kappa(text: str | None, keep: float | None) -> Any:
    from ..errors import InputError
    from ..smart.selection import HeldOut, PaperRule

    kappa = None if text is None else options.name_or_number(text)
    if kappa == "paper":
        return PaperRule(keep=keep or 0.0)
    if keep is not None:
        raise InputError("--keep belongs to the paper's rule. Add --kappa paper.")
    if isinstance(kappa, str) and kappa != "held-out":
        raise InputError(f"--kappa must be a number, held-out or paper, not {text!r}.")
    return HeldOut() if kappa == "held-out" else kappa


def _components(factors: int, assets: str | None) -> Any:
    from ..smart.components import PrincipalComponents

    if not factors and assets is None:
        return None
    count = int(assets) if assets and assets.isdecimal() else assets and assets.lower()
    return PrincipalComponents(factors=factors, assets=count)
