import pickle

import joblib
import numpy as np
import pytest
from scipy.optimize import nnls

import convexsdf as cs
from convexsdf.options.functionals import inner

GARCH = cs.economies.ChristoffersenHestonJacobs()
SHAPES = {"decreasing": (1, 1), "convex": (2, -1), "concave": (2, 1)}


@pytest.fixture(scope="module")
def smile():
    return cs.KernelSDF(shrinkage=1.0).fit(GARCH.sample(1000, random_state=1))


@pytest.fixture(scope="module")
def fit(ragged):
    return cs.KernelSDF(states=["volatility"], shrinkage=1.0).fit(ragged(80, 21))


def dense_test(fit, shape, grid, state):
    """The estimate, its errors and the statistic from all T dates, with no basis."""
    training, (order, sign) = fit._fitted.training, SHAPES[shape]
    space, dates, excess = training.space, training.dates, fit.panel_.gross_returns - 1
    gram, count = inner(dates, dates), len(dates)
    centre = np.eye(count) - 1 / count
    mean = np.trace(centre @ gram) / count
    if order == 2:
        slopes = np.outer(excess, excess) * (1 + dates.states @ dates.states.T) / excess.var()
        gram += 1e4 * mean * slopes
    system = centre @ gram @ centre + 3 * mean * np.eye(count)
    sdf = 1 - np.linalg.solve(system, centre @ gram.sum(axis=1))
    sections = inner(dates, space.at(grid, order, space.states.named(state)))
    scores = centre @ (sdf[:, None] * np.linalg.solve(system, centre @ sections))
    estimate, errors = sdf @ sections / (3 * mean), np.linalg.norm(scores, axis=0)
    root = np.linalg.cholesky(np.corrcoef(scores.T) + 1e-8 * np.eye(len(grid)))
    target = np.linalg.solve(root, -sign * estimate / errors)
    return -estimate, errors, target @ target - nnls(root.T, target)[1] ** 2


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("state", [{}, {"level": 0.5}])
def test_the_small_basis_gives_the_full_fits_statistic(shape, state, rng):
    frame = GARCH.sample(300, options=101, random_state=3)
    frame["level"] = rng.normal(size=300).repeat(101)
    fit = cs.KernelSDF(states=list(state), shrinkage=1.0).fit(frame)
    test = fit.test_shape(shape, state=state, n_draws=2)
    estimate, errors, statistic = dense_test(fit, shape, test.table.index.to_numpy(), state)
    assert np.abs((test.table["estimate"] - estimate) / errors).max() < 0.3
    np.testing.assert_allclose(test.table["std_error"], errors, rtol=0.1)
    assert test.statistic == pytest.approx(statistic, rel=0.1, abs=0.2)
    assert test.statistic == pytest.approx(2 * test.certificate.primal_value, abs=1e-6)


def test_a_u_shape_is_convex_and_nothing_else(smile):
    tests = {shape: smile.test_shape(shape, n_draws=199, random_state=0) for shape in SHAPES}
    assert [test.rejected for test in tests.values()] == [True, False, True]
    concave = tests["concave"]
    assert concave.pvalue == (1 + (concave.draws >= concave.statistic).sum()) / 200
    assert concave.critical_value == np.sort(concave.draws)[-10]
    assert concave.table["nearest"].max() <= 0 < concave.table["estimate"].max()


@pytest.mark.parametrize("shape", SHAPES)
def test_the_grid_hardly_matters(smile, fit, shape):
    """Neither to the statistic nor to its null draws, which share their seed."""
    for model in (smile, fit):
        ends = model.test_shape(shape, n_draws=2).table.index[[0, -1]]
        coarse, fine = (
            model.test_shape(shape, returns=np.linspace(*ends, count), n_draws=45, random_state=0)
            for count in (25, 400)
        )
        assert fine.statistic == pytest.approx(coarse.statistic, rel=0.01, abs=0.01)
        assert fine.draws == pytest.approx(coarse.draws, rel=0.01, abs=0.01)


def test_a_grid_is_filled_in_and_keeps_its_own_returns(smile):
    grid = smile.test_shape("convex", returns=[1.1, 0.9, 0.93, 0.9], n_draws=2).table.index
    assert {0.9, 0.93, 1.1} <= set(grid)
    assert 0 < np.diff(grid).min() <= np.diff(grid).max() <= 0.2 / 96
    assert len(smile.test_shape("convex", returns=[1.0], n_draws=2).table) == 1


