"""The mcp frontend: start-up against the official SDK, long sessions, and cancellation."""

import json
import os
import statistics
import subprocess
import sys
import time
import unittest
from pathlib import Path
from typing import Any, Dict, List, Sequence, Tuple

import harness
import measure

sys.path.insert(0, str(harness.SOURCE / "tests" / "mcp"))
import official  # noqa: E402

REQUESTS = 10_000 if os.environ.get("BENCH_QUICK") else 100_000
WINDOW = 50  # requests that are sent before their answers are read
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {},
         "clientInfo": {"name": "bench", "version": "1"}}


class Server:
    def __init__(self, box: harness.Sandbox, command: Sequence[str] = (harness.PROFMUX, "mcp")):
        self.process = subprocess.Popen(command, env=box.env, cwd=box.dir, stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.send(id=0, method="initialize", params=HELLO)
        self.output.readline()
        self.send(method="notifications/initialized")

    def send(self, **message: Any) -> None:
        self.input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.input.flush()

    def megabytes(self, field: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024

    def open_files(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def close(self) -> None:
        self.process.communicate()


def call(operation: str, **arguments: Any) -> Dict[str, Any]:
    return {"method": "tools/call", "params": {"name": f"uprof_{operation}", "arguments": arguments}}


def first_list(box: harness.Sandbox, *command: str) -> measure.Cost:
    start = time.perf_counter()
    server = Server(box, command)
    server.send(id=1, method="tools/list")
    line = server.output.readline().decode()
    cost = measure.Cost(time.perf_counter() - start, server.megabytes("VmHWM"), line)
    server.close()
    assert json.loads(line)["result"]["tools"]
    return cost


def start_up(box: harness.Sandbox) -> None:
    measure.heading("mcp: from start to the answer of tools/list")
    try:
        peer = official.script("peer.mjs")
    except unittest.SkipTest as reason:
        print(f"skipped: {reason}")
        return
    costs = measure.in_turn(15, {
        "profmux": lambda: first_list(box, harness.PROFMUX, "mcp"),
        "TypeScript SDK, one tool": lambda: first_list(box, *peer)})
    for name, cost in costs.items():
        measure.show(f"{name}: time", cost.seconds * 1000, "ms")
        measure.show(f"{name}: peak memory", cost.peak_mb, "MB")
    ours, theirs = costs.values()
    measure.show("times faster", theirs.seconds / ours.seconds, "x", at_least=30)
    measure.show("times less memory", theirs.peak_mb / ours.peak_mb, "x", at_least=10)
    measure.show("size of the default tool list", len(ours.output) / 1000, "KB", at_most=24)


def long_session(box: harness.Sandbox) -> None:
    measure.heading(f"mcp: {REQUESTS:,} requests")
    server = Server(box)
    server.send(id=1, **call("collect", command=[harness.compiled("workloads/split.c"), "10"]))
    result = json.loads(server.output.readline())["result"]["structuredContent"]["result_id"]
    mix: List[Dict[str, Any]] = [
        {"method": "tools/list"}, {"method": "prompts/get", "params": {"name": "find_hotspot"}},
        {"method": "resources/read", "params": {"uri": f"profmux://results/{result}"}},
        *[call("report_hotspots", result_id=result)] * 5, call("report_summary", result_id="nothing"),
        *[call("collect", comand=["true"])] * 5, *[{"method": "nothing"}] * 5]
    mix += [{"method": "ping"}] * (WINDOW - len(mix))
    marks: List[Tuple[float, int]] = []
    start = time.perf_counter()
    for sent in range(WINDOW, REQUESTS + 1, WINDOW):
        for number, request in enumerate(mix):
            server.send(id=sent + number, **request)
        assert all(server.output.readline() for _ in mix)
        if sent in (REQUESTS // 20, REQUESTS):
            marks.append((server.megabytes("VmRSS"), server.open_files()))
    measure.show("requests a second (14% run an operation)", REQUESTS / (time.perf_counter() - start))
    server.close()
    (early_mb, early_files), (late_mb, late_files) = marks
    measure.show("memory after 5% of them", early_mb, "MB")
    measure.show("memory at the end, over that", late_mb / early_mb, "x", at_most=1.05)
    measure.show("further open files", late_files - early_files, at_most=0)


def cancellation(box: harness.Sandbox) -> None:
    measure.heading("mcp: from a cancellation to the end of the process group")
    server = Server(box)
    for what, prelude in (("an ordinary program", ""), ("one that ignores signals", "trap '' TERM INT; ")):
        times = []
        for turn in range(5):
            pids = box.write("pids", "")
            script = prelude + "sleep 100 & echo $$ $! >pids; wait"
            server.send(id=f"{what} {turn}", **call("collect", command=["sh", "-c", script]))
            group = harness.wait_until(lambda: pids.read_text().split(), "the program")
            start = time.perf_counter()
            server.send(method="notifications/cancelled", params={"requestId": f"{what} {turn}"})
            harness.wait_until(lambda: not any(map(harness.alive, group)), "its end")
            times.append(time.perf_counter() - start)
        measure.show(what, statistics.median(times), "s", at_most=1)
    server.close()


with measure.sandbox() as sandbox:
    sandbox.env["PROFMUX_BACKEND"] = "native"
    start_up(sandbox)
    long_session(sandbox)
    cancellation(sandbox)
