"""How often `ab` is right on real programs, calm and beside one busy process, next to hyperfine.

hyperfine gets as many runs as `ab` took, and its ratio of mean times is held to the same threshold.
It is only asked for the outcome, as it names no function. The whole benchmark takes most of a day.

    BENCH_EXPERIMENTS=N   so many for each row, in place of 100 (30 where one takes over 10 s)
    BENCH_ROWS=a,b        only the rows whose name has one of these in it, such as `identical,stalls`
    BENCH_QUICK=1         one experiment for each of a few rows
"""

import contextlib
import json
import os
import shlex
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from typing import Iterator, List

import ab_cases
import harness
import measure

EXPERIMENTS = 100
SLOW_EXPERIMENTS = 30
SLOW_SEC = 10
QUICK_ROWS = "identical C calm,function +10% calm,shorter sleep loaded"


@dataclass
class Row:
    case: ab_cases.Case
    loaded: bool
    replies: List[ab_cases.Reply] = field(default_factory=list)
    peer_outcomes: List[str] = field(default_factory=list)
    seconds: List[float] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.case.name} {'loaded' if self.loaded else 'calm'}"

    def right_in_100(self) -> float:
        return 100 * statistics.mean(map(self.case.is_right, self.replies))

    def outcomes(self) -> List[str]:
        return [reply["verdict"]["outcome"] for reply in self.replies]

    def is_complete(self) -> bool:
        slow = bool(self.seconds) and statistics.median(self.seconds) > SLOW_SEC
        usual = 1 if os.environ.get("BENCH_QUICK") else SLOW_EXPERIMENTS if slow else EXPERIMENTS
        return len(self.replies) >= int(os.environ.get("BENCH_EXPERIMENTS") or usual)


@contextlib.contextmanager
def load(wanted: bool) -> Iterator[None]:
    """One process that computes and streams through memory, in bursts."""
    program = [sys.executable, "-c", """
import os, random, time
parent, memory = os.getppid(), bytearray(32 << 20)
while os.getppid() == parent:
    until = time.monotonic() + random.expovariate(2)
    while time.monotonic() < until:
        bytes(memory)
    time.sleep(random.expovariate(10))
"""]
    busy = subprocess.Popen(program) if wanted else None
    try:
        yield
    finally:
        if busy:
            busy.kill()
            busy.wait()


def hyperfine_outcome(box: harness.Sandbox, case: ab_cases.Case, runs: int) -> str:
    figures = box.dir / "hyperfine.json"
    subprocess.run(["hyperfine", "--shell=none", "--warmup=1", f"--runs={max(runs, 2)}",
                    f"--export-json={figures}", shlex.join(case.baseline), shlex.join(case.candidate)],
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    before, after = (each["mean"] for each in json.loads(figures.read_text())["results"])
    change_pct = 100 * (after / before - 1)
    if abs(change_pct) <= case.threshold_pct:
        return "unchanged"
    return "regression" if change_pct > 0 else "improvement"


def experiment(row: Row) -> None:
    case = row.case
    with measure.sandbox() as box, load(row.loaded):
        start = time.monotonic()
        reply = box.reply("--backend", "native", "ab", "--baseline", shlex.join(case.baseline),
                          "--candidate", shlex.join(case.candidate), "--top-n", 1,
                          "--max-time-sec", case.max_time_sec, "--threshold-pct", case.threshold_pct)
        seconds = time.monotonic() - start
        row.peer_outcomes.append(hyperfine_outcome(box, case, reply["pairs"]))
    row.seconds.append(seconds)
    row.replies.append(reply)
    if not case.is_right(reply):
        print(f"{row.name}, {reply['pairs']} pairs: {reply['verdict']['reason']}", flush=True)


def report(row: Row) -> None:
    count = len(row.replies)
    print(f"{row.name}: {count} experiments of at most {row.case.max_time_sec} s")
    judged = count >= SLOW_EXPERIMENTS and row.case.target  # fewer cannot show a rate
    measure.show(f"  right ({row.case.outcome}), ab", row.right_in_100(), "in 100",
                 at_least=row.case.target if judged else None)
    measure.show("  right, hyperfine", 100 * row.peer_outcomes.count(row.case.outcome) / count, "in 100")
    measure.show("  inconclusive, ab", 100 * row.outcomes().count("inconclusive") / count, "in 100")
    measure.show("  median time, ab", statistics.median(row.seconds), "s")


def report_pooled(rows: List[Row]) -> None:
    identical = [row for row in rows if row.name.startswith("identical")]
    count = sum(len(row.replies) for row in identical)
    if count:
        alarms = sum(row.outcomes().count("regression") for row in identical)
        measure.show(f"false alarms in {count} experiments, ab", alarms,
                     at_most=count / 100 if count >= EXPERIMENTS else None)
        measure.show(f"false alarms in {count} experiments, hyperfine",
                     sum(row.peer_outcomes.count("regression") for row in identical))
    for kind, target in (("function", 95), ("program", 90)):
        for loaded in (False, True):
            caught = [row.case.slowdown_pct for row in rows if row.name.startswith(kind)
                      and row.loaded == loaded and row.right_in_100() >= target]
            if caught:
                measure.show(f"smallest slow-down of a {kind} caught {target} in 100, "
                             f"{'loaded' if loaded else 'calm'}", min(caught), "%")


def run_rows(cases: List[ab_cases.Case]) -> None:
    wanted = os.environ.get("BENCH_ROWS", QUICK_ROWS if os.environ.get("BENCH_QUICK") else "").split(",")
    all_rows = [Row(case, loaded) for case in cases for loaded in (False, True)]
    rows = [row for row in all_rows if any(part in row.name for part in wanted)]
    if not rows:
        sys.exit("BENCH_ROWS matches none of: " + "; ".join(row.name for row in all_rows))
    measure.heading("ab: right verdicts")
    try:
        while unfinished := [row for row in rows if not row.is_complete()]:
            for row in unfinished:
                experiment(row)
    finally:  # hours of experiments are worth a report, even if one fails or is interrupted
        rows = [row for row in rows if row.replies]
        for row in rows:
            report(row)
        report_pooled(rows)


def main() -> None:
    harness.need_program("hyperfine", "xz")
    with measure.sandbox() as inputs:
        run_rows([*ab_cases.real_changes(inputs.dir), *ab_cases.identical_programs(inputs.dir),
                  *ab_cases.slowed_function((6, 8, 10)), *ab_cases.slowed_program((2, 3))])


if __name__ == "__main__":
    main()
