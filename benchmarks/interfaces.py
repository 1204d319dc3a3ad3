"""Readers against pandas, reports, start-up, and each command end to end.

    python benchmarks/interfaces.py [start-up] [readers] [reports] [commands] [huge]

Without arguments all parts run but ``huge``, which writes 1 GB of files: ten million quotes, and
10,000 dates of 2,000 assets. pandas is told the layout and checks nothing, so it is a floor.
"""

import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from scipy.special import ndtr
from timing import print_table, seconds

import convexsdf as cs

FOLDER = tempfile.TemporaryDirectory()
HOME = Path(FOLDER.name)
# The peak of resident memory, in kB on Linux, before and after one call.
PEAK = """
import re, time, pandas as pd, convexsdf as cs
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
read, before, start = {call}, peak(), time.perf_counter()
read({path!r})
print(time.perf_counter() - start, 1024 * (peak() - before))
"""


def write(frame, name):
    """Save a frame as CSV or Parquet, quickly."""
    path = HOME / name
    if path.suffix == ".parquet":
        frame.to_parquet(path)
    else:
        with path.open("wb") as file:
            file.write(f"{','.join(frame)}\n".encode())
            style = csv.WriteOptions(include_header=False, quoting_style="none")
            csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), file, style)
    return path


@cache
def returns(dates, assets, layout="wide.csv"):
    """A file of daily returns with six decimals."""
    rng = np.random.default_rng(0)
    values = (rng.normal(2e-4, 0.01, (dates, 1)) + rng.normal(0, 0.01, (dates, assets))).round(6)
    frame = pd.DataFrame(values).add_prefix("asset")
    frame.insert(0, "date", pd.bdate_range("1980-01-01", periods=dates).strftime("%Y-%m-%d"))
    if layout.startswith("long"):
        frame = frame.melt("date", var_name="asset", value_name="return")
    return write(frame, f"{dates}x{assets}{layout}")


