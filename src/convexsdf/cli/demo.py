"""``convexsdf demo``: a first result on real returns, with no files and no network."""

from . import options


def demo(out: options.Out = None, as_json: options.Json = False) -> None:
    """Fit a smart SDF to 30 Fama-French portfolios, with no download."""
    from ..data.demo import demo_returns
    from ..smart.estimator import SmartSDF
    from .outcome import Outcome

    with Outcome(out, as_json) as outcome:
        outcome.data = data = demo_returns()
        outcome.show(SmartSDF(kappa=0.5).fit(data.returns, factors=data.factors))
