"""A strict stand-in for vtune, or for amplxe-cl 2018 when it is run under that name.

It takes only the options that Intel's guide gives for each action, really runs the program, and
reports fixed, made-up numbers. Beside the link that it is run through, it appends each command
line to `calls`, and reads the name of a fault to show from `fault`.
"""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(sys.argv[0]).parent
OLD = Path(sys.argv[0]).name == "amplxe-cl"
PREFIX = "amplxe" if OLD else "vtune"
FAULT = (HERE / "fault").read_text() if (HERE / "fault").exists() else ""

COLLECT = {"knob", "result-dir", "target-pid", "duration", "resume-after", "cpu-mask",
           "search-dir", "data-limit", "app-working-dir"}
OPTIONS = {
    "collect": COLLECT,
    "collect-with": COLLECT,
    "report": {"result-dir", "format", "csv-delimiter", "report-output", "group-by", "limit"},
}
SWITCHES = {"no-summary", "start-paused"}
INTERVAL, STACKS = "sampling-interval", "enable-stack-collection"
KNOBS = {
    "hotspots": {INTERVAL},
    "advanced-hotspots": {INTERVAL, "collection-detail"},
    "general-exploration": {INTERVAL, STACKS},
} if OLD else {
    "hotspots": {"sampling-mode", INTERVAL, STACKS},
    "threading": {"sampling-and-waits", INTERVAL},
    "uarch-exploration": {INTERVAL},
    "memory-access": {INTERVAL},
    "performance-snapshot": set(),
    "xpu-offload": set(),
}
EVENTS = ["CPU_CLK_UNHALTED.THREAD", "CPU_CLK_UNHALTED.REF_TSC", "INST_RETIRED.ANY",
          "MEM_LOAD_RETIRED.L3_MISS"]
GROUPS = {"process": "Process", "process-id": "Process ID", "thread": "Thread", "module": "Module",
          "function": "Function", "source-line": "Source Line"}
REFUSALS = {
    "ptrace": "Cannot start data collection because the scope of ptrace system call is limited.",
    "driver": "This analysis requires one of these actions: a) Install Intel Sampling Drivers.",
    "cpu": "This analysis type is not applicable to the system because VTune Profiler cannot "
           "recognize the processor.",
}
# Thread, function, module, source line, seconds.
ROWS = [
    ("main (TID: 71)", "solve<int, 3>", "app", 10, 0.4),
    ("worker (TID: 72)", "solve<int, 3>", "app", 12, 0.2),
    ("main (TID: 71)", "parse", "app", 30, 0.3),
    ("worker (TID: 72)", "memcpy", "libc.so.6", 0, 0.1),
]


def say(text, end="\n"):
    print(f"{PREFIX}: {text}", end=end, file=sys.stderr, flush=True)


def refuse(text, status=1):
    say(f"Error: {text}")
    sys.exit(status)


def parse(action, words):
    options, program = {}, []
    while words:
        word = words.pop(0)
        if word == "--":
            program = words
            break
        name, equals, value = word[1:].partition("=")
        if word[0] == "-" and name in SWITCHES and action != "report" and not equals:
            options[name] = [""]
        elif word[0] == "-" and name in OPTIONS[action] and (equals or words):
            options.setdefault(name, []).append(value if equals else words.pop(0))
        else:
            refuse(f"Unknown option: {word}")
    for name, values in options.items():
        if len(values) > 1 and name not in ("knob", "search-dir"):
            refuse(f"-{name} is given twice")
    return options, program


def check_knobs(action, analysis, options):
    knobs = dict(knob.split("=", 1) for knob in options.get("knob", []))
    if action == "collect-with":
        known = {"runsa": {"event-config", INTERVAL, STACKS}}
    else:
        known = KNOBS
    if analysis not in known:
        refuse(f"Cannot find the analysis type `{analysis}'.")
    for name in knobs.keys() - known[analysis]:
        refuse(f"Cannot find knob {name}.")
    if knobs.get("event-config") == "?":
        print("Possible values:", *(f"  {event}  Counts {event}." for event in EVENTS), sep="\n")
        print("  OFFCORE_RESPONSE:request=DEMAND_RFO  Counts writes.")
        sys.exit(0)
    for event in knobs.get("event-config", EVENTS[0]).split(","):
        if event.split(":")[0] not in EVENTS:
            refuse(f"Cannot configure sampling event groups: unknown event {event}.")
    return knobs


