"""Make the exercises from the worked solutions, which hold the only copy of each statement.

A line that ends in "# solution" keeps its left-hand side and gets a todo(). A text cell with the
tag "solution" is dropped.
"""

import argparse
import re
import shutil
from pathlib import Path

HERE = Path(__file__).resolve().parent

# After "return", "name = " or "keyword=", up to the comma of a keyword argument.
ANSWER = re.compile(r"^( *(?:return |[\w, ]+ = |\w+=)).*?(,?)  # solution$", re.MULTILINE)
SOLUTION_TAG = re.compile(r'# %%.*tags=.*"solution"')
IMPORT = "from course.notebook import check, picture"


def as_exercise(solution: str) -> str:
    """The text of a solution with its answers taken out."""
    cells = re.split(r"^(?=# %%)", solution, flags=re.MULTILINE)
    text = "".join(cell for cell in cells if not SOLUTION_TAG.match(cell))
    text = ANSWER.sub(r"\1todo()\2", text).replace(IMPORT, f"{IMPORT}, todo")
    if leak := re.search(r"^.*# solution.*$", text, re.MULTILINE):
        raise ValueError(f"An answer must be one assignment, keyword or return: {leak[0].strip()}")
    return text.rstrip() + "\n"


def exercises() -> dict[str, str]:
    """The text of every exercise, by file name."""
    solutions = sorted((HERE / "solutions").glob("[0-9]*.py"))
    return {path.name: as_exercise(path.read_text(encoding="utf-8")) for path in solutions}


def main(arguments: list[str] | None = None) -> None:
    """Write a folder to hand out, or bring the exercises beside this file up to date."""
    parser = argparse.ArgumentParser(description=__doc__)
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("folder", type=Path, nargs="?", help="a new folder for students")
    target.add_argument("--refresh", action="store_true", help=f"overwrite the exercises in {HERE}")
    folder = parser.parse_args(arguments).folder
    if folder and folder.exists():
        parser.error(f"{folder} exists, and may hold somebody's answers. Name a new folder.")
    texts = exercises()
    if folder:
        compiled = shutil.ignore_patterns("__pycache__")
        shutil.copytree(HERE / "course", folder / "course", ignore=compiled)
        shutil.copy(HERE / "grade.py", folder)
    for name, text in texts.items():
        ((folder or HERE) / name).write_text(text, encoding="utf-8")
    print(f"Wrote {len(texts)} exercises to {folder or HERE}.")


if __name__ == "__main__":
    main()
