"""From a large file of daily quotes to a fit: ``python benchmarks/kernel_quotes.py [ROWS]``.

The file has 10 expiries of 100 strikes on each day, and by default ten million rows. Each step runs
in a process of its own, whose peak memory beyond start-up is compared with the file's size.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from scipy.special import ndtr
from timing import print_table

import convexsdf as cs

EXPIRIES, STRIKES = 10, 100


def write_market(folder: Path, rows: int) -> None:
    """Black-Scholes quotes for the next ten Fridays, and the closes."""
    rng, count = np.random.default_rng(0), rows // (2 * EXPIRIES * STRIKES)
    days = np.busday_offset("2000-01-03", np.arange(count + 60))
    closes = (3000 * np.exp(np.cumsum(rng.normal(0.0002, 0.0126, len(days))))).round(2)
    pd.DataFrame({"date": days, "close": closes}).to_csv(folder / "closes.csv", index=False)
    day, week, step, call = np.indices((count, EXPIRIES, STRIKES, 2)).reshape(4, -1)
    expiry = np.busday_offset(days + 1, 0, "forward", weekmask="Fri")[day] + 7 * week
    deviation, spot = 0.2 * np.sqrt((expiry - days[day]).astype(float) / 365), closes[day]
    strike = (spot * np.exp(deviation * (6 * step / STRIKES - 3))).round(1)
    upper, sign = np.log(spot / strike) / deviation + deviation / 2, 2 * call - 1
    mid = sign * (spot * ndtr(sign * upper) - strike * ndtr(sign * (upper - deviation)))
    columns = {"date": days[day], "expiry": expiry, "type": pa.array(["P", "C"]).take(call)}
    columns |= {"strike": strike, "bid": (0.99 * mid).round(2), "ask": (1.01 * mid).round(2)}
    columns |= {name: rng.integers(5000, size=len(day)) for name in ("volume", "open_interest")}
    csv.write_csv(pa.table(columns), folder / "quotes.csv", csv.WriteOptions(quoting_style="none"))


def measure(folder: Path, task: str) -> tuple[float, float]:
    """Seconds, and bytes of peak memory beyond start-up."""
    read, model = cs.read_options, cs.KernelSDF()
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    if task == "pandas.read_csv":
        pd.read_csv(folder / "quotes.csv", parse_dates=["date", "expiry"])
    else:
        quotes = read(folder / "quotes.csv")
    if task.startswith("To a fit"):
        horizon = "monthly" if task.endswith("monthly") else 30
        model.fit(cs.OptionPanel.from_quotes(quotes, closes=folder / "closes.csv", horizon=horizon))
    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before  # on Linux
    return time.perf_counter() - start, 1024.0 * kilobytes


if __name__ == "__main__":
    table, fresh = [], ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as name, fresh:
        folder, rows = Path(name), int(sys.argv[1]) if sys.argv[1:] else 10_000_000
        fresh.submit(write_market, folder, rows).result()
        size = (folder / "quotes.csv").stat().st_size
        for task in ("pandas.read_csv", "read_options", "To a fit, monthly", "To a fit, every day"):
            took, peak = fresh.submit(measure, folder, task).result()
            row = {"Task": task, "File, MB": size / 1e6, "Seconds": took}
            table.append(row | {"Peak memory / file": peak / size})
    print_table(table)
