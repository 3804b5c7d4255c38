"""Importing a perf.data with DWARF stacks, with lines, beside `perf script` without them."""

import os
import shutil
import subprocess

import harness
import measure


def main() -> None:
    measure.heading("Importing perf.data")
    if not shutil.which("perf") or not (harness.BUILD / "plugins/perf.so").exists():
        print("skipped: it needs perf and the perf plugin")
        return
    program = harness.compiled("bench/containers.cpp", compiler="c++")
    with measure.sandbox() as box:
        subprocess.run(["perf", "record", "--quiet", "--no-buildid-cache", "--event=cpu-clock", "--freq=997",
                        "--call-graph=dwarf", program], cwd=box.dir, check=True)
        megabytes = (box.dir / "perf.data").stat().st_size >> 20
        costs = measure.in_turn(1 if os.environ.get("BENCH_QUICK") else 5, {
            "ours": lambda: measure.run(box, [harness.PROFMUX, "import", "perf.data"]),
            "perf": lambda: measure.run(box, ["perf", "script", "--input=perf.data"])})
    measure.show(f"{megabytes} MB: time of import", costs["ours"].seconds, "s")
    measure.show(f"{megabytes} MB: time of import over that of perf script",
                 costs["ours"].seconds / costs["perf"].seconds, "x", at_most=2)


main()
