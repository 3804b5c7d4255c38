"""Importing a perf.data with lines, beside `perf script` without them."""

import os
import shutil
import subprocess

import harness
import measure

ROUNDS = 1 if os.environ.get("BENCH_QUICK") else 5
# Few samples with copies of their stacks, or many with their callers.
RECORDINGS = {"DWARF stacks": ["--freq=997", "--call-graph=dwarf"],
              "frame pointers": ["--count=20000", "--mmap-pages=128", "--call-graph=fp"]}


def main() -> None:
    measure.heading("Importing perf.data")
    if not shutil.which("perf") or not (harness.BUILD / "plugins/perf.so").exists():
        print("skipped: it needs perf and the perf plugin")
        return
    program = harness.compiled("bench/containers.cpp", "-fno-omit-frame-pointer", compiler="c++")
    for name, options in RECORDINGS.items():
        with measure.sandbox() as box:
            subprocess.run(["perf", "record", "--quiet", "--no-buildid-cache", "--event=cpu-clock", *options, program],
                           cwd=box.dir, check=True)
            name += f", {(box.dir / 'perf.data').stat().st_size >> 20} MB"
            costs = measure.in_turn(ROUNDS, {
                "ours": lambda: measure.run(box, [harness.PROFMUX, "import", "perf.data"]),
                "perf": lambda: measure.run(box, ["perf", "script", "--input=perf.data"]),
                "bare": lambda: measure.run(box, ["perf", "script", "--no-inline", "--input=perf.data"])})
        measure.show(f"{name}: time of import", costs["ours"].seconds, "s")
        measure.show(f"{name}: over that of perf script", costs["ours"].seconds / costs["perf"].seconds, "x",
                     at_most=2)
        measure.show(f"{name}: over that of perf script --no-inline", costs["ours"].seconds / costs["bare"].seconds, "x")


main()
