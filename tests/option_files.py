"""A small Black-Scholes options market, as frames and as files in the vendors' layouts."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

RATE = 0.03


def market(start="2019-01-01", end="2021-12-31", seed=0):
    """Daily closes and a volatility state."""
    rng, days = np.random.default_rng(seed), pd.bdate_range(start, end, name="date")
    closes = 3000 * np.exp(np.cumsum(rng.normal(0.0004, 0.01, len(days))))
    vix = 18 + 4 * np.sin(np.arange(len(days)) / 40) + rng.uniform(0, 1, len(days))
    return pd.DataFrame({"close": closes.round(2), "vix": vix.round(2)}, days)


def chain(date, expiry, spot=3000.0, volatility=0.2, strikes=None):
    """Calls and puts at exact discounted prices, with a spread of 4%."""
    date, expiry = pd.Timestamp(date), pd.Timestamp(expiry)
    years = (expiry - date).days / 365
    forward, deviation = spot * np.exp(RATE * years), volatility * max(years, 1e-3) ** 0.5
    if strikes is None:
        strikes = np.unique(np.round(spot * (1 + deviation * np.linspace(-2, 2, 9)) / 5) * 5)
    upper = np.log(forward / strikes) / deviation + deviation / 2
    call = forward * ndtr(upper) - strikes * ndtr(upper - deviation)
    mid = np.exp(-RATE * years) * np.concatenate([call, call - forward + strikes])
    return pd.DataFrame(
        {
            "date": date,
            "expiry": expiry,
            "type": np.repeat(["C", "P"], len(strikes)),
            "strike": np.tile(strikes, 2),
            "bid": 0.98 * mid,
            "ask": 1.02 * mid,
            "volume": 10.0,
            "open_interest": 100.0,
        }
    )


def monthly_quotes(daily):
    """A chain on the Monday after each third Friday, for the next one."""
    fridays = pd.date_range(daily.index[0], daily.index[-1], freq="WOM-3FRI")
    pairs = zip(fridays[:-1] + pd.Timedelta(days=3), fridays[1:], strict=True)
    chains = [chain(d, e, daily["close"][d], daily["vix"][d] / 100) for d, e in pairs]
    return pd.concat(chains, ignore_index=True)


def symbols(quotes, root="SPX"):
    strikes = (1000 * quotes["strike"]).astype(int).map("{:08d}".format)
    return root + quotes["expiry"].dt.strftime("%y%m%d") + quotes["type"] + strikes


def vendor_text(quotes, layout):
    """One day's quotes as a vendor would write them."""
    q, day = quotes, quotes["date"].iloc[0]
    calls, puts = (q[q["type"] == side].reset_index(drop=True) for side in "CP")
    if layout == "optionmetrics":
        dates = {
            "date": q["date"].dt.strftime("%Y%m%d"),
            "exdate": q["expiry"].dt.strftime("%Y%m%d"),
        }
        rest = {"cp_flag": q["type"], "strike_price": (1000 * q["strike"]).astype(int)}
        columns = {"secid": 108105, **dates, **rest, "best_bid": q["bid"], "best_offer": q["ask"]}
    elif layout == "cboe-datashop":
        columns = {"underlying_symbol": "^SPX", "quote_date": q["date"], "root": "SPX"}
        columns |= {"expiration": q["expiry"], "strike": q["strike"]}
        columns |= {"option_type": q["type"].str.lower(), "bid_1545": 1.0, "ask_1545": 2.0}
        columns |= {"bid_eod": q["bid"], "ask_eod": q["ask"]}
    elif layout == "deltaneutral":
        columns = {"\ufeffunderlying": "SPX", "underlying_last": 3000.5, "optionroot": symbols(q)}
        columns |= {"type": q["type"].map({"C": "call", "P": "put"})}
        columns |= {
            "expiration": q["expiry"].dt.strftime("%m/%d/%Y"),
            "quotedate": f"{day:%m/%d/%Y}",
        }
        columns |= {"strike": q["strike"], "bid": q["bid"], "ask": q["ask"]}
    elif layout == "yahoo":
        trades = day + pd.Timedelta(hours=19) - pd.to_timedelta(q.index % 5, "D")
        columns = {
            "": q.index,
            "contractSymbol": symbols(q),
            "lastTradeDate": trades.tz_localize("UTC"),
        }
        columns |= {"strike": q["strike"], "lastPrice": 1.5, "bid": q["bid"], "ask": q["ask"]}
    elif layout == "optionsdx":
        columns = {
            "[QUOTE_DATE]": day,
            "[UNDERLYING_LAST]": 3000.5,
            "[EXPIRE_DATE]": calls["expiry"],
        }
        columns |= {"[C_VOLUME]": " ", "[C_BID]": calls["bid"], "[C_ASK]": calls["ask"]}
        columns |= {"[STRIKE]": calls["strike"], "[P_BID]": puts["bid"], "[P_ASK]": puts["ask"]}
        return pd.DataFrame(columns).to_csv(index=False).replace(",", ", ")
    else:
        saturday = day + pd.offsets.Week(weekday=5)
        sides = [pd.concat([symbols(s), s[["bid", "ask"]]], axis=1) for s in (calls, puts)]
        expiries = calls["expiry"].dt.strftime("%a %b %d %Y")
        table = pd.concat([expiries, sides[0], calls["strike"], sides[1]], axis=1)
        header = ["Expiration Date", "Calls", "Bid", "Ask", "Strike", "Puts", "Bid", "Ask"]
        preamble = f'\nAn Index,Last: 3000.5\n"Date: {saturday:%B %d, %Y}, 8:47 PM EDT",Bid: 1\n'
        return preamble + table.to_csv(index=False, header=header)
    return pd.DataFrame(columns).to_csv(index=False)
