"""The config wall: whether its shares are true, and what it costs beside strace and perf.

The mixed waits are sleeps, a lock, a pipe and fsync, beside computing.
Each figure is taken as root, as an ordinary user, and where perf events are refused.
"""

import json
import os
import shutil
import subprocess
from typing import Any, Callable, Dict, List, Sequence

import harness
from measure import Cost, heading, in_turn, run, sandbox, show

QUICK = os.environ.get("BENCH_QUICK") == "1"
SECONDS = 0.5 if QUICK else 1.5
ROUNDS = 1 if QUICK else 5
NOBODY = 65534
PROFMUX = [harness.PROFMUX, "--backend", "native", "--json"]
WALL = ["--config", "wall"]
WAITING = harness.compiled("workloads/waiting.c", "-pthread")
COMMITS = 300 if QUICK else 1500


class User:
    """Runs commands in a sandbox, with the privileges that its wrapper leaves."""

    def __init__(self, box: harness.Sandbox, wrapper: Sequence[str]) -> None:
        self.box, self.wrapper = box, list(wrapper)

    def run(self, *commands: Sequence[str]) -> Cost:
        return run(self.box, *([*self.wrapper, *command] for command in commands))

    def reply(self, *words: str) -> Any:
        return json.loads(self.run([*PROFMUX, *words]).output)

    def lasting(self, pattern: str, trial_rounds: int, *rest: str) -> List[str]:
        """That pattern of waiting.c, with as many rounds as take SECONDS."""
        trial = self.run([WAITING, pattern, str(trial_rounds), *rest]).seconds
        return [WAITING, pattern, str(round(trial_rounds * SECONDS / trial)), *rest]


def share_error(user: User, truth: Dict[str, float]) -> float:
    """The largest error, in points, of the shares that the timed functions have in the last result."""
    rows = user.reply("hotspots", "last", "--focus", "take_turns", "--sort", "inclusive", "--top-n", "100")["rows"]
    shares = {row["function"]: row["inclusive_percent"] for row in reversed(rows)}
    return max(abs(shares.get(name, 0) - 100 * seconds / sum(truth.values())) for name, seconds in truth.items())


def launched_error(user: User, options: Sequence[str], program: Sequence[str]) -> float:
    user.reply("collect", *options, "--stdout", "truth", "--", *program)
    return share_error(user, json.loads((user.box.dir / "truth").read_text()))


def attached_error(user: User, program: Sequence[str]) -> float:
    """Every round is like the others, so missing the first few changes no share."""
    with subprocess.Popen([*user.wrapper, *program], cwd=user.box.dir, stdout=subprocess.PIPE) as target:
        harness.wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) > 1, "the program")
        user.reply("collect", *WALL, "--pid", str(target.pid), "--duration-sec", "60")
        return share_error(user, json.loads(target.communicate()[0]))


def show_shares(user: User, mixed: Sequence[str]) -> None:
    errors = {"mixed waits, launched": lambda: launched_error(user, WALL, mixed),
              "mixed waits, attached": lambda: attached_error(user, mixed)}
    for title, error in errors.items():
        show(f"{title}: largest error of a share", max(error() for _ in range(ROUNDS)), "points", at_most=3)
    bursts = [WAITING, "bursts", "100" if QUICK else "500"]
    show("CPU time in short and long bursts: error of a share", launched_error(user, ["-g"], bursts), "points")


def show_sqlite(user: User) -> None:
    inserts = "".join(f"INSERT INTO t VALUES ({number});\n" for number in range(COMMITS))
    user.box.write("commits.sql", "CREATE TABLE t (x);\n" + inserts)
    calls = user.reply("profile", *WALL, "--group-by", "wait", "--metric", "wait_time", "--",
                       "sqlite3", "commits.db", ".read commits.sql")["rows"]
    show(f"sqlite3 commits: share of the waiting in {calls[0]['wait']}", calls[0]["percent"], "%")
    functions = [row["function"] for row in user.reply("hotspots", "last", "--top-n", "100")["rows"]]
    sync = next(name for name in functions if name.endswith("sync"))
    show(f"sqlite3 commits: rank of {sync} by thread time", functions.index(sync) + 1, at_most=1)
    paths = user.reply("callers", "last", sync)["paths"]
    under_callers = sum(path["value"] for path in paths if "sqlite3_step" in path["functions"])
    show(f"sqlite3 commits: {sync} under sqlite3_step", 100 * under_callers / sum(path["value"] for path in paths),
         "%", at_least=99)


def show_costs(user: User, title: str, program: Sequence[str], wall_at_most: float, with_peers: bool) -> None:
    def rival(*commands: Sequence[str]) -> Callable[[], Cost]:
        return lambda: user.run(*commands)

    rivals = {"bare": rival(program), "default config": rival([*PROFMUX, "profile", "--", *program]),
              "--config wall": rival([*PROFMUX, "profile", *WALL, "--", *program])}
    costs = in_turn(ROUNDS, rivals)
    if with_peers and shutil.which("strace"):
        costs["strace -f -c -w"] = user.run(["strace", "-f", "-c", "-w", *program])
    if with_peers and shutil.which("perf"):
        # The nearest that perf comes without tracefs or eBPF. Only root gets samples at context switches.
        is_root = not user.wrapper and not os.geteuid()
        events = ["-e", "cpu-clock/freq=997/,context-switches/period=1/"] if is_root else [
            "-e", "cpu-clock/freq=997/u", "--user-callchains"]
        costs["perf record -g --switch-events"] = user.run(
            ["perf", "record", *events, "-g", "--switch-events", "--", *program], ["perf", "report", "--stdio"])
        for data in user.box.dir.glob("perf.data*"):
            data.unlink()
    bare = costs.pop("bare").seconds
    if "switches" in program:
        show(f"{title}: the bare program's rate", 2 * int(program[-1]) / bare, "/s")
    targets = {"default config": 1.05, "--config wall": wall_at_most}
    for name, cost in costs.items():
        show(f"{title}: {name}", cost.seconds / bare, "x bare", at_most=targets.get(name))


def users() -> Dict[str, List[str]]:
    refused = [harness.compiled("workloads/without-perf-events.c")]
    if os.geteuid():
        print("Run this as root to get root's figures too")
        return {"as an ordinary user": [], "without perf events": refused}
    nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    return {"as root": [], "as an ordinary user": nobody, "without perf events": nobody + refused}


def main() -> None:
    for title, wrapper in users().items():
        with sandbox() as box:
            heading(f"native --config wall, {title}")
            if "setpriv" in wrapper:
                shutil.chown(box.dir, NOBODY)
            user = User(box, wrapper)
            mixed = user.lasting("mixed", 10)
            show_shares(user, mixed)
            if shutil.which("sqlite3"):
                show_sqlite(user)
            with_peers = title != "without perf events"
            show_costs(user, "mixed waits", mixed, 1.10, with_peers)
            show_costs(user, "500 idle threads", user.lasting("pool", 60, "500"), 1.10, with_peers)
            # Across CPUs, waking an idle one takes so long that a virtual machine never reaches 50,000 a second.
            one_cpu = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
            switches = user.lasting("switches", 5000)
            show_costs(user, "switches on one CPU", one_cpu + switches, 1.25, with_peers)
            show_costs(user, "switches on any CPU", switches, 1.25, with_peers)


main()
