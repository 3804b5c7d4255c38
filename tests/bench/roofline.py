"""The measured roofs against likwid-bench, and the points of three textbook kernels."""

import os
import platform
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

import harness
import measure

QUICK = bool(os.environ.get("BENCH_QUICK"))
FLAGS = Path("/proc/cpuinfo").read_text().split()


def likwid(kernel: str, kilobytes: int, threads: int, figure: str) -> float:
    """In giga-units a second; the best of two, as the roofs are a best too."""
    repeats = max(4, 4_000_000 // kilobytes)
    command = ["likwid-bench", "-t", kernel, "-w", f"N:{kilobytes * threads}kB:{threads}", "-i", str(repeats)]
    outputs = [subprocess.run(command, check=True, capture_output=True, text=True).stdout for _ in range(1 if QUICK else 2)]
    return max(float(re.findall(rf"{figure}:\s+([\d.]+)", output)[0]) for output in outputs) / 1000


def likwid_roofs(caches: dict[str, float], threads: int) -> dict[str, float]:
    vectors = next((f"_{name}" for flag, name in [("avx512f", "avx512"), ("avx", "avx"), ("sse2", "sse")] if flag in FLAGS), "")
    fused = "_fma" if "fma" in FLAGS else ""
    roofs = {"DP FP peak": likwid(f"peakflops{vectors}{fused}", 16, threads, "MFlops/s"),
             "SP FP peak": likwid(f"peakflops_sp{vectors}{fused}", 16, threads, "MFlops/s")}
    sizes = {name.rstrip("d"): size / 2 / (threads if name == "L3" else 1) for name, size in caches.items() if name != "L1i"}
    sizes["DRAM"] = max(8 * max(sizes.values()), 256e6)
    for level, size in sizes.items():
        roofs[f"{level} peak"] = max(likwid(f"{kernel}{vectors}", int(size / 1000), threads, "MByte/s")
                                     for kernel in (["load"] if QUICK else ["load", "copy", "stream"]))
    return roofs


def roofline(box: harness.Sandbox, *command: object) -> tuple[dict[str, Any], float]:
    began = time.monotonic()
    return box.reply("roofline", "--backend", "native", "--", *command), time.monotonic() - began


def compare_roofs(box: harness.Sandbox, program: str, threads: int) -> None:
    # The run under valgrind ends at once, which leaves little but the roofs in the time.
    script = 'test -e "ran$1" && exit 1; : >"ran$1"; exec "$0" threads "$1" 1000000'
    reply, seconds = roofline(box, "sh", "-c", script, program, threads)
    measure.show(f"a first call that only measures the roofs, {threads} core(s)", seconds, "s", at_most=5)
    caches = {cache["name"]: cache["size_bytes"] for cache in box.reply("info", "--backend", "native")["topology"]["caches"]}
    theirs = likwid_roofs(caches, threads)
    for roof in reply["ceilings"]:
        measure.show(f"  {roof['name']}: {roof['value']:.0f} {roof['unit']}, against likwid-bench",
                     100 * roof["value"] / theirs[roof["name"]], "%", at_least=90)


def check_points(box: harness.Sandbox, program: str) -> None:
    formulas = {"multiply": 40 * 2 * 200**3, "triad": 6 * 2 * 8_000_000, "stencil": 100 * 5 * 998**2}
    reply, seconds = roofline(box, program, "multiply", 200, 40, "triad", 8_000_000, 6, "stencil", 1000, 100)
    measure.show("time of roofline, against the plain program", seconds / reply["elapsed_sec"], "x")
    points = {point["function"]: point for point in reply["points"]}
    for name, flops in formulas.items():
        point = points[name]
        measure.show(f"{name}: error of flops", abs(100 * point["flops"] / flops - 100), "%", at_most=1)
        measure.show(f"{name}: share of its roof ({point['limited_by']}, {point['level']})",
                     point["percent_of_roof"], "%", at_most=100)


def main() -> None:
    measure.heading("roofline")
    if not shutil.which("valgrind") or not shutil.which("likwid-bench"):
        print("valgrind or likwid-bench is not installed")
        return
    vectors = ["-mavx2", "-mfma"] if platform.machine() == "x86_64" and "avx2" in FLAGS else []
    program = harness.compiled("roofline/textbook.c", "-O3", "-fno-ipa-cp", "-pthread", *vectors)
    with measure.sandbox() as box:
        for threads in sorted({1, min(2, len(os.sched_getaffinity(0)))}):
            compare_roofs(box, program, threads)
        check_points(box, program)


main()
