"""Time the kernel SDF: ``python benchmarks/kernel_sdf.py [paper] [daily] [shapes] [features]``."""

import resource
import sys
import time

import numpy as np
import pandas as pd
from timing import print_table, seconds

import convexsdf as cs

ECONOMY = cs.economies.BlackScholes(volatility_spread=0.3)


def sample(dates: int, options: int) -> pd.DataFrame:
    """A panel in which no two dates share a strike."""
    frame = ECONOMY.sample(dates, options=options, jitter=1.0, random_state=0)
    return frame.assign(half_spread=0.03 * frame["price"] + 2e-5, skew=np.log(frame["price"]))


def all_pairs_gram(panel: cs.OptionPanel, length: float) -> np.ndarray:
    """The Gram matrix from every pair of options, a date at a time and using its symmetry."""
    x, dates = (panel.moneyness - 1) / length, len(panel)
    a = panel.weights * (panel.payoffs(panel.gross_returns[panel.owner]) - panel.prices) / length**2
    gram = np.zeros((dates, dates))
    for t in range(dates):
        first, last = panel.starts[t : t + 2]
        r = np.abs(x[first:last, None] - x[first:])
        row = a[first:last] @ ((r * (r - 5) + 3) * np.exp(-r)) * a[first:] / 3
        gram[t, t:] = gram[t:, t] = np.add.reduceat(row, panel.starts[t:-1] - first)
    b = (panel.gross_returns - 1) / length
    c = panel.total(-a * x * (3 - np.abs(x)) * np.exp(-np.abs(x)) / 3)
    state = panel.states["volatility"].to_numpy()
    d = np.abs(state[:, None] - state) / state.std()
    hedges = np.outer(b, b) / 3 + np.outer(b, c) + np.outer(c, b)
    return (gram + hedges) * (1 + d + d * d / 3) * np.exp(-d)


def paper() -> None:
    """A validated fit at the paper's size, against only the Gram matrix from all pairs."""
    frame, model = sample(276, 87), cs.KernelSDF(states=["volatility"])
    fit, panel = model.fit(frame), cs.OptionPanel(frame)
    gram = all_pairs_gram(panel, fit.length_scale_)
    np.testing.assert_allclose(gram @ fit.sdf_ / (276 * fit.penalty_), fit.returns_, atol=1e-10)
    ours = seconds(lambda: model.fit(panel))
    theirs = seconds(lambda: all_pairs_gram(panel, fit.length_scale_), budget=4)
    print_table([{"Validated fit, s": ours, "All pairs, s": theirs, "Ratio": theirs / ours}])


def daily() -> None:
    """A validated fit to 5,000 dates of 200 options, against one Cholesky factorization."""
    frame, model = sample(5000, 200), cs.KernelSDF(states=["volatility"])
    ours = seconds(lambda: cs.KernelSDF(**model.get_params()).fit(frame), budget=10, most=4)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # kilobytes on Linux
    from scipy.linalg import cholesky

    matrix = np.asfortranarray(np.eye(5000) + 1e-4)
    floor = seconds(lambda: cholesky(matrix, lower=True, check_finite=False), budget=3)
    row = {"Validated fit, s": ours, "Cholesky, s": floor, "Ratio": ours / floor}
    print_table([{**row, "Peak memory of the process, GB": peak}])


def shapes() -> None:
    """A shape test with 999 simulated refits, against as many full fits and their errors."""
    rows = []
    for dates, options in ((276, 87), (1000, 31)):
        panel, grid = cs.OptionPanel(sample(dates, options)), np.linspace(0.9, 1.1, 25)
        model = cs.KernelSDF(states=["volatility"], shrinkage=3 / dates)
        ours = seconds(lambda m=model, p=panel: m.fit(p).test_shape("convex"), budget=2)
        one = seconds(lambda m=model, p=panel, g=grid: m.fit(p).bands(g, derivative=2), most=5)
        row = {"Dates": dates, "Shape test, s": ours, "1,000 full fits (from one), s": 1000 * one}
        rows.append(row | {"Ratio": 1000 * one / ours})
    print_table(rows)


def features() -> None:
    """Every feature, at the paper's size and on 2,000 dates."""
    state, grid = {"states": ["volatility"]}, np.linspace(0.85, 1.15, 100)
    light = {**state, "shrinkage": 0.01}
    models = {
        "Validated, no state": {},
        "Validated, one state": state,
        "Validated, KL": {**state, "dispersion": "kl"},
        "Decreasing": {**light, "shape": "decreasing"},
        "Convex": {**light, "shape": "convex"},
        "Costs": {**light, "costs": 1.0},
        "One feature": {**light, "features": ["skew"]},
    }
    rows: dict[str, dict[str, float]] = {}
    for dates, options in ((276, 87), (2000, 30)):
        panel = cs.OptionPanel(sample(dates, options))
        fit = cs.KernelSDF(**light).fit(panel)
        runs = {name: (cs.KernelSDF(**model).fit, panel) for name, model in models.items()}
        runs |= {"Curve": (fit.curve, grid), "Curves of all dates": (fit.curves, grid)}
        runs |= {"Bands": (fit.bands, grid), "Holdings": (fit.holdings, None)}
        runs |= {"Predict": (fit.predict, panel), "Moments": (fit.moments, 3)}
        noise = np.random.default_rng(0).uniform(0.9, 1.1, len(panel.prices))
        noisy = cs.OptionPanel(panel.frame.assign(price=noise * panel.prices))
        runs |= {"Repair": (cs.OptionPanel.repaired, noisy), "Study": (cs.OptionStudy.of, fit)}
        for name, (run, argument) in runs.items():
            start = time.perf_counter()
            run(argument)
            rows.setdefault(name, {})[f"{dates} x {options}, s"] = time.perf_counter() - start
    print_table([{"Task": name, **times} for name, times in rows.items()])


if __name__ == "__main__":
    for name in sys.argv[1:] or ["paper", "daily", "shapes", "features"]:
        {"paper": paper, "daily": daily, "shapes": shapes, "features": features}[name]()
