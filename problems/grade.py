"""Grade folders of notebooks, one folder per student, on fresh random instances.

The exit status is 0 if every task passes, and 1 if any fails.
"""

import argparse
import csv
import sys
from pathlib import Path

from course.checks import EXERCISES
from course.grading import grade


def main(arguments: list[str] | None = None) -> int:
    """Print each student's marks, with the reason for each failure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="numbers of exercises")
    parser.add_argument("--seconds", type=float, default=60, help="limit per notebook (60)")
    parser.add_argument("--seed", type=int, help="give everybody the same instances")
    parser.add_argument("--csv", type=Path, help="write a row per student and task to a new file")
    options = parser.parse_args(arguments)

    numbered = dict(enumerate(EXERCISES, 1))
    chosen = sorted(set(options.only or numbered))
    if not set(chosen) <= set(numbered):
        parser.error(f"--only takes numbers from 1 to {len(numbered)}.")
    if not 0 < options.seconds < 1e6 or (options.seed or 0) < 0:
        parser.error("--seconds must be positive and below a million, and --seed not negative.")
    for folder in options.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder.")
    if options.csv and (options.csv.exists() or not options.csv.parent.is_dir()):
        parser.error(f"--csv needs a new file in a folder that exists, not {options.csv}.")

    exercises = [numbered[number] for number in chosen]
    rows = [
        row
        for folder in options.folders
        for row in grade_student(folder, exercises, options.seconds, options.seed)
    ]
    if options.csv:
        with options.csv.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    return 0 if all(row["points"] for row in rows) else 1


def grade_student(folder: Path, exercises: list[str], seconds: float, seed: int | None) -> list:
    """Print the marks of one folder as they come, and return a row per task."""
    print(folder)
    # The leading slash or drive keeps a spreadsheet from reading a folder's name as a formula.
    student, rows = str(folder.resolve()), []
    for exercise in exercises:
        marks = grade(folder, exercise, seconds=seconds, seed=seed)
        print(f"  {exercise:<32} {sum(mark.passed for mark in marks)}/{len(marks)}", flush=True)
        for mark in marks:
            if not mark.passed:
                print(f"      {mark}")
            row = {"folder": student, "exercise": exercise, "task": mark.task}
            rows.append(row | {"points": int(mark.passed), "comment": mark.comment})
    print(f"  {'Total':<32} {sum(row['points'] for row in rows)}/{len(rows)}")
    return rows


if __name__ == "__main__":
    sys.exit(main())
