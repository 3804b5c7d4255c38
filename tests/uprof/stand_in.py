"""A strict stand-in for AMDuProfCLI, AMDuProfPcm and AMDCpuTopology, with their known quirks.

install() makes the bin folder of a release. The stand-in refuses every option that AMD's guide or
a user's working command line does not show, and appends each command line to bin/calls.jsonl.
Its numbers are fixed: FUNCTIONS, and a few milliseconds in the program that it was told to launch.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

RELEASES = {"4.0": "4.0.341.0", "4.1": "4.1.424.0", "5.1": "5.1.701.0", "5.3": "5.3.521.0"}
MODULE = "/work/app"
FUNCTIONS = {"solve<std::pair<int, char> >(double*, int)": 4000, "operator\"\" _km(long double)": 900}
FUNCTIONS.update({f"step_{n}": 100 - n for n in range(20)})  # milliseconds
LAUNCHER_MS = 7
CONFIGS = ["tbp", "assess", "assess_ext", "branch", "cpi", "data_access", "inst_access", "ibs",
           "memory", "threading"]
EVENTS = ["CYCLES_NOT_IN_HALT", "RETIRED_INST", "L1_DC_ACCESSES_ALL", "IBS_ALL_OPS"]
CATEGORIES = {"power": "W", "frequency": "MHz", "temperature": "C", "voltage": "V", "current": "A",
              "dvfs": "P-State", "energy": "J"}
OPTIONS = {  # those with a value, and those without
    "collect": ("--config -e --event -o --output-dir -d -p -c -w --affinity --start-delay "
                "--timer-interval --call-graph-depth --call-graph-mode --call-graph --call-graph-size "
                "--trace --mpi-impl --openmp-impl", "-a -g -b --mpi --start-paused"),
    "report": ("-i --cutoff --view --group-by -s --host", "--detail -g --inline"),
    "timechart": ("-e --event -t --interval -d -o -w --affinity -f", "--list"),
    "info": ("--list", "--system"),
    "roofline": ("-o -O", "-X --msr --read-smbios --"),
    "metrics": ("-m -A -c -d -o -O", "-a -X --msr --read-smbios --"),
}
FIRST_RELEASE = {"--call-graph-mode": "4.1", "--trace": "5", "--timer-interval": "4.1"}

# Like AMD's, it evaluates its arguments again, and passes no signal on.
WRAPPER = '#!/bin/bash\neval "\\"${BASH_SOURCE[0]}-bin\\" $*"\nexit $?\n'


def install(folder, release="5.1", **behaviour):
    """`behaviour`: amd, driver, ibs and view_of_all (True), paranoid (0), fault and warning."""
    folder = os.path.join(folder, "bin")
    os.makedirs(folder, exist_ok=True)
    with open(__file__) as source:
        program = f"#!{sys.executable} -BIS\n{source.read()}"
    files = {"AMDuProfCLI": WRAPPER.replace("${BASH_SOURCE[0]}", folder + "/AMDuProfCLI"),
             "AMDuProfCLI-bin": program, "AMDuProfPcm": program, "AMDCpuTopology": program,
             "sessions.py": Path(__file__).with_name("sessions.py").read_text(),
             "behaviour.json": json.dumps({"release": release, **behaviour})}
    for name, text in files.items():
        with open(os.path.join(folder, name), "w") as file:
            file.write(text)
        os.chmod(file.name, 0o755)
    return os.path.join(folder, "AMDuProfCLI")


def fail(message, status=0):
    print("ERROR: " + message)
    sys.exit(status)


def parse(command, words):
    valued, bare = (text.split() for text in OPTIONS[command])
    options = {}
    while words and words[0].startswith("-"):
        name = words.pop(0)
        if name not in valued + bare:
            fail(f"Invalid option ({name}).", 1)
        options.setdefault(name, []).append(words.pop(0) if name in valued else True)
    for name in ("-d", "-t", "--start-delay", "--timer-interval", "--cutoff"):
        if not options.get(name, ["0"])[0].isdigit():
            fail(f"Invalid value for {name}.", 1)
    return options, words


class Tool:
    def __init__(self, folder):
        self.folder = folder
        with open(folder + "/behaviour.json") as file:
            self.has = {"amd": True, "driver": True, "ibs": True, "view_of_all": True, "paranoid": 0,
                        "fault": None, "warning": None, **json.load(file)}
        self.release = self.has["release"]
        self.configs = CONFIGS + (["hotspots", "overview"] if self.release >= "5" else [])

    def launch(self, options, program, env=None):
        """Runs the program and hides how it ended; or waits, for a tenth of the duration."""
        print("Profiling started", flush=True)
        if self.has["warning"]:
            print("WARNING: " + self.has["warning"], flush=True)
        if self.has["fault"] == "hang":
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            with open(self.folder + "/hung.pid", "w") as file:
                file.write(str(os.getpid()))
            time.sleep(600)
        if self.has["fault"] == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if not program:
            if "-d" not in options:
                fail("Specify a program or a duration.", 1)
            time.sleep(int(options["-d"][0]) / 10)
            return
        words = " ".join(program).split()  # the binary splits the arguments once more
        child = os.fork()
        if not child:
            os.chdir(options.get("-w", [os.path.dirname(words[0])])[0])
            os.execve(words[0], words, {**os.environ, **(env or {})})
        os.waitpid(child, 0)

    def new_session(self, options, name, kind):
        parent = options["-o"][0]
        if self.release != "5.3" or os.path.exists(parent):
            parent += f"/AMDuProf-{name}-{kind}_Jan-02-2026_03-04-05"
        os.makedirs(parent)
        return parent

    def collect(self, options, program):
        config = options.get("--config", ["tbp"])[0]
        specs = [dict(pair.split("=") for pair in spec.split(",")) for spec in options.get("-e", [])]
        events = [spec["event"] for spec in specs if spec["event"] != "timer"]
        ibs = config in ("ibs", "memory")
        if config not in self.configs + ["site_special"]:
            fail(f"Failed to read profile config file ({config}.conf).")
        if any(event not in EVENTS for event in events) or (config != "tbp" and not self.has["amd"]):
            fail("Invalid event specified.", 1)
        if ibs and not self.has["ibs"]:
            fail("IBS counters are not available", 1)
        if self.has["paranoid"] > (0 if "-a" in options or "-p" in options else 1 if ibs else 2):
            fail("For non-root users, following perf_event_paranoid values are valid:\n  -1 or 0")
        if (config == "overview" and "-g" in options) or (
                "--timer-interval" in options and config not in ("hotspots", "threading", "overview")):
            fail("The option is not supported with this config.", 1)
        if config in ("threading", "overview") and not program:
            fail("This config needs a program to launch.", 1)
        if self.release == "5.3" and config == "cpi" and specs:
            fail("--config cpi cannot be combined with --event.", 1)
        for option in options:
            if self.release < FIRST_RELEASE.get(option, "") or (option == "--call-graph" and self.release != "4.0"):
                fail(f"Invalid option ({option}).", 1)
        if (config == "hotspots" and specs) or (config in ("hotspots", "threading", "overview") and "--trace" in options):
            fail("The config cannot be combined with that.", 1)
        agent = {"AMDUPROF_AGENT": "on", "LD_LIBRARY_PATH": "/agent"}
        self.launch(options, program, agent if config == "hotspots" else None)
        name = os.path.basename(program[0]) if program else "SWP" if "-a" in options else "a b;$(c)"
        if self.has["fault"] != "no_session":
            session = self.new_session(options, name, "TBP")
            timer = [spec["interval"] for spec in specs if spec["event"] == "timer"]
            interval = (timer or options.get("--timer-interval") or ["1"])[0]
            with open(session + "/session.uprof", "w") as file:
                json.dump({"auxiliary": {"cpuFamily": 25, "cpuModelName": "AMD Stand-In"},
                           "config": config, "events": events, "interval": int(interval),
                           "stacks": bool({"-g", "--call-graph", "--call-graph-mode"} & options.keys()),
                           "launched": os.path.realpath(program[0]) if program else None,
                           "name": name}, file)
            Path(session, "samples.caperf").write_bytes(bytes(4096))
            print(f"Profiling (data collection) completed \nGenerated data files path: {session}")

    def columns(self, session, view):
        """{heading: the value for so many milliseconds}"""
        old, config = self.release < "5", session["config"]
        columns = {'"CPU_TIME"' if old else '"CPU_TIME" (seconds)': lambda ms: ms / (session["interval"] if old else 1000)}
        if config in ("ibs", "memory"):
            columns = {'"IBS_ALL_OPS"': lambda ms: 8 * ms}
        elif config not in ("tbp", "hotspots", "overview"):
            columns = {'"CYCLES_NOT_IN_HALT"': lambda ms: 4 * ms, '"RETIRED_INST"': lambda ms: 8 * ms,
                       '"IPC"': lambda ms: 2, '"L1_DC_MISSES (PTI)"': lambda ms: 1.5}
        if view == "all":  # the default view hides the further events
            columns.update({f'"{event}"': lambda ms: 3 * ms for event in session["events"]})
        return columns

    def translate(self, folder, session):
        """Writes the database of a timer's samples, and gives what session.uprof then says of it."""
        if self.release != "5.1" or session["config"] not in ("tbp", "hotspots") or self.has["fault"] == "no_samples":
            return {}
        sys.path.insert(0, self.folder)
        import sessions
        samples = sessions.Session({**sessions.TIMER, "interval": session["interval"]})
        callers = [(MODULE, "main", 0)] if session["stacks"] else []
        for number, (name, ms) in enumerate(FUNCTIONS.items(), 1):
            samples.add([*callers, (MODULE, name, 16 * number)], ms / session["interval"], window=number, pid=77, tid=77)
        if session["launched"]:
            samples.add([(session["launched"], "launch", 0)], LAUNCHER_MS / session["interval"], pid=76, tid=76)
        samples.write_samples(folder)
        return {key: samples.description()[key] for key in ("auxiliary", "translation")}

    def report(self, options, program):
        folder = options["-i"][0]
        view = options.get("--view", [None])[0]
        if program or not os.path.isfile(folder + "/session.uprof"):
            fail("Invalid input directory.", 1)
        if view and view not in self.views():
            fail("Invalid view.", 1)
        with open(folder + "/session.uprof") as file:
            session = json.load(file)
        with open(folder + "/session.uprof", "w") as file:  # translating rewrites it
            json.dump({**session, **self.translate(folder, session), "translated": session.get("translated", 0) + 1}, file)
        if self.has["fault"] == "report_error":
            fail("Failed to translate the raw data.")
        cutoff = int(options.get("--cutoff", ["10"])[0])
        limit = None if cutoff == 0 and self.release >= "5.1" else cutoff
        columns = self.columns(session, view)
        sort_event = next(iter(columns)).split('"')[1]

        def table(subjects, first, rows, last=""):
            lines = [f'"{f"{cutoff} " if limit else ""}HOTTEST {subjects} (Sort Event - {sort_event})"',
                     ",".join([first, *columns]) + last]
            lines += [f'"{name}"' + "".join(f",{value(ms):.4f}" for value in columns.values()) + rest
                      for name, ms, rest in rows[:limit]]
            return "\n".join(lines)

        total, launched = sum(FUNCTIONS.values()), session["launched"]
        inclusive = session["config"] == "hotspots" and session["stacks"]
        heading = ',"TOTAL_CPU_TIME (s)"' if self.release == "5.3" else ",Inclusive Time (seconds)"
        functions = [(name, ms, (f",{ms / 500:.4f}" if inclusive else "") + f',"{MODULE}"')
                     for name, ms in FUNCTIONS.items()]
        processes, modules = [("app (PID:77)", total, "")], [(MODULE, total, "")]
        if launched:
            functions.append(("launch", LAUNCHER_MS, (",9.0000" if inclusive else "") + f',"{launched}"'))
            processes.append((f"{session['name'][:15]} (PID:76)", LAUNCHER_MS, ""))
            modules.append((launched, LAUNCHER_MS, ""))
        if self.has["fault"] == "no_samples":
            functions = processes = modules = []
        if self.release < "5":
            threads = table("THREADS", "THREAD", [(name.replace(" (", " [TID:77] ("), ms, "")
                                                  for name, ms, _ in processes])
        else:
            threads = table("THREADS", "THREAD,THREAD ID", [(name + '","77', ms, "")
                                                            for name, ms, _ in processes])
        if self.release == "5.3" and launched and processes:
            processes[1] = (f"{launched} (PID:76)", LAUNCHER_MS, "")
        sections = [
            f'\n"AMD uProf (Version:{RELEASES[self.release]})"\nPERFORMANCE ANALYSIS REPORT',
            f'EXECUTION\nTarget Path:,"{launched or ""}"\nEnvironment Variables:',
            'PROFILE DETAILS\nProfile Session Type:,"Custom Profile"\nProfile Duration:,"6.500 seconds"',
            "MONITORED EVENTS\nTBP Events:,Name,Interval,Description\n"
            f',"CPU_TIME","{session["interval"]}.000 milliseconds","Time."\n'
            "PMC Events:,Name,Interval" + "".join(f'\n,"{e} (PMCx029)",250000' for e in session["events"]),
            table("FUNCTIONS", "FUNCTION", functions, (heading if inclusive else "") + ",Module"),
            table("PROCESSES", "PROCESS", processes), table("MODULES", "MODULE", modules), threads]
        if session["config"] == "memory":
            sections[4:] = ["SHARED DATA CACHELINE SUMMARY\nCache Line Address,IBS_LOAD,IBS_STORE,\n"
                            "0x7f0040, 120, 80,\n0x7f0080, 9, 1,\n"]
        if "--detail" in options:
            sections.append("PROFILE REPORT FOR PROCESS - app (PID:77)\nPROCESS,Samples\napp,1\n")
        with open(folder + "/report.csv", "w") as file:
            file.write("\n\n".join(sections))
        print(f"Generated report file: {folder}/report.csv")

    def timechart(self, options, program):
        if not self.has["driver"]:
            fail("Driver not available. Install it with 'AMDPowerProfilerDriver.sh install'.")
        if "--list" in options:
            print("Supported Devices:-\n\nDevice Name   Instance\n-----------   --------\nSocket\n"
                  "Core          [ 0 - 7 ]\n\nSupported Counter Categories:-\n\n"
                  "Category      Supported Device Type\n--------      ---------------------")
            print("".join(f"{name.title():14}[ Socket, Core ]\n" for name in CATEGORIES))
            return
        counters, interval = {}, int(options.get("-t", ["1000"])[0])
        for event in options["-e"]:
            device, _, category = event.rpartition(",")
            if category not in CATEGORIES or interval < 10:
                fail("Invalid event or interval.", 1)
            low, _, high = device.partition("=")[2].partition("-")
            devices = [f"core{n}" for n in range(int(low), int(high or low) + 1)] if low else ["socket0"]
            counters.update({f"{name}-{category}": category for name in devices})
        self.launch(options, program)
        path = self.new_session(options, "SWP", "Timechart") + "/timechart.csv"
        with open(path, "w") as file:
            comma = "," if self.release >= "5" else ""
            file.write(f"AMDPROFILER POWER PROFILE REPORT\n\nAMDuProfCLI Version {RELEASES[self.release]}"
                       f"{comma}\n\nPROFILE DETAILS\nSampling Interval:,{interval} milli-seconds\n\n"
                       "PROFILED COUNTERS\nCOUNTER ID,NAME,CATEGORY,UNIT,DESCRIPTION\n")
            for number, (name, category) in enumerate(counters.items()):
                file.write(f"{2 * number}.,{name},{category.title()},{CATEGORIES[category]},Mean.\n")
            file.write(f"\nPROFILE RECORDS\nRecordId,Timestamp,{','.join(counters)}\n")
            for record in range(1, 5):
                seconds, ms = divmod(record * interval, 1000)
                file.write(f"{record},3:4:{seconds}:{ms:03}" + f",{10 * record:8.2f}" * len(counters) + "\n")
        print(f"Profile Elapse Time in ms: 400\rProfile finished\nLive Profile Output file : {path}")

    def views(self):
        return ["ipc_assess"] + (["all"] if self.has["view_of_all"] else [])

    def info(self, options, program):
        if "--system" in options:
            amd, ibs = ("Yes" if self.has[key] else "No" for key in ("amd", "ibs"))
            print(f"[CPU Info]\n        AMD Cpu                 : {amd}\n"
                  "        Socket Count            : 2    \n\n[PERF features supported by OS]\n"
                  f"        EBP Supported           : {amd}\n        IBS Supported        : {ibs}\n"
                  f"        Perf Event Paranoid     : {self.has['paranoid']}")
            return
        lists = {"collect-configs": self.configs, "predefined-events": EVENTS, "view-configs": self.views()}
        print("These can be used with the 'collect --config' option:\n")
        for name in lists.get(options["--list"][0]) or fail("Invalid list.", 1):
            print(f"  {name:12} : Title of {name}\n{'':17}Note: more about it.\n"
                  f"{'':17}[PMU Events: PMCx076, PMCx0C0]\n")

    def roofline(self, options, program):
        if ("-O" in options) == (self.release < "5") or "--" not in options:
            fail("Invalid output option.", 1)
        if self.has["fault"] == "watchdog":
            print("Error: NMI watchdog is enabled.")
            return
        self.launch(options, program)
        if "-O" in options:
            folder = options["-O"][0] + "/AMDuProfPcm-Roofline-Jan-02-2026-03-04-05"
            os.makedirs(folder)
            open(folder + "/report.html", "w").close()
        with open(options.get("-o", [None])[0] or folder + "/report-roofline.csv", "w") as file:
            file.write("\nAMDuProfPcm Report\n\n[System Info]\nFamily,25\nModel,17\nCores,8\n"
                       "CpuFreqMHz,2500.000000\nMemoryChannels,4\n"
                       f"MemorySpeed,{4800 if '--read-smbios' in options else 0}\n\n[Profile Data]\n"
                       f"Application,{program[0]}\nType,DRAM\nName,{program[0]}\n"
                       "Throughput,5.0000\nBandwidth,20.0000\n\n")

    def metrics(self, options, program):
        if ("-O" in options) == (self.release < "5") or not ({"-a", "-c"} & options.keys()):
            fail("Invalid output or scope.", 1)
        self.launch(options, program)
        groups = options["-m"][0].split(",")
        with open(options.get("-o", [None])[0] or options["-O"][0] + "/report-timeseries.csv", "w") as file:
            file.write("AMDuProfPcm Report\n\nSample interval (ms):,1000\n\nCORE METRICS\nSystem (Aggregated)\n")
            for row in (groups, ["1.50"] * len(groups), ["2.50"] * len(groups)):
                file.write(",".join(row) + ",\n")


def main(path, *words):
    folder, name = os.path.split(os.path.realpath(path))
    tool = Tool(folder)
    with open(folder + "/calls.jsonl", "a") as log:
        log.write(json.dumps(words) + "\n")
    if name == "AMDCpuTopology":
        print("Package  NUMA  CCX  Core  Thread\n" + "-" * 32)
        for thread in range(16):
            print(f"{thread // 8:5}{thread // 8:7}{thread // 4:5}{thread // 2 % 4:6}{thread:7}")
        return
    print(folder + "/" + name.replace("-bin", ""), flush=True)
    if tool.release == "5.3" and "AMDUPROF_LOGDIR" in os.environ:
        print("The log folder variable is being used!", end="")
    if words == ("--version",):
        print("AMDuProfCLI Version " + RELEASES[tool.release])
    elif name == "AMDuProfPcm" and words[0] == "-m":
        tool.metrics(*parse("metrics", list(words)))
    elif words[0] in OPTIONS and (words[0] == "roofline") == (name == "AMDuProfPcm"):
        getattr(tool, words[0])(*parse(words[0], list(words[1:])))
    else:
        fail("Invalid command.", 1)


if __name__ == "__main__":
    main(*sys.argv)
