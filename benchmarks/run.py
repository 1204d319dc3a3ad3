"""Every speed benchmark, each in a fresh process: ``python benchmarks/run.py [folder]``.

It prints the tables of ``docs/benchmarks.md``. The folder is as for ``smart_sdf.py``; without it,
returns are simulated. ``--only`` picks scripts by name. It needs the ``bench`` extra.
"""

import argparse
import subprocess
import sys
from pathlib import Path

FOLDER = "FOLDER"
RUNS = [
    ["smart_sdf", FOLDER],
    ["smart_path", FOLDER, "--cvxpy"],
    ["smart_scale", FOLDER],
    ["price_bounds", FOLDER],
    ["rolling", FOLDER],
    ["regression", "path", "cv", "bootstrap"],
    ["regression", "group", "--shape", "1000x50", "--shape", "5000x1000", "--shape", "200x5000"],
    ["regression_scale", "declared", "memory"],
    ["kernel_sdf", "paper", "daily"],
    ["kernel_quotes"],
    ["cone_draws"],
    ["interfaces"],
    ["features"],
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--only", nargs="+", choices=sorted({run[0] for run in RUNS}))
    given = parser.parse_args()
    for name, *words in RUNS:
        if given.only is None or name in given.only:
            arguments = filter(None, (given.folder if word == FOLDER else word for word in words))
            print(f"\n## {name}", flush=True)
            script = Path(__file__).with_name(f"{name}.py")
            subprocess.run([sys.executable, "-B", script, *arguments], check=True)
