"""What naming costs on javac, whose JVM has large separate debug files (openjdk-17-dbg)."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import harness
from measure import heading, in_turn, run, sandbox, show

ROUNDS = 1 if os.environ.get("BENCH_QUICK") else 9


def debug_megabytes(javac: str) -> float:
    """The size of the JVM's separate debug file; 0 if it is not installed."""
    jvm = Path(javac).resolve().parent.parent / "lib" / "server" / "libjvm.so"
    notes = subprocess.check_output(["readelf", "-n", jvm], text=True)
    found = re.search(r"Build ID: (..)(\w+)", notes)
    debug_file = Path(f"/usr/lib/debug/.build-id/{found[1]}/{found[2]}.debug") if found else None
    return debug_file.stat().st_size / 1e6 if debug_file and debug_file.exists() else 0


def main() -> None:
    heading("names: javac on one small file")
    javac = shutil.which("javac")
    megabytes = debug_megabytes(javac) if javac else 0
    if not megabytes:
        print("skipped: needs javac and its debug package")
        return
    show("debug file of libjvm.so", megabytes, "MB")
    program = ["javac", "-d", ".", str(harness.SOURCE / "tests" / "workloads" / "Spin.java")]
    profile = [harness.PROFMUX, "--backend", "native", "--json", "profile", "--top-n", "100"]
    with sandbox() as box:
        costs = in_turn(ROUNDS, {"bare": lambda: run(box, program),
                                 "profmux": lambda: run(box, [*profile, "--", *program]),
                                 "profmux -g": lambda: run(box, [*profile, "-g", "--", *program])})
    bare = costs.pop("bare")
    show("bare program", bare.seconds, "s")
    show("bare program: peak memory", bare.peak_mb, "MB")
    for name, cost in costs.items():
        show(f"{name}: launch to answer", cost.seconds / bare.seconds, "x bare", at_most=1.5)
        show(f"{name}: peak memory of the largest process", cost.peak_mb, "MB", at_most=200)
        in_jvm = [row["function"] for row in json.loads(cost.output)["rows"] if row["module"] == "libjvm.so"]
        named = sum(not function.startswith("[") for function in in_jvm)
        show(f"{name}: hot functions of libjvm.so that have names", 100 * named / len(in_jvm), "%", at_least=95)


main()
