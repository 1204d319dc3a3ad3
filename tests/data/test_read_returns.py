import itertools
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from return_files import by_year, french_text, simulate, write_factors, write_portfolios

from convexsdf import InputError, read_returns

PERCENT, FACTORS = simulate()
DECIMAL = (PERCENT / 100).round(4)
LONG = DECIMAL.reset_index().melt("date", var_name="asset", value_name="return")


def assert_same(frame, expected):
    pd.testing.assert_frame_equal(frame, expected, check_freq=False, rtol=0, atol=1e-14)


@pytest.fixture
def portfolios(tmp_path):
    return write_portfolios(tmp_path / "portfolios.csv", PERCENT)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "mine.csv").write_text(text, "utf-8", newline="")
        return read_returns(tmp_path / "mine.csv", **options)

    return read


def test_total_returns_do_not_pass_silently(portfolios):
    with pytest.warns(UserWarning, match="total returns.*risk_free="):
        frame = read_returns(portfolios)
    assert_same(frame, DECIMAL)
    assert frame.attrs["returns"] == "total"


def test_one_argument_gives_excess_returns(portfolios, tmp_path):
    path = write_factors(tmp_path / "factors.csv", FACTORS)
    factors = read_returns(path)
    assert factors.attrs["returns"] == "excess"
    assert_same(read_returns(path, risk_free=path), factors)
    for rate in (path, factors, factors["RF"], factors["RF"].to_period().rename("bills")):
        frame = read_returns(portfolios, risk_free=rate)
        assert_same(frame, DECIMAL.sub(FACTORS["RF"] / 100, axis=0))
        assert frame.attrs["returns"] == "excess"
    with pytest.warns(UserWarning, match="Dropped 2 dates"):
        assert len(read_returns(portfolios, risk_free=factors[2:])) == 70


def test_the_rate_has_its_own_units(read, tmp_path):
    path = tmp_path / "rate.csv"
    (FACTORS[["RF"]] / 100).to_csv(path)
    expected = DECIMAL.sub(FACTORS["RF"] / 100, axis=0)
    assert_same(read(PERCENT.to_csv(), units="percent", risk_free=path), expected)
    FACTORS[["RF"]].to_csv(path)
    with pytest.raises(InputError, match="risk_free_units"):
        read(DECIMAL.to_csv(), risk_free=path)
    assert_same(read(DECIMAL.to_csv(), risk_free=path, risk_free_units="percent"), expected)


def test_txt_and_zip_forms_and_missing_codes(tmp_path):
    gappy = PERCENT.mask(PERCENT > 8)
    path = write_portfolios(tmp_path / "portfolios.TXT", gappy, txt=True)
    with zipfile.ZipFile(tmp_path / "portfolios.zip", "w") as archive:
        archive.write(path, path.name)
    for name in ("portfolios.TXT", "portfolios.zip"):
        assert_same(read_returns(tmp_path / name, risk_free=False), gappy / 100)


@pytest.mark.parametrize(
    ("words", "expected", "kind"),
    [
        ("equal", (PERCENT + 1) / 100, "total"),
        ("value weighted", DECIMAL, "total"),
        ("Annual", by_year(PERCENT) / 100, "total"),
        ("number of firms", PERCENT * 0 + 50, None),
        ("prior returns", PERCENT * 2, None),
    ],
)
def test_tables_by_name_and_only_returns_are_scaled(portfolios, words, expected, kind):
    frame = read_returns(portfolios, table=words, risk_free=False)
    np.testing.assert_allclose(frame, expected, atol=1e-14)
    assert frame.attrs["returns"] == kind


@pytest.mark.parametrize("words", ["size", "monthly"])
def test_an_unclear_table_name_lists_the_titles(portfolios, words):
    with pytest.raises(InputError, match="Average Equal Weighted Returns -- Monthly"):
        read_returns(portfolios, table=words)


def test_damage_to_a_french_file_is_not_skipped(read):
    text = french_text({"": FACTORS})
    with pytest.raises(InputError, match="cut short"):
        read(text[: text.index("199204") + 12])
    with pytest.raises(InputError, match="neither data nor a header"):
        read(text.replace("199204", "oops\r\n199204"))
    with pytest.raises(InputError, match="'1992x4' is not a date"):
        read(text.replace("199204", "1992x4"))


def test_a_french_file_with_a_users_remarks(read):
    text = re.sub(r"(?m)^(\d{6},.*)\r", r"\1,checked", french_text({"# Exported": FACTORS}))
    frame = read(text.replace("     RF", "RF,Remarks"))
    assert_same(frame, FACTORS / 100)
    assert "Remarks" in frame.attrs["notes"][1]


def test_a_french_file_converted_by_hand_is_not_divided_again(read):
    text = french_text({"": (FACTORS / 100).round(2)})
    with pytest.raises(InputError, match="--units decimal"):
        read(text)
    assert_same(read(text, units="decimal"), (FACTORS / 100).round(2))


