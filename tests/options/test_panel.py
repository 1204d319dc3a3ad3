import numpy as np
import pandas as pd
import polars as pl
import pytest
from option_files import RATE, chain, market, monthly_quotes

import convexsdf as cs
from convexsdf.options.validation import purged_folds

DAILY = market()
QUOTES = monthly_quotes(DAILY)


def build(quotes=QUOTES, **options):
    return cs.OptionPanel.from_quotes(quotes, **{"closes": DAILY["close"], **options})


@pytest.fixture(scope="module")
def daily_file():
    """Every day's quotes for each Friday of the next five weeks."""
    template = chain("2020-01-02", "2020-01-31")
    fridays = pd.date_range("2020-01-01", "2020-06-30", freq="W-FRI")
    days = pd.bdate_range("2020-01-02", "2020-04-30")
    pairs = [(d, e) for d in days for e in fridays if 0 <= (e - d).days <= 35]
    chains = pd.DataFrame(pairs, columns=["date", "expiry"])
    return chains.merge(template.drop(columns=["date", "expiry"]), how="cross")


def test_forwards_prices_and_returns_are_exact():
    panel = build(rates=pd.Series(RATE, DAILY.index), states=DAILY["vix"])
    frame = panel.frame
    years = (frame["expiry"] - frame["date"]).dt.days / 365
    forward = DAILY["close"][frame["date"]].to_numpy() * np.exp(RATE * years)
    np.testing.assert_allclose(frame["forward"], forward)
    np.testing.assert_allclose(
        frame["gross_return"], DAILY["close"][frame["expiry"]].to_numpy() / forward
    )
    first = frame[frame["date"] == panel.dates[0]]
    economy = cs.economies.BlackScholes(volatility=first["vix"][0] / 100, years=years[0])
    np.testing.assert_allclose(first["price"], economy.price(first["moneyness"]))
    np.testing.assert_allclose(first["half_spread"], 0.02 * first["price"])
    assert list(panel.states) == ["vix"]
    assert panel.overlap == 0


def test_without_rates_it_says_so_and_leaves_the_input_alone():
    quotes = QUOTES.copy()
    assert any("not discounted" in note for note in build(quotes).summary().notes)
    assert quotes.equals(QUOTES)


def test_polars_and_shuffled_quotes():
    shuffled = QUOTES.sample(frac=1, random_state=0)
    quotes = pl.DataFrame({name: shuffled[name].tolist() for name in shuffled})
    closes = pl.DataFrame({"date": DAILY.index.to_numpy(), "close": DAILY["close"].to_numpy()})
    np.testing.assert_array_equal(build(quotes, closes=closes).prices, build().prices)


def test_every_dropped_row_is_counted_once():
    quotes = QUOTES.copy()
    far_puts = quotes[quotes["type"] == "P"].groupby("date").head(1).index
    faults = [("bid", np.nan), ("ask", 0.0), ("bid", 0.0), ("volume", 0), ("open_interest", 0)]
    for row, (column, value) in zip(far_puts, faults, strict=False):
        quotes.loc[row, column] = value
    quotes.loc[far_puts[6], ["bid", "ask"]] = 500.0
    quotes.loc[far_puts[7], ["bid", "ask"]] = 9000.0
    repeat = quotes.loc[[far_puts[8]]].assign(volume=1, bid=7.0, ask=8.0)
    panel = build(pd.concat([repeat, quotes]))
    assert len(panel.frame) + panel.dropped.sum() == len(quotes) + 1
    assert panel.dropped.drop("in the money").tolist() == [1] * 8
    assert 7.5 not in panel.frame["mid"].to_numpy()


def test_a_chain_takes_one_root_whole():
    monthly = chain("2020-01-21", "2020-02-21").assign(root="SPX")
    weekly = monthly.assign(root="SPXW", volume=np.where(monthly.index == 4, 11.0, 1.0))
    panel = build(pd.concat([weekly, monthly]), closes=None)
    assert set(panel.frame["root"]) == {"SPX"}
    split = monthly.assign(root=np.where(monthly["strike"] < 3000, "SPQ", "SPT"))
    assert len(build(split, closes=None).frame) == 9


def test_states_are_never_from_later_and_never_stale():
    states = DAILY["vix"].drop(QUOTES["date"].unique())[:"2020-12-31"]
    panel = build(states=states)
    np.testing.assert_array_equal(panel.states["vix"], DAILY["vix"].shift()[panel.dates])
    assert panel.dates[-1] < pd.Timestamp("2021-01-08")
    assert panel.dropped["no recent value of vix"] > 0


