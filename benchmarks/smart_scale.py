"""Smart SDFs with a declared norm, and at ten times the usual size.

``python benchmarks/smart_scale.py [folder]``; the folder is as for ``smart_sdf.py``. Parametrized
CVXPY is extrapolated as in ``smart_path.py``. Memory is the peak of NumPy's allocations, input
included.
"""

import argparse
import tracemalloc
from pathlib import Path

import cvxpy as cp
from smart_path import KAPPAS, parametrized
from smart_sdf import GAMMAS, load
from timing import print_table, seconds

import convexsdf as cs

NORMS = {
    "l1 / 10 + l2": lambda x: cp.norm1(x) / 10 + cp.norm2(x),
    "ten largest": lambda x: cp.sum_largest(cp.abs(x), 10),
}


def declared(R, F, name, dispersion):
    """A 50-point path with a norm that has no closed forms."""
    model, paths = cs.SmartSDF(norm=cs.Function(NORMS[name]), dispersion=dispersion), []
    ours = seconds(lambda: paths.append(model.path(R, factors=F, kappas=KAPPAS)), most=1)
    theirs = parametrized(R, F, paths[0].table["tau"].to_numpy(), GAMMAS[dispersion], NORMS[name])
    return {"Path": f"{dispersion}, {name}", "convexsdf, s": ours, "Against CVXPY": theirs / ours}


def large(size, norm):
    """A default fit: its time against one X'X, and its memory against its input."""
    R, F = load(None, size)
    model = cs.SmartSDF(norm=norm, dispersion="kl")
    ours, floor = seconds(lambda: model.fit(R, factors=F)), seconds(lambda: R.T @ R, budget=0.5)
    tracemalloc.start()
    cs.SmartSDF(norm=norm, dispersion="kl").fit(R, factors=F)
    peak = tracemalloc.get_traced_memory()[1] / R.nbytes + 1
    tracemalloc.stop()
    return {"Fit": f"{size}, KL, {norm}", "s": ours, "In X'X": ours / floor, "Memory / input": peak}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    data = load(parser.parse_args().folder, "1050x189")
    print_table([large(size, norm) for size in ("1000x200", "10000x2000") for norm in ("l2", "l1")])
    print_table(
        [declared(*data, name, kind) for name in NORMS for kind in ("variance", "hellinger")]
    )
