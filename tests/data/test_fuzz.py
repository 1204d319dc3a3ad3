"""Mangled files raise InputError or are read. FUZZ_CASES sets how many of each kind are tried."""

import contextlib
import os
import random

import pandas as pd
import pytest
from return_files import french_text, simulate

import convexsdf as cs
from convexsdf.data import grid
from convexsdf.data.series import read_series

CASES = int(os.environ.get("FUZZ_CASES", "60"))
PERCENT, FACTORS = simulate(100)
LONG = (PERCENT / 100).round(4).reset_index().melt("date", var_name="asset", value_name="return")
QUOTES = pd.DataFrame(
    {"date": "2020-01-17", "expiry": "2020-02-21", "type": "C", "strike": range(100), "bid": 1.5}
).assign(ask=2, option_symbol="SPX200221C03000000")
SAMPLES = {
    "short": (cs.read_returns, PERCENT[:4].to_csv()),
    "wide": (cs.read_returns, PERCENT.to_csv(sep=";", decimal=",", date_format="%d.%m.%y")),
    "long": (cs.read_returns, LONG[::3].to_csv()),
    "french": (cs.read_returns, french_text({"": FACTORS, "Annual Factors": FACTORS[:3]})),
    "txt": (cs.read_returns, french_text({"": FACTORS[:4]}, txt=True)),
    "series": (read_series, FACTORS[:5].to_csv(float_format="%.1f%%", date_format="%b %Y")),
    "quotes": (cs.read_options, QUOTES.to_csv(index=False)),
}
PIECES = [*',;."%-/ \n\t\r\0|#()eE0199a²é', "nan", "inf", "1e999", "9" * 25, "# ", "Total", "date"]


def mangled(text, seed):
    rng = random.Random(seed)
    for _ in range(rng.randint(1, 4)):
        piece = "".join(rng.choices(PIECES, k=rng.randint(0, 3)))
        place = rng.randrange(rng.choice([40, 200, len(text) + 1]))
        if rng.random() < 0.15:
            text = text.replace(rng.choice(PIECES), piece)
        else:
            text = text[:place] + piece + text[place + rng.choice([0, 1, 3, 30, 3000]) :]
    return text


@pytest.mark.filterwarnings("ignore:.*total returns")
@pytest.mark.parametrize("kind", SAMPLES)
def test_only_input_errors(tmp_path, kind):
    read, text = SAMPLES[kind]
    for seed in range(CASES):
        (tmp_path / "a.csv").write_text(mangled(text, seed), "utf-8")
        with contextlib.suppress(cs.InputError):
            read(tmp_path / "a.csv")


def test_arrow_and_python_split_alike(monkeypatch):
    def split(text):
        try:
            return grid.split_blocks([text], ",", "a.csv").rows(0, 1000)
        except cs.InputError as error:
            return str(error)

    source = LONG[::3].to_csv().replace("Lo 20", '"Lo, 20"')
    texts = [mangled(source, seed).replace("\r", "\n") for seed in range(CASES)]
    fast = list(map(split, texts))
    monkeypatch.setattr(grid, "_by_arrow", lambda *arguments: None)
    assert [seed for seed, text in enumerate(texts) if split(text) != fast[seed]] == []
