"""``convexsdf smart``: a smart SDF from files of returns."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .options import DATA, FILES, MODEL, option


def smart(
    returns: Annotated[
        list[Path],
        typer.Argument(
            metavar="RETURNS", help="French-library files (CSV, TXT or zip) or plain CSV files."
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
        float | None, option("SHARE", "Bound on pricing errors, as a share of tau_max.", MODEL)
    ] = None,
    tau: Annotated[
        float | None,
        option("BOUND", "The bound itself. By default midway from tau_min to tau_max.", MODEL),
    ] = None,
    path: Annotated[
        bool, typer.Option("--path", help="Fit 50 bounds, not one.", rich_help_panel=MODEL)
    ] = False,
    norm: Annotated[str, option("NAME", "l2, l1, linf or scaled_linf.", MODEL)] = "l2",
    dispersion: Annotated[
        str, option("NAME", "variance, kl, hellinger or a Cressie-Read exponent.", MODEL)
    ] = "variance",
    ridge: Annotated[
        float, option("SHARE", "Shrinkage of the covariance, for more assets than dates.", MODEL)
    ] = 0.0,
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
    """Fit the least dispersed SDF whose pricing errors stay within a bound."""
    from ..data.align import load_returns
    from ..errors import InputError
    from .outcome import Outcome

    inputs = [*returns, *(factors or []), *([risk_free] if risk_free else [])]
    with Outcome(out, as_json, inputs) as outcome:
        if path + (kappa is not None) + (tau is not None) > 1:
            raise InputError("Give only one of --kappa, --tau and --path.")
        outcome.data = data = load_returns(
            returns,
            factors=factors,
            use=_names(use),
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

        sdf = SmartSDF(
            kappa=kappa,
            tau=tau,
            norm=norm.lower(),
            dispersion=_name_or_exponent(dispersion),
            ridge=ridge,
            solver=solver.lower(),
            tol=tol,
        )
        outcome.show((sdf.path if path else sdf.fit)(data.returns, factors=data.factors))


def _names(use: list[str] | None) -> list[str] | None:
    if not use:
        return None
    names = [name.strip() for item in use for name in item.split(",") if name.strip()]
    return [] if [name.lower() for name in names] == ["none"] else names


def _name_or_exponent(dispersion: str) -> str | float:
    try:
        return float(dispersion)
    except ValueError:
        return dispersion.lower()
