"""Damaged files of quotes give a panel or an InputError, and nothing else."""

import contextlib

import numpy as np
from option_files import chain, market, vendor_text

import convexsdf as cs

LAYOUTS = ["optionmetrics", "cboe-datashop", "cboe-table", "deltaneutral", "yahoo", "optionsdx"]
CLOSES = market("2019-12-02", "2020-03-31")["close"]
QUOTES = chain("2020-01-03", "2020-02-21", CLOSES["2020-01-03"]).round({"bid": 2, "ask": 2})
CELLS = [
    *("", " ", "NaN", "inf", "-inf", "0", "-1", "1e308", "1e-320", "9" * 30, "5%", "x", "C", "P"),
    *("0001-01-01", "9999-12-31", "2020-02-30", "2020-01-03 25:00", "1/2/20", "20200103", '"'),
    *("SPX209999C1", "Date: Maybe 45, 2020 at 77:00 PM", "strike", "Bid", "date", "\0", "é"),
]


def damaged(text, rng):
    """Replace, drop or repeat some cells, columns, lines or characters."""
    rows = [line.split(",") for line in text.splitlines()]
    for _ in range(rng.integers(1, 4)):
        line, cell, kind = rng.integers(len(rows)), str(rng.choice(CELLS)), rng.integers(7)
        column = rng.integers(max(len(rows[line]), 1))
        place = slice(column, column + 1)
        if kind < 2:
            rows[line if kind else rng.integers(min(3, len(rows)))][place] = [cell]
        elif kind < 4:
            for row in rows[line if kind == 2 else 1 :]:
                row[place] = [cell]
        elif kind == 4:
            rows = [row[:column] + row[column + 1 :] for row in rows]
        elif kind == 5:
            rows = rows[: line + 1] + rows[rng.integers(len(rows) + 1) :]
        else:
            letters = list(",".join(rows[line]) or " ")
            letters[rng.integers(len(letters))] = chr(rng.integers(32, 127))
            rows[line] = ["".join(letters)]
    return "\n".join(map(",".join, rows))


def try_one(path, layout, seed):
    text = QUOTES.to_csv(index=False) if layout == "plain" else vendor_text(QUOTES, layout)
    path.write_text(damaged(text, np.random.default_rng(seed)), encoding="utf-8")
    with contextlib.suppress(cs.InputError):
        quotes = cs.read_options(path)
        panel = cs.OptionPanel.from_quotes(quotes, closes=CLOSES, rates=0.03, horizon=49)
        assert len(panel.frame) + panel.dropped.sum() == len(quotes)
        assert np.isfinite(panel.implied_variances).all()
        return True
    return False


def test_only_input_errors(tmp_path):
    layouts = enumerate(["plain", *LAYOUTS] * 15)
    outcomes = {try_one(tmp_path / "quotes.csv", layout, seed) for seed, layout in layouts}
    assert outcomes == {True, False}
