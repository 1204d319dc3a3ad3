import pandas as pd
import pytest

from convexsdf import InputError
from convexsdf.data.dates import parse_dates

MONTH_ENDS = pd.date_range("1963-07-31", "2018-06-30", freq="ME")


def parse(*cells, **options):
    return parse_dates(pd.Series(cells, range(2, len(cells) + 2)), name="t.csv", **options)


@pytest.mark.parametrize(
    "pattern",
    ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y%m", "%Y%m.0", "%Y-%m", "%Ym%m", "%m/%Y", "%b-%y",
     "%B %Y", "%Y-%b", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y", "%d%b%Y", "%d-%b-%y",
     "%d%m%Y", "%B %d, %Y", "%a %b %d %Y", "%Y-%m-%d 00:00:00", "%Y-%m-%dT23:30:00-05:00",
     "%Y-%m-%dT00:00:00.000Z", "%m/%d/%Y 4:00 PM"],
)  # fmt: skip
def test_spellings(pattern):
    assert list(parse(*MONTH_ENDS.strftime(pattern))) == list(MONTH_ENDS)


@pytest.mark.parametrize("cell", ["2020", "2020Q4", "Q4 2020", "44196"])
def test_years_quarters_and_excel_serials(cell):
    assert parse(cell)[0] == pd.Timestamp("2020-12-31")


def test_day_and_month_are_never_guessed():
    cells = "01/01/2020", "01/02/2020", "01/03/2020"
    with pytest.raises(InputError, match=r"line 3.*01 February.*02 January.*--date-format dmy"):
        parse(*cells)
    assert parse(*cells, date_format="dmy").month.tolist() == [1, 2, 3]
    assert parse(*cells, date_format="mdy").day.tolist() == [1, 2, 3]


@pytest.mark.parametrize("pattern", ["%d/%m/%Y", "%m/%d/%Y"])
def test_years_of_month_starts_settle_the_order(pattern):
    starts = pd.date_range("2020-01-01", periods=24, freq="MS")
    assert list(parse(*starts.strftime(pattern))) == list(starts)


def test_a_pattern_reads_anything_else():
    assert parse("200131", date_format="%y%m%d")[0] == pd.Timestamp("2020-01-31")


@pytest.mark.parametrize("cell", ["2020-02-30", "soon", "", "0.25", "21915", "01/31/2020"])
def test_a_bad_date_is_located(cell):
    with pytest.raises(InputError, match=r"t\.csv, line 4"):
        parse("30/01/2020", "31/01/2020", cell)
