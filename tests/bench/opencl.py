"""What the OpenCL tracer adds to a call, and how its kernel times compare with the program's own."""

import json
import statistics
import subprocess
import sys
import unittest
from typing import Dict, Sequence

import harness
import measure

sys.path.insert(0, str(harness.SOURCE / "tests" / "opencl"))
import pocl  # noqa: E402

ROUNDS = 9
COLLECT = [harness.PROFMUX, "--backend", "opencl", "collect", "--"]


def facts(box: harness.Sandbox, command: Sequence[str]) -> Dict[str, str]:
    done = subprocess.run(command, env=box.env, cwd=box.dir, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, check=True)
    return pocl.parse(done.stdout)[1]


def main() -> None:
    measure.heading("opencl: the tracer on PoCL")
    try:
        workload = pocl.workload()
    except unittest.SkipTest as reason:
        print(f"skipped: {reason}")
        return
    with measure.sandbox() as box:
        box.env.update(pocl.environment())
        facts(box, [workload, "cost", "timed"])
        turns = [(facts(box, [workload, "cost"]), facts(box, [*COLLECT, workload, "cost"]))
                 for _ in range(ROUNDS)]
        for name in ("clSetKernelArg", "clGetEventInfo", "clEnqueueNDRangeKernel"):
            alone = statistics.median(float(turn[0][name]) for turn in turns)
            traced = statistics.median(float(turn[1][name]) for turn in turns)
            measure.show(f"{name}, alone", alone / 1e3, "us")
            measure.show(f"{name}, added by tracing", (traced - alone) / 1e3, "us", at_most=2)

        own = float(facts(box, [*COLLECT, workload, "timed"])["kernel_ns"]) / 1e9
        summary = measure.run(box, [harness.PROFMUX, "--json", "summary", "last"]).output
        seen = json.loads(summary)["metrics"]["kernel_time_sec"]
        measure.show("kernel time, off from the program's own event timings", abs(seen / own - 1) * 100, "%", at_most=5)


main()
