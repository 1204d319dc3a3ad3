"""Size and power of the shape tests: ``python benchmarks/shape_size.py [size] [power] [more]``.

Each sample gives its statistic and one draw from its own simulated null. The draws of all samples
are pooled into a critical value (the warp-speed method of Giacomini, Politis and White, 2013), so
a sample costs two fits where a full test takes a thousand. Every 80 samples get new strikes, states
and noise; each has its own returns.
"""

import argparse
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from timing import print_table

import convexsdf as cs
from convexsdf.inference.resampling import simulate
from convexsdf.options.shape_refits import Estimates, Refits
from convexsdf.options.shape_tests import hypothesis_at
from convexsdf.options.space import Space

SHAPES = ("decreasing", "convex", "concave")
GARCH = cs.economies.ChristoffersenHestonJacobs()


@dataclass(frozen=True)
class Case:
    """An economy and a sample size.

    The flat and linear SDFs have Black-Scholes prices. The linear one is proportional to
    ``1 - 0.2 z``, with z the standardized return, and is held at 0.1 beyond z = 4.5. With a state,
    volatility varies by 30% across dates, and the test is at its median, or if ``high`` at that of
    its top quartile. Noise moves each price by up to 5% and half a tick. With an overlap, each
    holding period spans that many later dates.
    """

    sdf: str
    dates: int
    state: bool = False
    noisy: bool = False
    overlap: int = 0
    high: bool = False

    def chains(self, rng: np.random.Generator) -> cs.OptionPanel:
        """Strikes, prices and states."""
        if self.sdf == "GARCH":
            return cs.OptionPanel(GARCH.sample(self.dates, random_state=rng))
        economy = cs.economies.BlackScholes(volatility_spread=0.3 * self.state)
        frame = economy.sample(self.dates, jitter=1.0, random_state=rng)
        if self.overlap:
            frame["expiry"] = frame["date"] + self.overlap + 1
        if self.noisy:
            relative, ticks = rng.uniform(-1, 1, (2, len(frame)))
            frame["price"] = np.abs(frame["price"] * (1 + 0.05 * relative) + 2.5e-5 * ticks)
        return cs.OptionPanel(frame)

    def returns(self, volatility: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Physical returns: GARCH ones, lognormal ones, or by rejection those weighted by 1 / M."""
        if self.sdf == "GARCH":
            sample = GARCH.sample(self.dates, options=2, random_state=rng)
            return sample["gross_return"].to_numpy()[::2]
        deviations = volatility / 12**0.5
        if self.sdf == "Flat":
            window = np.ones(self.overlap + 1) / (self.overlap + 1) ** 0.5
            shocks = np.convolve(rng.standard_normal(self.dates + self.overlap), window, "valid")
            return np.exp(deviations * shocks - deviations**2 / 2)
        returns, waiting = np.empty(self.dates), np.arange(self.dates)
        while len(waiting):
            own = deviations[waiting]
            returns[waiting] = np.exp(own * rng.standard_normal(len(own)) - own**2 / 2)
            sdf = np.maximum(1 - 0.2 * (returns[waiting] - 1) / own, 0.1)
            waiting = waiting[rng.random(len(own)) > 0.1 / sdf]
        return returns


def statistics(case: Case, rng: np.random.Generator, samples: int) -> np.ndarray:
    """By sample and shape: the statistic, and a draw from the simulated and asymptotic nulls."""
    panel = case.chains(rng)
    shared = Refits.of(panel, Space.of(panel, ["volatility"] * case.state, None, None))
    volatility = panel.states["volatility"].to_numpy() if case.state else np.full(case.dates, 0.2)
    where = {"volatility": np.quantile(volatility, 0.875)} if case.high else None
    hypotheses = [hypothesis_at(shared, shape, where, None) for shape in SHAPES]
    state, fits = hypotheses[0].state[None], {1: [], 2: []}
    for _ in range(samples):
        refits = replace(shared, returns=case.returns(volatility, rng))
        for order, found in fits.items():
            (fit,) = refits.observed(order, state)
            mean, covariance = 0 * fit.coefficients[0], fit.covariances[0]
            normal = rng.multivariate_normal(mean, covariance, 1, check_valid="ignore")
            found += [
                fit,
                *refits.simulated(order, state, rng, 1),
                fit._replace(coefficients=normal),
            ]
    columns = []
    for item in hypotheses:
        stacked = Estimates(*map(np.concatenate, zip(*fits[item.order], strict=True)))
        columns.append(item.statistics(stacked, np.zeros(3 * samples, int)).reshape(-1, 3))
    return np.stack(columns, axis=1)


def rejections(case: Case, samples: int, n_jobs: int) -> dict[str, object]:
    """Percent rejected at nominal 5%: by the default test and, in brackets, the asymptotic one."""
    seed = [case.dates, case.state, case.noisy, case.overlap, len(case.sdf)]
    chunks = simulate(
        partial(statistics, case), samples, chunk=80, random_state=seed, n_jobs=n_jobs
    )
    found = np.concatenate(chunks)
    critical = np.quantile(found[:, :, 1:], 0.95, axis=0)
    rates = 100 * (found[:, :, :1] > critical).mean(axis=0)
    labels = {
        "SDF": case.sdf,
        "Dates": f"{case.dates:,}" + f", overlap {case.overlap}" * bool(case.overlap),
        "State": "high" if case.high else "median" if case.state else "none",
        "Quotes": "noisy" if case.noisy else "exact",
    }
    cells = (f"{ours:.1f} ({theirs:.1f})" for ours, theirs in rates)
    return labels | dict(zip(map(str.capitalize, SHAPES), cells, strict=True))


STUDIES = {
    "size": [
        Case(sdf, dates, state, noisy)
        for dates in (276, 1000)
        for sdf in ("Flat", "Linear")
        for state in (False, True)
        for noisy in (False, True)
    ],
    "power": [Case("GARCH", dates) for dates in (276, 1000, 5000)],
    "more": [
        Case("Flat", 60),
        Case("Flat", 1000, overlap=4),
        *(Case("Linear", dates, state=True, high=True) for dates in (276, 1000)),
    ],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help=", ".join(STUDIES))
    parser.add_argument("--samples", type=int, default=4000)
    parser.add_argument("--n-jobs", type=int, default=1)
    arguments = parser.parse_args()
    cases = [case for name in arguments.studies or STUDIES for case in STUDIES[name]]
    print_table([rejections(case, arguments.samples, arguments.n_jobs) for case in cases])
