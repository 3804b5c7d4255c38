"""What the tests against the real perf share."""

import functools
import json
import subprocess
import tempfile
import unittest

import harness

QUICK_RECORD = ["perf", "record", "--no-bpf-event", "--no-buildid-cache", "--event=cpu-clock",
                "--output=perf.data"]


@functools.lru_cache(maxsize=None)
def perf_works():
    with tempfile.TemporaryDirectory() as folder:
        return not subprocess.run([*QUICK_RECORD, "true"], cwd=folder, capture_output=True).returncode


class PerfCase(harness.Case):
    def setUp(self):
        harness.need_plugin("perf")
        harness.need_program("perf")
        if not perf_works():
            raise unittest.SkipTest("perf record does not work here")
        super().setUp()
        self.split = harness.compiled("workloads/split.c")

    def collect(self, *words, **options):
        return self.reply("collect", "--backend", "perf", *words, **options)

    def rows(self, *words, key="function"):
        reply = self.reply("hotspots", "last", "--top-n", 100, "--group-by", key, *words)
        return {row[key]: row for row in reply["rows"]}

    def run_split(self, backend, *words):
        """Profiles the workload, and gives the seconds that it measured in each function."""
        done = self.profmux("--json", "collect", "--backend", backend, *words)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return json.loads(next(line for line in done.stderr.splitlines() if '"heavy"' in line))
