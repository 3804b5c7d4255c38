"""The store and the reports at scale: a large profile beside perf, many writers, ranks and results."""

import json
import os
import shutil
import subprocess
import time

import harness
import measure

FUNCTIONS = 100_000
SAMPLES = 1_000_000
RATE_HZ = 25_000

MAIN = """
#include <stdlib.h>
#include <time.h>
extern void (*const table[])(void);
int main(int argc, char **argv)
{
    while (clock() < atof(argv[1]) * CLOCKS_PER_SEC)
        for (int i = 0; table[i]; i++)
            table[i]();
}
"""


def many_functions(box: harness.Sandbox) -> str:
    """A program of FUNCTIONS equal loops. Assembly, since a compiler would take minutes."""
    code = "".join(f".type f{n},@function\nf{n}: mov $3000,%eax\n1: dec %eax\njnz 1b\nret\n.size f{n},.-f{n}\n"
                   for n in range(FUNCTIONS))
    table = "".join(f".quad f{n}\n" for n in range(FUNCTIONS))
    box.write("many.s", f'.text\n{code}.data\n.globl table\ntable:\n{table}.quad 0\n.section .note.GNU-stack,""\n')
    box.write("many.c", MAIN)
    subprocess.run(["cc", "many.c", "many.s", "-o", "many"], cwd=box.dir, check=True)
    return str(box.dir / "many")


def large_profile(box: harness.Sandbox) -> None:
    measure.heading("hotspots of a large profile, both recorded from one program")
    if os.uname().machine != "x86_64" or not shutil.which("perf"):
        print("skipped: it needs x86-64 and perf")
        return
    program = [many_functions(box), str(SAMPLES / RATE_HZ)]
    measure.run(box, [harness.PROFMUX, "collect", "--backend", "native", "--frequency-hz", str(RATE_HZ), "--", *program],
                ["perf", "record", "-q", "-e", "cpu-clock", "-F", str(RATE_HZ), "--", *program])
    costs = measure.in_turn(5, {
        "profmux": lambda: measure.run(box, [harness.PROFMUX, "--json", "hotspots", "last"]),
        "perf": lambda: measure.run(box, ["perf", "report", "--stdio", "-n", "--sort", "symbol"])})
    reply = json.loads(costs["profmux"].output)
    rows = [line.split() for line in costs["perf"].output.splitlines() if line.strip() and line[0] != "#"]
    measure.show("profmux: samples", reply["total_value"] * RATE_HZ)
    measure.show("profmux: functions", reply["row_count_total"])
    measure.show("perf: samples", sum(int(row[1]) for row in rows))
    measure.show("perf: functions", len(rows))
    for name, cost in costs.items():
        measure.show(f"{name}: time", cost.seconds, "s")
    measure.show("perf report's time / ours", costs["perf"].seconds / costs["profmux"].seconds, "x", at_least=10)
    measure.show("our peak memory", costs["profmux"].peak_mb, "MB", at_most=100)
    measure.show("perf report's peak memory", costs["perf"].peak_mb, "MB")


def many_writers(box: harness.Sandbox) -> None:
    measure.heading("64 writers at once, 5 times")
    stored = set()
    for _ in range(5):
        writers = [box.popen("--json", "collect", "--backend", "native", "true") for _ in range(64)]
        stored |= {json.loads(writer.communicate()[0]).get("result_id") for writer in writers}
    listed = [entry["result_id"] for entry in box.reply("list")["results"]]
    whole = [result for result in listed if result in stored and not box.profmux("summary", result).returncode]
    measure.show("results lost or damaged, of 320", 320 - len(whole), at_most=0)


def without_sync() -> str:
    """A library to preload, which makes fsync do nothing."""
    return harness.compiled("bench/no_sync.c", "-shared", "-fPIC", name="no-sync.so")


def syncing(box: harness.Sandbox) -> None:
    measure.heading("what syncing a result costs")
    collect = [harness.PROFMUX, "collect", "--backend", "native", "true"]
    costs = measure.in_turn(31, {
        "synced": lambda: measure.run(box, ["env", *collect]),
        "unsynced": lambda: measure.run(box, ["env", f"LD_PRELOAD={without_sync()}", *collect])})
    measure.show("collect -- true", costs["synced"].seconds * 1000, "ms")
    measure.show("of which syncing", (costs["synced"].seconds - costs["unsynced"].seconds) * 1000, "ms")


