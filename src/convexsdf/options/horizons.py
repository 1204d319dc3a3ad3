"""Choosing which chains of a daily file to hold to expiry."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .dated import last_session


def choose_chains(chains: pd.DataFrame, horizon: Any) -> tuple[pd.Index, str]:
    """The labels of the chains to keep, at most one per date, and the rule in words.

    ``chains`` has a row for each date and expiry.
    """
    day, session = chains["date"].dt.normalize(), last_session(chains["expiry"])
    chains = chains.assign(day=day, session=session, days=(session - day).dt.days)
    chains = chains.sort_values(["date", "expiry"])
    if horizon == "auto":
        if not chains["date"].duplicated().any():
            return chains.index, "Every date has one expiry, and is held to it."
        horizon = "monthly"
    if isinstance(horizon, numbers.Integral) and not isinstance(horizon, bool) and int(horizon) > 0:
        chosen, rule = _nearest(chains, int(horizon))
    elif isinstance(horizon, str) and horizon in _RULES:
        chosen, rule = _RULES[horizon](chains)
    else:
        raise InputError(
            f"horizon must be 'auto', {', '.join(map(repr, _RULES))} or a number of days, "
            f"not {horizon!r}."
        )
    if chosen.empty:
        raise InputError(
            f"No chain fits the horizon. {rule} These quotes run for {chains['days'].min()} to "
            f"{chains['days'].max()} days. Choose another horizon, such as a number of days."
        )
    return chosen.drop_duplicates("date").index, rule


def _monthly(chains: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    month = chains["session"].to_numpy("datetime64[M]")
    friday, previous = (
        np.busday_offset(m, 2, "forward", weekmask="Fri") for m in (month, month - 1)
    )
    early = (friday - chains["session"]).dt.days  # by one day, if that Friday is a holiday
    # Quotes from before the previous expiry would overlap it, so they are the last resort.
    wait = (chains["day"] - previous).dt.days
    chains = chains.assign(month=month, early=early, wait=wait.where(wait > 0, 100 - wait))
    fitting = chains[early.isin([0, 1]) & chains["days"].between(24, 33)]
    chosen = fitting.sort_values(["early", "wait"], kind="stable").drop_duplicates("month")
    return chosen, "Monthly: each third Friday's expiry, from the first quote after the last one."


def _weekly(chains: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    late = (chains["day"].dt.day_of_week >= 3) & (chains["session"].dt.day_of_week >= 3)
    fitting = chains[late & chains["days"].between(6, 8)]
    fitting = fitting.assign(week=fitting["session"].dt.to_period("W"))
    chosen = fitting.sort_values(["session", "date"]).drop_duplicates("week", keep="last")
    return chosen, "Weekly: from Friday to the next Friday's expiry, or Thursday in holiday weeks."


def _same_day(chains: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    chosen = chains[chains["days"] == 0].drop_duplicates("day")
    return chosen, "Same-day: from the first quote of the expiry day, which must precede the close."


def _nearest(chains: pd.DataFrame, days: int) -> tuple[pd.DataFrame, str]:
    miss, allowed = (chains["days"] - days).abs(), max(3, days // 4)
    fitting = chains.assign(miss=miss)[(miss <= allowed) & (chains["days"] > 0)]
    rule = f"On every date, the expiry nearest to {days} days, if within {allowed} days of that."
    return fitting.sort_values("miss", kind="stable"), rule


_RULES = {"monthly": _monthly, "weekly": _weekly, "same-day": _same_day}
