"""From raw quotes to the frame of an `OptionPanel`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs import listing
from .dated import as_dated, discounts, last_session, latest, one_column, settlements
from .filters import Sieve, drop_unusable
from .forwards import CHAIN, forwards_of
from .horizons import choose_chains
from .schema import DESCRIPTIVE, checked_quotes


def clean_quotes(
    quotes: Any,
    closes: Any,
    states: Any,
    rates: Any,
    horizon: Any,
    liquid_only: bool,
    states_at_open: bool,
) -> tuple[pd.DataFrame, pd.Series, tuple[str, ...]]:
    """The panel's frame, the number of quotes dropped by reason, and the assumptions made."""
    sieve = Sieve(checked_quotes(quotes))
    notes = list(sieve.quotes.attrs.get("notes", ()))
    sieve.quotes.attrs = {}
    sieve.drop(sieve.quotes["expiry"] < sieve.quotes["date"].dt.normalize(), "already expired")
    sieve.quotes["chain"] = sieve.quotes.groupby(CHAIN).ngroup()
    chosen, rule = choose_chains(_chains(sieve), horizon)
    notes.append(rule)
    sieve.drop(~sieve.quotes["chain"].isin(chosen), "another horizon")
    drop_unusable(sieve)
    _add_forwards(sieve, rates, notes)
    _select_options(sieve, liquid_only)
    _add_returns(sieve, closes, notes)
    if states is not None:
        _add_states(sieve, as_dated(states, "states"), states_at_open, notes)
    frame = sieve.quotes
    if "exercise_style" in frame and frame["exercise_style"].str.startswith("A").any():
        notes.append("Some options are American. They are treated as European.")
    frame = frame.drop(columns=["chain", "discount"]).assign(
        expiry=np.maximum(last_session(frame["expiry"]), frame["date"].dt.normalize())
    )
    dropped = pd.Series(sieve.counts, name="quotes", dtype=int).rename_axis("reason")
    return frame, dropped, tuple(notes)


def _chains(sieve: Sieve) -> pd.DataFrame:
    return sieve.quotes.drop_duplicates("chain").set_index("chain")[CHAIN]


def _spread(sieve: Sieve, name: str, chains: pd.DataFrame, values: Any, lacking: str) -> None:
    """Give each quote its chain's value, and drop the chains that have none."""
    sieve.quotes[name] = sieve.quotes["chain"].map(pd.Series(np.asarray(values), chains.index))
    sieve.drop(sieve.quotes[name].isna(), lacking)


def _add_forwards(sieve: Sieve, rates: Any, notes: list[str]) -> None:
    chains = _chains(sieve)
    discount = discounts(rates, chains["date"], chains["expiry"])
    _spread(sieve, "discount", chains, discount, "no recent rate")
    if "forward" in sieve.quotes:
        forwards = sieve.quotes.groupby("chain")["forward"].median().reindex(chains.index)
        lacking, source = "no forward", "the quotes' own column"
    else:
        forwards = chains.join(forwards_of(sieve.quotes, rates), on=CHAIN)["forward"]
        lacking, source = "no put-call pair to give the forward", "put-call parity"
    _spread(sieve, "forward", chains, forwards.where(forwards > 0), lacking)
    notes.append(
        f"Forwards are from {source}. No rates were given, so premiums are not discounted."
        if rates is None
        else f"Forwards are from {source}. Rates are annual decimals, compounded continuously."
    )


def _select_options(sieve: Sieve, liquid_only: bool) -> None:
    puts = sieve.quotes["type"] == "P"
    sieve.drop(puts != (sieve.quotes["strike"] / sieve.quotes["forward"] <= 1), "in the money")
    _add_prices(sieve.quotes)
    for name in ("open_interest", "volume"):
        if liquid_only and name in sieve.quotes and sieve.quotes[name].notna().any():
            reason = f"no {name.replace('_', ' ')} (liquid_only)"
            sieve.drop(~(sieve.quotes[name] > 0), reason)
    bound = np.minimum(sieve.quotes["moneyness"], 1.0)
    sieve.drop(sieve.quotes["price"] >= bound, "premium above the most the option can be worth")
    sieve.drop(_spikes(sieve.quotes), "premium over twice that of all options nearer the money")
    puts = (sieve.quotes["type"] == "P").groupby(sieve.quotes["chain"]).transform("mean")
    sieve.drop(puts.isin([0, 1]), "chain left without puts or without calls")


