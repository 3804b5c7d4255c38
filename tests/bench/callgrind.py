"""The exact gate: does `ab` on instruction counts always catch a 1% slow-down, and never cry wolf?"""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import harness
import measure

RUNS = 10 if os.environ.get("BENCH_QUICK") else 100


def blamed(box: harness.Sandbox, program: str, percent: int) -> str:
    """The function that `ab` blames, or else its outcome."""
    verdict = box.reply("ab", "--backend", "callgrind", "--threshold-pct", 0.5, "--baseline", f"{program} 1 0",
                        "--candidate", f"{program} 1 {percent}")["verdict"]
    return verdict["function"] if verdict["outcome"] == "regression" else verdict["outcome"]


def gate(program: str, percent: int) -> list[str]:
    """The runs load the machine for each other: there are more of them at once than cores."""
    def one(_: int) -> str:
        with measure.sandbox() as box:
            return blamed(box, program, percent)

    with ThreadPoolExecutor(2 * (os.cpu_count() or 1)) as pool:
        return list(pool.map(one, range(RUNS)))


def main() -> None:
    measure.heading("callgrind")
    if not shutil.which("valgrind"):
        print("valgrind is not installed")
        return
    program = harness.compiled("workloads/split.c")
    measure.show(f"a 1% slow-down of one function is named, of {RUNS} runs under load",
                 gate(program, 1).count("medium"), at_least=RUNS)
    measure.show(f"verdicts other than unchanged, of {RUNS} runs of one program",
                 RUNS - gate(program, 0).count("unchanged"), at_most=0)
    with measure.sandbox() as box:
        costs = measure.in_turn(1 if RUNS < 100 else 3, {
            "plain": lambda: measure.run(box, [program, "10"]),
            "valgrind": lambda: measure.run(box, ["valgrind", "--tool=callgrind", "--dump-instr=yes", program, "10"]),
            "profmux": lambda: measure.run(box, [harness.PROFMUX, "collect", "--backend", "callgrind", "--", program, "10"]),
        })
    measure.show("time of collect, against the plain program", costs["profmux"].seconds / costs["plain"].seconds, "x")
    measure.show("time of collect, against valgrind alone", costs["profmux"].seconds / costs["valgrind"].seconds, "x")


main()
