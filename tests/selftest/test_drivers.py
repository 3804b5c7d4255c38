"""The self-test passes the vendors' drivers in all but the made-up numbers of their stand-ins."""

import runpy
import sys

import harness
import verdicts
from verdicts import WITH_FUNCTIONS


class Drivers(verdicts.Case):
    def test_the_uprof_driver_fails_only_on_made_up_numbers(self):
        harness.need_plugin("uprof-real")
        install = runpy.run_path(str(harness.SOURCE / "tests/uprof/stand_in.py"))["install"]
        self.configure(f"[backend.uprof-real]\nbinary = {install(self.dir / 'uprof')}\n")
        details = self.selftest("uprof-real", failed=["shares", "cpu_time", "stacks", "static"])
        self.assertEqual(list(details), WITH_FUNCTIONS)
        recording, = self.dir.glob("uprof-selftest-*")
        self.assertEqual(len(list(recording.glob("*-report/cpu.db"))), 5)
        self.configure(f"[backend.uprof-replay]\nsource = {recording}\n")
        self.assertEqual(self.reply("check", "--backend", "uprof-replay")["version"], "5.1.701.0")

    def test_the_vtune_driver_fails_only_on_made_up_numbers(self):
        harness.need_plugin("vtune")
        source = (harness.SOURCE / "tests/vtune/stand_in.py").read_text()
        tool = self.write("tools/vtune", f"#!{sys.executable} -IS\n{source}", 0o755)
        self.configure(f"[backend.vtune]\nbinary = {tool}\n")
        # The stand-in's total is one second, as it happens, so only its functions give it away.
        self.assertEqual(list(self.selftest("vtune", failed=["shares", "stacks", "static"])), WITH_FUNCTIONS)


harness.main()
