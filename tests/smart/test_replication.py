"""The replication example on French's data, against an independent implementation's numbers."""

import runpy
from argparse import Namespace
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/smart_sdf_replication.py"
EXPECTED = {
    "Time-series R2: l2, l1, linf": [29.2, 21.3, 14.7],
    "Annual volatility: l2, l1, linf": [0.74, 0.91, 0.99],
    "Correlation with l2: l1, linf": [0.88, 0.83],
    "GLS R2: p = 0, 1": [68.4, -2.0],
    "Time-series R2: p = 0, 1": [1.9, 69.2],
    "FF3, time-series R2: p = 1": [30.5],
    "Best fixed kappa: GLS R2, kappa": [71.0, 0.40],
    "GMM CAPM: GLS, time-series R2": [-3.3, 71.7],
    "GMM FF3: GLS, time-series R2": [1.4, 26.1],
}


def test_the_low_dimensional_numbers(shared):
    example, folder = runpy.run_path(str(EXAMPLE)), shared / "data/returns"
    files = {"low": folder / "french_low.csv", "factors": folder / "french_factors.csv"}
    (data,) = example["load"](Namespace(intermediate=None, **files))
    found = dict([*example["in_sample_rows"](data), *example["rolling_rows"](data, 2)])
    for label, values in EXPECTED.items():
        for ours, expected in zip(found[label], values, strict=True):
            assert ours == pytest.approx(expected, abs=0.5 if abs(expected) > 1 else 0.01), label
    assert min(found["  its placebos: mean, min, max"]) > 15
