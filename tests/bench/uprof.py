"""Importing large uProf files: time must grow linearly, and memory stay within 3 times the size."""

import os
import runpy
from pathlib import Path
from typing import Callable, Dict, Iterator

import harness
import measure

QUICK = bool(os.environ.get("BENCH_QUICK"))
ROUNDS = 1 if QUICK else 3
MEGABYTES = 20 if QUICK else 100
SAMPLES = 1_000_000 if QUICK else 10_000_000
PREAMBLE = '\n"AMD uProf (Version:5.1.701.0)"\nPERFORMANCE ANALYSIS REPORT\n\n"0 HOTTEST FUNCTIONS"\n'
EVENTS = ["CYCLES_NOT_IN_HALT", "RETIRED_INST", "IPC", "CPI", "L1_DC_MISSES (PTI)", "%L1_DC_MISSES"]


def function(number: int) -> str:
    return f'"mesh::Grid<double, {number % 7}>::relax_{number}(std::vector<double>&, int)"'


def module(number: int) -> str:
    return f'"/home/user/project/build/lib/libmesh{number % 50}.so"'


def time_report() -> Iterator[str]:
    yield PREAMBLE + 'FUNCTION,"CPU_TIME" (seconds),Module\n'
    for number in range(1 << 30):
        yield f"{function(number)},{(number % 997 + 1) / 1000:.4f},{module(number)}\n"


def event_report() -> Iterator[str]:
    yield PREAMBLE + "FUNCTION," + "".join(f'"{event}",' for event in EVENTS) + "Module\n"
    for number in range(1 << 30):
        count = (number % 997 + 1) * 250000
        yield (f"{function(number)},{count}.0000,{2 * count}.0000,2.0000,0.5000,1.7500,3.1250,"
               f"{module(number)}\n")


def timechart() -> Iterator[str]:
    yield ("AMDPROFILER POWER PROFILE REPORT\n\nSampling Interval:,100 milli-seconds\n\n"
           "RecordId,Timestamp" + "".join(f",core{core}-power" for core in range(128)) + "\n")
    values = "".join(f",{core / 7:8.2f}" for core in range(128))
    for number in range(1 << 30):
        yield f"{number},{number // 36000}:{number // 600 % 60}:{number // 10 % 60}:{number % 10}00{values}\n"


def write(path: Path, lines: Iterator[str], megabytes: int) -> None:
    left = megabytes << 20
    with path.open("w") as file:
        while left > 0:
            left -= file.write(next(lines))


def importing(path: Path) -> Callable[[], measure.Cost]:
    def once() -> measure.Cost:
        with measure.sandbox() as box:
            return measure.run(box, [harness.PROFMUX, "import", str(path)])
    return once


def write_session(folder: Path, samples: int) -> Path:
    """64 threads at 1000 Hz, in 2,000 stacks of 12 frames. A few of those take most samples."""
    sessions = runpy.run_path(str(harness.SOURCE / "tests/uprof/sessions.py"))
    session = sessions["Session"]()
    for number in range(2000):
        path = [(module(level).strip('"'), function(number >> level).strip('"'), 16 * (number >> level) + 16)
                for level in reversed(range(12))]
        session.add(path, 1)
    session.write(folder)
    sessions["change"](folder / "cpu.db", f"""
        PRAGMA journal_mode = OFF;
        CREATE TEMP TABLE shapes AS SELECT * FROM UnifiedSampleSeries;
        DELETE FROM UnifiedSampleSeries;
        WITH RECURSIVE counter(n, dice) AS (
            SELECT 0, 1 UNION ALL SELECT n + 1, dice * 48271 % 2147483647 FROM counter LIMIT {samples})
        INSERT INTO UnifiedSampleSeries
        SELECT n / 64 + 1, 100, 100 + n % 64, moduleId, functionId, moduleRVA, 0, callsiteId, 1
        FROM counter CROSS JOIN shapes ON shapes.rowid = 1 + dice / 16 % (2000 >> dice % 11);""")
    return folder


def measure_database() -> None:
    with measure.sandbox() as box:
        costs = measure.in_turn(ROUNDS, {"large": importing(write_session(box.dir / "large", SAMPLES)),
                                         "small": importing(write_session(box.dir / "small", SAMPLES // 10))})
    measure.show(f"database of {SAMPLES:,} samples: time", costs["large"].seconds, "s")
    measure.show("database: time per sample, over that of a tenth of it",
                 costs["large"].seconds / costs["small"].seconds / 10, "x", at_most=1.5)
    measure.show(f"database of {SAMPLES:,} samples: peak memory", costs["large"].peak_mb, "MB", at_most=500)


def main() -> None:
    measure.heading("Importing uProf files")
    if not (harness.BUILD / "plugins/uprof-real.so").exists():
        print("skipped: the uprof-real plugin was not built")
        return
    measure_database()
    kinds: Dict[str, Callable[[], Iterator[str]]] = {
        "report of CPU time": time_report, "report of 6 events": event_report, "timechart": timechart}
    for name, lines in kinds.items():
        with measure.sandbox() as box:
            large, small = box.dir / "large.csv", box.dir / "small.csv"
            write(large, lines(), MEGABYTES)
            write(small, lines(), MEGABYTES // 10)
            costs = measure.in_turn(ROUNDS, {"large": importing(large), "small": importing(small)})
        for size, megabytes in (("small", MEGABYTES // 10), ("large", MEGABYTES)):
            measure.show(f"{name}, {megabytes} MB: time", costs[size].seconds, "s")
        measure.show(f"{name}: time per byte, {MEGABYTES} MB over a tenth of that",
                     costs["large"].seconds / costs["small"].seconds / 10, "x", at_most=1.5)
        measure.show(f"{name}, {MEGABYTES} MB: peak memory over its size",
                     costs["large"].peak_mb / MEGABYTES, "x", at_most=3)


main()
