"""The numbers and figures 1 to 7 of Korsaye, Quaini and Trojani (2021), on the data at hand.

    python examples/smart_sdf_replication.py --out DIR
    python examples/smart_sdf_replication.py --low FILES --intermediate FILES --factors FILE

The files are French's portfolios and factors, from 1933 on; docs/replication.md lists them.
Without files it runs a coarser study of the demo's 30 portfolios, which is no replication.
"""

import argparse
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.optimize import brentq

import convexsdf as cs
from convexsdf.data.demo import demo_returns

NORMS, KEEPS = ("l2", "l1", "scaled_linf"), (0, 0.25, 0.5, 0.75, 1)
STYLES = [("#0072b2", "-"), ("#d55e00", "--"), ("#009e73", ":"), ("#cc79a7", "-."), ("#666", "-")]
FIRST_COMPONENT = cs.PrincipalComponents(factors=1)
GLS, TIME_SERIES = "GLS R2", "Time-series R2"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Excess returns, the factors, and how finely to study them."""

    name: str
    returns: pd.DataFrame
    factors: pd.DataFrame
    step: int = 6
    points: int = 50

    @property
    def recent(self):
        """The paper's sample, without the thirty years that start its rolling windows."""
        return self.returns.loc["1963-07":]

    @property
    def traded(self):
        """The choices of traded factors, as the factors and the components to use."""
        choices = {"CAPM": (self.factors[["Mkt-RF"]], None), "PC1": (None, FIRST_COMPONENT)}
        if {"SMB", "HML"} <= set(self.factors):
            choices["FF3"] = self.factors[["Mkt-RF", "SMB", "HML"]], None
        return choices

    def curve(self, traded="CAPM", fitted=None, scored=None, **options):
        """The volatility and every R2 along a path."""
        factors, components = self.traded.get(traded, (None, None))
        fitted = self.recent if fitted is None else fitted
        model = cs.SmartSDF(**{"components": components} | options)
        path = model.path(fitted, factors=factors, kappas=self.points)
        scores = path.evaluate(fitted if scored is None else scored, factors=factors)
        return scores.assign(volatility=np.sqrt(12) * path.table["volatility"].to_numpy())

    def roll(self, traded="CAPM", **options):
        """A rolling study of 30-year windows."""
        factors, components = self.traded[traded]
        options = {"model": cs.SmartSDF(components=components), "step": self.step} | options
        return cs.rolling_study(self.returns, factors=factors, random_state=0, **options)

    def pooled(self, study):
        """The paper's out-of-sample scores, for each strategy that has an SDF in every window."""
        complete = study.sdfs.iloc[:, 1:].dropna(axis=1)
        return {name: cs.evaluate_sdf(sdf, self.returns) for name, sdf in complete.items()}


@cache
def halfway(data, norm):
    """The fit whose GLS R2 is 50%."""

    def fit(kappa):
        return cs.SmartSDF(kappa=kappa, norm=norm).fit(data.recent, factors=data.traded["CAPM"][0])

    return fit(brentq(lambda kappa: fit(kappa).gls_r2_ - 0.5, 0.05, 1, xtol=1e-5))


@cache
def data_driven(data, traded, placebos=0):
    """The study of section 5.7, with a strategy for each p."""
    rules = [cs.PaperRule(keep=keep, kappas=data.points) for keep in KEEPS]
    return data.roll(traded, kappas=rules, placebos=placebos)


def in_sample_rows(data):
    """Section 5.4, where the GLS R2 is 50%."""
    fits = [halfway(data, norm) for norm in NORMS]
    yield "Time-series R2: l2, l1, linf", [100 * fit.time_series_r2_ for fit in fits]
    yield "Annual volatility: l2, l1, linf", [np.sqrt(12) * fit.volatility_ for fit in fits]
    yield "Correlation with l2: l1, linf", [fit.sdf_.corr(fits[0].sdf_) for fit in fits[1:]]


def rolling_rows(data, placebos):
    """Section 5.7 and appendix C.2."""
    first, *_, last = data.pooled(data_driven(data, "CAPM")).values()
    yield "GLS R2: p = 0, 1", [100 * first.gls_r2, 100 * last.gls_r2]
    yield "Time-series R2: p = 0, 1", [100 * first.time_series_r2, 100 * last.time_series_r2]
    if "FF3" in data.traded:
        *_, last = data.pooled(data_driven(data, "FF3")).values()
        yield "FF3, time-series R2: p = 1", [100 * last.time_series_r2]
    fixed = data.roll(kappas=data.points)
    name, best = max(data.pooled(fixed).items(), key=lambda item: item[1].gls_r2)
    kappa = fixed.table["kappa"][name]
    yield "Best fixed kappa: GLS R2, kappa", [100 * best.gls_r2, kappa]
    study = data.roll(kappas=[kappa], placebos=placebos)
    null, found = study.placebo.iloc[1], study.table.iloc[1]
    yield "  its placebos: mean, min, max", 100 * null.filter(like="placebo")
    yield "  its disjoint GLS R2", [100 * found["disjoint_gls_r2"]]
    yield "  annual Sharpe: factors, SDF", np.sqrt(12) * study.table["sharpe"]
    for traded in sorted({"CAPM", "FF3"} & set(data.traded)):
        (scores,) = data.pooled(data.roll(traded, model=cs.LinearSDF())).values()
        yield (
            f"GMM {traded}: GLS, time-series R2",
            [100 * scores.gls_r2, 100 * scores.time_series_r2],
        )


