"""The accounts of thread time in every profile, and the config wall."""

import json
import subprocess

import harness
from native_case import WALL, PerfEventsCase, PtraceCase, remarks, shapes, waiting


class EitherSampler:
    def test_shares_are_what_the_program_timed(self):
        self.assert_shares_of_waits()
        self.assertEqual(self.hotspots()["metric"], "thread_time")
        whole, *parts = (self.hotspots("--metric", f"{name}_time")["total_value"] or 0
                         for name in ("thread", "cpu", "queue", "wait"))
        self.assertAlmostEqual(whole, sum(parts), delta=whole * 1e-4)
        rows = self.hotspots("--group-by", "wait", "--metric", "wait_time")["rows"]
        self.assertLessEqual({"clock_nanosleep", "futex"}, {row.get("wait") for row in rows})

    def test_stacks_of_waits_are_whole_with_and_without_frame_pointers(self):
        for program in waiting(), waiting("-O0"):
            self.profile(*WALL, "--", program, "phases", 20)
            self.assert_path("usleep", "_start", "main", "take_turns", "nap")

    def test_a_wait_right_after_the_start_has_its_names(self):
        script = "for i in $(seq 40); do sleep 0.3 & done; wait"
        self.profile(*WALL, "--backend-options", "idle_threads=true", "--", "sh", "-c", script)
        rows = self.hotspots("--metric", "wait_time", "--top-n", 100)["rows"]
        sleepers = [row["function"] for row in rows if row.get("wait") == "clock_nanosleep"]
        self.assertEqual(sleepers, ["clock_nanosleep"])

    def test_a_system_call_has_its_work_in_the_kernel(self):
        reply = self.profile(*WALL, "--metric", "cpu_time", "--", shapes(), "kernel", 0.4)
        hidden = "not visible at this permission level" in remarks(reply)
        self.assert_hot(reply, "[kernel]" if hidden else "getrandom", 50)

    def test_a_lock_shows_though_a_cpu_is_always_busy(self):
        program = [waiting(), "convoy", 8, 8]
        self.assertIn("`config=wall`", remarks(self.profile("--", *program)))
        self.profile(*WALL, "--", *program)
        self.assertEqual(self.hotspots("--group-by", "wait", "--metric", "wait_time")["rows"][0]["wait"], "futex")
        self.assertGreater(self.inclusive()["pthread_mutex_lock"], 30)

    def test_a_program_that_only_computes_is_not_blocked(self):
        reply = self.profile("--", shapes(), "calls", 0.2)
        self.assertRegex(reply["accounting"], r"\d+% on a CPU, \d+% ready without a CPU, \d+% blocked")
        self.assertNotIn("`config=wall`", remarks(reply))

    def test_threads_that_share_a_cpu_are_ready(self):
        self.profile("--affinity", self.one_cpu(), "--", shapes(), "threads", 0.3, 3)
        metrics = self.metrics()
        self.assertGreater(metrics["ready_sec"], metrics["on_cpu_sec"])  # about twice as much

    def test_idle_threads_are_set_aside(self):
        program = [waiting(), "pool", 100, 20]
        reply = self.profile(*WALL, "--", *program)
        metrics = self.metrics()
        self.assertGreater(metrics["idle_threads_sec"], 10 * metrics["on_cpu_sec"])
        self.assertEqual(reply["rows"][0]["function"], "compute")
        self.assertIn("Set aside", reply["accounting"])
        self.profile(*WALL, "--backend-options", "idle_threads=true", "--", *program)
        self.assertGreater(self.inclusive()["spare_worker"], 50)

    def test_a_child_that_sleeps_is_the_answer_and_its_parent_is_not(self):
        self.profile(*WALL, "--", "sh", "-c", "sleep 0.5; exit")
        rows = self.hotspots("--group-by", "wait", "--metric", "wait_time")["rows"]
        self.assertEqual(rows[0]["wait"], "clock_nanosleep")
        self.assertNotIn("wait4", [row.get("wait") for row in rows])
        self.assertGreater(self.metrics()["idle_threads_sec"], 0.4)

    def test_attaching_shows_a_wait_that_began_before_and_leaves_it_whole(self):
        with self.start_target("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
            target.stdin.write(b"1\n")
            target.stdin.flush()
            target.stdout.readline()
            reply = self.profile(*WALL, "--pid", target.pid, "--duration-sec", 0.3, "--group-by", "wait")
            self.assertEqual(target.communicate(b"2\n")[0], b"2\n")
        self.assertEqual(reply["rows"][0]["wait"], "read")
        self.assertGreater(reply["total_value"], 0.25)

    def test_samples_have_their_time(self):
        self.profile(*WALL, "--", "sh", "-c", f"exec {waiting()} phases 40 >truth")
        computing, napping = (next(iter(json.loads(line).values()))
                              for line in (self.dir / "truth").read_text().splitlines())
        end = self.reply("summary", "last")["elapsed_sec"]
        self.assertNotIn("nap", self.inclusive("--to-sec", 0.8 * computing))
        self.assertNotIn("compute", self.inclusive("--from-sec", end - 0.8 * napping))
        self.assertIn("nap", self.inclusive("--from-sec", computing))


class PerfEvents(EitherSampler, PerfEventsCase):
    def test_no_call_is_interrupted(self):
        self.assertEqual(self.profile_and_truth(WALL, [shapes(), "waits", 0.02])[1], 0)

    def test_names_of_uprof_where_no_other_backend_takes_them(self):
        for config, metric in ("threading", "thread_time"), ("hotspots", "cpu_time"):
            reply = self.profile("--config", config, "--", shapes(), "calls", 0.1,
                                 env={"PROFMUX_BACKEND": "native, no-such-tool"})
            self.assertEqual((reply["backend"], reply["metric"]), ("native", metric))
            self.assertIn("main", self.inclusive())

    def test_a_backend_that_owns_such_a_name_comes_first(self):
        harness.need_plugin("uprof-mock")
        reply = self.profile("--config", "threading", "--", "true", env={"PROFMUX_BACKEND": "native, uprof-mock"})
        self.assertEqual(reply["backend"], "uprof-mock")

    def test_the_whole_system_is_refused(self):
        error = self.error("invalid_argument", "collect", *WALL, "--system-wide", "--duration-sec", 1)
        self.assertIn("system_wide", error["message"])


class Ptrace(EitherSampler, PtraceCase):
    pass


harness.main()
