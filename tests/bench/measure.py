"""What the benchmarks share: timing commands in turn, and printing figures beside targets."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from typing import Callable, Dict, Iterator, Optional, Sequence

import harness


@dataclass
class Cost:
    seconds: float
    peak_mb: float
    output: str = ""


@contextlib.contextmanager
def sandbox() -> Iterator[harness.Sandbox]:
    box = harness.Sandbox()
    box.open_sandbox()
    try:
        yield box
    finally:
        box.close_sandbox()


def run(box: harness.Sandbox, *commands: Sequence[str]) -> Cost:
    """Runs the commands one after another: their wall time, and the largest process's memory."""
    # A child of Python starts with Python's peak, so a small program does the waiting.
    meter = harness.compiled("bench/peak.c")
    total = Cost(0, 0)
    for command in commands:
        with tempfile.TemporaryFile("w+") as out, tempfile.NamedTemporaryFile("w+") as figures:
            subprocess.run([meter, figures.name, *map(os.fspath, command)], env=box.env,
                           cwd=box.dir, stdin=subprocess.DEVNULL, stdout=out,
                           stderr=subprocess.DEVNULL, check=True)
            seconds, peak_kb = map(float, figures.read().split())
            out.seek(0)
            total = Cost(total.seconds + seconds, max(total.peak_mb, peak_kb / 1024), out.read())
    return total


def in_turn(rounds: int, rivals: Dict[str, Callable[[], Cost]]) -> Dict[str, Cost]:
    """The median cost of each rival. They take turns, so that drift hits all alike."""
    costs = [{name: rival() for name, rival in rivals.items()} for _ in range(rounds)]
    return {name: Cost(statistics.median(turn[name].seconds for turn in costs),
                       statistics.median(turn[name].peak_mb for turn in costs),
                       costs[-1][name].output)
            for name in rivals}


def heading(title: str) -> None:
    print(f"\n== {title} ({time.strftime('%F')}, load {os.getloadavg()[0]:.1f})", flush=True)


def show(what: str, value: float, unit: str = "", at_most: Optional[float] = None,
         at_least: Optional[float] = None) -> None:
    target = ""
    if at_most is not None:
        target = f"target at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        target = f"target at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"{what:<64} {value:>10.4g} {unit:<7} {target}".rstrip(), flush=True)
