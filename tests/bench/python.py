"""Python frames: their accuracy on each version, and their cost beside py-spy."""

import json
import os
import sys
from typing import Callable, Dict, List, Sequence, Tuple

import harness
from measure import Cost, heading, in_turn, run, sandbox, show

sys.path.append(str(harness.SOURCE / "tests" / "python"))
import python_case  # noqa: E402

QUICK = bool(os.environ.get("BENCH_QUICK"))
PROFMUX = [harness.PROFMUX, "--backend", "native", "--json"]
PY_SPY = harness.TOOLS / "py-spy/bin/py-spy"
DEBIAN = "/usr/bin/python3"
VERSIONS = ["3.9", "3.14"] if QUICK else ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.14t"]
RATES = {"perf": 997, "ptrace": 499}  # each sampler's default


def profile(box: harness.Sandbox, sampler: str, *words: str) -> Cost:
    return run(box, [*PROFMUX, "profile", "-g", "--backend-options", f"sampler={sampler}", *words])


def stacks_from(box: harness.Sandbox, from_sec: float) -> Dict[Tuple[str, ...], float]:
    folded = run(box, [harness.PROFMUX, "export", "last", "--format", "folded", "-o", "-",
                       "--from-sec", str(from_sec)])
    stacks = python_case.read_folded(folded.output)
    del stacks[("[unlisted]",)]  # time that has no sample
    return stacks


def show_accuracy(box: harness.Sandbox, name: str, python: str, sampler: str) -> None:
    seconds = (500 if QUICK else 3000) / RATES[sampler]
    cost = profile(box, sampler, "--stdout", "truth", "--", python, str(python_case.TIMED),
                   str(seconds))
    truth = json.loads((box.dir / "truth").read_text())
    stacks = stacks_from(box, 0)
    found = {function: python_case.weight(stacks, function) for function in truth}
    error = max(abs(found[key] / sum(found.values()) - truth[key] / sum(truth.values()))
                for key in truth)
    # While the interpreter starts, there is no script yet whose top level a stack could reach.
    stacks = stacks_from(box, cost.seconds / 10)
    whole = sum(value for stack, value in stacks.items() if stack[0] == "<module>")
    show(f"{name}, {sampler}: largest error of a share", 100 * error, "points", at_most=3)
    show(f"{name}, {sampler}: whole stacks after start-up", 100 * whole / sum(stacks.values()),
         "%", at_least=99)


def fixed_work(box: harness.Sandbox, seconds: float) -> List[str]:
    """The timed script's functions, for as many rounds as take that long."""
    script = box.write("work.py", f"""import sys
sys.path.append({str(python_case.TIMED.parent)!r})
import timed
for _ in range(int(sys.argv[1])):
    for function, size in timed.WORK:
        function(size)
""")
    trial = 300
    rounds = trial * seconds / run(box, [DEBIAN, str(script), str(trial)]).seconds
    return [DEBIAN, str(script), str(round(rounds))]


def py_spy(box: harness.Sandbox, rate: int, options: Sequence[str],
           program: Sequence[str]) -> Callable[[], Cost]:
    # py-spy may exit with 1 after writing its file, when it finds its child already gone.
    command = [str(PY_SPY), "record", "--rate", str(rate), "--format", "raw", "--output", "stacks",
               *options, "--", *program]
    return lambda: run(box, ["sh", "-c", 'rm -f stacks; "$@"; test -s stacks', "sh", *command])


def show_cost(box: harness.Sandbox, program: Sequence[str], sampler: str, at_most: float) -> None:
    rate = RATES[sampler]
    rivals: Dict[str, Callable[[], Cost]] = {
        "bare": lambda: run(box, program), "profmux": lambda: profile(box, sampler, "--", *program)}
    if PY_SPY.exists():
        rivals["py-spy"] = py_spy(box, rate, [], program)
    costs = in_turn(1 if QUICK else 11, rivals)
    if PY_SPY.exists():  # only once, as it can take 30 times as long as the script
        costs["py-spy --native"] = py_spy(box, rate, ["--native"], program)()
    bare, ours = costs.pop("bare").seconds, costs.pop("profmux").seconds
    show("bare script", bare, "s")
    show(f"profmux -g, {sampler}, {rate} Hz: launch to answer", ours / bare, "x bare", at_most=at_most)
    for name, cost in costs.items():
        show(f"{name}, {rate} Hz: launch to file", cost.seconds / bare, "x bare")
    if "py-spy" in costs and sampler == "perf":
        show("profmux beside py-spy", ours / costs["py-spy"].seconds, "x", at_most=1)


def main() -> None:
    pythons = {"Debian's": DEBIAN}
    pythons.update({name: str(harness.TOOLS / f"python{name}/bin/python3") for name in VERSIONS})
    with sandbox() as box:
        heading("Python: a script that times its own functions")
        for name, python in pythons.items():
            if os.path.exists(python):
                show_accuracy(box, name, python, "perf")
            else:
                print(f"{name} is not installed")
        show_accuracy(box, "Debian's", DEBIAN, "ptrace")
        heading("Python: the cost of mixed stacks")
        program = fixed_work(box, 0.5 if QUICK else 1.6)
        show_cost(box, program, "perf", 1.10)
        show_cost(box, program, "ptrace", 1.25)


main()
