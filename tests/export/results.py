"""Made-up results for the tests of export, imported through the plugin in described.c."""

import json
import math
from pathlib import Path

import harness

SCRIPT_NAME = "</script><b>"
AWKWARD_NAMES = [SCRIPT_NAME, "=cmd|' /C calc'!A0", "@team #1 *x* `y`", 'a;b,"c"\td', "two\nlines",
                 "operator|\\|", "<!--<script>", "naïve→函数", "bad\1byte", "]]>&amp;\x1b[2J", "# x"]
FAILURE = "The program exited with status 3"


class Result:
    def __init__(self, **facts):
        self.facts = facts
        self.metrics, self.frames, self.stacks, self.samples, self.tables = {}, {}, {}, [], {}

    def add(self, path, value, metric="cpu_time", unit="seconds", mean=False, **fields):
        """A frame of `path` is a name, or a tuple: name, module, file, line, inlined, address, build id."""
        about = self.metrics.setdefault(metric, {"name": metric, "unit": unit, "aggregate": int(mean)})
        stack = 0
        for frame in path:
            frame = (frame, "/opt/app") if isinstance(frame, str) else frame
            number = self.frames.setdefault(frame, len(self.frames) + 1)
            stack = self.stacks.setdefault((stack, number), len(self.stacks) + 1)
        number = list(self.metrics).index(about["name"]) + 1
        self.samples.append({"stack": stack, "metric": number, "value": value, **fields})
        return self

    def table(self, name, header, rows):
        """A column of `header` is its name, or `name:unit`."""
        self.tables[name] = [
            {"name": column.partition(":")[0], "unit": column.partition(":")[2], "cells": cells,
             "text": any(isinstance(cell, str) for cell in cells)}
            for column, cells in zip(header, zip(*rows))]
        return self

    def json(self):
        keys = ("function", "module", "file", "line", "inlined", "address", "build_id")
        return json.dumps({
            "described": self.facts, "metrics": list(self.metrics.values()),
            "frames": [dict(zip(keys, frame)) for frame in self.frames],
            "stacks": [{"parent": parent, "frame": frame} for parent, frame in self.stacks],
            "samples": self.samples, "tables": self.tables})


def simple(solve=0.6, **facts):
    """One second at 1000 samples a second, unless `solve` is changed."""
    result = Result(**{"target": "./app input.dat", "elapsed_sec": 1.25, **facts})
    for path, seconds in [(["main", ("solve", "/opt/app", "solve.c", 12)], solve),
                          (["main", "parse", ("memcpy", "/lib/libc.so.6")], 0.25),
                          (["main", "parse"], 0.1), (["main"], 0.05)]:
        result.add(path, seconds, count=round(seconds * 1000))
    return result


def walled(**facts):
    """Four seconds of two threads, as config=wall gives them. The main thread parses for one second,
    copies for one, and then syncs; the writer, of another process, compresses from 1 s to 3 s."""
    result = Result(**{"target": "./db", "elapsed_sec": 4, "metrics": {"on_cpu_sec": 4}, **facts})
    main = {"pid": 10, "tid": 10, "process": "db", "thread": "db", "command": "./db --sync"}
    writer = {"pid": 20, "tid": 21, "process": "xz", "thread": "writer", "command": "xz -9 log.txt"}
    libc = "/lib/libc.so.6"
    commit = ("commit", "/opt/app", "/src/db.c", 30)
    for path, from_sec, to_sec, metric, who in [
            (["main", ("parse", "/opt/app", "/src/sql.c", 7)], 0, 1, "cpu_time", main),
            (["main", commit, ("memcpy", libc)], 1, 2, "cpu_time", main),
            (["main", commit, ("fdatasync", libc)], 2, 4, "wait_time", {**main, "wait": "fdatasync"}),
            (["run", ("compress", "/opt/app", "/src/db.c", 90)], 1, 3, "cpu_time", writer)]:
        for name in "thread_time", metric:
            result.add(path, to_sec - from_sec, name, count=1000 * (to_sec - from_sec),
                       from_sec=from_sec, to_sec=to_sec, **who)
    return result


def awkward(factor=1, **facts):
    result = Result(target=SCRIPT_NAME, label="x|y", notes=AWKWARD_NAMES[:6], **facts)
    for name in AWKWARD_NAMES:
        result.add(["main", (name, "<i>.so")], factor if name == SCRIPT_NAME else 0.5)
    return result


