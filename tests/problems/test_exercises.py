"""Every solution runs and passes; every check rejects the blank exercise and plausible mistakes."""

import functools
import re
import tomllib
from pathlib import Path

import jupytext
import matplotlib
import publish
import pytest
from course import notebook
from course.cells import code_cells, run_cells
from course.checks import EXERCISES, TASKS
from matplotlib import pyplot

PROBLEMS = publish.HERE
MISTAKES = tomllib.loads(Path(__file__).with_name("mistakes.toml").read_text())
every_exercise = pytest.mark.parametrize("exercise", EXERCISES)


@pytest.fixture(autouse=True)
def repeatable(monkeypatch):
    matplotlib.use("agg")
    monkeypatch.setattr(pyplot, "show", lambda: None)
    monkeypatch.setattr("course.tasks.secrets.randbelow", lambda limit: 0)
    yield
    pyplot.close("all")


@functools.cache
def answer_cells(exercise):
    return code_cells(PROBLEMS / "solutions" / f"{exercise}.py", skip=["check", "picture"])


def answer(name, right="", wrong=""):
    """The solution of a task, with some of its text replaced."""
    cells = answer_cells(TASKS[name].exercise)
    (own,) = [cell for cell in cells if f"def {name}(" in cell]
    assert right in own
    names, errors = run_cells([*cells, own.replace(right, wrong)])
    assert errors == []
    return names[name]


@every_exercise
def test_the_solution_runs_passes_and_draws(exercise, capsys):
    assert run_cells(code_cells(PROBLEMS / "solutions" / f"{exercise}.py"))[1] == []
    passes = [f"PASS  {task.name}: Right on every random instance." for task in EXERCISES[exercise]]
    assert capsys.readouterr().out.splitlines() == passes
    pictures = [axes for number in pyplot.get_fignums() for axes in pyplot.figure(number).axes]
    assert pictures
    for axes in pictures:
        assert all([axes.get_xlabel(), axes.get_ylabel(), axes.has_data()])
        assert "finish the tasks" not in axes.get_title()


@every_exercise
def test_the_blank_exercise_runs_and_fails_every_check(exercise, capsys):
    assert run_cells(code_cells(PROBLEMS / f"{exercise}.py"))[1] == []
    verdicts = re.findall(r"FAIL  (\w+): Not finished", capsys.readouterr().out)
    assert verdicts == [task.name for task in EXERCISES[exercise]]
    assert "finish the tasks" in pyplot.gcf().axes[0].get_title()


@pytest.mark.parametrize("name", TASKS)
def test_plausible_mistakes_are_explained(name):
    assert MISTAKES[name]
    for right, wrong, feedback in MISTAKES[name]:
        mark = TASKS[name].mark(answer(name, right, wrong))
        assert not mark.passed
        assert feedback in mark.comment


@pytest.mark.parametrize(
    ("name", "ours", "theirs"),
    [
        ("l1_subdifferential", "x @ y == np.abs(x).sum()", "y[x != 0] == np.sign(x[x != 0])"),
        (
            "capped_portfolio",
            "cs.penalties.Quadratic(covariance).sublevel(cap)",
            "cs.Set(lambda x: [cp.quad_form(x, covariance) <= 2 * cap])",
        ),
        ("escaping_point", "depth**2 / u", "1e3 / u"),
        ("good_enough_multiplier", "(4 * epsilon)", "epsilon"),
        ("unattained_problem", "cp.inv_pos(x[0])", "cp.exp(-x[0])"),
        ("arbitrage", "payoffs.T @ q - prices", "7 * (payoffs.T @ q - prices)"),
        ("numerical_bootstrap", "n**-0.25", "np.log(n) / n**0.5"),
    ],
)
def test_other_right_answers_pass(name, ours, theirs):
    mark = TASKS[name].mark(answer(name, ours, theirs))
    assert mark.passed, mark


@pytest.mark.parametrize("name", TASKS)
def test_a_forgotten_return_fails(name):
    assert not TASKS[name].mark(lambda *arguments: None).passed


def test_instances_are_fresh_unless_seeded(monkeypatch):
    monkeypatch.undo()
    seen = []
    for seed in (None, None, 5, 5):
        TASKS["soft_threshold"].mark(lambda z, step: seen.append(step), seed)
    assert seen[0] != seen[1]
    assert seen[2] == seen[3]


def test_check_wants_the_function_of_a_task():
    with pytest.raises(ValueError, match="function itself"):
        notebook.check(3.0)


def test_the_exercises_are_made_from_the_solutions():
    written = {path.name: path.read_text() for path in PROBLEMS.glob("[0-9]*.py")}
    assert written == publish.exercises(), "Run python problems/publish.py --refresh"
    assert sorted(written) == [f"{exercise}.py" for exercise in EXERCISES]


@every_exercise
def test_an_exercise_is_a_notebook_with_hints_and_no_solution(exercise):
    cells = jupytext.read(PROBLEMS / f"{exercise}.py").cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert text.startswith(f"# {int(exercise[:2])}. ")
    assert text.count("## Task") == text.count("<summary>Hint") == len(EXERCISES[exercise])
    assert "Worked solution" not in text
    assert f"({exercise}.py)" in (PROBLEMS / "README.md").read_text()


def test_an_answer_that_cannot_be_blanked_is_refused():
    with pytest.raises(ValueError, match="one assignment"):
        publish.as_exercise("# %%\nf(\n    3 * x,  # solution\n)\n")