def panels(rows, columns, title):
    """A figure and its grid of axes."""
    figure = Figure(figsize=(5 * columns, 3.2 * rows + 0.4), layout="constrained")
    figure.suptitle(title, fontweight="bold")
    return figure, figure.subplots(rows, columns, squeeze=False)


def lines(axes, curves, x, y, labels, marker=""):
    """Draw column y against column x for each named table; ``labels`` are x, y and the title."""
    for (name, table), (colour, style) in zip(curves.items(), STYLES, strict=False):
        columns = table.reset_index()
        axes.plot(columns[x], columns[y], color=colour, linestyle=style, marker=marker, label=name)
    axes.set(**dict(zip(("xlabel", "ylabel", "title"), labels, strict=False)))
    axes.legend(frameon=False, fontsize=9)


def figure_1(large):
    """Empirical duality failure, on a sample with few dates for its assets."""
    returns = large.returns.iloc[-int(1.3 * large.returns.shape[1]) :]
    path = cs.SmartSDF().path(returns, kappas=large.points)
    figure, axes = panels(
        1, 2, f"Figure 1. Duality failure: {returns.shape[0]} months, {returns.shape[1]} assets"
    )
    root = np.linalg.inv(np.linalg.cholesky(returns.cov(ddof=0)))
    errors = np.linalg.norm(root @ returns.to_numpy().T @ path.sdfs / len(returns), axis=0)
    table, x = path.table.assign(error=errors), "tau (monthly Sharpe ratio)"
    lines(axes[0, 0], {"Smart SDF": table}, "tau", "error", [x, "Whitened pricing error"])
    lines(axes[0, 1], {"Smart SDF": table}, "tau", "volatility", [x, "Monthly volatility"])
    for panel in axes[0]:
        panel.axvspan(0, path.tau_min, color="#ddd", label="No SDF")
        panel.legend(frameon=False)
    return figure


def figure_2(low):
    """Volatility and both R2, by norm."""
    curves = {norm: low.curve(norm=norm) for norm in NORMS}
    weights = {"l1": 0.5, "linf": 1 / (1 + np.sqrt(low.returns.shape[1]))}
    mixed = {
        f"{norm} and l2": low.curve(norm=cs.penalties.MixedNorm(norm, l2_weight=weight))
        for norm, weight in weights.items()
    }
    figure, axes = panels(1, 3, "Figure 2. The volatility bound, and the two kinds of fit")
    lines(axes[0, 0], curves | mixed, "kappa", "volatility", ["kappa", "Annual volatility"])
    lines(axes[0, 1], curves, "kappa", "time_series_r2", ["kappa", TIME_SERIES])
    lines(axes[0, 2], curves, "kappa", "gls_r2", ["kappa", GLS])
    for fit, (colour, _), marker in zip(
        (halfway(low, n) for n in NORMS), STYLES, "oDs", strict=False
    ):
        axes[0, 1].plot(fit.kappa_, fit.time_series_r2_, marker, color=colour)
        axes[0, 2].plot(fit.kappa_, fit.gls_r2_, marker, color=colour)
    return figure


def figure_3(low):
    """The trade-off in each norm, in sample and on a window shifted by ten years."""
    figure, axes = panels(3, 2, "Figure 3. Fitted on 1965 to 2005")
    for column, (start, end) in enumerate([("1965-07", "2005-06"), ("1975-07", "2015-06")]):
        windows = low.returns.loc["1965-07":"2005-06"], low.returns.loc[start:end]
        curves = {norm: low.curve("CAPM", *windows, norm=norm) for norm in NORMS}
        for row, (norm, metric) in enumerate([("l1", "_l1"), ("l2", ""), ("linf", "_linf")]):
            labels = TIME_SERIES, f"{GLS} in the {norm} norm", f"Scored on {start[:4]} to {end[:4]}"
            lines(axes[row, column], curves, "time_series_r2", f"gls_r2{metric}", labels)
    return figure


def figure_4(datasets):
    """The role of the traded factors."""
    figure, axes = panels(len(datasets), 2, "Figure 4. The role of traded factors")
    for row, data in zip(axes, datasets, strict=True):
        curves = {name: data.curve(name).iloc[1:] for name in [*data.traded, "No factor"]}
        lines(row[0], curves, "kappa", "time_series_r2", ["kappa", TIME_SERIES, data.name])
        lines(row[1], curves, "kappa", "gls_r2", ["kappa", GLS, data.name])
    return figure


