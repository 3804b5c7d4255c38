"""How often `ab` is right on real programs, beside the plain rule on one pair of runs.

By default the rows take turns for under five minutes, so few experiments stand behind a figure.

    BENCH_LONG=1       100 experiments for every row, which takes hours; BENCH_LONG=N does N
    BENCH_ROWS=a,b     only the rows whose name has one of these in it, such as `+10% quiet,script`
"""

import contextlib
import os
import shlex
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from typing import Any, Dict, Iterator, List

import harness
import measure

EXPERIMENT_SEC = 20
SHORT_BENCH_SEC = 290
LONG_EXPERIMENTS = 100
TARGET_SLOWDOWN = 10
OTHER_SLOWDOWNS = (6, 8, 20)

Verdict = Dict[str, Any]


@dataclass
class Row:
    name: str
    baseline: List[str]
    candidate: List[str]
    slowdown: int
    loaded: bool
    verdicts: List[Verdict] = field(default_factory=list)
    plain_verdicts: List[Verdict] = field(default_factory=list)
    seconds: List[float] = field(default_factory=list)

    def alarms(self, verdicts: List[Verdict]) -> float:
        """In 100. For a slowed program, only those that name the right function."""
        return 100 * statistics.mean(
            verdict["outcome"] == "regression"
            and (not self.slowdown or verdict.get("function") == "medium") for verdict in verdicts)


def all_rows() -> List[Row]:
    split = [harness.compiled("workloads/split.c"), "25"]
    script = [sys.executable, str(harness.SOURCE / "tests/bench/ab_script.py"), "100"]
    programs = [("split identical", split, split, 0), ("script identical", script, script, 0)]
    programs += [(f"split +{pct}%", split, [*split, str(pct)], pct)
                 for pct in (TARGET_SLOWDOWN, *OTHER_SLOWDOWNS)]
    return [Row(f"{name} {'loaded' if loaded else 'quiet'}", baseline, candidate, pct, loaded)
            for name, baseline, candidate, pct in programs for loaded in (False, True)]


@contextlib.contextmanager
def load(wanted: bool) -> Iterator[None]:
    """Another process on every CPU, which computes and streams through memory in bursts."""
    program = [sys.executable, "-c", """
import os, random, time
parent, memory = os.getppid(), bytearray(32 << 20)
while os.getppid() == parent:
    until = time.monotonic() + random.expovariate(2)
    while time.monotonic() < until:
        bytes(memory)
    time.sleep(random.expovariate(10))
"""]
    loaders = [subprocess.Popen(program) for _ in os.sched_getaffinity(0) if wanted]
    try:
        yield
    finally:
        for loader in loaders:
            loader.kill()
            loader.wait()


def experiment(row: Row) -> None:
    with measure.sandbox() as box, load(row.loaded):
        start = time.monotonic()
        reply = box.reply("--backend", "native", "ab", "--baseline", shlex.join(row.baseline),
                          "--candidate", shlex.join(row.candidate),
                          "--max-time-sec", EXPERIMENT_SEC)
        seconds = time.monotonic() - start
        singles = [box.reply("--backend", "native", "collect", "--", *command)["result_id"]
                   for command in (row.baseline, row.candidate)]
        plain = box.reply("compare", *singles, "--method", "threshold")
    row.seconds.append(seconds)
    row.verdicts.append(reply["verdict"])
    row.plain_verdicts.append(plain["verdict"])


def report(row: Row) -> None:
    count = len(row.verdicts)
    print(f"{row.name}: {count} experiments of at most {EXPERIMENT_SEC} s")
    if not count:
        return
    what = "caught and named" if row.slowdown else "false alarms"
    judged = count >= LONG_EXPERIMENTS  # fewer cannot show a rate in 100
    measure.show(f"  {what}, ab", row.alarms(row.verdicts), "in 100",
                 at_most=1 if judged and not row.slowdown else None,
                 at_least=95 if judged and row.slowdown == TARGET_SLOWDOWN else None)
    measure.show(f"  {what}, plain rule", row.alarms(row.plain_verdicts), "in 100")
    unsure = sum(verdict["outcome"] == "inconclusive" for verdict in row.verdicts)
    measure.show("  inconclusive, ab", 100 * unsure / count, "in 100")
    measure.show("  median time, ab", statistics.median(row.seconds), "s")
    measure.show("  longest time, ab", max(row.seconds), "s")


def report_smallest(rows: List[Row]) -> None:
    for loaded in (False, True):
        caught = [row for row in rows if row.loaded == loaded and row.slowdown and row.verdicts
                  and row.alarms(row.verdicts) >= 95]
        if caught:
            row = min(caught, key=lambda each: each.slowdown)
            measure.show(f"smallest slow-down caught 95 in 100, {'loaded' if loaded else 'quiet'}"
                         f" ({len(row.verdicts)} experiments)", row.slowdown, "%")


def main() -> None:
    wanted = os.environ.get("BENCH_ROWS", "").split(",")
    rows = [row for row in all_rows() if any(part in row.name for part in wanted)]
    if not rows:
        sys.exit("BENCH_ROWS matches none of: " + "; ".join(row.name for row in all_rows()))
    length = int(os.environ.get("BENCH_LONG") or 0)
    measure.heading("ab: false alarms and catches, at the default threshold of 5%")
    last_start = time.monotonic() + SHORT_BENCH_SEC - EXPERIMENT_SEC
    try:
        for row in rows * (length if length > 1 else LONG_EXPERIMENTS):
            if not length and time.monotonic() > last_start:
                break
            experiment(row)
    finally:  # hours of experiments are worth a report, even if one fails or is interrupted
        for row in rows:
            report(row)
        report_smallest(rows)


if __name__ == "__main__":
    main()
