"""Who and what gets the CPU time of a launched program, with either sampler."""

import harness
from native_case import PerfEventsCase, PtraceCase, margin, remarks, row_of, samples_of, shapes, waiting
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

    def test_libraries_that_take_turns_at_one_address(self):
        names = ["first.so", "second.so"]
        first, second = (harness.compiled("workloads/library.c", "-shared", "-fPIC", name=n) for n in names)
        self.profile("--", shapes(), "libraries", 0.002, *[first, first, first, second] * 60)
        reply = self.hotspots("--group-by", "module")
        first, second = (row_of(reply, name, "module")["value"] for name in names)
        self.assert_share(100 * first / (first + second), 75, samples_of(reply))

    def test_short_bursts_count_as_much_as_long_ones(self):
        reply = self.profile("--", waiting(), "bursts", 100)
        short, long = (row_of(reply, name).get("value", 0) for name in ("handle_request", "batch"))
        # A thread that queues for a CPU is easier to catch in a long burst.
        metrics = self.metrics()
        slack = 100 * metrics["ready_sec"] / (metrics["ready_sec"] + metrics["on_cpu_sec"])
        self.assertAlmostEqual(100 * short / (short + long), 50, delta=margin(50, samples_of(reply)) + slack)

    def test_a_thread_that_starts_short_threads_keeps_its_samples(self):
        reply, truth = self.profile_and_truth(["--affinity", self.one_cpu()], [waiting(), "spawning", 600])
        share = 100 * truth["compute_briefly"] / reply["total_value"]
        self.assert_hot(reply, "compute_briefly", share / 2)  # until profmux has noticed, samples are lost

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

    def test_waits_do_not_fail_and_get_no_time(self):
        reply = self.profile("--", "sh", "-c", f"exec {shapes()} waits 0.2 >failed")
        self.assertEqual((self.dir / "failed").read_text(), "0\n")
        self.assert_hot(reply, "leaf", 55)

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