def _add_prices(quotes: pd.DataFrame) -> None:
    """Strikes and undiscounted premiums per unit of forward."""
    unit = quotes["forward"] * quotes["discount"]
    quotes["moneyness"] = quotes["strike"] / quotes["forward"]
    quotes["price"] = quotes["mid"] / unit
    if "bid" in quotes and "ask" in quotes:
        quotes["half_spread"] = (quotes["ask"] - quotes["bid"]) / (2 * unit)


def _spikes(quotes: pd.DataFrame) -> pd.Series:
    """Outliers: premiums fall away from the money, so none can tower over all the nearer ones."""
    outwards = quotes.take(np.argsort(np.abs(quotes["moneyness"].to_numpy() - 1)))
    side = 2 * outwards["chain"] + (outwards["moneyness"] > 1)
    nearer = outwards["price"].groupby(side).cummax().groupby(side).shift()
    return (outwards["price"] > 2 * nearer).reindex(quotes.index)


def _add_returns(sieve: Sieve, closes: Any, notes: list[str]) -> None:
    if closes is None:
        sieve.quotes["gross_return"] = np.nan
        return
    dated = as_dated(closes, "closes")
    levels = one_column(dated, "closes", "close", "close/last", "last", "price", "spindx")
    if levels.min() <= 0:
        raise InputError(
            f"closes is {levels.min():g} on {listing([levels.idxmin()])}. Pass the underlying's "
            "price levels, with missing ones left empty."
        )
    chains = _chains(sieve)
    values, holidays = settlements(levels, chains["expiry"])
    _spread(sieve, "gross_return", chains, values, "no close at expiry")
    sieve.quotes["gross_return"] /= sieve.quotes["forward"]
    notes += [*dated.attrs.get("notes", ()), "Options are settled at the close of the expiry day."]
    if holidays.any():
        notes.append(
            f"The expiries {listing(chains['expiry'][holidays].unique())} fall on days without a "
            "close, and take the previous weekday's."
        )
    _check_levels(sieve.quotes.drop_duplicates("chain"), levels)


def _check_levels(chains: pd.DataFrame, levels: pd.Series) -> None:
    """Refuse closes of something else: on the quote date they must be near the forward."""
    years = (chains["expiry"] - chains["date"]).dt.days / 365
    ratios = latest(levels, chains["date"]) / chains["forward"]
    odd = np.abs(np.log(ratios)) > 0.1 + 0.2 * years
    typical = chains["gross_return"].median()
    if odd.mean() > 0.05 or not 0.5 < typical < 2:
        ratio = ratios[odd].median() if odd.any() else typical
        raise InputError(
            f"The closes are {ratio:.3g} times the options' forwards. Pass unadjusted closes of "
            "the same underlying, and check the strikes' unit: strike_unit (--strike-unit)."
        )


def _add_states(sieve: Sieve, states: pd.DataFrame, at_open: bool, notes: list[str]) -> None:
    if taken := [name for name in states if name in sieve.quotes or name in DESCRIPTIVE]:
        raise InputError(
            f"The states {listing(taken)} are named as the quotes' columns. Rename them."
        )
    chains = _chains(sieve)
    day = chains["date"].dt.normalize()
    # A state that is dated only by its day is a closing value, unknown to a quote within the day.
    within = (last_session(chains["expiry"]) == day) | (chains["date"] > day)
    early = within & (not at_open and states.index.is_normalized)
    cutoffs = chains["date"].mask(early, day - pd.Timedelta(seconds=1))
    for name in states:
        _spread(sieve, name, chains, latest(states[name], cutoffs), f"no recent value of {name}")
    notes += states.attrs.get("notes", ())
    if early.any():
        notes.append("Quotes from before the close take the previous day's states.")
    if len(states) > 2 and states.index.is_month_start.all():
        notes.append(
            "The states are dated on the first of each month and are taken as known that day. "
            "If they describe the month that follows, date them at its end."
        )
