import numpy as np
import pandas as pd
import pytest
from return_files import by_year, simulate, write_factors, write_portfolios

from convexsdf import InputError, load_returns, read_returns

PERCENT, FACTORS = simulate()
DECIMAL = PERCENT / 100
EXCESS = DECIMAL.sub(FACTORS["RF"] / 100, axis=0)


def said(data, words):
    return any(words in note for note in data.notes)


@pytest.fixture
def portfolios(tmp_path):
    return write_portfolios(tmp_path / "size.csv", PERCENT)


@pytest.fixture
def factors(tmp_path):
    return write_factors(tmp_path / "factors.csv", FACTORS)


@pytest.fixture
def plain(tmp_path):
    DECIMAL.to_csv(tmp_path / "mine.csv", date_format="%Y-%m-01")
    return tmp_path / "mine.csv"


def test_french_files_are_total_and_plain_files_excess(portfolios, plain, factors):
    data = load_returns([portfolios, plain], factors=factors)
    np.testing.assert_allclose(data.returns, np.hstack([EXCESS, DECIMAL]), atol=1e-15)
    np.testing.assert_allclose(data.factors, FACTORS[["Mkt-RF", "SMB"]] / 100)
    assert list(data.returns.columns[[0, 4]]) == ["size:Lo 20", "mine:Lo 20"]
    assert said(data, "size.csv: total returns, so RF from factors.csv was subtracted")
    assert said(data, "mine.csv: taken as excess returns")
    assert data.returns.attrs["returns"] == "excess"


def test_either_default_can_be_overruled(portfolios, plain, factors):
    for source, options, expected in [
        (plain, {"factors": factors, "returns_are": "total"}, EXCESS),
        (plain, {"risk_free": factors}, EXCESS),
        (DECIMAL.assign(rf=FACTORS["RF"] / 100), {"returns_are": "total"}, EXCESS),
        (portfolios, {"returns_are": "excess"}, DECIMAL),
    ]:
        np.testing.assert_allclose(load_returns(source, **options).returns, expected, atol=1e-15)


def test_the_rate_is_never_subtracted_twice(portfolios, factors):
    excess = read_returns(portfolios, risk_free=factors)
    data = load_returns([excess, factors], factors=factors, use=[], returns_are="total")
    np.testing.assert_allclose(data.returns, EXCESS.join(FACTORS[["Mkt-RF", "SMB"]] / 100))
    assert data.factors is None


def test_annual_returns_meet_the_annual_factors(portfolios, factors):
    data = load_returns(portfolios, factors=factors, table="annual")
    expected = by_year(PERCENT).sub(by_year(FACTORS)["RF"], axis=0) / 100
    np.testing.assert_allclose(data.returns, expected)


def test_factors_by_loose_name_or_from_among_the_assets(portfolios, factors):
    data = load_returns(portfolios, factors=factors, use=["mkt_rf", "Hi 20"])
    assert list(data.factors) == ["Mkt-RF", "Hi 20"]
    assert "Hi 20" not in data.returns
    np.testing.assert_allclose(data.factors["Hi 20"], EXCESS["Hi 20"])


@pytest.mark.parametrize(
    ("start", "end"),
    [("1991", "1992"), ("1991-01", "1992-12"), (199101, 199212), ("1991-01-01", "1992-12-01"),
     (pd.Timestamp("1991-01-31"), pd.Period("1992-12"))],
)  # fmt: skip
def test_both_ends_of_the_period_are_included(start, end):
    data = load_returns(DECIMAL, start=start, end=end)
    assert data.returns.index.equals(DECIMAL.index[12:36])
    assert data.dropped_dates.empty


def test_dates_outside_a_file_are_reported(portfolios):
    data = load_returns(portfolios, factors=FACTORS[2:-1] / 100)
    assert data.dropped_dates.equals(DECIMAL.index[[0, 1, -1]])
    assert said(data, "3 dates that not every file covers: 1990-01 to 1990-02, 1995-12")


@pytest.mark.parametrize(
    ("gaps", "shape", "columns"),
    [
        ("auto", (71, 3), ("Lo 20",)),
        ("drop-dates", (31, 4), ()),
        ("drop-columns", (72, 2), ("Lo 20", "Qnt 2")),
    ],
)
def test_gaps(gaps, shape, columns):
    frame = DECIMAL.copy()
    frame.iloc[:40, 0] = frame.iloc[50, 1] = np.nan
    before = frame.copy()
    data = load_returns(frame, gaps=gaps)
    assert (data.returns.shape, data.dropped_columns) == (shape, columns)
    assert len(data.dropped_dates) == 72 - shape[0]
    assert said(data, "for their gaps")
    pd.testing.assert_frame_equal(frame, before)


DAILY = (FACTORS / 100).set_axis(pd.bdate_range("1990-01-01", periods=72))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factors": None}, "total returns, and no file has a column RF"),
        ({"factors": DAILY}, "monthly but factors is daily"),
        ({"factors": (FACTORS / 100).shift(100, "ME")}, "no date with a risk-free rate"),
        ({"factors": (FACTORS / 100).assign(RF=0.04)}, "annual yield"),
        ({"factors": FACTORS.reset_index(drop=True)}, "date in its index"),
        ({"use": "HML"}, "no factor 'HML'.*Mkt-RF, SMB"),
        ({"table": "firms"}, "holds no returns"),
        ({"start": "2000"}, "covers 1990-01 to 1995-12"),
        ({"end": "1991-13"}, "end must be written as"),
        ({"gaps": "fill"}, "gaps must be one of"),
    ],
)
def test_faults_name_their_cause(portfolios, factors, options, message):
    with pytest.raises(InputError, match=message):
        load_returns(portfolios, **{"factors": factors} | options)


def test_total_returns_cannot_be_factors(plain, portfolios):
    with pytest.raises(InputError, match="factors must be excess returns"):
        load_returns(plain, factors=portfolios)


def test_units_of_returns_and_factors_are_separate(plain, tmp_path):
    (FACTORS / 10).to_csv(tmp_path / "calm.csv")
    with pytest.raises(InputError, match="--factor-units"):
        load_returns(plain, factors=tmp_path / "calm.csv", units="decimal")
    data = load_returns(plain, factors=tmp_path / "calm.csv", factor_units="percent")
    np.testing.assert_allclose(data.returns, DECIMAL)
    np.testing.assert_allclose(data.factors["SMB"], FACTORS["SMB"] / 1000)


def test_real_downloads_give_the_published_excess_returns(shared):
    french = shared / "data" / "french"
    data = load_returns(
        french / "25_Portfolios_5x5.csv",
        factors=french / "F-F_Research_Data_Factors_CSV.zip",
        start="1931-01",
        end="2018-06",
    )
    built = pd.read_csv(shared / "data" / "returns" / "french_low.csv").filter(like="bm25.")
    # The two may come from different vintages, but a rate left in would shift every month.
    assert np.median(np.abs(data.returns.to_numpy() - built.to_numpy())) < 1e-4
