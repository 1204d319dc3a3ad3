"""How vendors lay out option quotes. Each layout is data: what it calls each field."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

#: What a plain table may call each field. Case, spaces and punctuation are ignored.
NAMES: dict[str, tuple[str, ...]] = {
    "date": ("date", "quote_date", "trade_date", "data_date"),
    "expiry": ("expiry", "expiration", "expiration_date", "expiry_date", "expire_date", "exdate"),
    "type": ("type", "option_type", "cp_flag", "call_put", "put_call", "right"),
    "strike": ("strike", "strike_price"),
    "bid": ("bid", "best_bid", "bid_price"),
    "ask": ("ask", "offer", "best_offer", "best_ask", "ask_price"),
    "mid": ("mid", "mid_price", "midpoint"),
    "volume": ("volume", "trade_volume"),
    "open_interest": ("open_interest", "oi"),
    "implied_volatility": ("implied_volatility", "impl_volatility", "implied_vol", "iv"),
    "forward": ("forward",),
    "underlying": ("underlying_symbol", "underlying", "secid", "ticker"),
    "root": ("root",),
    "symbol": ("contract_symbol", "option_symbol"),
    "exercise_style": ("exercise_style",),
}
#: The fields that differ between a call and a put that share a row.
SIDED = ("bid", "ask", "mid", "volume", "open_interest", "implied_volatility")
#: A table with calls and puts side by side puts one of these before or after such a name.
SIDES = {"C": ("call", "c"), "P": ("put", "p")}


@dataclass(frozen=True)
class Layout:
    """A vendor's departures from `NAMES`.

    Attributes
    ----------
    signature : tuple of str
        The columns by which the layout is recognized.
    columns : mapping
        Field to column. ``call_bid`` and the like are for rows that hold a call and a put.
    strike_unit : float
        What the file's strikes must be divided by.
    date_format : str or None
    downloaded : str or None
        A pattern for the download's day and time, in the lines above the header.
    """

    signature: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    strike_unit: float = 1.0
    date_format: str | None = None
    downloaded: str | None = None


_CBOE_SIDE = {
    "bid": "Bid",
    "ask": "Ask",
    "volume": "Volume",
    "open_interest": "Open Interest",
    "implied_volatility": "IV",
}

#: In the order in which they are tried.
LAYOUTS = {
    "optionmetrics": Layout(
        ("exdate", "cp_flag", "strike_price"), {"symbol": "symbol"}, strike_unit=1000
    ),
    "cboe-datashop": Layout(("bid_eod", "ask_eod"), {"bid": "bid_eod", "ask": "ask_eod"}),
    "cboe-table": Layout(
        ("Calls", "Puts", "Strike", "Bid (2)"),
        {"call_symbol": "Calls", "put_symbol": "Puts"}
        | {f"call_{name}": column for name, column in _CBOE_SIDE.items()}
        | {f"put_{name}": f"{column} (2)" for name, column in _CBOE_SIDE.items()},
        downloaded=r"Date: (?P<day>\w+ \d+, \d{4}),?(?: at)? (?P<time>\d+:\d\d [AP]M)",
    ),
    "deltaneutral": Layout(
        ("optionroot", "quotedate"), {"symbol": "optionroot"}, date_format="mdy"
    ),
    "yahoo": Layout(("contractSymbol", "lastTradeDate"), {"last_trade": "lastTradeDate"}),
    "optionsdx": Layout(("[QUOTE_DATE]", "[EXPIRE_DATE]", "[C_BID]", "[P_BID]")),
    "plain": Layout(),
}
