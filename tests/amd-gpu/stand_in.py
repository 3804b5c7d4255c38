"""Stands in for rcprof, sprofile and rocprofv3, as the name that it is started under says, and for
a program into which they have put their agent. It takes only what AMD documents, has the tools'
awkward habits, and answers with the fixtures. Each call is logged to $STAND_IN_LOG."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

FIXTURES = Path(os.environ.get("STAND_IN_FIXTURES") or Path(__file__).resolve().parent / "fixtures")
CL_COUNTERS = {"Graphics IP v8": ["Wavefronts", "VALUBusy"], "Vega": ["Wavefronts", "VALUBusy", "FetchSize"]}
ROCM_COUNTERS = {"SQ_WAVES": "Waves sent to the sequencers.", "MemUnitBusy": "Share of time: memory unit at work."}


def log(options, *files):
    record = {key: value for key, value in vars(options).items() if value}
    record.update({key: Path(record[key]).read_text().splitlines() for key in files if key in record})
    Path(os.environ["STAND_IN_LOG"]).write_text(json.dumps(record))
    return record


def rcprof(name):
    parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    for letter in "tpOTnl" + ("" if name == "sprofile" else "ACrv"):
        parser.add_argument(f"-{letter}", action="store_true")
    for letter in "owFRcK":
        parser.add_argument(f"-{letter}")
    for letter in "Mi" + ("" if name == "sprofile" else "d"):
        parser.add_argument(f"-{letter}", type=int)
    parser.add_argument("-k", choices=["il", "isa", "cl", "hsail", "all"])
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options, unknown = parser.parse_known_args()
    if unknown:
        print(f"unrecognised option '{unknown[0]}'")
        return 255
    given = log(options, *"FRcK")
    if "v" in given:
        return print("Radeon Compute Profiler V5.6.7262 is Enabled")
    if "l" in given:
        for generation, names in CL_COUNTERS.items():
            print(f"The list of valid counters for {generation} based graphics cards:\n" + ", \n".join(names) + "\n")
        return 0
    if "p" in given and os.environ.get("STAND_IN_FAULT"):
        print("\nInsufficient privileges. Either re-run as root or modify the permissions on\n/sys/class/drm/card0")
        return 255
    if not given.keys() & set("tpOAC"):
        print("No profile mode specified. Nothing will be done.")
        return 1
    program = Path(options.command[0])
    if not program.is_file() or program.read_bytes()[:4] != b"\x7fELF":
        print(f"{program} is not a valid application")
        return 255

    # The arguments are joined and split again, and only the child's own fragment is merged.
    output = Path(options.o or Path.home() / "session1")
    (Path.home() / ".rcpdata").touch()
    child = subprocess.Popen([program, *" ".join(options.command[1:]).split()], cwd=options.w or program.parent,
                             env={**os.environ, "CL_AGENT": "libRCPCLTraceAgent.so,"})
    status = abs(child.wait())
    fragment = Path.home() / f"{child.pid}.fragment"
    (Path.home() / ".rcpdata").unlink()
    if not fragment.exists():
        print("Failed to generate profile result")
        return status
    fragment.unlink()
    for letter, fixture, suffix in (("t", "opencl.atp", ".atp"), ("A", "hsa.atp", ".atp"), ("p", "counters.csv", ".csv"),
                                    ("C", "counters.csv", ".csv"), ("O", "kernels.occupancy", ".occupancy")):
        if letter in given:
            shutil.copyfile(FIXTURES / fixture, output.with_suffix(suffix))
    if options.k:
        output.with_name(f"sp_tmp.blur__k1_gfx9001.{options.k}").write_text("s_endpgm\n")
    return status


def rocprofv3():
    parser = argparse.ArgumentParser(allow_abbrev=False, add_help=False)
    for flag in ("--kernel-trace", "--memory-copy-trace", "--hip-runtime-trace", "--hsa-trace", "--version", "-L"):
        parser.add_argument(flag, action="store_true")
    for flag in ("-i", "-o", "-d", "--kernel-include-regex"):
        parser.add_argument(flag)
    parser.add_argument("--output-format", choices=["csv", "json", "rocpd"], default="rocpd")
    end = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options, command = parser.parse_args(sys.argv[1:end]), sys.argv[end + 1:]
    given = log(options, "i")
    if options.version:
        return print("             version: 1.0.0\n        git_revision: 0123abc\n        rocm_version: 7.0.2")
    if options.L:
        for gpu in range(2):
            print(f"GPU:{gpu}\nName:gfx942")
            key = os.environ.get("STAND_IN_LIST", "Counter_Name        :")
            if key == "PMC:":
                print("   PMC:\n\n          ", *(f"{name:20}" for name in ROCM_COUNTERS))
                continue
            for name, description in ROCM_COUNTERS.items():
                print(f"{key}\t{name}\nDescription         :\t{description}\nBlock :\tSQ\n\n")
        return 0
    passes = [re.fullmatch(r"pmc ?: ?(.+)", line)[1].split() for line in given.get("i", [])]
    for name in sum(passes, []):
        if name not in ROCM_COUNTERS:
            sys.exit(f"[rocprofv3] Fatal error: Unable to find counter {name}")
    for number, names in enumerate(passes or [[]], 1):
        folder = Path(options.d, f"pmc_{number}" if passes else "")
        env = {**os.environ, "ROCPROF_STAND_IN": json.dumps({**given, "d": str(folder), "pmc": names})}
        if len(passes) < 2:
            os.execve(command[0], command, env)
        subprocess.run(command, env=env, check=True)


def rocprofv3_agent(given):
    if given["output_format"] != "csv":
        return
    prefix = Path(given["d"], given["o"].replace("%pid%", str(os.getpid())))
    prefix.parent.mkdir(exist_ok=True)
    for flag, name in (("kernel_trace",) * 2, ("memory_copy_trace",) * 2, ("hip_runtime_trace", "hip_api_trace"),
                       ("i", "counter_collection")):
        if flag in given:
            header, *rows = (FIXTURES / f"77_{name}.csv").read_text().splitlines(keepends=True)
            rows = [row for row in rows if flag != "i" or any(counter in row for counter in given["pmc"])]
            Path(f"{prefix}_{name}.csv").write_text("".join([header, *rows]))


def program(ending, *words):
    Path("seen.json").write_text(json.dumps({"words": words, "env": dict(os.environ), "pid": os.getpid()}))
    if "CL_AGENT" in os.environ and Path(os.environ.get("HOME", ""), ".rcpdata").exists():
        Path(os.environ["HOME"], f"{os.getpid()}.fragment").touch()
    if "ROCPROF_STAND_IN" in os.environ:
        rocprofv3_agent(json.loads(os.environ["ROCPROF_STAND_IN"]))
    print("Insufficient privileges; error: the program's own words", flush=True)
    if ending == "hang":
        Path("hanging").touch()
        time.sleep(600)
    return int(ending)


if __name__ == "__main__":
    NAME = Path(sys.argv[0]).name
    sys.exit(program(*sys.argv[1:]) if NAME == "stand_in.py" else rocprofv3() if NAME == "rocprofv3" else rcprof(NAME))