def timechart(**facts):
    rows = [(i / 10, 40 + 10 * math.sin(i / 5), None if i == 20 else 20 + i / 5, 3000 + 400 * (i // 25))
            for i in range(1, 51)]
    header = ["time:seconds", "socket0:W", "socket1:W", "core0:MHz"]
    return Result(target="timechart", **facts).table("timechart", header, rows)


def roofline():
    return (Result(target="./stream")
            .table("roofline_ceilings", ["name", "kind", "value", "unit"],
                   [("FP64 peak", "compute", 1000, "GFLOP/s"), ("no SIMD", "compute", 125, "GFLOP/s"),
                    ("DRAM", "bandwidth", 100, "GB/s")])
            .table("roofline_points", ["name", "intensity", "performance"],
                   [("triad", 0.1, 10), ("dgemm", 30, 700), ("idle", 0, 0)]))


def traced(**facts):
    summary = ["name", "calls", "total:seconds", "mean:seconds", "min:seconds", "max:seconds"]
    curves = [("blur", resource, amount * step, min(100, 100 * (40 // amount) / 10), int(amount == 8))
              for resource, step in [("registers", 8), ("local memory", 2048)]
              for amount in range(1, 33)]
    return (Result(target="./blur", **facts)
            .add([("blur", "[gpu]")], 0.004, "gpu_time", pid=42, tid=42, process="child")
            .table("trace", ["name", "category", "pid", "track", "start:seconds", "duration:seconds",
                             "status"],
                   [("clFinish", "api", 42, "thread 42", 0.001, 0.005, "CL_SUCCESS"),
                    ("blur", "kernel", 42, "queue 1", 0.002, 0.003, None),
                    (SCRIPT_NAME, "kernel", 42, "queue 1", 0.004, 0.002, None),
                    ("read", "transfer", 42, "queue 1", 0.005, 1.5e-8, None)])
            .table("api_summary", summary, [("clFinish", 1, 0.005, 0.005, 0.005, 0.005)])
            .table("kernel_summary", summary, [("blur", 2, 0.004, 0.002, 0.001, 0.003)])
            .table("transfer_summary", summary, [("read", 1, 1.5e-8, 1.5e-8, 1.5e-8, 1.5e-8)])
            .table("findings", ["rule", "message", "count"], [("leaks", "1 buffer was leaked", 1)])
            .table("occupancy", ["kernel", "occupancy:percent", "limited_by"],
                   [("blur", 50, "registers")])
            .table("occupancy_curves", ["kernel", "resource", "amount", "occupancy:percent", "current"],
                   curves))


def write_bushy_stacks(path, frames):
    """Writes folded stacks that make a tree of about that many frames, each a function of its own."""
    with open(path, "w", encoding="utf-8") as file:
        for frame in range(1, frames + 1):
            names, caller = [], frame
            while caller:
                names.append(f"function_{caller}")
                caller = (caller + 1) // 3 if caller > 1 else 0
            print(";".join(reversed(names)), 1 + frame % 7, file=file)


def bushy_run(frames):
    """The same tree as ten seconds of eight threads, with source lines, and a third of it in libc."""
    result = Result(target="./bushy", elapsed_sec=10)
    for frame in range(1, frames + 1):
        path, caller = [], frame
        while caller:
            module = "/opt/app" if caller % 3 else "/lib/libc.so.6"
            path.insert(0, (f"function_{caller}", module, f"/src/file{caller % 500}.c", 1 + caller // 500))
            caller = (caller + 1) // 3 if caller > 1 else 0
        moment, count = 0.001 + frame * 7919 % 9973 / 1000, 1 + frame % 7
        for metric, unit, value in ("cpu_time", "seconds", count / 5000), ("cycles", "count", count * 10**6):
            result.add(path, value, metric, unit, count=count, from_sec=moment, to_sec=moment, pid=1,
                       tid=1 + frame % 8, thread="worker")
    return result


def enable_described(env):
    library = harness.compiled("export/described.c", "-shared", "-fPIC",
                               f"-I{harness.SOURCE}/plugin-api", name="described.so")
    env["PROFMUX_PLUGIN_PATH"] = str(Path(library).parent)


class Case(harness.Case):
    def setUp(self):
        harness.need_plugin("export", "import", "cli")
        super().setUp()
        enable_described(self.env)
        self.files = 0

    def new_name(self, ending):
        self.files += 1
        return f"file{self.files}{ending}"

    def store(self, source):
        """Imports a Result, or a file's content, and gives its id."""
        content = source.json() if isinstance(source, Result) else source
        return self.reply("import", self.write(self.new_name(""), content))["result_id"]

    def export(self, source, format, *words):
        """Exports a Result, or a result by its name, and gives the file's path."""
        name = self.store(source) if isinstance(source, Result) else source
        reply = self.reply("export", name, "--format", format, "-o", self.new_name(f".{format}"), *words)
        self.assertEqual(Path(reply["path"]).stat().st_size, reply["bytes"])
        return Path(reply["path"])

    def text(self, source, format, *words):
        return self.export(source, format, *words).read_bytes().decode()

    def report(self, baseline, candidate, format, *words):
        """Compares two Results, and gives the report's path."""
        return Path(self.reply("compare", self.store(baseline), self.store(candidate), "--format",
                               format, "-o", self.new_name(f".{format}"), *words)["path"])

    def values(self, name, *words):
        rows = self.reply("hotspots", name, "--top-n", 100, *words)["rows"]
        return {row["function"]: row["value"] for row in rows}
