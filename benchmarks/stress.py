"""Solve hard random problems with all four estimators, and check each answer independently.

``python benchmarks/stress.py [--count 5000] [--first 0] [--jobs -1]``. It fails if any answer
called optimal is wrong, or if under 99.5% of the problems are certified.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from stress_cases import CASES
from timing import print_table

import convexsdf as cs

OUTCOMES = ["confirmed", "peer failed", "not certified", "wrong"]


def outcome(seed):
    """The estimator that this seed tries, and how it went."""
    case = CASES[seed % len(CASES)]
    try:
        excess = case(np.random.default_rng(seed))
    except cs.SolverError:
        return case.__name__, "not certified"
    return (
        case.__name__,
        "peer failed" if excess is None else "confirmed" if excess <= 1 else "wrong",
    )


def main():
    """Print the counts, and the seeds of any failures."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--count", 5000), ("--first", 0), ("--jobs", -1)):
        parser.add_argument(name, type=int, default=default)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    found = Parallel(arguments.jobs)(map(delayed(outcome), seeds))
    table = pd.DataFrame(found, seeds, ["Estimator", "outcome"])
    counts = pd.crosstab(table["Estimator"], table["outcome"]).reindex(
        columns=OUTCOMES, fill_value=0
    )
    print_table(counts.reset_index().to_dict("records"))
    uncertified, wrong = (table.index[table["outcome"] == kind].tolist() for kind in OUTCOMES[2:])
    print(f"\nSeeds not certified: {uncertified}\nSeeds wrong: {wrong}")
    sys.exit(bool(wrong) or len(uncertified) > 0.005 * len(table))


if __name__ == "__main__":
    main()
