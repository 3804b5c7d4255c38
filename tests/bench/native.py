"""The native backend beside perf: accuracy, time to an answer, memory, size and scale.

BENCH_LONG=1 adds a run of ten minutes.
"""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any, Callable, Dict, List, Sequence

import harness
from measure import Cost, heading, in_turn, run, sandbox, show

PROFMUX = [harness.PROFMUX, "--backend", "native", "--json"]
LEAN = ["--no-bpf-event", "-B", "-N"]
ROUNDS = 11  # on a shared host, single runs of one program differ by a tenth and more
HAVE_PERF = bool(shutil.which("perf"))


def profile(box: harness.Sandbox, *words: str, wrapper: Sequence[str] = ()) -> Cost:
    return run(box, [*wrapper, *PROFMUX, "profile", *words])


def perf(box: harness.Sandbox, options: Sequence[str], program: Sequence[str]) -> Cost:
    (box.dir / "perf.data").unlink(missing_ok=True)
    return run(box, ["perf", "record", *options, "--", *program], ["perf", "report", "--stdio"])


def race(box: harness.Sandbox, rounds: int, program: Sequence[str], ours: Callable[[], Cost],
         perfs: Dict[str, List[str]]) -> Dict[str, Cost]:
    def rival(options: List[str]) -> Callable[[], Cost]:
        return lambda: perf(box, options, program)

    rivals = {name: rival(options) for name, options in perfs.items() if HAVE_PERF}
    return in_turn(rounds, {"bare": lambda: run(box, program), "profmux": ours, **rivals})


def show_times(costs: Dict[str, Cost], at_most: float) -> None:
    show("bare program", costs["bare"].seconds, "s")
    for name, cost in costs.items():
        if name != "bare":
            show(f"{name}: launch to answer", cost.seconds / costs["bare"].seconds, "x bare",
                 at_most=at_most if name == "profmux" else None)


def lasting(box: harness.Sandbox, seconds: float, *program: str) -> List[str]:
    """The program with as many rounds as take that long."""
    few, more = (run(box, [*program, str(rounds)]).seconds for rounds in (10, 40))
    return [*program, str(round(seconds * 30 / max(more - few, 0.01)))]


def show_accuracy(box: harness.Sandbox, program: Sequence[str], points: float,
                  wrapper: Sequence[str] = ()) -> None:
    worst, total_error = 0.0, 0.0
    for _ in range(3):
        words = ["--", "sh", "-c", 'exec "$@" >truth', "sh", *program]
        reply = json.loads(profile(box, *words, wrapper=wrapper).output)
        truth = json.loads((box.dir / "truth").read_text())
        total = sum(truth.values())
        shares = {row["function"]: row["percent"] for row in reply["rows"]}
        worst = max(worst, *(abs(shares[name] - 100 * truth[name] / total) for name in truth))
        total_error = max(total_error, abs(reply["total_value"] / total - 1) * 100)
    show("largest error of a share, in 3 runs", worst, "points", at_most=points)
    show("largest error of the total CPU time", total_error, "%", at_most=5)


def flat(box: harness.Sandbox) -> None:
    heading("native: split.c for 1 s")
    program = lasting(box, 1, harness.compiled("workloads/split.c"))
    show_accuracy(box, program, 2)
    perfs: Dict[str, List[str]] = {"perf": [], "perf " + " ".join(LEAN): LEAN}
    show_times(race(box, ROUNDS, program, lambda: profile(box, "--", *program), perfs), 1.05)

    heading("native: profile -- true")
    costs = race(box, ROUNDS, ["true"], lambda: profile(box, "--", "true"), {"perf": []})
    show("profmux", costs["profmux"].seconds * 1000, "ms")
    if HAVE_PERF:
        show("perf", costs["perf"].seconds * 1000, "ms")
        show("profmux is faster", costs["perf"].seconds / costs["profmux"].seconds, "x", at_least=20)


def fallback(box: harness.Sandbox) -> None:
    heading("native: split.c for 1 s, where perf events are refused (perf cannot run)")
    program = lasting(box, 1, harness.compiled("workloads/split.c"))
    wrapper = [harness.compiled("workloads/without-perf-events.c")]
    show_accuracy(box, program, 3, wrapper)
    show_times(race(box, ROUNDS, program, lambda: profile(box, "--", *program, wrapper=wrapper), {}), 1.1)


def summary(box: harness.Sandbox) -> Any:
    return json.loads(run(box, [*PROFMUX, "summary", "last"]).output)


def stacks(box: harness.Sandbox, title: str, *command: str) -> None:
    heading(f"native: -g on {title} for 2 s")
    program = lasting(box, 2, *command)
    costs = race(box, ROUNDS, program, lambda: profile(box, "-g", "--", *program),
                 {"perf": ["--call-graph", "dwarf"]})
    show_times(costs, 1.1)
    folder = Path(json.loads(costs["profmux"].output)["result_dir"])
    stored = sum(path.stat().st_size for path in folder.rglob("*"))
    show("profmux: peak memory", costs["profmux"].peak_mb, "MB")
    show("profmux: stored result", stored / 1e6, "MB")
    if HAVE_PERF:
        theirs = (box.dir / "perf.data").stat().st_size
        show("peak memory", costs["profmux"].peak_mb / costs["perf"].peak_mb, "x perf", at_most=0.333)
        show("stored result", 100 * stored / theirs, "% perf", at_most=2)
    metrics = summary(box)["metrics"]
    whole = 100 - 100 * metrics["truncated_stacks"] / metrics["samples"]
    show("stacks that reach the thread's entry", whole, "%", at_least=99)


def scale(box: harness.Sandbox) -> None:
    heading("native: -g at scale")
    shapes = harness.compiled("workloads/shapes.c", "-pthread", "-ldl")
    cases = {"500 threads": ["threads", "3", "500"], "2,000 children": ["children", "4", "2000"],
             "one thread for 2 s": ["calls", "2"], "one thread for 10 s": ["calls", "10"]}
    if os.environ.get("BENCH_LONG") == "1":
        cases["one thread for 10 minutes"] = ["calls", "600"]
    for title, words in cases.items():
        cost = profile(box, "-g", "--", shapes, *words)
        show(f"{title}: peak memory", cost.peak_mb, "MB")
        show(f"{title}: lost samples", summary(box)["metrics"]["lost_samples"])
        if HAVE_PERF and words[0] != "calls":
            theirs = perf(box, ["--call-graph", "dwarf"], [shapes, *words])
            show(f"{title}: perf's peak memory", theirs.peak_mb, "MB")
            show(f"{title}: launch to answer", cost.seconds / theirs.seconds, "x perf")


def main() -> None:
    if not HAVE_PERF:
        print("perf is not installed, so there is nothing to set the figures beside")
    with sandbox() as box:
        flat(box)
        fallback(box)
        stacks(box, "a Python script", sys.executable,
               str(harness.SOURCE / "tests/workloads/documents.py"))
        stacks(box, "a C++ program", harness.compiled("workloads/words.cpp", compiler="c++"))
        scale(box)


main()
