import csv
import io
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from return_files import french_text, simulate

from convexsdf import InputError, load_returns, read_returns
from convexsdf.data import files, limits
from convexsdf.data.tables import read_table

PERCENT, FACTORS = simulate(assets=("Lo", "Mid", "Hi"))
WIDE = (PERCENT / 100).round(4).mask(PERCENT > 9)
LONG = WIDE.reset_index().melt("date", var_name="asset", value_name="ret")
WRITERS = {
    "dated.xlsx": lambda path: WIDE.to_excel(path),
    "offset.xlsx": lambda path: WIDE.to_excel(path, startrow=3, startcol=2),
    "integers.xlsx": lambda path: WIDE.rename(lambda d: d.year * 100 + d.month).to_excel(path),
    "long.xlsx": lambda path: LONG.to_excel(path, index=False),
    "dated.parquet": lambda path: WIDE.to_parquet(path),
    "unnamed.parquet": lambda path: (
        WIDE.rename_axis(None).tz_localize("Asia/Tokyo").to_parquet(path)
    ),
    "periods.parquet": lambda path: WIDE.to_period().astype("Float64").to_parquet(path),
    "long.parquet": lambda path: LONG.astype({"asset": "category"}).to_parquet(path),
    "levels.parquet": lambda path: LONG.set_index(["date", "asset"]).to_parquet(path),
    "months.dta": lambda path: WIDE.to_stata(path, convert_dates={"date": "tm"}),
    "single.dta": lambda path: WIDE.fillna(-99.99).astype("f4").to_stata(path),
    "long.dta": lambda path: LONG.astype({"asset": "category"}).to_stata(path),
    **{f"a.csv.{kind}": WIDE.to_csv for kind in ("gz", "bz2", "xz", "zip")},
}


def assert_same(frame, expected):
    pd.testing.assert_frame_equal(frame, expected, check_freq=False, rtol=0, atol=1e-15)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_returns(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_same(read_returns(tmp_path / name), WIDE)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_cut_short_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match="Cannot"):
        read_returns(path)


def test_sheets_by_name(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.Series(["About", "these data"]).to_excel(book, sheet_name="Cover", index=False)
        WIDE.to_excel(book, sheet_name="Funds")
        FACTORS.to_excel(book, sheet_name="Factors")
    data = load_returns(path, factors=f"{path}#factors")
    assert (list(data.returns), list(data.factors)) == (list(WIDE), ["Mkt-RF", "SMB"])
    assert "read the sheet Funds" in data.notes[0]
    assert_same(read_returns(path, table="Factors"), FACTORS / 100)
    for wrong in ({"path": f"{path}#Rates"}, {"path": path, "table": "Rates"}):
        with pytest.raises(InputError, match="no sheet 'Rates'"):
            read_returns(**wrong)


def test_a_workbooks_numbers_do_not_depend_on_the_decimal_mark(tmp_path):
    pd.DataFrame({"a": [1.234, 5.678], "b": ["1,5", "2,5"]}).to_excel(path := tmp_path / "a.xlsx")
    table = read_table(path, decimal=",")
    assert table.frame(["a", "b"]).to_numpy().tolist() == [[1.234, 1.5], [5.678, 2.5]]
    with pytest.raises(InputError, match="decimal mark"):
        read_table(path).numbers("a")


def test_a_french_file_saved_as_a_workbook(tmp_path):
    text = french_text({"Value Weighted Returns -- Monthly": PERCENT, "Equal Returns": PERCENT + 1})
    cells = pd.DataFrame(dict(enumerate(row)) for row in csv.reader(io.StringIO(text)))
    cells = cells.apply(pd.to_numeric, errors="coerce").astype(object).fillna(cells)
    cells.to_excel(tmp_path / "a.xlsx", index=False, header=False)
    frame = read_returns(tmp_path / "a.xlsx", table="equal", risk_free=False)
    assert_same(frame, (PERCENT + 1) / 100)


def test_the_generic_reader_never_joins_french_tables(tmp_path):
    (tmp_path / "a.csv").write_text(french_text({"": FACTORS.mask(FACTORS > 5), "Annual": FACTORS}))
    np.testing.assert_array_equal(
        read_table(tmp_path / "a.csv").frame(list(FACTORS)), FACTORS.mask(FACTORS > 5)
    )


def test_one_file_of_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("data/funds.csv", WIDE.to_csv())
        archive.writestr("readme.txt", "Funds")
    assert_same(read_returns(tmp_path / "a.zip#funds.csv"), WIDE)


def test_a_workbook_without_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(InputError, match="files extra"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize("block", [50, 3000, 2**24])
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\n,,\n"])
def test_long_files_keep_their_line_numbers(tmp_path, monkeypatch, block, gap):
    monkeypatch.setattr(files, "_BLOCK", block)
    rows = [f'{j}, {j / 8},"a,b"' for j in range(900)]
    rows[400:403] = "# a remark", "id,x,note", '402,oops,"two\nlines"'
    text = gap.join(["Title", "id,x,note", *rows, "Total,1,", "Source: ours"])
    (tmp_path / "a.csv").write_text(text)
    table, lines = read_table(tmp_path / "a.csv"), text.split("\n")
    ids = table.numbers("id")
    assert ids.tolist() == [*range(400), *range(402, 900)]
    assert all(lines[line - 1].startswith(f"{value:g},") for line, value in ids.items())
    assert set(table.cells["note"]) == {"a,b", "two\nlines"}
    with pytest.raises(InputError, match=f"line {ids.index[400]}, column x: 'oops'"):
        table.numbers("x")


def test_an_open_quotation_loses_no_rows_in_silence(tmp_path):
    rows = [f"{j},name" for j in range(200)]
    rows[150] = '150,"name'
    (tmp_path / "a.csv").write_text("\n".join(["id,note", *rows]))
    with pytest.raises(InputError, match=r"line 152.*quotation"):
        read_table(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["a.csv.gz", "dated.parquet", "dated.xlsx"])
def test_too_many_cells_say_what_would_fit(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name)
    monkeypatch.setattr(limits, "MOST_CELLS", 200)
    with pytest.raises(InputError, match="at most 50 rows"):
        read_table(tmp_path / name)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.csv.zip", "months.dta"])
def test_too_many_bytes_once_unpacked(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name)
    monkeypatch.setattr(limits, "MOST_BYTES", 1500)
    with pytest.raises(InputError, match="the limit is"):
        read_table(tmp_path / name)


def test_a_long_table_too_sparse_to_widen(tmp_path):
    days = pd.date_range("1900-01-01", periods=25_000).strftime("%Y-%m-%d")
    rows = [f"{days[j - k]},A{j},0.01" for j in range(len(days)) for k in (0, 1)]
    (tmp_path / "a.csv").write_text("\n".join(["date,asset,return", *rows]))
    with pytest.raises(InputError, match="25,000 rows and 25,000 columns"):
        read_returns(tmp_path / "a.csv")


def test_frames_with_a_column_of_dates():
    flat = WIDE.dropna().reset_index()
    for frame in (flat, pl.from_pandas(flat).cast({"date": pl.Date})):
        assert_same(load_returns(frame).returns, WIDE.dropna())