def queue_and_stop(box: harness.Sandbox, jobs: int) -> float:
    request = '{"id":1,"op":"collect","params":{"command":["sleep","50"],"background":true}}\n'
    start = time.monotonic()
    with box.popen("json-lines", stdin=subprocess.PIPE) as server:
        for _ in range(jobs):
            print(request, end="", file=server.stdin, flush=True)
            server.stdout.readline()
        server.terminate()
    return time.monotonic() - start


def growth(box: harness.Sandbox) -> None:
    measure.heading("ten times the input")

    def launch(variables: int) -> measure.Cost:
        path = box.write("env", "".join(f"K{n}=v\n" for n in range(variables)))
        return measure.run(box, [harness.PROFMUX, "collect", "--env-file", str(path), "true"])

    costs = measure.in_turn(5, {"few": lambda: launch(3000), "many": lambda: launch(30_000)})
    measure.show("an env_file of 30,000 lines / 3,000", costs["many"].seconds / costs["few"].seconds, "x", at_most=12)
    measure.show("5,000 background jobs / 500", queue_and_stop(box, 5000) / queue_and_stop(box, 500), "x", at_most=12)


def long_run(box: harness.Sandbox) -> None:
    measure.heading("the stored size of xz with stacks, for 10 minutes and for 1")
    if not os.environ.get("BENCH_LONG") or not shutil.which("xz"):
        print("skipped: it needs BENCH_LONG=1 and xz")
        return
    sizes = {}
    for seconds in 60, 600:
        reply = box.reply("collect", "-g", "--duration-sec", seconds, "--stdin", "/dev/urandom", "--stdout", "/dev/null",
                          "--background", "xz")
        while reply["state"] == "running":
            reply = box.reply("wait", reply["result_id"])
        sizes[seconds] = os.path.getsize(f"{reply['result_dir']}/result.pmx")
        measure.show(f"{seconds} s, with {box.reply('summary', 'last')['cpu_time_sec']:.0f} s of CPU", sizes[seconds] / 1000, "kB")
    measure.show("10 minutes / 1 minute", sizes[600] / sizes[60], "x", at_most=3)


def many_results(box: harness.Sandbox) -> None:
    plugin = harness.compiled("bench/generate.c", "-shared", "-fPIC", f"-I{harness.SOURCE}/plugin-api", name="generate.so")
    box.env["PROFMUX_PLUGIN_PATH"] = os.path.dirname(plugin)
    generate = ["env", f"LD_PRELOAD={without_sync()}", harness.PROFMUX, "generate"]

    def cost_of(*words: str) -> measure.Cost:
        return measure.in_turn(5, {"it": lambda: measure.run(box, [harness.PROFMUX, "--json", *words])})["it"]

    measure.heading("merging generated ranks of 200 functions each")
    merges = {}
    for ranks in 1000, 10_000:
        measure.run(box, [*generate, str(ranks), "200"])
        merges[ranks] = cost_of("hotspots", f"ranks-{ranks}")
        measure.show(f"{ranks} ranks", merges[ranks].seconds, "s")
    measure.show("10,000 ranks / 1,000 ranks", merges[10_000].seconds / merges[1000].seconds, "x", at_most=12)
    measure.show("peak memory at 10,000 ranks", merges[10_000].peak_mb, "MB", at_most=500)

    measure.heading("a store of 100,000 generated results")
    measure.run(box, [*generate, "89000", "1"])
    peer = measure.run(box, ["find", str(box.results), "-name", "result.pmx", "-exec", "cksum", "{}", "+"]).seconds
    measure.show("find and cksum over every result's file", peer, "s")
    for words in ["list", "--limit", "20"], ["hotspots", "last"], ["list", "--label", "absent"], ["list"]:
        cost = cost_of(*words)
        measure.show(f"{' '.join(words)} ({cost.seconds:.2f} s, {cost.peak_mb:.0f} MB) / that", cost.seconds / peer, "x")


for part in syncing, growth, many_results, many_writers, large_profile, long_run:
    with measure.sandbox() as sandbox:
        part(sandbox)