def collect(action, analysis, options, program):
    knobs = check_knobs(action, analysis, options)
    hardware = analysis not in ("hotspots", "threading") or "hw" in knobs.values()
    attached = "target-pid" in options
    if analysis == "hotspots" and INTERVAL in knobs and not hardware:
        refuse(f"The knob {INTERVAL} needs sampling-mode=hw.")
    if program and attached:
        refuse("Give a program or a process, not both.")
    if not program and not attached and not (hardware and "duration" in options):
        refuse("A system-wide run needs hardware sampling and a duration.")
    if "cpu-mask" in options and not hardware:
        refuse("-cpu-mask needs hardware sampling.")
    if FAULT in REFUSALS:
        refuse(REFUSALS[FAULT])
    if FAULT == "quiet-error":
        refuse("Data collection failed.", status=0)
    if FAULT == "no-result":
        return
    folder = Path(options["result-dir"][0] + (".node1" if FAULT == "mpi" else ""))
    folder.mkdir()

    say("Warning: Only user space will be profiled.")
    say("Collection started.")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if program:
            subprocess.run(program)
        else:
            seconds = int(options["duration"][0])
            (HERE / "watching").touch()
            time.sleep(seconds if FAULT == "real-time" else 0)
    except KeyboardInterrupt:
        pass
    say("Collection stopped.")
    say(f"Using result path `{folder}'")
    say("Executing actions 100 % done      ", end="\r")
    (folder / "data.0").mkdir()
    facts = {"analysis": analysis, "hardware": hardware, "program": program,
             "events": [e.split(":")[0] for e in knobs.get("event-config", EVENTS[2]).split(",")]}
    (folder / f"{folder.name}.{PREFIX}").write_text(json.dumps(facts))


def function_table(facts, report, groups):
    rows = [("app", 70, *row) for row in ROWS]
    if facts["program"] and "process" in groups:
        rows.append((Path(facts["program"][0]).name, 69, "stub (TID: 69)", "fork", "libc.so.6", 0, 0.01))
    if FAULT == "stripped":
        rows = [("app", 70, "main (TID: 71)", "[app]", "app", 0, 2.0)]
    merged = {}
    for process, pid, thread, function, module, line, seconds in rows:
        cells = {"process": process, "process-id": pid, "thread": thread, "module": module,
                 "function": function, "source-line": line or "[Unknown]"}
        key = (tuple(cells[group] for group in groups), module)
        merged[key] = merged.get(key, 0) + seconds
    events = facts["events"] if report == "hw-events" else []
    measures = [f"Hardware Event Count:{event}" for event in events] or ["CPU Time"]
    table = [[GROUPS[group] for group in groups] + measures + ["Module", "Source File"]]
    for (cells, module), seconds in merged.items():
        values = [round(seconds * 1e10)] * len(events) or [f"{seconds:.6f}"]
        table.append([*cells, *values, module, "app.cpp" if module == "app" else "[Unknown]"])
    return table


def report_table(facts, report, groups):
    if report == "summary":
        return [["Hierarchy Level", "Metric Name", "Metric Value"], [0, "Elapsed Time", "1.250000"],
                [1, "CPU Time", "1.000000"], [0, "Collection and Platform Info", ""],
                [1, "Application Command Line", " ".join(facts["program"])],
                [1, "Collector Type", "stand-in"]]
    if (facts["analysis"] == "performance-snapshot" or
            report not in ("hotspots", "top-down", "hw-events") or
            report == "hw-events" and not facts["hardware"]):
        refuse(f"The {report} report is not available for this result.")
    if FAULT == "no-samples":
        return []
    if report == "top-down":
        return [["Function Stack", "CPU Time:Total", "CPU Time:Self", "Module"],
                ["Total", 100.0, 0.0, "[Unknown]"], [" main", 100.0, 0.0, "app"],
                ["  solve", 70.0, 0.6, "app"], ["   memcpy", 10.0, 0.1, "libc.so.6"],
                ["  parse", 30.0, 0.3, "app"]]
    if not set(groups) <= {"coarse": {"function"}, "no-lines": GROUPS.keys() - {"source-line"}}.get(FAULT, GROUPS.keys()):
        refuse("Invalid value of the group-by option.")
    return function_table(facts, report, groups)


def report(name, options):
    def option(key, default=None):
        return options.get(key, [default])[0]

    files = list(Path(option("result-dir")).glob(f"*.{PREFIX}"))
    if not files:
        refuse("Cannot open the result.")
    table = report_table(json.loads(files[0].read_text()), name,
                         option("group-by", "function").split(","))
    if option("format") != "csv":
        refuse("The stand-in writes only csv.")
    if not table:
        print("Empty request output.")
        return
    delimiter = {"comma": ",", "semicolon": ";"}.get(option("csv-delimiter"), "\t")
    path = Path(option("report-output"))
    with open(path if path.suffix else f"{path}.csv", "w") as file:
        rows = table[:int(option("limit", 999)) + 1]
        csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)


def main(words):
    with open(HERE / "calls", "a") as calls:
        print(json.dumps({"argv": words, "pid": os.getpid()}), file=calls)
    if words == ["-version"]:
        title = "Amplifier 2018 Update 3" if OLD else "Profiler 2024.2.0"
        print(f"Intel(R) VTune(TM) {title} (build 1) Command Line Tool")
    elif words == ["-help", "collect"]:
        print("Available Analysis Types:", *(f"  {name}  An analysis" for name in KNOBS), sep="\n")
    elif len(words) < 2 or words[0][1:] not in OPTIONS:
        refuse("Unknown action.")
    elif words[0] == "-report":
        report(words[1], parse("report", words[2:])[0])
    else:
        collect(words[0][1:], words[1], *parse(words[0][1:], words[2:]))


main(sys.argv[1:])
