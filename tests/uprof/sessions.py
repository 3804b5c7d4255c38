"""Made-up uProf sessions, in the schema of uProf 5.0."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

TIMER = {"name": "CPU_TIME", "encodedId": 0x200000000e000, "interval": 10}
CYCLES = {"name": "CYCLES_NOT_IN_HALT", "encodedId": 0x2003000076, "interval": 1, "isFrequencyMode": True}
INSTRUCTIONS = {"name": "RETIRED_INST", "encodedId": 0x20030000c0, "interval": 1, "isFrequencyMode": True}
CATALOG = """
CREATE TABLE Module (id INTEGER PRIMARY KEY, path TEXT, isSystemModule INTEGER, size INTEGER);
CREATE TABLE Function (id INTEGER PRIMARY KEY, moduleId INTEGER, name TEXT, startOffset INTEGER, size INTEGER);
CREATE TABLE Process (id INTEGER, name TEXT, hasCSS INTEGER, mpiRank INTEGER);
CREATE TABLE {threads} (processId INTEGER, threadId INTEGER, threadName TEXT);
CREATE TABLE {frames} (callstackId INTEGER, processId INTEGER, functionId INTEGER, "offset" INTEGER, depth INTEGER);
"""
WAITS = """
CREATE TABLE ThreadState (startTime, duration, processId, threadId, functionId, callstackId, objType);
CREATE TABLE SysCall (startTime, duration, processId, threadId, sysId, callstackId);
"""


class Session:
    """A place is (module's path, function's name or None, offset)."""

    def __init__(self, *events, window_ms=1):
        self.events = events or (TIMER,)
        self.window_ms = window_ms
        self.modules, self.functions, self.stacks, self.threads = {}, {}, {}, {}
        self.samples, self.states, self.calls = [], [], []

    def function_id(self, place):
        module, name, offset = place
        module_id = self.modules.setdefault(module, len(self.modules) + 1)
        if name is None:
            return module_id << 32 | offset
        return module_id << 32 | self.functions.setdefault((module_id, name), (offset, 16))[0]

    def declare(self, module, name, start, size):
        self.functions[self.modules.setdefault(module, len(self.modules) + 1), name] = start, size

    def stack_id(self, pid, callers):
        """Each process numbers its stacks from 1."""
        known = self.stacks.setdefault(pid, {})
        frames = tuple((self.function_id(place), place[2]) for place in reversed(callers))
        return known.setdefault(frames, len(known) + 1) if frames else 0

    def add(self, path, *values, window=1, pid=100, tid=100, thread="app"):
        """`path` runs from the root to the leaf."""
        self.threads[pid, tid] = thread
        function = self.function_id(path[-1])
        self.samples.append((window, pid, tid, function >> 32, function, path[-1][2], 0,
                             self.stack_id(pid, path[:-1]), *values))
        return self

    def wait(self, path, start_ns, duration_ns, kind=None, tid=100):
        """With a `kind`, a row of ThreadState; else one of SysCall."""
        row = (start_ns, duration_ns, 100, tid, self.function_id(path[-1]), self.stack_id(100, path[:-1]))
        if kind is None:
            self.calls.append(row)
        else:
            self.states.append((*row, kind))
        return self

    def description(self):
        return {"auxiliary": {"cpuFamily": 25, "cpuModelName": "AMD Stand-In",
                              "eventColumnIds": [{"events": list(self.events)}]},
                "collection": {"callstack": {"unwindDepth": 32}, "schedule": {"elapsed": 2500},
                               "events": {"configName": "Hotspots"},
                               "target": {"launchApp": "./app", "appArgs": "input.dat "}},
                "translation": [{"category": 1, "aggregateInterval": self.window_ms}]}

    def write_database(self, path, threads, frames, script, **tables):
        tables.update({
            "Module": [(number, name, 0, 0) for name, number in self.modules.items()],
            "Function": [(module << 32 | start, module, name, start, size)
                         for (module, name), (start, size) in self.functions.items()],
            "Process": [(pid, "app", 1, -1) for pid in {pid for pid, _ in self.threads}],
            threads: [(*ids, name) for ids, name in self.threads.items()],
            frames: [(number, pid, *frame, depth) for pid, known in self.stacks.items()
                     for stack, number in known.items() for depth, frame in enumerate(stack, 1)]})
        Path(path).unlink(missing_ok=True)
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript("PRAGMA synchronous = OFF; PRAGMA page_size = 512;"
                                   + CATALOG.format(threads=threads, frames=frames) + script)
            for name, rows in tables.items():
                if rows:
                    database.executemany(f"INSERT INTO {name} VALUES ({','.join('?' * len(rows[0]))})", rows)

    def write_samples(self, folder):
        columns = "".join(f', "event#{event["encodedId"]:#x}" INTEGER' for event in self.events)
        fixed = " INTEGER, ".join("windowId processId threadId moduleId functionId moduleRVA coreId callsiteId".split())
        self.write_database(f"{folder}/cpu.db", "ProcessThread", "CallstackFrame",
                            f"CREATE TABLE UnifiedSampleSeries ({fixed} INTEGER{columns});",
                            UnifiedSampleSeries=self.samples)

    def write(self, folder):
        folder.mkdir(exist_ok=True)
        (folder / "session.uprof").write_text(json.dumps(self.description()))
        self.write_samples(folder)
        if self.states or self.calls:
            self.write_database(folder / "os.db", "Thread", "Callstack", WAITS,
                                ThreadState=self.states, SysCall=self.calls)
        return folder


def change(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA synchronous = OFF;" + script)