def test_closes_that_end_before_the_expiry_give_no_return():
    assert len(build(closes=DAILY["close"][:"2021-12-16"])) == len(build()) - 1
    holiday = build(closes=DAILY["close"].drop("2019-04-19")).select("2019-03-18").frame.iloc[0]
    assert holiday["gross_return"] * holiday["forward"] == pytest.approx(
        DAILY["close"]["2019-04-18"]
    )


def test_saturday_expiries_settle_on_friday():
    saturdays = build(QUOTES.assign(expiry=QUOTES["expiry"] + pd.Timedelta(days=1)))
    np.testing.assert_array_equal(saturdays.gross_returns, build().gross_returns)


def test_monthly_and_weekly_horizons(daily_file):
    monthly = build(daily_file, closes=None).frame.drop_duplicates("date")
    assert monthly["date"].dt.strftime("%m-%d").tolist() == ["01-20", "02-24", "03-23", "04-20"]
    assert monthly["expiry"].dt.strftime("%m-%d").tolist() == ["02-21", "03-20", "04-17", "05-15"]
    weekly = build(daily_file[daily_file["date"] != "2020-04-10"], closes=None, horizon="weekly")
    assert weekly.dates[weekly.dates.day_of_week != 4].strftime("%m-%d").tolist() == [
        "04-09",
        "04-30",
    ]
    assert len(weekly) == 18


def test_same_day_options_do_not_see_that_days_close(daily_file):
    options = {"closes": None, "horizon": "same-day", "states": DAILY["vix"]}
    panel = build(daily_file, **options)
    assert (panel.frame["date"] == panel.frame["expiry"]).all()
    np.testing.assert_array_equal(panel.states["vix"], DAILY["vix"].shift()[panel.dates])
    opening = build(daily_file, **options, states_at_open=True)
    np.testing.assert_array_equal(opening.states["vix"], DAILY["vix"][panel.dates])


def test_overlapping_periods_are_purged(daily_file):
    panel = build(daily_file, closes=None, horizon=14)
    expiries = panel.frame.groupby("date")["expiry"].first()
    assert panel.overlap == 12
    for count, block in purged_folds(panel, 3):
        assert expiries.iloc[:count].max() <= panel.dates[block.start] < expiries.iloc[count]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"closes": DAILY["close"] / 10}, "times the options' forwards"),
        ({"closes": DAILY["close"].pct_change()}, "price levels"),
        ({"closes": DAILY["close"][:"2019-01-31"]}, "no close at expiry"),
        ({"rates": pd.Series(3.0, DAILY.index)}, "looks like percent"),
        ({"states": DAILY["vix"].rename("volume")}, "Rename"),
        ({"states": pd.concat([DAILY["vix"], DAILY["vix"] + 1])}, "different values"),
        ({"states": DAILY["vix"].to_numpy()}, "must be a data frame"),
        ({"horizon": "weekly"}, "No chain fits"),
        ({"horizon": "yearly"}, "horizon must be"),
        ({"quotes": QUOTES.drop(columns="ask")}, "no prices"),
        ({"quotes": QUOTES.assign(underlying=QUOTES["type"])}, "mixes the underlyings"),
        (
            {"quotes": pd.concat([QUOTES.assign(ask=QUOTES["ask"] + k) for k in range(6)])},
            "snapshot",
        ),
    ],
)
def test_bad_raw_data(options, message):
    with pytest.raises(cs.InputError, match=message):
        build(**options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.drop(columns="price"), "lacks price"),
        (lambda f: f.assign(gross_return=f["gross_return"] - 1), "gross_return is not near one"),
        (lambda f: f.assign(gross_return=f["moneyness"]), "one expiry per date"),
        (lambda f: f.assign(moneyness=3000 * f["moneyness"]), "moneyness is not near one"),
        (lambda f: f.assign(price=3000 * f["price"]), "Divide premiums"),
        (lambda f: f.assign(price=np.nan), "NaN"),
        (lambda f: pd.concat([f, f]), "repeated"),
        (lambda f: f.iloc[:-30], "only one option"),
    ],
)
def test_bad_frames(change, message):
    with pytest.raises(cs.InputError, match=message):
        cs.OptionPanel(change(cs.economies.BlackScholes().sample(5, random_state=0)))


def test_select():
    panel = build()
    assert len(panel.select(slice("2020-01", "2020-06"))) == 6
    assert panel.select(panel.dates[[3, 5]]).dates.equals(panel.dates[[3, 5]])
    with pytest.raises(cs.InputError, match="no options on 1999-01-01"):
        panel.select("1999-01-01")


def test_a_selection_takes_a_step_and_keeps_the_assumptions():
    panel = cs.OptionPanel(cs.economies.BlackScholes().sample(6, random_state=0)).repaired()
    some = panel.select(slice(1, 5, 2))
    assert some.dates.tolist() == [1, 3, 5]
    assert some.notes == panel.notes != ()
