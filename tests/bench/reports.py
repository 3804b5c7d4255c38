"""Phases against a program's own clock, the cost of a selection, and `annotate` beside perf's."""

import functools
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Dict, List, Tuple

import harness
import measure

QUICK = bool(os.environ.get("BENCH_QUICK"))
ROUNDS = 1 if QUICK else 5
SELECTIONS: List[List[str]] = [
    [], ["--thread", "7"], ["--from-sec", "100", "--to-sec", "500"], ["--focus", "function_0"],
    ["--own-code"], ["--process", "1", "--from-sec", "1", "--focus", "function_0", "--own-code"]]
HOTTEST = 3


def misplacement(box: harness.Sandbox, config: str, scale: float) -> Tuple[float, int]:
    """How far the worst of the program's three changes is from one that was found, in percent of
    the run; and how many more were found."""
    seconds = [scale * share for share in (0.2, 0.45, 0.25, 0.1)]
    box.reply("collect", "--config", config, "--stdout", "ends", "--", harness.compiled("reports/phased.c"), *seconds)
    ends = [float(line) for line in (box.dir / "ends").read_text().split()]
    found = [float(phase["to_sec"]) for phase in box.reply("timeline", "last")["phases"]]
    worst = max(min(abs(ours - true) for ours in found) for true in ends[:-1])
    return 100 * worst / ends[-1], max(len(found) - len(ends), 0)


def phases(box: harness.Sandbox) -> None:
    measure.heading("Changes of phase, against the program's own clock")
    for config in "tbp", "wall":
        for scale in (1,) if QUICK else (1, 10):
            runs = [misplacement(box, config, scale) for _ in range(ROUNDS if scale == 1 else 1)]
            measure.show(f"{config}, {scale} s: the worst placed change", max(run[0] for run in runs), "% of run", at_most=2)
            measure.show(f"{config}, {scale} s: phases beyond the program's four", max(run[1] for run in runs))


def selections(box: harness.Sandbox) -> None:
    thousands = 100 if QUICK else 1000
    measure.heading(f"Reports on a selection of {thousands},000 made-up samples")
    plugin = harness.compiled("bench/many_samples.c", "-shared", "-fPIC", f"-I{harness.SOURCE}/plugin-api",
                              name="many_samples.so")
    box.env["PROFMUX_PLUGIN_PATH"] = str(Path(plugin).parent)
    box.reply("collect", "--backend", "many_samples", "--frequency-hz", thousands, "--", "true")
    for report in "hotspots", "timeline":
        costs = measure.in_turn(ROUNDS, {
            " ".join(words): functools.partial(measure.run, box, [harness.PROFMUX, report, "last", *words])
            for words in SELECTIONS})
        whole = costs.pop("")
        measure.show(f"{report}, unselected", whole.seconds, "s")
        for name, cost in costs.items():
            measure.show(f"{report} {name}"[:64], cost.seconds / whole.seconds, "x", at_most=2)


def as_shares(values: Dict[int, float]) -> Dict[int, float]:
    return {address: 100 * value / sum(values.values()) for address, value in values.items()}


def hottest(shares: Dict[int, float]) -> List[int]:
    return sorted(shares, key=lambda address: -shares[address])[:HOTTEST]


def annotate(box: harness.Sandbox) -> None:
    measure.heading("The instructions of a matrix multiplication, beside perf annotate")
    command = [harness.compiled("reports/matrices.c"), "50" if QUICK else "500"]
    box.reply("collect", "--", *command)
    measure.run(box, ["perf", "record", "-N", "-e", "cpu-clock", "-F", "997", "-o", "perf.data", *command])
    costs = measure.in_turn(ROUNDS, {
        "ours": lambda: measure.run(box, [harness.PROFMUX, "annotate", "last", "multiply"]),
        "perf": lambda: measure.run(box, ["perf", "annotate", "--stdio", "-i", "perf.data", "-s", "multiply"])})
    ours = as_shares({int(each["address"], 16): each["value"]
                      for each in box.reply("annotate", "last", "multiply")["instructions"]})
    perfs = as_shares({int(address, 16): float(percent) for percent, address in
                       re.findall(r"(?m)^ +(\d+\.\d+) +: +([0-9a-f]+):", costs["perf"].output)})
    measure.show(f"of perf's {HOTTEST} hottest instructions, among our {HOTTEST}",
                 len(set(hottest(ours)) & set(hottest(perfs))), at_least=HOTTEST)
    measure.show("the largest difference in an instruction's share, in two runs",
                 max(abs(ours.get(address, 0) - share) for address, share in perfs.items()), "points")
    measure.show("time / perf annotate", costs["ours"].seconds / costs["perf"].seconds, "x")


def main() -> None:
    with measure.sandbox() as box:
        phases(box)
        if shutil.which("perf"):
            annotate(box)
        else:
            print("perf is not installed, so annotate is not compared", file=sys.stderr)
        selections(box)


main()
