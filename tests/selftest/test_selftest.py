"""The self-test passes sound backends, and says what it did not judge."""

import shutil
import signal
import subprocess

import harness
import verdicts
from verdicts import ALL, WITH_FUNCTIONS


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

    def test_under_a_policy_only_what_it_forbids_is_not_judged(self):
        harness.need_plugin("native")
        self.configure(f"[policy]\nallowed_programs = /bin/true\nattach = false\nmax_timeout_sec = 100\n"
                       f"max_request_sec = 150\nwritable_dirs = {self.dir}/out\n")
        details = self.selftest("native", skipped=["environment"])
        self.assertEqual(list(details), WITH_FUNCTIONS)
        self.assertIn("[policy", details["environment"])

    def test_its_program_writes_to_no_other_file(self):
        existing = self.write("notes.txt", "kept\n" * 10)
        for path in (existing, self.dir / "new.txt"):
            done = subprocess.run([harness.BUILD / "plugins/selftest/known-shape", path, "0", "0"], capture_output=True)
            self.assertEqual(done.returncode, 1)
        self.assertEqual((existing.read_text(), list(self.dir.glob("new*"))), ("kept\n" * 10, []))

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