@cache
def quotes(rows):
    """A file of plain option quotes, a thousand a day."""
    rng, day = np.random.default_rng(0), np.arange(rows) // 1000
    days = pd.date_range("1996-01-01", periods=day[-1] + 31).strftime("%Y-%m-%d")
    bid = rng.uniform(0, 200, rows).round(2)
    columns = {
        "date": days[day],
        "expiry": days[day + 30],
        "type": pd.Index(["C", "P"])[np.arange(rows) % 2],
        "strike": 1000 + 5 * (np.arange(rows) % 1000 // 2),
        "bid": bid,
        "ask": (bid + 0.5).round(2),
        "volume": rng.integers(0, 3000, rows),
    }
    return write(pd.DataFrame(columns), f"{rows}quotes.csv")


@cache
def regression(rows, columns):
    """A file with the target y."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    frame["y"] = frame["x0"] - frame["x1"] + rng.normal(size=rows)
    return write(frame.round(6), f"{rows}x{columns}regression.csv")


@cache
def option_files(dates):
    """The arguments of ``convexsdf options``: monthly Black-Scholes chains of 100 strikes."""
    rng, days = np.random.default_rng(0), pd.bdate_range("1996-01-01", periods=22 * dates + 30)
    closes = pd.Series(1000 * np.exp(rng.normal(3e-4, 0.01, len(days)).cumsum()), days).round(2)
    fridays, chains = pd.date_range(days[0], periods=dates + 1, freq="WOM-3FRI"), []
    for date, expiry in zip(fridays[:-1] + pd.Timedelta(days=3), fridays[1:], strict=True):
        spot, deviation = closes[date], 0.18 * ((expiry - date).days / 365) ** 0.5
        strike = (spot * np.linspace(0.88, 1.1, 100)).round(2)
        upper = np.log(spot / strike) / deviation + deviation / 2
        call = spot * ndtr(upper) - strike * ndtr(upper - deviation)
        for kind, mid in (("C", call), ("P", call - spot + strike)):
            chain = {"date": str(date.date()), "expiry": str(expiry.date()), "type": kind}
            chains.append(pd.DataFrame(chain | {"strike": strike, "mid": mid.round(4)}))
    closes.rename_axis("date").rename("close").to_csv(HOME / f"{dates}closes.csv")
    return write(pd.concat(chains), f"{dates}chains.csv"), "--closes", HOME / f"{dates}closes.csv"


def python(*arguments):
    """Run Python, and return what it prints."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def command(*arguments):
    """Run convexsdf."""
    return python("-m", "convexsdf.cli", *arguments)


def start_up():
    """Fresh processes, against importing CVXPY."""
    cvxpy = seconds(partial(python, "-c", "import cvxpy"), budget=3)
    calls = {
        "import convexsdf": partial(python, "-c", "import convexsdf"),
        "convexsdf --help": partial(command, "--help"),
        "convexsdf options --help": partial(command, "options", "--help"),
    }
    for name, call in calls.items():
        ours = seconds(call)
        yield {"start-up": name, "s": ours, "import cvxpy, s": cvxpy, "share": ours / cvxpy}


def readers():
    """Warm calls, against pandas reading the same file."""
    cases = {
        "returns, 1,050 x 189": (cs.read_returns, returns(1050, 189), dated),
        "returns, 5,000 x 500": (cs.read_returns, returns(5000, 500), dated),
        "long returns, 2,000 x 500": (cs.read_returns, returns(2000, 500, "long.csv"), pivoted),
        "Parquet, 5,000 x 500": (cs.read_returns, returns(5000, 500, "a.parquet"), pd.read_parquet),
        "10,000 quotes": (cs.read_options, quotes(10_000), dated),
        "1,000,000 quotes": (cs.read_options, quotes(1_000_000), dated),
    }
    for name, (read, path, plain) in cases.items():
        ours, theirs = seconds(partial(read, path)), seconds(partial(plain, path))
        yield {"reader": name, "s": ours, "pandas, s": theirs, "pandas / ours": theirs / ours}


def dated(path):
    """Read a CSV file with pandas."""
    return pd.read_csv(path, parse_dates=["date"])


def pivoted(path):
    """Read and widen a long table with pandas."""
    return dated(path).pivot(index="date", columns="asset", values="return")


def huge():
    """One call in a fresh process, with its peak memory over the file's size. Linux only."""
    cases = {
        "10,000,000 quotes": ("cs.read_options", quotes(10_000_000)),
        "returns, 10,000 x 2,000": ("cs.read_returns", returns(10_000, 2000)),
    }
    for name, (call, path) in cases.items():
        size = path.stat().st_size
        (ours, memory), (theirs, their_memory) = (
            map(float, python("-c", PEAK.format(call=read, path=str(path))).split())
            for read in (call, "pd.read_csv")
        )
        row = {"huge file": name, "MB": size / 1e6, "s": ours, "pandas, s": theirs}
        yield row | {"memory / file": memory / size, "pandas' memory / file": their_memory / size}


def reports():
    """Warm calls, against the fit that they describe."""
    for shape in ((1050, 189), (5000, 500)):
        frame, start = cs.read_returns(returns(*shape)), time.perf_counter()
        fit = cs.SmartSDF(kappa=0.5).fit(frame)
        row = {"report": "smart SDF, {:,} x {}".format(*shape)}
        row["fit, s"] = min(time.perf_counter() - start, seconds(partial(fit.fit, frame)))
        row["summary, s"] = seconds(lambda fit=fit: repr(fit.summary()))
        for kind in ("html", "tex"):
            row[f"{kind}, s"] = seconds(partial(cs.report, fit, HOME / f"a.{kind}"), budget=2)
        yield row


def commands():
    """Fresh processes, against one that only imports CVXPY, pandas and scikit-learn."""
    floor = seconds(partial(python, "-c", "import cvxpy, pandas, sklearn.base"), budget=3)
    lasso = "--target", "y", "--penalty", "lasso", "--alpha", 0.1
    cases = {
        "smart, 1,050 x 189": ("smart", returns(1050, 189), "--kappa", 0.5),
        "smart, 5,000 x 500": ("smart", returns(5000, 500), "--kappa", 0.5),
        "regress, 500 x 10": ("regress", regression(500, 10), *lasso),
        "regress, 100,000 x 100": ("regress", regression(100_000, 100), *lasso),
        "options, 60 dates": ("options", *option_files(60)),
        "options, 300 dates": ("options", *option_files(300)),
    }
    for name, arguments in cases.items():
        bare = seconds(partial(command, *arguments), budget=2)
        saved = seconds(partial(command, *arguments, "--out", HOME / "out"), budget=2)
        yield {"command": name, "s": bare, "with --out, s": saved, "imports alone, s": floor}


if __name__ == "__main__":
    parts = {"start-up": start_up, "readers": readers, "reports": reports, "commands": commands}
    for part in sys.argv[1:] or list(parts):
        print_table(list((parts | {"huge": huge})[part]()))
