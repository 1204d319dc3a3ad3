"""What the benchmark scripts share: timing two contenders side by side, and printing a table."""

import os
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any


def seconds(run: Callable[[], Any], *, budget: float = 1.0, most: int = 30) -> float:
    """The best wall time of repeated runs, stopping once ``budget`` seconds are spent."""
    times: list[float] = []
    while len(times) < most and sum(times) < budget:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    """Print rows as a Markdown table, under a line that names the machine."""
    print(f"\n{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| " + " | ".join(rows[0]) + " |\n|" + "---|" * len(rows[0]))
    for row in rows:
        print("| " + " | ".join(map(_cell, row.values())) + " |", flush=True)


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
