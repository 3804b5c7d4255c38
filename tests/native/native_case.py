"""What the tests of the native backend share."""

import json
import math
import os
import shutil
import subprocess
import unittest

import harness

NOBODY = 65534
SIGMAS = 4.5  # a normal variable is further off once in 150,000 times
STRAY_SAMPLES = 10  # in loading and ending the program, and in interrupts


def shapes(*flags, **options):
    return harness.compiled("workloads/shapes.c", "-pthread", "-ldl", *flags, **options)


def without_perf_events():
    return [harness.compiled("workloads/without-perf-events.c")]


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


def sampled(test):
    return test


class Case(harness.Case):
    """Profiles with perf events where they work, else with whatever does."""

    wrapper = ()
    scale = 1

    def setUp(self):
        harness.need_plugin("native")
        super().setUp()
        self.env["PROFMUX_BACKEND"] = "native"

    def need(self, field, value="yes", **options):
        if self.reply("info", **options)["fields"][field] != value:
            raise unittest.SkipTest(f"{field} is not {value} on this host")

    def need_perf_events(self):
        self.need("sampler", "perf_event_open")

    def profile(self, *words, **options):
        options.setdefault("wrapper", self.wrapper)
        return self.reply("profile", "--top-n", 100, *words, **options)

    def hotspots(self, *words):
        return self.reply("hotspots", "last", "--top-n", 100, *words)

    def inclusive(self):
        """Each function's inclusive share in the last result."""
        rows = self.hotspots("--sort", "inclusive")["rows"]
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

    def assert_path(self, function, *callers):
        """Its stack has these callers in this order, and is whole."""
        path = self.path_to(function)
        self.assertEqual([name for name in path if name in callers], list(callers), path)
        self.assertNotIn("[truncated]", path)

    def start_server(self):
        server = subprocess.Popen([shapes(), "server", "120"], stdout=subprocess.PIPE)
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
