"""Records the runs that tests/compare/unit_decision.c replays: pairs of runs of the cases of ab.py.

    PYTHONPATH=tests python3 tests/bench/ab_record.py 'shorter sleep' PAIRS >shorter-sleep.jsonl

A line is a run. The baseline's and the candidate's alternate, whichever ran first.
"""

import json
import sys
from pathlib import Path
from typing import Any, Dict, List

import ab_cases
import harness
import measure

LEAST_PERCENT = 0.3  # far below the noise floor, and it keeps a recording small
FACTS = ("elapsed_sec", "user_time_sec", "system_time_sec", "ready_sec", "max_rss_bytes", "left_running")


def record_run(box: harness.Sandbox, command: List[str]) -> Dict[str, Any]:
    stored = box.reply("collect", "--backend", "native", "--frequency-hz", 4000,
                       "--stdout", "/dev/null", "--", *command)
    text = (Path(stored["result_dir"]) / "result.pmx").read_text(errors="replace")
    facts = json.JSONDecoder().raw_decode(text, text.index('{"'))[0]["runs"][0]
    rows = box.reply("hotspots", "last", "--top-n", 1000)["rows"]
    return {**{key: round(facts[key], 6) for key in FACTS if key in facts},
            "samples": {row["function"]: row["samples"] for row in rows
                        if row.get("samples") and row["percent"] >= LEAST_PERCENT}}


def main() -> None:
    with measure.sandbox() as box:
        cases = [*ab_cases.real_changes(box.dir), *ab_cases.identical_programs(box.dir),
                 *ab_cases.slowed_function([10])]
        case = next(case for case in cases if case.name == sys.argv[1])
        for pair in range(int(sys.argv[2])):
            order = -1 if pair % 2 else 1
            runs = [record_run(box, command) for command in (case.baseline, case.candidate)[::order]]
            for run in runs[::order]:
                print(json.dumps(run, separators=(",", ":")), flush=True)


if __name__ == "__main__":
    main()
