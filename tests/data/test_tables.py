import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from convexsdf import InputError
from convexsdf.data.tables import parse_table, read_table

PLAIN = "date,a,b\n2020-01-31,1.5,-2\n2020-02-29,0.25,3\n2020-03-31,1234.5,\n"


def numbers(text, column="a", **options):
    return parse_table(text, name="t.csv", **options).numbers(column).tolist()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", "|"),
        PLAIN.replace(",", "   "),
        PLAIN.replace(",", " , "),
        PLAIN.replace(",", ";").replace(".", ","),
        "sep=;\n" + PLAIN.replace(",", ";").replace("1234.5", "1.234.5").replace(".5", ",5")
        .replace(".25", ",25"),
        PLAIN.replace("1234.5", '"$1,234.50"'),
        PLAIN.replace("\n", "\n\n,,\n"),
        PLAIN.replace("\n", ",,\n"),
        "".join(f",{line}\n" for line in PLAIN.splitlines()),
        "25 portfolios, monthly\nExported,2024-01-05\n\n" + PLAIN,
        "# " + PLAIN,
        "# one, two, three, four\n" + PLAIN,
        PLAIN.replace("b\n", "b\n,USD,USD\n"),
        PLAIN + "Total,1236.25,1\n\nSource: our own, 2024\n",
        PLAIN.replace("2020-02", "date,a,b\n2020-02"),
        PLAIN.removeprefix("date,").replace("1234.5,", "1234.5,0"),
    ],
)  # fmt: skip
def test_layouts_give_the_same_table(text):
    table = parse_table(text, name="t.csv")
    assert table.numbers("a").tolist() == [1.5, 0.25, 1234.5]
    assert table.dates(table.cells.columns[0]).day.tolist() == [31, 29, 31]


def test_skipped_lines_are_reported_and_titles_kept():
    table = parse_table("My data\n" + PLAIN + "Total,1,2\n", name="t.csv")
    assert table.preamble == ("My data",)
    assert table.notes == ("t.csv: skipped the lines that hold no data: 6.",)


def test_names_may_be_numbers_repeated_or_absent():
    table = parse_table(",10001,10001\n2020-01,1,2\n2020-02,3,4\n", name="t.csv")
    assert list(table.cells) == ["column 1", "10001", "10001 (2)"]


def test_a_gap_at_either_end_of_the_first_column_loses_no_row():
    values = numbers("a,b\nNA,1\n2,3\n4,5\n6,7\n,8\n")
    np.testing.assert_array_equal(values, [np.nan, 2, 4, 6, np.nan])


@pytest.mark.parametrize(
    ("cell", "value"),
    [("1.5%", 0.015), ("(2.5)", -2.5), ("\u22122.5", -2.5), ("1E-3", 0.001), ("1 234.5", 1234.5),
     ("+.5", 0.5), ("\uff11\uff0e\uff15", 1.5), ("2.5-", -2.5), ("#N/A", np.nan)],
)  # fmt: skip
def test_spellings_of_numbers(cell, value):
    np.testing.assert_equal(numbers(f"id,a\n1,{cell}\n"), [value])


def test_a_doubtful_comma_needs_the_option():
    text = "id;a\n1;1,234\n2;5,678\n"
    with pytest.raises(InputError, match=r"'1,234'.*--decimal"):
        numbers(text)
    assert numbers(text, decimal=",") == [1.234, 5.678]
    assert numbers(text, decimal=".") == [1234, 5678]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no table"),
        ("1,2\n3,4\n", "no header"),
        ("id,a\n1,2\n2,oops\n", "line 3, column a: 'oops' is not a number"),
        ("id,a\n1,2\n2,1e999\n", "too large"),
        ("id,a\n1,2\n2,3,5\n", "line 3 has 3 cells"),
        ("date,a\n2020-01,1,5\n2020-02,2,5\n", "line 2 has 3 cells"),
        ("id;a\n1;2.5\n2;3,5\n", "decimal mark"),
        ("id,a\n1,2%\n2,3\n", "no percent sign"),
    ],
)
def test_faults_are_located(text, message):
    with pytest.raises(InputError, match=message):
        numbers(text)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_byte_order_mark_and_line_ends(tmp_path, newline):
    path = tmp_path / "t.csv"
    path.write_text(PLAIN, encoding="utf-8-sig", newline=newline)
    assert read_table(path).cells.shape == (3, 3)
    assert read_table(path).find("DATE") == "date"


def test_another_encoding_needs_the_option(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(PLAIN.replace("b", "Société"), encoding="cp1252")
    with pytest.raises(InputError, match="--encoding"):
        read_table(path)
    assert "Société" in read_table(path, encoding="cp1252").cells


def test_zip_archives(tmp_path):
    path = tmp_path / "t.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("t.csv", PLAIN)
    assert len(read_table(path).cells) == 3
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("u.csv", PLAIN)
    with pytest.raises(InputError, match="holds 2 files"):
        read_table(path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(InputError, match="Cannot unpack"):
        read_table(path)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=9))
def test_floats_survive_to_the_last_bit(values):
    assert numbers("id,a\n" + "".join(f"1,{value!r}\n" for value in values)) == values
