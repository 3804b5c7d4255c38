"""What the tests of the uProf backends share."""

import json
import os
from pathlib import Path

import harness
import stand_in

FIXTURES = Path(__file__).resolve().parent / "fixtures"


class Case(harness.Case):
    def setUp(self):
        harness.need_plugin("uprof-real", "uprof-mock", "uprof-replay")
        super().setUp()
        self.settings = {}
        self.env["TMPDIR"] = str(self.dir)
        self.set("uprof-real", install_root=self.dir / "opt")
        self.env["PATH"] = os.pathsep.join(folder for folder in self.env["PATH"].split(os.pathsep)
                                           if not os.path.exists(folder + "/AMDuProfCLI"))

    def set(self, section, **settings):
        """Changes the keys of [core] or of a backend; None removes one."""
        self.settings.setdefault(section, {}).update(settings)
        self.configure("".join(
            f"[{name if name == 'core' else 'backend.' + name}]\n"
            + "".join(f"{key} = {value}\n" for key, value in keys.items() if value is not None)
            for name, keys in self.settings.items()))

    def install(self, release="5.1", **behaviour):
        """Makes the stand-in the tool of uprof-real, and that the only backend."""
        self.tool = Path(stand_in.install(self.dir / "uprof", release, **behaviour))
        self.set("uprof-real", binary=self.tool)
        self.set("core", backend="uprof-real")

    def calls(self, command):
        """The stand-in's command lines that start with that word."""
        log = self.tool.with_name("calls.jsonl")
        lines = map(json.loads, log.read_text().splitlines() if log.exists() else [])
        return [words for words in lines if words[:1] == [command]]

    def hotspots(self, result="last", *words):
        return self.reply("hotspots", result, "--top-n", 100, *words)

    def values(self, result="last", *words):
        return {row["function"]: row["value"] for row in self.hotspots(result, *words)["rows"]}

    def assertSays(self, lines, *parts):
        self.assertTrue(any(all(part in line for part in parts) for line in lines or []),
                        f"{parts} not in {lines}")
