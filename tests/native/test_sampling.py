"""Who and what gets the CPU time of a launched program, with either sampler."""

import harness
from native_case import PerfEventsCase, PtraceCase, remarks, row_of, samples_of, shapes, waiting
from terminal import Terminal


class EitherSampler:
    def assert_thirds(self, group_by):
        """Three rows share the last result equally. Gives them."""
        reply = self.hotspots("--group-by", group_by)
        self.assertGreaterEqual(len(reply["rows"]), 3, reply)
        for row in reply["rows"][:3]:
            self.assert_share(row["percent"], 100 / 3, samples_of(reply))
        return reply["rows"][:3]

    def test_shares_and_total_are_what_the_program_measured(self):
        reply, truth = self.profile_and_truth([], [harness.compiled("workloads/split.c"), 30])
        total = sum(truth.values())
        self.assertEqual((reply["metric"], reply["unit"]), ("cpu_time", "seconds"))
        self.assert_total(reply, total)
        for name, seconds in truth.items():
            self.assert_share(row_of(reply, name)["percent"], 100 * seconds / total, samples_of(reply))
        self.assertEqual(row_of(reply, "heavy")["module"], "split")

    def test_threads(self):
        reply = self.profile("-g", "--", shapes(), "threads", 0.3, 3)
        self.assert_hot(reply, "leaf")
        self.assert_path("leaf", "worker")
        for row in self.assert_thirds("thread"):
            self.assertIn("worker", row["thread"])

    def test_children(self):
        self.assert_hot(self.profile("-g", "--", shapes(), "children", 0.3, 3), "leaf")
        self.assert_path("leaf", "main", "children")
        self.assert_thirds("process")

    def test_exec_from_a_second_thread(self):
        split = harness.compiled("workloads/split.c")
        reply = self.profile("--", shapes(), "exec", 0.1, split, 10)
        self.assertEqual(row_of(reply, "leaf")["module"], "shapes")
        self.assertEqual(row_of(reply, "heavy")["module"], "split")

    def test_a_thread_goes_by_its_last_name(self):
        rows = self.profile("--group-by", "thread", "--", waiting(), "renamed", 0)["rows"]
        self.assertIn("named-late", rows[0]["thread"])
        self.assertEqual([row for row in rows if "waiting" in row["thread"]], [])

    def test_a_process_has_its_command_line(self):
        self.profile("--", "sh", "-c", f"{shapes()} calls 0.2 'first file' & {shapes()} inlines 0.2 second; wait")
        reply = self.hotspots("--process", "first file")
        self.assertTrue(row_of(reply, "leaf") and not row_of(reply, "inlined_inner"), reply)

    def test_ignored_signals_leave_a_time_out_as_it_is(self):
        outcome = self.profile_and_truth([], [waiting(), "signalled", 400])[1]  # else it never ends
        self.assertEqual(outcome["result"], 0)
        self.assertGreaterEqual(outcome["seconds"], 0.4)

    def test_a_handler_breaks_a_call(self):
        self.assertEqual(self.profile_and_truth([], [waiting(), "handled", 20])[1], {"broken": 20})

    def test_the_terminal_comes_back_on_ctrl_z_and_serves_a_pipeline(self):
        collect = " ".join([*self.wrapper, harness.PROFMUX, "collect -- sh -c 'echo b$0; read x; echo got=$x' egun"])
        with Terminal(self) as terminal:
            terminal.type(collect + "\n", until="begun")
            terminal.type("\x1a", until="Stopped")
            terminal.type("fg\n", until="egun")
            terminal.type("one\n", until="got=one")
            terminal.type(collect + " | cat\n", until="begun")
            terminal.type("two\n", until="got=two")

    def test_sleep_is_not_cpu_time(self):
        reply = self.profile("--", "sleep", 0.3)
        self.assertLess(reply["total_value"] or 0, 0.1)

    def test_kernel_time_is_one_row(self):
        self.assert_hot(self.profile("--", shapes(), "kernel", 0.2), "[kernel]", 60)

    def test_start_delay(self):
        reply = self.profile("--start-delay-sec", 600, "--", shapes(), "calls", 0.05)
        self.assertEqual(reply["rows"], [])
        self.assertIn("within `start_delay_sec`", remarks(reply))
        third = 0.1
        reply = self.profile("--start-delay-sec", third, "--", shapes(), "calls", 3 * third)
        self.assertLess(reply["total_value"] or 0, reply["elapsed_sec"] - third / 2)
        self.assertIn("leaf", [row["function"] for row in reply["rows"]])

    def test_frequency(self):
        reply = self.profile("--frequency-hz", 50, "--", shapes(), "calls", 0.3)
        self.assert_total(reply, 0.3)
        self.assertLess(row_of(reply, "leaf")["samples"], 150)

    def test_signals_and_exit_status_pass_through(self):
        self.assertEqual(self.profile("--", "sh", "-c", "kill -SEGV $$", status=4)["app_signal"], 11)
        script = "trap 'exit 7' USR1; kill -USR1 $$; exit 1"
        self.assertEqual(self.profile("--", "sh", "-c", script, status=4)["app_exit_code"], 7)

    def test_a_stopped_child_stays_stopped_until_it_is_continued(self):
        script = """sh -c 'kill -STOP $$; echo late' >>order &
            until grep -qi 'state:.*stop' /proc/$!/status; do sleep 0.02; done; sleep 0.1
            echo early >>order; until grep -q late order; do kill -CONT $!; sleep 0.02; done"""
        self.profile("--", "sh", "-c", script)
        self.assertEqual((self.dir / "order").read_text(), "early\nlate\n")

    def test_repeats_add_up(self):
        reply = self.profile("--repeat", 3, "--", shapes(), "calls", 0.05)
        self.assert_total(reply, 0.15)

    def test_the_program_keeps_its_priority_and_limits(self):
        script = "nice >>seen; ulimit -n >>seen"
        wrapper = ["sh", "-c", f'ulimit -Sn 200; {script}; exec "$@"', "sh", *self.wrapper]
        self.profile("--repeat", 2, "--", "sh", "-c", script, wrapper=wrapper)
        seen = (self.dir / "seen").read_text().split()
        self.assertEqual(seen, seen[:2] * 3)

    def test_time_out_keeps_the_profile(self):
        words = ["--timeout-sec", 0.5, "--", shapes(), "threads", 100, 2]
        reply = self.profile(*words, status=4)
        self.assertTrue(reply["timed_out"])
        self.assert_hot(reply, "leaf", 50)

    def test_missing_program(self):
        self.error("not_found", "collect", "--", "./missing", wrapper=self.wrapper)
        self.assertEqual(self.reply("list")["results"], [])


