import pickle
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy.optimize import linprog, nnls
from scipy.sparse.linalg import aslinearoperator

import convexsdf as cs
from convexsdf import penalties, sets

RIDGE = penalties.Ridge()
FUNCTIONS = [
    penalties.Lasso(),
    penalties.PNorm(3),
    penalties.Huber(0.5),
    penalties.FusedLasso(0.2),
    cs.Function(cp.log_sum_exp),
    cs.Function(lambda x: cp.sum_largest(cp.abs(x), 2)),
    cs.Function(lambda x: -cp.sum(cp.log(x + 1))),
    cs.Function(lambda x: cp.sum(cp.power(cp.abs(x), 1.3, approx=False))),
    cs.Function(lambda x: cp.sigma_max(cp.vstack([x, x[::-1] + 1]))),
    cs.Function(cp.norm2).envelope(),
]
SETS = [  # each holds the small offsets below in its interior
    sets.Ball(1.0, "l1"),
    sets.Ball(0.8),
    sets.Box(-0.5, np.inf),
    cs.Set(lambda x: [cp.sum(cp.exp(x)) <= x.size + 1]),
    cs.Set(lambda x: [cp.diff(x) >= -0.5, cp.sum(x) <= 1]),
]


def random_problem(seed):
    """Three to five terms, with the function, matrix and offset of each."""
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 7)
    parts = {
        "loss": (RIDGE, rng.standard_normal((size + 3, size)), 2 * rng.standard_normal(size + 3))
    }
    for place in range(rng.integers(2, 5)):
        pool = SETS if rng.random() < 0.4 else FUNCTIONS
        term = pool[rng.integers(len(pool))]
        function = term.indicator() if pool is SETS else rng.uniform(0.1, 2) * term
        matrix = rng.standard_normal((rng.integers(2, 6), size)) if rng.random() < 0.7 else None
        offset = rng.uniform(-0.1, 0.1, size if matrix is None else len(matrix))
        parts[f"term{place}"] = function, matrix, offset
    terms = {name: function.compose(A, b) for name, (function, A, b) in parts.items()}
    return cs.FenchelProblem(size, **terms), parts


@pytest.mark.parametrize("seed", range(30))
def test_random_compositions_have_equal_values_and_optimal_multipliers(seed):
    problem, parts = random_problem(seed)
    solution = problem.solve().certified()
    assert problem.primal().solve(cp.CLARABEL) == pytest.approx(solution.value, rel=1e-5)
    assert problem.dual().solve(cp.CLARABEL) == pytest.approx(solution.value, rel=1e-5)
    balance = 0
    for name, (function, A, b) in parts.items():
        A = np.eye(problem.size) if A is None else A
        image, y = A @ solution.x + b, solution.multipliers[name]
        assert_allclose(function.prox(image + y), image, atol=1e-3)  # y is a subgradient there
        balance += A.T @ y
    assert_allclose(balance, 0, atol=1e-6)


@pytest.mark.parametrize("solver", ["auto", "clarabel", "scs"])
@pytest.mark.parametrize("wrap", [np.array, sp.csr_array, aslinearoperator])
def test_non_negative_least_squares_matches_scipy(solver, wrap, rng):
    X, y = rng.standard_normal((20, 6)), rng.standard_normal(20)
    problem = cs.FenchelProblem(6, loss=RIDGE.compose(wrap(X), -y), sign=sets.NonNegative())
    solution = problem.solve(solver=solver).certified()
    assert_allclose(solution.x, nnls(X, y)[0], atol=1e-7)
    assert solution.certificate.evidence == "bracket"


def test_linear_program_matches_highs(rng):
    A, b, c = rng.standard_normal((12, 4)), rng.uniform(1, 2, 12), rng.standard_normal(4)
    problem = cs.FenchelProblem(4, cost=penalties.Linear(c), rows=sets.Polyhedron(A, b))
    solution, expected = problem.solve().certified(), linprog(c, A, b, bounds=(None, None))
    assert solution.value == pytest.approx(expected.fun)
    assert_allclose(solution.multipliers["rows"], -expected.ineqlin.marginals, atol=1e-7)


@pytest.mark.parametrize("y_scale", [1e-6, 1e6])
@pytest.mark.parametrize("x_scale", [1e-6, 1, 1e6])
def test_units_do_not_matter(x_scale, y_scale, rng):
    X, y = rng.standard_normal((20, 6)), rng.standard_normal(20)

    def solve(x_scale, y_scale):
        problem = cs.FenchelProblem(
            6,
            loss=RIDGE.compose(X * x_scale, -y * y_scale),
            penalty=x_scale * y_scale * cs.Function(cp.norm2),
            box=sets.Box(-0.1 * y_scale / x_scale, np.inf),
        )
        return problem.solve().certified().x * x_scale / y_scale

    assert_allclose(solve(x_scale, y_scale), solve(1, 1), atol=1e-5)


