"""What the tests of the native backend share."""

import ctypes
import json
import math
import os
import shutil
import subprocess
import unittest
from pathlib import Path

import harness

NOBODY = 65534
SIGMAS = 4.5  # a normal variable is further off once in 150,000 times
PR_SET_PTRACER, ANY_PROCESS = 0x59616d61, -1
WALL = ["--config", "wall"]
WHILE_ATTACHED = ("--duration-sec", 1)  # on a busy machine, a thread can queue for some tenths of a second
STRAY_SAMPLES = 10  # in loading and ending the program, and in interrupts


def shapes(*flags, **options):
    return harness.compiled("workloads/shapes.c", "-pthread", "-ldl", *flags, **options)


def waiting(*flags):
    return harness.compiled("workloads/waiting.c", "-pthread", *flags)


def without_perf_events():
    return [harness.compiled("workloads/without-perf-events.c")]


def has_libpfm():
    return "#define HAVE_LIBPFM" in (harness.BUILD / "config.h").read_text()


def allow_any_tracer():
    """Yama would otherwise let only an ancestor attach."""
    ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_long(ANY_PROCESS), 0, 0, 0)


def tool(*command):
    harness.need_program(command[0])
    subprocess.run([str(word) for word in command], check=True)


def row_of(reply, name, key="function"):
    """The first row of that name, or an empty one."""
    return next((row for row in reply["rows"] if row.get(key) == name), {})


def remarks(reply):
    return "\n".join((reply.get("warnings") or []) + (reply.get("notes") or []))


def samples_of(reply):
    return sum(row.get("samples") or 0 for row in reply["rows"])


def margin(percent, samples):
    """How many points a share of so many samples may be off by chance."""
    share, samples = percent / 100, max(samples, 1)
    return 100 * (SIGMAS * math.sqrt(share * (1 - share) / samples) + STRAY_SAMPLES / samples)


def stolen_seconds():
    """How long a hypervisor has kept the CPUs from this machine. Perf's clocks count that time too."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


class Case(harness.Case):
    """Profiles with perf events where they work, else with whatever does."""

    wrapper = ()

    def setUp(self):
        harness.need_plugin("native")
        super().setUp()
        self.env["PROFMUX_BACKEND"] = "native"
        self.stolen_before = stolen_seconds()

    def need(self, field, value="yes", **options):
        if self.reply("info", **options)["fields"][field] != value:
            raise unittest.SkipTest(f"{field} is not {value} on this host")

    def need_perf_events(self):
        self.need("sampler", "perf_event_open")

    def profile(self, *words, **options):
        options.setdefault("wrapper", self.wrapper)
        return self.reply("profile", "--top-n", 100, *words, **options)

    def profile_and_truth(self, words, program, **options):
        """The reply, and the JSON that the program printed."""
        reply = self.profile(*words, "--stdout", "truth", "--", *program, **options)
        return reply, json.loads((self.dir / "truth").read_text())

    def metrics(self, **options):
        return self.reply("summary", "last", **options)["metrics"]

    def hotspots(self, *words):
        return self.reply("hotspots", "last", "--top-n", 100, *words)

    def inclusive(self, *words):
        """Each function's inclusive share in the last result."""
        rows = self.hotspots("--sort", "inclusive", *words)["rows"]
        return {row["function"]: row["inclusive_percent"] for row in reversed(rows)}

    def path_to(self, function):
        """The most frequent stack of a function in the last result, outermost first."""
        done = self.profmux("--json", "callers", "last", function)
        self.assertEqual(done.returncode, 0, done.stdout)
        return json.loads(done.stdout)["paths"][0]["functions"]

    def assert_hot(self, reply, function, least=80):
        """The function, which has at least that share of the program, has it in the profile."""
        floor = max(0, least - margin(least, samples_of(reply)))
        self.assertGreater(row_of(reply, function).get("percent", 0), floor, reply)

    def assert_share(self, found, expected, samples):
        """Two percentages agree, as far as so many samples can tell."""
        self.assertAlmostEqual(found, expected, delta=margin(expected, samples))

    def assert_total(self, reply, seconds):
        """The total is the CPU time that the program took, as far as so many samples can tell."""
        samples = max(samples_of(reply), 1)
        by_chance = seconds * (SIGMAS / math.sqrt(samples) + STRAY_SAMPLES / samples)
        self.assertAlmostEqual(reply["total_value"], seconds, delta=by_chance + stolen_seconds() - self.stolen_before)

    def assert_path(self, function, *callers):
        """Its stack has these callers in this order, and is whole."""
        path = self.path_to(function)
        self.assertEqual([name for name in path if name in callers], list(callers), path)
        self.assertNotIn("[truncated]", path)

    def assert_inclusive(self, function, expected):
        """The function's inclusive share of the last result."""
        self.assert_share(self.inclusive()[function], expected, samples_of(self.hotspots()))

    def assert_calls(self, program):
        """The stacks of that build of shapes.c are right."""
        self.assert_hot(self.profile("-g", "--", program, "calls", 0.16), "leaf")
        for function, share in ("left", 75), ("right", 25), ("_start", 100):
            self.assert_inclusive(function, share)
        self.assert_path("leaf", "_start", "main", "calls", "left")

    def assert_shares_of_waits(self, **options):
        reply, truth = self.profile_and_truth([*WALL, "--sort", "inclusive"], [waiting(), "mixed", 30], **options)
        found = {name: row_of(reply, name).get("inclusive_percent", 0) for name in truth}
        metrics = self.metrics(**options)
        # Time in the queue for a CPU, and kernel time that is hidden, may belong to any function.
        unplaced = metrics["ready_sec"] + (metrics["system_time_sec"] if "not visible" in remarks(reply) else 0)
        slack = 100 * unplaced / sum(truth.values())
        for name, seconds in truth.items():
            expected = 100 * seconds / sum(truth.values())
            self.assertAlmostEqual(100 * found[name] / sum(found.values()), expected,
                                   delta=margin(expected, metrics["samples"] / 2) + slack, msg=name)

    def one_cpu(self):
        return min(os.sched_getaffinity(0))

    def start_target(self, *words, **options):
        """A process to attach to."""
        return subprocess.Popen(words, preexec_fn=allow_any_tracer, **options)

    def start_server(self):
        server = self.start_target(shapes(), "server", "600", stdout=subprocess.PIPE)
        self.addCleanup(server.communicate)
        self.addCleanup(server.kill)
        server.stdout.readline()
        return server

    def container(self):
        """A wrapper that gives a command its own processes and mounts."""
        harness.need_program("unshare")
        box = ["unshare", "--mount", "--pid", "--fork", "--mount-proc"]
        if subprocess.run([*box, "true"], stderr=subprocess.DEVNULL).returncode:
            self.skipTest("namespaces are not allowed here")
        return box

    def as_ordinary_user(self):
        """Options for reply() and profile() that drop root's privileges."""
        if os.geteuid():
            return {"wrapper": self.wrapper}
        harness.need_program("setpriv")
        wrapper = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        if subprocess.run([*wrapper, "test", "-x", harness.PROFMUX]).returncode:
            raise unittest.SkipTest("the build folder is closed to other users")
        shutil.chown(self.dir, NOBODY)
        shutil.rmtree(self.results, ignore_errors=True)
        return {"wrapper": [*wrapper, *self.wrapper]}


class PerfEventsCase(Case):
    def setUp(self):
        super().setUp()
        self.need_perf_events()


class PtraceCase(Case):
    def setUp(self):
        super().setUp()
        self.wrapper = without_perf_events()
