"""A test case with the probe backend (probe.c) on the plugin path, and ways to watch programs."""

import shutil
import sys

import harness


def probe_plugin(*flags):
    return harness.compiled("core/probe.c", "-shared", "-fPIC", f"-I{harness.SOURCE}/plugin-api",
                            *flags, name="probe.so")


class ProbeCase(harness.Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("cli")
        self.plugins = self.dir / "plugins"
        self.plugins.mkdir()
        self.install("probe.so")
        self.env.update(PROFMUX_PLUGIN_PATH=str(self.plugins), PROFMUX_BACKEND="probe")

    def install(self, name, *flags):
        return shutil.copy(probe_plugin(*flags), self.plugins / name)

    def python(self, code):
        return ["--", sys.executable, "-S", "-c", code]

    def family(self, end="wait"):
        """A program that ignores SIGTERM, with a child in another session. `started` has both pids."""
        return ["--", "sh", "-c",
                f"trap '' TERM; setsid sleep 600 >&- 2>&- & echo $$ $! >pids; mv pids started; {end}"]

    def started(self):
        harness.wait_until((self.dir / "started").exists, "the program to start")
        return [int(pid) for pid in (self.dir / "started").read_text().split()]

    def assert_gone(self, pids):
        harness.wait_until(lambda: not any(map(harness.alive, pids)), f"{pids} to end")

    def collect(self, *words, **options):
        return self.reply("collect", *words, "--", "true", **options)["result_id"]

    def listed(self, *words):
        return [entry["result_id"] for entry in self.reply("list", *words)["results"]]
