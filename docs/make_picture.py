"""Draw the README's picture from simulated data: ``python docs/make_picture.py``."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import convexsdf as cs
from convexsdf.reporting.drawing import BLUE, GREY, ORANGE


def smart_frontier(axes):
    """Sixty assets on 120 dates, which hold an arbitrage that only pricing errors can absorb."""
    rng = np.random.default_rng(0)
    market = rng.normal(0.006, 0.045, 120)
    returns = market[:, None] + rng.normal(0, 0.004, 60) + rng.normal(0, 0.025, (120, 60))
    for dispersion, name, style in (("kl", "Kullback-Leibler", BLUE), (2, "Variance", ORANGE)):
        path = cs.SmartSDF(dispersion=dispersion).path(returns, factors=market, kappas=80)
        dashes = "-" if dispersion == "kl" else "--"
        axes.plot(path.table["tau"], path.table["dispersion"], dashes, color=style, label=name)
    axes.axvspan(0, path.tau_min, color=GREY, alpha=0.2, linewidth=0, label="No SDF exists")
    axes.set(xlim=0, ylim=0, ylabel="Least dispersion of the SDF")
    axes.set(xlabel="Pricing error allowed (monthly Sharpe ratio)", title="Smart SDFs")


def kernel_curve(axes):
    """The U-shaped SDF of a GARCH economy, learned from 5,000 option chains."""
    economy = cs.economies.ChristoffersenHestonJacobs()
    fit = cs.KernelSDF().fit(economy.sample(5000, random_state=0))
    returns = np.linspace(*economy.quantiles([0.01, 0.99]), 100)
    bands, percent = fit.bands(returns), 100 * (returns - 1)
    axes.plot(percent, fit.curve(returns), color=BLUE, label="Estimate, with 95% band")
    axes.fill_between(percent, bands["lower"], bands["upper"], color=BLUE, alpha=0.2, linewidth=0)
    axes.plot(percent, economy.sdf(returns), "--", color=ORANGE, label="Truth")
    axes.set(xlabel="Monthly return (%)", ylabel="SDF", title="The kernel SDF, from options")


if __name__ == "__main__":
    figure = Figure((9, 3.2), layout="constrained")
    for axes, draw in zip(figure.subplots(1, 2), (smart_frontier, kernel_curve), strict=True):
        draw(axes)
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(Path(__file__).with_name("picture.png"), dpi=130)