def figure_5(low):
    """Sparse errors or sparse weights, and the SDFs."""
    figure, axes = panels(3, 3, "Figure 5. Three SDFs with a GLS R2 of 50%")
    for row, norm in zip(axes, NORMS, strict=True):
        fit, places = halfway(low, norm), 1 + np.arange(low.returns.shape[1])
        row[0].bar(places, fit.whitened_errors_, color=STYLES[0][0])
        row[1].bar(places, fit.whitened_weights_, color=STYLES[0][0])
        row[2].plot(fit.sdf_, linewidth=0.7, color=STYLES[0][0])
        row[0].set(xlabel="Asset", ylabel="Whitened pricing error", title=norm)
        row[1].set(xlabel="Asset", ylabel="Whitened weight", title=norm)
        row[2].set(xlabel="Date", ylabel="SDF", title=norm)
    return figure


def figure_6(large):
    """Whitened or not, and principal components as factors or as assets."""
    figure, axes = panels(2, 2, f"Figure 6. APT, non-APT and principal components: {large.name}")
    first = {"APT": large.curve("PC1"), "Non-APT": large.curve("PC1", whiten=False)}
    every = cs.PrincipalComponents(assets="all")
    for column, (name, metric, label) in enumerate(
        [("APT", "gls_r2", GLS), ("Non-APT", "ols_r2", "OLS R2")]
    ):
        options = {"components": every, "whiten": name == "APT"}
        curves = {
            f"All components, {n}": large.curve(None, norm=n, **options).iloc[1:]
            for n in ("l2", "linf")
        }
        lines(axes[0, column], first, "time_series_r2", metric, [TIME_SERIES, label, "PC1 traded"])
        curves = {"PC1 traded": first[name], **curves}
        lines(axes[1, column], curves, "time_series_r2", metric, [TIME_SERIES, label, name])
    return figure


def figure_7(datasets, placebos):
    """The out-of-sample trade-off, with the range of the CAPM curve's placebos."""
    figure, axes = panels(2, len(datasets), "Figure 7. Out of sample, from p = 0 (left) to p = 1")
    for column, data in zip(axes.T, datasets, strict=True):
        component, curves = data.returns @ FIRST_COMPONENT.loadings(data.returns)["PC1"], {}
        for traded in data.traded:
            scores = data.pooled(data_driven(data, traded)).values()
            rows = [(s.gls_r2, s.time_series_r2, s.sdf.corr(component) ** 2) for s in scores]
            curves[traded] = pd.DataFrame(rows, columns=["gls", "assets", "component"])
        null = data_driven(data, "CAPM", placebos).placebo.iloc[1:]
        for panel, x, label in zip(
            column, ("assets", "component"), ("the assets", "PC1"), strict=True
        ):
            span = curves["CAPM"][x], null["placebo_min"], null["placebo_max"]
            panel.vlines(*span, color="#bbb", linewidth=5, label="CAPM with no true alphas")
            lines(
                panel,
                curves,
                x,
                "gls",
                [f"{TIME_SERIES} with {label}", f"Pooled {GLS}", data.name],
                "o",
            )
    return figure


def load(given):
    """The datasets, from the smallest."""
    if not given.low:
        demo = demo_returns()
        return [Dataset("Demo", demo.returns, demo.factors, step=120, points=12)]
    if not given.factors:
        raise cs.InputError("The portfolios need the Fama-French factors. Add --factors FILE.")
    files = {"Low": given.low, "Intermediate": given.intermediate}
    span = {"start": "1933-07", "end": "2018-06", "gaps": "drop-columns"}
    read = {k: cs.load_returns(v, factors=given.factors, **span) for k, v in files.items() if v}
    return [Dataset(name, data.returns, data.factors) for name, data in read.items()]


def main():
    """Print the numbers, and draw the figures if there is a folder for them."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--low", nargs="+", help="the portfolios of the low-dimensional set")
    parser.add_argument("--intermediate", nargs="+", help="those of the intermediate set")
    parser.add_argument("--factors", help="Mkt-RF, SMB, HML and RF")
    parser.add_argument("--placebos", type=int, help="by default 20 with files, and 3 without")
    parser.add_argument("--out", type=Path, help="a folder for the figures")
    given = parser.parse_args()
    datasets, placebos = load(given), given.placebos or (20 if given.low else 3)
    low, large = datasets[0], datasets[-1]
    tables = {f"{low.name}, in sample at a GLS R2 of 50": in_sample_rows(low)}
    tables |= {f"{data.name}, out of sample": rolling_rows(data, placebos) for data in datasets}
    for title, rows in tables.items():
        print(f"\n{title} (R2 in percent)")
        for label, values in rows:
            print(f"  {label:<34}" + "".join(f"{value:8.2f}" for value in values), flush=True)
    if given.out:
        given.out.mkdir(parents=True, exist_ok=True)
        figures = [figure_1(large), figure_2(low), figure_3(low), figure_4(datasets)]
        figures += [figure_5(low), figure_6(large), figure_7(datasets, placebos)]
        for number, figure in enumerate(figures, 1):
            figure.savefig(given.out / f"figure_{number}.png", dpi=110)
        print(f"\nWrote figure_1.png to figure_7.png to {given.out}")


if __name__ == "__main__":
    try:
        main()
    except cs.InputError as error:
        raise SystemExit(f"Error: {error}") from None