@pytest.mark.parametrize("overlap", [0, 3])
def test_the_simulated_null_is_that_of_fresh_samples(overlap):
    """With a flat SDF, new samples' statistics exceed the simulated quantiles as they should."""
    frame = cs.economies.BlackScholes(drift=0.0).sample(120, options=21)
    frame["expiry"] = frame["date"] + overlap + 1
    deviation, rng, found = 0.2 / 12**0.5, np.random.default_rng(0), []
    for _ in range(60):
        shocks = np.convolve(rng.normal(size=120 + overlap), np.ones(overlap + 1), "valid")
        returns = np.exp(deviation * shocks / (overlap + 1) ** 0.5 - deviation**2 / 2)
        fit = cs.KernelSDF(shrinkage=1.0).fit(frame.assign(gross_return=returns.repeat(21)))
        found.append(fit.test_shape("decreasing", n_draws=2).statistic)
    draws = fit.test_shape("decreasing", random_state=0).draws
    shares = np.mean(np.array(found)[:, None] > np.quantile(draws, [0.5, 0.9]), axis=0)
    assert (np.abs(shares - [0.5, 0.1]) < [0.17, 0.1]).all()


def test_in_a_long_sample_both_nulls_agree():
    fit = cs.KernelSDF(shrinkage=1.0).fit(
        cs.economies.BlackScholes(drift=0.0).sample(3000, random_state=0)
    )
    ours, theirs = (
        fit.test_shape("decreasing", null=null, random_state=0)
        for null in ("simulated", "asymptotic")
    )
    assert ours.statistic == pytest.approx(theirs.statistic, abs=1e-6)
    assert ours.critical_value == pytest.approx(theirs.critical_value, rel=0.2)
    assert ours.pvalue == pytest.approx(theirs.pvalue, abs=0.06)


def test_neither_workers_nor_units_nor_the_fits_options_matter(fit):
    options = {"n_draws": 250, "random_state": 1}
    first = fit.test_shape("convex", state={"volatility": 0.25}, **options)
    frame = fit.panel_.frame.assign(volatility=lambda f: 100 * f["volatility"])
    other = cs.KernelSDF(states=["volatility"], shrinkage=0.1, dispersion="kl").fit(frame)
    with joblib.parallel_config("threading"):
        second = other.test_shape("convex", state={"volatility": 25}, n_jobs=2, **options)
    np.testing.assert_allclose(second.draws, first.draws, rtol=1e-5, atol=1e-6)
    assert pickle.loads(pickle.dumps(second)).state == {"volatility": 25}


def test_the_study(fit):
    study = fit.shape_study(grids=5, points=60, n_draws=99, random_state=2)
    assert study.table.loc["convex"].index.tolist() == ["low", "low-mid", "mid-high", "high"]
    states = np.sort(fit.panel_.states["volatility"]).reshape(4, -1)
    np.testing.assert_allclose(study.table.loc["convex", "state"], np.median(states, axis=1))
    np.testing.assert_allclose(study.table["not_rejected"], (study.pvalues > 0.05).mean())
    for shape in SHAPES:
        alone = fit.test_shape(shape, n_draws=99, random_state=2)
        assert study.tests[shape].pvalue == alone.pvalue
        row = study.table.loc[shape, "high"]
        there = fit.test_shape(shape, state={"volatility": row["state"]}, n_draws=2)
        assert row["statistic"] == pytest.approx(there.statistic, rel=0.15, abs=0.1)


def test_an_asymptotic_study_without_states(smile):
    study = smile.shape_study(grids=2, points=20, null="asymptotic", n_draws=200, random_state=0)
    assert study.table["not_rejected"].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.test_shape("rising"), "shape must be one of"),
        (lambda fit: fit.test_shape("convex", state={"vix": 1}), "volatility"),
        (lambda fit: fit.test_shape("convex", state={"volatility": 20}), "those units"),
        (lambda fit: fit.test_shape("convex", state={"volatility": [0.1, 0.2]}), "one value"),
        (lambda fit: fit.test_shape("convex", returns=[0.9, 11]), "beyond the strikes"),
        (lambda fit: fit.test_shape("convex", returns=np.ones(1001)), "at most 1,000"),
        (lambda fit: fit.test_shape("convex", null="exact"), "null must be"),
        (lambda fit: fit.test_shape("convex", n_draws=0), "n_draws"),
        (lambda fit: fit.test_shape("convex", random_state=-1), "random_state"),
        (lambda fit: fit.shape_study(by="credit"), "by must be"),
        (lambda fit: fit.shape_study(grids=0), "grids must be"),
        (lambda fit: fit.refit(features=["skew"]).test_shape("convex"), "without them"),
        (lambda fit: fit.refit().fit(fit.panel_.select(slice(9))).shape_study(), "needs 22 dates"),
    ],
)
def test_bad_input(fit, call, message):
    with pytest.raises(cs.InputError, match=message):
        call(fit)
