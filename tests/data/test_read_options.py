import numpy as np
import pandas as pd
import pytest
from option_files import chain, vendor_text

import convexsdf as cs

QUOTES = chain("2020-01-03", "2020-02-21")
FIELDS = ["date", "expiry", "type", "strike", "bid", "ask"]


def read(tmp_path, text, **options):
    path = tmp_path / "quotes.csv"
    path.write_text(text, encoding="utf-8")
    return cs.read_options(path, **options)


def assert_same(frame, expected=QUOTES):
    ordered = frame.sort_values(["type", "strike"], ignore_index=True)
    pd.testing.assert_frame_equal(ordered[FIELDS], expected[FIELDS], check_dtype=False)
    np.testing.assert_allclose(frame["mid"], (frame["bid"] + frame["ask"]) / 2)


@pytest.mark.parametrize(
    "layout", ["optionmetrics", "cboe-datashop", "cboe-table", "deltaneutral", "yahoo", "optionsdx"]
)
def test_every_layout_gives_the_same_quotes(tmp_path, layout):
    frame = read(tmp_path, vendor_text(QUOTES, layout))
    assert frame.attrs["layout"] == layout
    assert_same(frame)


def test_a_european_spreadsheet_whose_expiries_settle_the_day_and_month(tmp_path):
    text = QUOTES.to_csv(index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    assert_same(read(tmp_path, f"My quotes\n\n{text}"))


def test_columns_map_any_names_and_add_features(tmp_path):
    renamed = QUOTES.rename(columns={"expiry": "Maturity", "bid": "B", "ask": "A"}).assign(D=0.5)
    text = renamed.to_csv(index=False)
    with pytest.raises(cs.InputError, match=r"no column for expiry.*--column expiry="):
        read(tmp_path, text)
    frame = read(
        tmp_path, text, columns={"expiry": "maturity", "bid": "B", "ask": "A", "delta": "D"}
    )
    assert_same(frame)
    assert (frame["delta"] == 0.5).all()


def test_a_snapshot_needs_its_date(tmp_path):
    text = QUOTES.drop(columns="date").to_csv(index=False)
    with pytest.raises(cs.InputError, match="no quote dates"):
        read(tmp_path, text)
    assert_same(read(tmp_path, text, date="2020-01-03"))


def test_strikes_already_in_points(tmp_path):
    frame = read(tmp_path, vendor_text(QUOTES, "optionmetrics"), strike_unit=1)
    assert frame["strike"].min() == 1000 * QUOTES["strike"].min()


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        (",C,", ",X,", {}, "line 2: 'X' is not an option type"),
        (",10.0,", ",ten,", {}, "line 2, column volume"),
        ("", "", {"columns": {"mid": "Last"}}, "no column Last"),
        ("", "", {"layout": "bloomberg"}, "layout must be one of"),
        ("", "", {"date": "2020-01-03"}, "its own quote dates"),
    ],
)
def test_faults_are_named(tmp_path, old, new, options, message):
    with pytest.raises(cs.InputError, match=message):
        read(tmp_path, QUOTES.to_csv(index=False).replace(old, new, 1), **options)
