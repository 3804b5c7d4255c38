"""Exit statuses, the program's streams, progress, background work and several candidates."""

import contextlib
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import clitest
import harness


def command_of(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/comm").read_text()


def cpu_ticks(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11])


class Programs(clitest.Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("native")

    def test_the_program_keeps_the_streams_but_never_spoils_json(self):
        script = ("--", "sh", "-c", "cat; echo to-stderr >&2")
        done = self.profmux("collect", *script, input="from-stdin\n")
        self.assertTrue(done.stdout.startswith("from-stdin\nresult "), done.stdout)
        self.assertIn("to-stderr\n", done.stderr)
        done = self.profmux("--json", "collect", *script, input="from-stdin\n")
        self.assertEqual(json.loads(done.stdout)["app_exit_code"], 0)
        self.assertEqual(done.stderr, "from-stdin\nto-stderr\n")

    def test_status_4_says_that_the_profile_is_of_a_failed_program(self):
        for words in (["--", "false"], ["--", "sh", "-c", "kill -KILL $$"],
                      ["--timeout-sec", "0.05", "--", "sleep", "100"]):
            with self.subTest(words):
                done = self.profmux("profile", *words)
                self.assertEqual(done.returncode, 4)
                self.assertIn("warning: ", done.stderr)
                self.shown("summary", "last")
        self.shown("collect", "--duration-sec", 0.05, "--", "sleep", 100)
        self.shown("collect", "--", "./absent", status=1)

    def test_an_accepted_status_is_no_failure(self):
        self.shown("profile", "--accept-exit-codes", 1, "--", "false")
        self.shown("profile", "--accept-exit-codes", 2, "--", "false", status=4)
        self.shown("wait", self.reply("collect", "--background", "--accept-exit-codes", 1, "--", "false")["result_id"])

    def test_ctrl_c_keeps_the_profile_and_no_progress_covers_the_program(self):
        terminal = self.terminal("profile", "--", "sh", "-c",
                                 'printf "name? "; read name; sleep 1.3; echo "hi $name"; exec sleep 100')
        terminal.expect("name? ")
        terminal.type("you\n")
        terminal.expect("hi you")
        self.assertEqual(terminal.text.partition("name? ")[2].strip(), "you\nhi you")
        # dash can lose a SIGINT that comes just before its exec.
        harness.wait_until(lambda: "sleep\n" in map(command_of, self.processes()), "the exec")
        terminal.type("\x03")
        self.assertEqual(terminal.finish(), 4, terminal.text)
        self.assertIn(self.reply("list")["results"][0]["result_id"], terminal.text)

    def busy_process(self):
        process = subprocess.Popen(["sh", "-c", "while :; do :; done"])
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def test_on_a_terminal_attaching_to_several_lasts_until_ctrl_c(self):
        targets = [self.busy_process(), self.busy_process()]
        words = ["collect", *(f"--pid={target.pid}" for target in targets)]
        self.assertIn("--duration-sec", self.profmux(*words).stderr)
        terminal = self.terminal(*words)
        terminal.expect("until Ctrl-C")
        goals = {target.pid: cpu_ticks(target.pid) + 20 for target in targets}
        harness.wait_until(lambda: all(cpu_ticks(pid) > goal for pid, goal in goals.items()), "their work")
        terminal.type("\x03")
        self.assertEqual(terminal.finish(), 0, terminal.text)
        self.assertNotIn("warning", terminal.text)
        rows = self.reply("hotspots", "last", "--group-by", "process")["rows"]
        self.assertCountEqual([re.search(r"\d+", row["process"])[0] for row in rows],
                              [str(target.pid) for target in targets])
        self.assertEqual([target.poll() for target in targets], [None, None])

    def test_the_answer_starts_on_a_line_of_its_own(self):
        self.assertRegex(self.on_terminal("collect", "--", "printf", "abc", env={"NO_COLOR": "1"}),
                         r"(?m)^result ")

    def test_no_progress_covers_a_program_in_a_pipeline(self):
        script = '"$0" collect -- sh -c "printf begun >&2; sleep 1.3; echo -ended >&2" | cat'
        self.assertRegex(self.on_terminal("-c", script, harness.PROFMUX, program="sh"),
                         r"^begun-ended\n")

    def test_background_work_frees_the_caller_and_wait_shows_its_reply(self):
        os.mkfifo(self.dir / "gate")
        started = self.reply("profile", "--background", "--", "sh", "-c", "cat gate; exit 3")
        result = started["result_id"]
        self.assertEqual(started["state"], "running")
        self.assertIn(f"profmux wait {result}", self.shown("wait", result, "--max-wait-sec", 0))
        (self.dir / "gate").write_text("go\n")
        text = self.shown("wait", result, "--max-wait-sec", harness.PATIENCE_SEC, status=4)
        self.assertIn(f"{result}: cpu_time", text)

    def test_wait_on_failed_work_exits_1(self):
        program = self.write("app", "#!/absent/interpreter\n", 0o755)
        result = self.reply("collect", "--background", "--", program)["result_id"]
        done = self.profmux("wait", result, "--max-wait-sec", harness.PATIENCE_SEC)
        self.assertEqual((done.returncode, done.stdout), (1, f"{result} has failed.\n"))
        self.assertIn("error: ", done.stderr)

    def test_a_refusal_comes_back_from_the_background(self):
        self.error("invalid_argument", "collect", "--background", "--repeat", 0, "--", "true")

    def test_ab_of_a_failing_candidate_exits_4_and_as_a_gate_3(self):
        words = ("ab", "--baseline", "true", "--candidate", "false")
        self.shown(*words, status=4)
        self.shown(*words, "--fail-on-regression", status=3)

    def test_input_that_no_program_gets_is_pointed_out(self):
        words = ("ab", "--baseline", "true", "--candidate", "true", "--max-time-sec", 0.01)
        with self.write("input.dat", "data\n").open() as data:
            self.assertIn("nothing of standard input", self.profmux(*words, stdin=data).stderr)
            for others in (["list"], ["collect", "--", "true"]):
                self.assertNotIn("standard input", self.profmux(*others, stdin=data).stderr)
        self.assertNotIn("standard input", self.profmux(*words).stderr)

    def test_a_report_that_follows_the_programs_output_in_a_file_is_pointed_out(self):
        for words, warned in [("collect -- echo data", True), ("collect -- true", False),
                              ("--json collect -- echo data", False)]:
            with self.write("archive", "earlier\n").open("a") as archive:
                self.assertEqual("--stdout" in self.profmux(*words.split(), stdout=archive).stderr, warned, words)
        with (self.dir / "log").open("w") as log:
            self.profmux("collect", "--", "echo", "data", stdout=log, stderr=log)
        self.assertNotIn("warning", (self.dir / "log").read_text())

    def test_ab_keeps_its_programs_off_the_output(self):
        done = self.profmux("ab", "--baseline", "echo NOISE", "--candidate", "echo NOISE",
                            "--max-time-sec", 0.3)
        self.assertNotIn("NOISE\n", done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"(?s)pairs +\d+\n.*\n(PASS|FAIL) \(\w+\): ")


class Progress(clitest.Case):
    def test_a_terminal_gets_one_line_that_is_erased(self):
        terminal = self.terminal("linger", env={"NO_COLOR": "1"})
        terminal.expect(r"50%] lingering\x1b[2J")
        terminal.type("\x03")
        self.assertEqual(terminal.finish(), 1)
        self.assertRegex(terminal.text, r"^[^\n\x1b]*\r {79}\rerror: .*cancelled")

    def test_a_log_gets_whole_lines(self):
        with self.popen("linger") as process:
            line = process.stderr.readline()
            process.send_signal(signal.SIGTERM)
            self.assertEqual(process.communicate()[0], "")
        self.assertRegex(line, r"^\[\d+ s, 50%\] lingering\\x1b\[2J\n$")


class Comparing(clitest.Case):
    GATE = ("--method", "threshold", "--fail-on-regression")

    def setUp(self):
        super().setUp()
        self.ids = {label: self.stacks(f"app`work {work}\napp`rest 5000\n", label)
                    for label, work in [("base", 5000), ("same", 5000), ("slow", 10000)]}

    def test_a_regression_is_shown_and_exits_3_only_on_request(self):
        text = self.shown("compare", "base", "slow", *self.GATE, status=3)
        self.assertRegex(text, r"\nwork +5,000 +10,000 +\+100\.0% +regression")
        self.assertIn("\nFAIL (regression): ", text)
        self.assertEqual(self.shown("compare", "base", "slow", "--method", "threshold"), text)
        reply = self.reply("compare", "--with", "slow", "--baseline", "base", *self.GATE, status=3)
        self.assertEqual((reply["error"]["code"], reply["verdict"]["passed"]), ("regression", False))

    def test_a_long_comparison_leaves_out_only_lesser_rows(self):
        lesser = "".join(f"app`tiny{i} 1\n" for i in range(30))
        ids = [self.stacks(f"app`work {work}\napp`rest 5000\n{lesser}") for work in (5000, 9000)]
        text = self.shown("compare", *ids)
        self.assertRegex(text, r"\nwork .*\nrest .*\n30 lesser rows are left out; --top-n 32 ")
        self.assertEqual(self.shown("compare", *ids, "--top-n", 32).count("\ntiny"), 30)

    def test_several_candidates_are_all_judged(self):
        reply = self.reply("compare", "base", "slow", "--with", "same", *self.GATE, status=3)
        self.assertEqual([(c["candidate_id"], c["verdict"]["passed"]) for c in reply["comparisons"]],
                         [(self.ids["slow"], False), (self.ids["same"], True)])
        self.assertEqual(reply["error"]["code"], "regression")
        self.assertRegex(self.shown("compare", "base", "slow", "same", *self.GATE, status=3),
                         r"(?s)\nFAIL .*\n\nbaseline .*\nPASS ")
        self.assertNotIn("error", self.reply("compare", "base", "same", "same", *self.GATE))

    def test_a_missing_candidate_is_no_regression(self):
        reply = self.reply("compare", "base", "slow", "absent", *self.GATE, status=1)
        self.assertEqual((len(reply["comparisons"]), reply["error"]["code"]), (1, "not_found"))

    def test_several_reports_never_share_one_file(self):
        self.error("invalid_argument", "compare", "base", "slow", "same", "-o", "report.md")
        self.assertFalse((self.dir / "report.md").exists())


harness.main()
