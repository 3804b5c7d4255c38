"""The pairs of programs on which `ab` is measured, each with its right verdict."""

import random
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Dict, List, Sequence, Tuple

import harness

Reply = Dict[str, Any]


@dataclass
class Case:
    name: str
    baseline: List[str]
    candidate: List[str]
    outcome: str
    also: Callable[[Reply], bool] = lambda reply: True  # what else a right reply has
    threshold_pct: int = 5
    max_time_sec: int = 20
    target: int = 0  # right verdicts in 100
    slowdown_pct: int = 0

    def is_right(self, reply: Reply) -> bool:
        return reply["verdict"]["outcome"] == self.outcome and self.also(reply)


def says(words: str) -> Callable[[Reply], bool]:
    return lambda reply: words in reply["verdict"]["reason"]


def xz_commands(folder: Path) -> Tuple[List[str], List[str]]:
    """With one thread and with two, on text made from a seed."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(2, 9))) for _ in range(5000)]
    text = folder / "words.txt"
    text.write_text(" ".join(chance.choices(words, k=400000)))
    one, two = (["xz", "-1", "--block-size=256KiB", f"-T{threads}", "-c", str(text)]
                for threads in (1, 2))
    return one, two


def real_changes(folder: Path) -> List[Case]:
    program = harness.compiled("workloads/changes.c", "-pthread", "-g0")
    inlined = harness.compiled("workloads/changes.c", "-pthread", "-g0", "-DINLINE_HELPER")

    def pair(kind: str, before: object, after: object) -> Tuple[List[str], List[str]]:
        return [program, kind, str(before)], [program, kind, str(after)]

    return [
        Case("xz on two threads", *xz_commands(folder), "improvement"),
        Case("faster at a price", *pair("trade", 0, 1), "improvement", says("price: tidy")),
        Case("inlined helper", [program, "helper", "0"], [inlined, "helper", "0"], "unchanged"),
        Case("instant", *pair("work", 2000, 0), "improvement"),
        Case("less CPU under a lock", *pair("lock", "spin", "sleep"), "improvement", says("no faster")),
        Case("shorter sleep", ["sleep", "0.4"], ["sleep", "0.1"], "improvement"),
        Case("more CPU and less waiting", [program, "stall", "100"], [program, "work", "70"],
             "improvement", says("price: more cpu_time")),
        Case("stalls", *pair("stall", 0, 15), "regression", max_time_sec=45),
        Case("work left to a child", *pair("orphan", 0, 1), "regression"),
        Case("other output", *pair("users", 100, 0), "improvement",
             lambda reply: reply["outputs_match"] is False),
    ]


def identical_programs(folder: Path) -> List[Case]:
    commands = {"C": [harness.compiled("workloads/split.c"), "25"],
                "Python": [sys.executable, str(harness.SOURCE / "tests/bench/ab_script.py"), "100"],
                "xz -T2": xz_commands(folder)[1]}
    return [Case(f"identical {name}", command, command, "unchanged", target=90)
            for name, command in commands.items()]


def slowed_function(percents: Sequence[int]) -> List[Case]:
    split = [harness.compiled("workloads/split.c"), "25"]
    return [Case(f"function +{pct}%", split, [*split, str(pct)], "regression",
                 lambda reply: reply["verdict"].get("function") == "medium",
                 target=95 if pct == 10 else 0, slowdown_pct=pct) for pct in percents]


def slowed_program(percents: Sequence[int]) -> List[Case]:
    program = harness.compiled("workloads/changes.c", "-pthread", "-g0")
    return [Case(f"program +{pct}% at threshold 1", [program, "work", "200"],
                 [program, "work", str(200 + 2 * pct)], "regression", threshold_pct=1,
                 max_time_sec=45, target=90 if pct == 3 else 0, slowdown_pct=pct) for pct in percents]