@pytest.mark.parametrize(
    "text",
    [
        DECIMAL.to_csv(),
        PERCENT.to_csv(),
        PERCENT.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y"),
        PERCENT.to_csv(float_format="%.2f%%", date_format="%b %Y"),
        DECIMAL.rename_axis(None).to_csv(date_format="%Y%m"),
        DECIMAL.reset_index().to_csv(),
        DECIMAL[::-1].to_csv(date_format="%Y-%m-01"),
        DECIMAL.assign(DATE=DECIMAL.index, currency="USD").to_csv(index=False),
        DECIMAL.assign(Year=DECIMAL.index.year, Month=DECIMAL.index.month).to_csv(index=False),
        LONG.to_csv(index=False).replace("Lo 20", "Lo\u00a020", 1),
        LONG.rename(columns={"asset": "Which", "return": "r"}).sort_values("date", kind="stable")
        .to_csv(),
        LONG.assign(volume=1000).rename(columns=str.upper).to_csv(index=False),
    ],
    ids=range(12),
)  # fmt: skip
def test_plain_layouts(read, text):
    frame = read(text)
    assert_same(frame, DECIMAL)
    assert frame.attrs["returns"] == "unstated"


def test_quarters_align_whichever_end_stamps_them(read):
    starts = pd.date_range("2000-01-01", periods=len(DECIMAL), freq="QS")
    assert read(DECIMAL.set_axis(starts).to_csv()).index[0] == pd.Timestamp("2000-03-31")


def test_doubtful_units_need_the_option(read):
    text = (PERCENT / 10).to_csv()
    with pytest.raises(InputError, match=r"percent or in decimals.*--units percent"):
        read(text)
    assert_same(read(text, units="percent"), PERCENT / 1000)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ((1 + DECIMAL).cumprod() * 100, "prices"),
        (1 + DECIMAL, "gross returns"),
        (DECIMAL.assign(odd=PERCENT["Qnt 2"]), "unlike odd"),
        (PERCENT.assign(odd=DECIMAL["Qnt 2"]), "unlike odd"),
        (DECIMAL.mask(PERCENT > 9, -66), "falls to -66"),
        (pd.concat([DECIMAL, DECIMAL[3:4]]), "duplicate dates: 1990-04-30"),
        (pd.concat([DECIMAL, DECIMAL[3:4].shift(-1, "D")]), "duplicate months: 1990-04"),
        (DECIMAL.iloc[[*range(20), 3], :2].set_axis(["Stock", "Bond"], axis=1), "duplicate dates"),
        (pd.concat([LONG, LONG[:1]]).set_index("date"), "repeats Lo 20 on 1990-01-31"),
        (LONG.assign(asset=["lo 20", *LONG["asset"][1:]]), "'lo 20' on line 2 and 'Lo 20' on"),
        (DECIMAL.set_index("Qnt 2"), "no column of dates"),
        (DECIMAL[:1], "at least two"),
    ],
)
def test_what_cannot_be_returns_is_refused(read, frame, message):
    with pytest.raises(InputError, match=message):
        read(frame.to_csv())


def test_names_that_differ_only_in_case_but_share_dates_are_two_assets(read):
    assert list(read(LONG.to_csv().replace("Qnt 3", "QNT 2")))[1:3] == ["Qnt 2", "QNT 2"]


def test_crsp_codes_for_missing_returns(read):
    crsp = LONG.assign(PERMNO=10001 + pd.factorize(LONG["asset"])[0]).astype({"return": object})
    crsp.loc[[0, 80], "return"] = "C", -66
    frame = read(crsp.drop(columns="asset").rename(columns={"return": "RET"}).to_csv(index=False))
    expected = DECIMAL.set_axis(["10001", "10002", "10003", "10004"], axis=1)
    expected.iloc[0, 0] = expected.iloc[8, 1] = np.nan
    assert_same(frame, expected)


def french_blocks(path):
    """An independent parse: each run of lines that start with a date, and the text above it."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            text = archive.read(archive.namelist()[0]).decode()
    else:
        text = path.read_text()
    above = []
    dated = re.compile(r"\s*\d{4,8}[\s,]+-?\d").match
    for is_data, lines in itertools.groupby(text.splitlines(), lambda line: bool(dated(line))):
        if is_data:
            yield above, np.array([line.replace(",", " ").split() for line in lines], dtype=float)
        else:
            above = [line for line in lines if line.strip()]


def test_every_table_of_every_real_french_file(shared):
    for path in (shared / "data" / "french").iterdir():
        with pytest.raises(InputError) as listed:
            read_returns(path, table="absent")
        titles = str(listed.value).split("\n  ")[1:]
        for title, (above, written) in zip(titles, french_blocks(path), strict=True):
            frame = read_returns(path, table=title, risk_free=False)
            other = re.search("Firm|Average of|Sum of|Market Cap", title)
            kind = None if other else "total" if "Portfolios" in path.name else "excess"
            assert frame.attrs["returns"] == kind
            values = np.where(np.isin(written, (-99.99, -999)), np.nan, written)[:, 1:]
            np.testing.assert_array_equal(frame, values if other else values / 100)
            stamps = frame.index.strftime("%Y%m%d").str[: len(f"{written[0, 0]:.0f}")]
            np.testing.assert_array_equal(stamps.astype(int), written[:, 0])
            assert " ".join(frame).split() == above[-1].replace(",", " ").split()