@pytest.mark.parametrize(
    "terms",
    [
        {"size": cs.Function(cp.norm1), "ball": sets.Ball()},
        {"distance": RIDGE.compose(None, -1.0), "ball": cs.Set(lambda x: [cp.norm2(x) <= 5])},
        {"feasible": sets.Simplex()},
        {"fit": RIDGE.compose([[1, 2, 3], [0, 1, 1]], [1, 1])},
        {"size": cs.Function(cp.norm2), "cone": sets.Polyhedron([[1, 1, 1], [1, -1, 0]])},
    ],
)
def test_a_value_of_zero_can_be_certified(terms):
    solution = cs.FenchelProblem(3, **terms).solve(solver="clarabel").certified()
    assert solution.value == pytest.approx(0, abs=1e-10)


@pytest.mark.parametrize("seed", range(8))
def test_perturbed_pairs_fail_and_no_bracket_is_false(seed):
    problem, _ = random_problem(seed)
    solution, rng = problem.solve(), np.random.default_rng(seed)
    assert problem.certify(solution.x, solution.multipliers).status == "optimal"
    noisy = {
        name: y + 1e-2 * rng.standard_normal(len(y)) for name, y in solution.multipliers.items()
    }
    moved = solution.x + 1e-2 * rng.standard_normal(problem.size)
    for certificate in (
        problem.certify(moved, solution.multipliers),
        problem.certify(solution.x, noisy),
    ):
        assert certificate.status == "inaccurate"
        if certificate.evidence == "bracket":
            assert (
                certificate.dual_value - 1e-7 <= solution.value <= certificate.primal_value + 1e-7
            )


def test_a_truncated_fit_fails_although_its_residual_is_tiny(rng):
    X = np.vander(np.linspace(-9, -3, 80), 11)
    X /= np.linalg.norm(X, axis=0)
    y = np.sin(np.arange(80) / 5) + 0.01 * rng.standard_normal(80)
    problem = cs.FenchelProblem(11, loss=RIDGE.compose(X, -y))
    truncated = np.linalg.lstsq(X, y, rcond=1e-9)[0]
    residual = X @ truncated - y
    assert np.abs(X.T @ residual).max() < 1e-8 * np.linalg.norm(residual)
    assert problem.certify(truncated, {"loss": residual}).status == "inaccurate"


def test_path_equals_separate_solves(rng):
    X, y = rng.standard_normal((15, 4)), rng.standard_normal(15)
    top = cs.Function(lambda x: cp.sum_largest(cp.abs(x), 2))
    problem = cs.FenchelProblem(4, loss=RIDGE.compose(X, -y), penalty=top, ball=sets.Ball(0.3))
    values = [2.0, 0.5, 0.1]
    for value, solution in zip(values, problem.path("penalty", weights=values), strict=True):
        assert_allclose(
            solution.certified().x, problem.replace(penalty=value * top).solve().x, atol=1e-5
        )
    for value, solution in zip(values, problem.path("ball", radii=values), strict=True):
        expected = problem.replace(ball=sets.Ball(0.3 * value)).solve().x
        assert_allclose(solution.certified().x, expected, atol=1e-5)


def test_cvxpy_problems_name_their_variables(rng):
    problem = cs.FenchelProblem(3, loss=RIDGE.compose(None, [-2, 0.5, 3]), l1=penalties.Lasso())
    primal, dual = problem.primal(), problem.dual()
    assert isinstance(primal.objective, cp.Minimize)
    assert isinstance(dual.objective, cp.Maximize)
    assert primal.solve(cp.CLARABEL) == pytest.approx(dual.solve(cp.CLARABEL))
    assert_allclose(primal.var_dict["x"].value, [1, 0, -2], atol=1e-6)
    assert_allclose(dual.var_dict["l1"].value, [1, -0.5, -1], atol=1e-6)


def test_a_problem_with_lambdas_pickles_and_serves_several_threads():
    problem, _ = random_problem(3)
    expected = problem.solve().value
    assert pickle.loads(pickle.dumps(problem)).solve().value == expected
    with ThreadPoolExecutor(2) as pool:
        assert [s.value for s in pool.map(lambda _: problem.solve(), range(6))] == [expected] * 6


@pytest.mark.parametrize("varied", ["weights", "radii"])
@pytest.mark.parametrize("term", [cs.penalties.Lasso(), cs.sets.Box(-0.2, 0.5)], ids=repr)
def test_a_path_on_the_dual_active_set_matches_the_conic_route(term, varied):
    rng = np.random.default_rng(0)
    distance = cs.penalties.Ridge([1, 2, 3, 4]).compose(None, rng.standard_normal(4))
    problem = cs.FenchelProblem(4, distance=distance, rows=term.compose(rng.normal(size=(6, 4))))
    fast, conic = (
        [s.certified().x for s in problem.path("rows", **{varied: [2, 0.5, 0.1]}, solver=solver)]
        for solver in ("dual_active_set", "clarabel")
    )
    np.testing.assert_allclose(fast, conic, atol=1e-6)
