"""The self-test passes sound backends, and says what it did not judge."""

import runpy
import shutil
import signal
import subprocess
import sys

import harness
import verdicts

ALL = ["backend", "collect", "shares", "cpu_time", "arguments", "environment", "exit_code",
       "timeout", "survivors", "removal"]
WITH_FUNCTIONS = [*ALL[:4], "stacks", "static", *ALL[4:]]


class Sound(verdicts.Case):
    def test_native_from_a_moved_and_stripped_install(self):
        harness.need_plugin("native")
        harness.need_program("strip")
        folder = self.dir / "moved here"
        (folder / "selftest").mkdir(parents=True)
        shutil.copy(harness.BUILD / "plugins/selftest.so", folder)
        self.env["PROFMUX_PLUGIN_PATH"] = str(folder)
        self.assertIn("moved here", self.error("unavailable", "selftest")["message"])
        subprocess.run(["strip", "-o", folder / "selftest/known-shape",
                        harness.BUILD / "plugins/selftest/known-shape"], check=True)
        shutil.copy(harness.BUILD / "plugins/selftest/known-static", folder / "selftest")
        self.assertEqual(list(self.selftest("native")), WITH_FUNCTIONS)

    def test_a_mock_is_not_judged_on_its_numbers(self):
        harness.need_plugin("uprof-mock")
        details = self.selftest("uprof-mock", skipped=["shares", "cpu_time"])
        self.assertEqual(list(details), ALL)
        self.assertIn("synthetic", details["shares"])

    def test_a_replay_is_not_asked_to_launch(self):
        harness.need_plugin("uprof-mock", "uprof-replay")
        result = self.reply("collect", "--backend", "uprof-mock", "--", "true")["result_id"]
        report = shutil.copy(self.reply("raw", result)["path"], self.dir)
        self.reply("delete", result)
        self.configure(f"[backend.uprof-replay]\nsource = {report}\n")
        self.assertIn("launches nothing", self.selftest("uprof-replay", skipped=["collect"])["collect"])

    def test_the_example_backend_conforms(self):
        self.add_plugin("../plugin-api/examples/backend.c", "example-backend")
        self.assertEqual(list(self.selftest("example-backend", skipped=["shares"])), ALL)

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

    def test_what_a_policy_forbids_is_not_judged(self):
        harness.need_plugin("uprof-mock")
        self.configure("[policy]\nmax_timeout_sec = 0.5\nallowed_programs = /bin/true\n")
        checks = self.reply("selftest", "--backend", "uprof-mock")["checks"]
        self.assertTrue(any(check["skipped"] and "[policy" in check["detail"] for check in checks), checks)

    def test_the_vtune_driver_fails_only_on_made_up_numbers(self):
        harness.need_plugin("vtune")
        source = (harness.SOURCE / "tests/vtune/stand_in.py").read_text()
        tool = self.write("tools/vtune", f"#!{sys.executable} -IS\n{source}", 0o755)
        self.configure(f"[backend.vtune]\nbinary = {tool}\n")
        # The stand-in's total is one second, as it happens, so only its functions give it away.
        self.assertEqual(list(self.selftest("vtune", failed=["shares", "stacks", "static"])), WITH_FUNCTIONS)

    def test_a_backend_that_cannot_work_fails_with_the_reason(self):
        harness.need_plugin("uprof-real")
        self.configure(f"[backend.uprof-real]\nbinary = {self.dir}/absent\n")
        self.assertIn("absent", self.selftest("uprof-real", failed=["backend"])["backend"])

    def test_an_interrupt_leaves_no_result(self):
        harness.need_plugin("native")
        with self.popen("--json", "selftest", "--backend", "native") as process:
            harness.wait_until(lambda: self.reply("list")["results"] or process.poll() is not None,
                               "a first result")
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=harness.PATIENCE_SEC)
        self.assertEqual(self.reply("list")["results"], [])


harness.main()
