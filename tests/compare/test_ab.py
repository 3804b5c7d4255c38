"""`ab` on real programs. The differences are so large that no load on the machine can hide them."""

import os
import sys
from pathlib import Path

import harness

PATIENT = ("--max-time-sec", 150)  # every experiment here should stop long before


class Ab(harness.Case):
    def setUp(self):
        harness.need_plugin("native")
        super().setUp()
        self.env["PROFMUX_BACKEND"] = "native"
        self.split = harness.compiled("workloads/split.c")

    def ab(self, baseline, candidate, *words, status=0):
        return self.reply("ab", "--baseline", baseline, "--candidate", candidate, *words,
                          status=status)

    def logging(self, name, then="true"):
        """A command that adds its name to the file `log`."""
        return self.write(name, f"#!/bin/sh\nprintf {name} >>log\n{then}\n", 0o755)

    def one_pair(self, baseline, candidate, *words, status=0):
        """The time is too short for more, or to warm the candidate up."""
        return self.ab(baseline, candidate, "--max-time-sec", 0.001, *words, status=status)

    def test_a_slowed_function_of_a_renamed_program_is_named(self):
        renamed = harness.compiled("workloads/split.c", name="split-new")
        reply = self.ab(f"{self.split} 2", f"{renamed} 2 600", *PATIENT, "-g", "--label", "try",
                        "--threshold-pct", 30, "--fail-on-regression", status=3)
        verdict, row = reply["verdict"], reply["rows"][0]
        self.assertEqual((verdict["function"], verdict["method"]), ("medium", "paired_runs"))
        self.assertEqual((verdict["call_path"][-1], row["module"]), ("medium", "split-new"))
        self.assertIn(verdict["call_path"].index("main"), verdict["own_frames"])
        self.assertGreater(row["delta_pct"], 100)
        resources = {entry["name"]: entry for entry in reply["resources"]}
        self.assertEqual(list(resources), ["wall_time", "cpu_time", "peak_memory"])
        self.assertGreater(resources["cpu_time"]["delta_pct"], 30)
        self.assertGreater(resources["peak_memory"]["baseline_value"], 100000)

        stored = {entry["label"]: entry["result_id"] for entry in self.reply("list")["results"]}
        self.assertEqual(stored, {"try-baseline": reply["baseline_id"],
                                  "try-candidate": reply["candidate_id"]})
        again = self.reply("compare", "try-baseline", "last", "--method", "threshold")
        self.assertEqual(again["verdict"]["function"], "medium")

    def test_runs_are_prepared_warmed_up_and_interleaved(self):
        self.write("input", "some words\n")
        reply = self.ab(self.logging("A", "cat"), self.logging("B", "echo some words"), *PATIENT,
                        "--prepare", self.logging("p"), "--stdin", "input", "--gate", "output")
        self.assertEqual((reply["verdict"]["outcome"], reply["outputs_match"]), ("unchanged", True))
        log = (self.dir / "log").read_text()
        self.assertEqual((log[::2], reply["pairs"]), ("p" * 10, 4))
        self.assertRegex(log[1::2], "^AB(ABBA|BAAB){2}$")

    def test_an_input_that_cannot_be_read_again_is_refused(self):
        os.mkfifo(self.dir / "pipe")
        self.error("invalid_argument", "ab", "--baseline", "cat", "--candidate", "cat", "--stdin", "pipe")

    def test_a_failing_preparation_is_an_error(self):
        error = self.error("invalid_argument", "ab", "--baseline", "true", "--candidate", "true",
                           "--prepare", self.logging("p", "echo no disk; exit 5"))
        self.assertRegex(error["message"], "(?s)prepare.* exited with status 5.*no disk")

    def test_the_preparation_obeys_the_policy(self):
        self.configure("[policy]\nallowed_programs = true\n")
        self.error("permission_denied", "ab", "--baseline", "true", "--candidate", "true",
                   "--prepare", self.logging("p"))
        self.assertFalse((self.dir / "log").exists())

    def test_other_output_is_a_warning_or_a_gate(self):
        reply = self.one_pair("echo 500 users", "echo 0 users")
        self.assertEqual((reply["outputs_match"], len(reply["warnings"])), (False, 1))
        self.one_pair("echo 500 users", "echo 0 users", "--gate", "output", "--fail-on-regression",
                      "-o", "report.md", status=3)
        self.assertIn("**Warning:** The output differs", (self.dir / "report.md").read_text())
        reply = self.ab("echo 1", self.logging("B", "cat log"), *PATIENT, "--gate", "output")
        self.assertEqual((reply["outputs_match"], reply["verdict"]["outcome"]), (None, "inconclusive"))

    def test_accepted_statuses_are_no_failure_but_part_of_the_output(self):
        for candidate, match in ("false", True), ("true", False):
            reply = self.one_pair("false", candidate, "--accept-exit-codes", 1, "--gate", "peak_memory")
            self.assertEqual((reply["verdict"]["passed"], reply["outputs_match"]), (True, match))

    def test_work_left_to_a_child_does_not_pass(self):
        reply = self.ab(self.logging("A"), self.logging("B", "sleep 600 &"), *PATIENT)
        self.assertFalse(reply["verdict"]["passed"])
        self.assertIn("leaves processes running", reply["verdict"]["reason"])

    def test_a_longer_wait_is_named_by_its_stack(self):
        reply = self.ab("sleep 0", "sleep 0.5", *PATIENT, "--config", "wall")
        self.assertEqual(reply["verdict"]["outcome"], "regression")
        # The wait itself may be proven longer first, while the total only "looks" worse.
        self.assertRegex(reply["verdict"]["reason"], r"total thread_time (is|looks) \S+ worse")
        self.assertIn("nanosleep", " ".join(reply["verdict"]["call_path"]))

    def test_one_pair_shows_only_a_gross_change(self):
        reply = self.one_pair(f"{self.split} 3", f"{self.split} 6", "--metric", "cpu_time",
                              "--threshold-pct", 80)
        self.assertEqual((reply["pairs"], reply["verdict"]["outcome"]), (1, "inconclusive"))
        self.assertRegex(reply["verdict"]["reason"], "one pair.*max_time_sec=[1-9]")
        reply = self.one_pair(f"{self.split} 1", f"{self.split} 1 10000", "--fail-on-regression", status=3)
        self.assertEqual((reply["pairs"], reply["verdict"]["function"]), (1, "medium"))

    def test_short_runs_are_sampled_faster_unless_a_rate_is_given_or_samples_are_costly(self):
        def rate(result):
            return int(self.reply("summary", result)["platform_info"]["frequency_hz"])

        def rates(*words, program="true"):
            reply = self.ab(program, program, *PATIENT, "--gate", "output", *words)
            return {rate(reply["baseline_id"]), rate(reply["candidate_id"])}

        usual = self.reply("collect", "--", "true")
        limit = Path("/proc/sys/kernel/perf_event_max_sample_rate")
        if usual["warnings"] or not limit.exists() or int(limit.read_text()) < 5000:
            self.skipTest("this kernel does not let native sample faster")
        self.assertEqual(rates("--frequency-hz", 500), {500})
        self.assertEqual(rates(), {4 * rate(usual["result_id"])})
        script = f"{sys.executable} -c 'sum(range(2000000))'"
        self.assertEqual(rates(program=script), {rate(usual["result_id"])})

    def test_a_failing_candidate_never_passes(self):
        late = "[ $(wc -c <log) -lt 5 ] || { echo out of luck; exit 7; }"
        for ending, reason in (("kill -SEGV $$", "signal 11"), (late, "status 7")):
            self.write("log", "")
            reply = self.ab(self.logging("A"), self.logging("B", ending), *PATIENT, status=4)
            self.assertFalse(reply["verdict"]["passed"])
            self.assertIn(reason, reply["verdict"]["reason"])
        self.assertIn("out of luck", " ".join(reply["notes"]))

    def test_a_failing_baseline_is_an_error(self):
        error = self.error("invalid_argument", "ab", "--candidate", self.logging("B"),
                           "--baseline", self.logging("A", "echo no input; exit 4"))
        self.assertRegex(error["message"], "(?s)baseline exited with status 4.*no input")

    def test_mistakes_show_before_the_time_is_spent(self):
        self.assertIn("absent", self.error("not_found", "ab", "--baseline", self.logging("A"),
                                           "--candidate", "./absent")["message"])
        self.write("log", "")
        done = self.profmux("ab", "--baseline", self.logging("A"), "--candidate",
                            self.logging("B"), *PATIENT, "--metric", "watts")
        self.assertIn("watts", done.stderr)
        self.assertEqual(len((self.dir / "log").read_text()), 4)
        self.assertEqual(self.reply("list")["results"], [])

    def test_cancelling_keeps_the_complete_pairs(self):
        stall = "[ $(wc -c <log) -lt 7 ] || { touch stalled; sleep 600; }"
        started = self.ab(self.logging("A"), self.logging("B", stall), *PATIENT, "--background")
        harness.wait_until((self.dir / "stalled").exists, "the third pair")
        reply = self.reply("wait", started["result_id"], "--cancel", status=4)
        self.assertEqual((reply["state"], reply["pairs"]), ("done", 2))
        self.assertNotIn("cannot pass", reply["verdict"]["reason"])

    def test_a_gate_that_is_cancelled_does_not_exit_with_0(self):
        stall = "[ $(wc -c <log) -lt 5 ] || { touch stalled; sleep 600; }"
        with self.popen("ab", "--baseline", self.logging("A"), "--candidate", self.logging("B", stall),
                        *PATIENT, "--fail-on-regression", "--threshold-pct", 10000) as process:
            harness.wait_until((self.dir / "stalled").exists, "the second pair")
            process.terminate()
            process.communicate(timeout=harness.PATIENCE_SEC)
        self.assertEqual(process.returncode, 4)

    def test_a_mock_is_judged_by_the_plain_rule(self):
        harness.need_plugin("uprof-mock")
        reply = self.ab("true", "true", "--backend", "uprof-mock")
        self.assertEqual(reply["verdict"]["method"], "threshold")
        self.assertIn("synthetic", " ".join(reply["notes"]))


if __name__ == "__main__":
    harness.main()
