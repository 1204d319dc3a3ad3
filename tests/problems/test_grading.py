"""The commands that hand out the course and grade it."""

import csv
import shutil
import subprocess
import sys

import grade
import jupytext
import publish
import pytest
from course import grading
from course.checks import EXERCISES

SOLUTIONS = publish.HERE / "solutions"


def hand_in(folder, exercise, *replacements):
    text = (SOLUTIONS / f"{exercise}.py").read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    (folder / f"{exercise}.py").write_text(text)


def test_one_command_grades_a_folder_whatever_is_in_it(tmp_path):
    folder, table = tmp_path / "student", tmp_path / "marks.csv"
    publish.main([str(folder)])
    assert not (folder / "solutions").exists()
    hand_in(folder, "01_conjugates", ("def huber_conjugate(delta):", "def huber_conjugate(delta)"))
    hand_in(folder, "02_support_functions", ("import numpy as np", "import os; os._exit(3)"))
    (folder / "03_subgradients.ipynb").write_text("{ not a notebook")
    edited = jupytext.read(SOLUTIONS / "04_prox_and_moreau.py")
    edited.cells[1].source += "\n%matplotlib inline\nopen('litter.txt', 'w').close()\ninput()"
    jupytext.write(edited, folder / "04_prox_and_moreau.ipynb")
    (folder / "05_fenchel_duality.py").unlink()
    hand_in(folder, "07_duality_gap", ("depth**2 / u", "depth / u"))
    shutil.rmtree(folder / "course" / "checks")  # the lecturer's checks are the ones that count

    command = [sys.executable, grade.__file__, folder, "--csv", table, "--seed", "0", "--only"]
    run = subprocess.run([*command, *"1234567"], capture_output=True, text=True, cwd=tmp_path)

    assert (run.returncode, run.stderr) == (1, "")
    assert run.stdout.split()[-2:] == ["Total", "7/19"]
    with table.open() as file:
        comments = {row["task"]: row["comment"] for row in csv.DictReader(file)}
    expected = {
        "quadratic_conjugate": "Right",
        "huber_conjugate": "SyntaxError",
        "log_sum_exp_conjugate": "Right",
        "box_support": "ended its own process",
        "l1_subdifferential": "cannot be read",
        "soft_threshold": "Right",
        "denoised": "There is no",
        "capped_portfolio": "Not finished",
        "escaping_point": "The objective there",
    }
    for task, words in expected.items():
        assert words in comments[task]
    assert list(tmp_path.rglob("litter.txt")) == []


def test_an_endless_task_costs_only_the_marks_from_it_on(tmp_path):
    endless = "return z - D.T @ u", "while True:\n        pass"
    hand_in(tmp_path, "05_fenchel_duality", endless)
    first, second = grading.grade(tmp_path, "05_fenchel_duality", seconds=5, seed=0)
    assert first.passed
    assert (second.passed, second.comment) == (
        False,
        "The notebook did not finish within 5 seconds.",
    )


def test_full_marks_exit_with_zero(capsys):
    assert grade.main([str(SOLUTIONS), "--only", "9", "--seed", "0"]) == 0
    assert capsys.readouterr().out.split()[-1] == "2/2"


def test_a_solution_runs_where_it_is(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    command = [sys.executable, SOLUTIONS / "05_fenchel_duality.py"]
    assert subprocess.check_output(command, text=True).count("PASS") == 2


@pytest.mark.parametrize(
    "arguments",
    [
        ["missing"],
        [".", "--only", str(len(EXERCISES) + 1)],
        [".", "--seconds", "0"],
        [".", "--csv", "old.csv"],
    ],
)
def test_bad_arguments_are_refused(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text("last year's marks")
    with pytest.raises(SystemExit, match="2"):
        grade.main(arguments)


def test_a_handout_never_overwrites_a_folder(tmp_path):
    with pytest.raises(SystemExit, match="2"):
        publish.main([str(tmp_path)])
