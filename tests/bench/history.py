"""Where `history` places a 5% step, and how often it sees a change in a flat series.

The series are made from a seed: 30 results each, with 1% of noise. BENCH_QUICK=1 makes 2 of each
kind, in place of 100.
"""

import os
import random
from typing import Any, Dict, List, Optional, Tuple

import measure

RESULTS = 30
NOISE = 0.01


def changes_in(chance: random.Random, step_at: Optional[int]) -> Tuple[List[str], List[Dict[str, Any]]]:
    with measure.sandbox() as box:
        ids = []
        for number in range(RESULTS):
            noise = chance.gauss(1, NOISE)
            parse = 35000 if step_at is not None and number >= step_at else 30000
            box.write("run.folded", f"main;parse {parse * noise:.0f}\nmain;rest {70000 * noise:.0f}\n")
            ids.append(box.reply("import", "run.folded", "--label", "series")["result_id"])
        return ids, box.reply("history", "series")["changes"]


def main() -> None:
    count = 2 if os.environ.get("BENCH_QUICK") else 100
    chance = random.Random(15)
    measure.heading(f"history: {count} seeded series of each kind")
    placed = 0
    for _ in range(count):
        step_at = chance.randrange(5, RESULTS - 4)
        ids, changes = changes_in(chance, step_at)
        placed += any(change["kind"] == "step" and change["function"] == "parse"
                      and abs(ids.index(change["result_id"]) - step_at) <= 1 for change in changes)
    measure.show("5% steps placed within one result, and named", 100 * placed / count, "in 100")
    alarms = sum(bool(changes_in(chance, None)[1]) for _ in range(count))
    measure.show("flat series with a change", 100 * alarms / count, "in 100", at_most=1)


if __name__ == "__main__":
    main()