class PerfEvents(EitherSampler, PerfEventsCase):
    def test_lost_samples_are_counted(self):
        seconds = 0.3
        script = f"kill -STOP $PPID; {shapes()} calls {seconds}; kill -CONT $PPID"  # the worker
        reply = self.profile("--backend-options", "buffer_kb=4", "--", "sh", "-c", script)
        self.assertIn("were lost", remarks(reply))
        self.assertGreater(reply["total_value"], 0.9 * seconds)
        self.assertGreater(self.reply("summary", "last")["metrics"]["lost_samples"], 100)

    def test_time_of_short_lived_children_is_in_the_total(self):
        program = [shapes(), "children", 0.2, 100]
        reply = self.profile("--frequency-hz", 100, "--", *program)
        self.assertGreater(reply["total_value"] or 0, 0.18)
        self.assertIn("ended between two samples", remarks(reply))


class Ptrace(EitherSampler, PtraceCase):
    def test_says_so(self):
        self.assertIn("ptrace", " ".join(self.profile("--", "true")["warnings"]))
        self.assertIn("ptrace", remarks(self.reply("check", wrapper=self.wrapper)))

    def test_refuses_what_it_cannot_do(self):
        words = ["collect", "--event", "page-faults", "--", "true"]
        self.error("unavailable", *words, wrapper=self.wrapper)
        words = ["collect", "--system-wide", "--duration-sec", 1]
        self.error("permission_denied", *words, wrapper=self.wrapper)


harness.main()
