"""Who and what gets  by either sampler."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import harness
from native_case import NOBODY, Case, remarks, row_of, samples_of, shapes, without_perf_events


def tracers(pid):
    found = set()
    for status in Path(f"/proc/{pid}/task").glob("*/status"):
        try:
            found.add(int(status.read_text().split("TracerPid:")[1].split()[0]))
        except (OSError, IndexError):
            pass  # that thread has ended
    return found - {0}


def cpu_ticks(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11])


class EitherSampler:
    def has_buffers(self):
        for pid in self.processes():
            with contextlib.suppress(OSError):
                if "[perf_event]" in Path(f"/proc/{pid}/maps").read_text():
                    return True
        return False

    def assert_runs_free(self, pid):
        harness.wait_until(lambda: not tracers(pid), "the tracer to let go")
        before = cpu_ticks(pid)
        harness.wait_until(lambda: cpu_ticks(pid) > before, "the process to go on")

    def test_shares_and_total_are_what_the_program_measured(self):
        split = harness.compiled("workloads/split.c")
        reply = self.profile("--", "sh", "-c", f"exec {split} 50 >truth")
        truth = json.loads((self.dir / "truth").read_text())
        total = sum(truth.values())
        self.assertEqual((reply["metric"], reply["unit"]), ("cpu_time", "seconds"))
        self.assertAlmostEqual(reply["total_value"], total, delta=0.2 * total)
        for name, seconds in truth.items():
            self.assert_share(row_of(reply, name)["percent"], 100 * seconds / total, samples_of(reply))
        self.assertEqual(row_of(reply, "heavy")["module"], "split")

    def test_threads(self):
        reply = self.profile("-g", "--", shapes(), "threads", 0.3, 3)
        self.assert_hot(reply, "leaf")
        self.assert_path("leaf", "worker")
        rows = self.hotspots("--group-by", "thread")["rows"]
        self.assertEqual(sum("worker" in row["thread"] and row["percent"] > 20 for row in rows), 3)

    def test_children(self):
        self.assert_hot(self.profile("-g", "--", shapes(), "children", 0.3, 3), "leaf")
        self.assert_path("leaf", "main", "children")
        rows = self.hotspots("--group-by", "process")["rows"]
        self.assertEqual(sum(row["percent"] > 20 for row in rows), 3, rows)

    def test_exec_from_a_second_thread(self):
        split = harness.compiled("workloads/split.c")
        reply = self.profile("--", shapes(), "exec", 0.1, split, 10)
        self.assertEqual(row_of(reply, "leaf")["module"], "shapes")
        self.assertEqual(row_of(reply, "heavy")["module"], "split")

    def test_libraries_that_take_turns_at_one_address(self):
        names = ["first.so", "second.so"]
        paths = [harness.compiled("workloads/library.c", "-shared", "-fPIC", name=n) for n in names]
        self.profile("--", shapes(), "libraries", 0.2, *paths)
        reply = self.hotspots("--group-by", "module")
        for name in names:
            self.assert_share(row_of(reply, name, "module")["percent"], 50, samples_of(reply))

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
        self.assertIn("within start_delay_sec", remarks(reply))
        third = 0.1
        reply = self.profile("--start-delay-sec", third, "--", shapes(), "calls", 3 * third)
        self.assertGreater(reply["total_value"] or 0, third)

    def test_frequency(self):
        reply = self.profile("--frequency-hz", 50, "--", shapes(), "calls", 0.3)
        self.assertAlmostEqual(reply["total_value"], 0.3, delta=0.1)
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
        self.assertAlmostEqual(reply["total_value"], 0.15, delta=0.05)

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

    def test_attach_sees_old_and_new_threads_and_lets_go(self):
        server = self.start_server()
        reply = self.profile("-g", "--pid", server.pid, "--duration-sec", 0.4)
        self.assert_hot(reply, "old_thread", 2)
        self.assert_hot(reply, "new_thread", 2)
        self.assertLess(reply["total_value"], 2.2 * reply["elapsed_sec"])
        self.assert_path("old_thread")
        self.assert_runs_free(server.pid)

    def test_attach_ends_with_the_process(self):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as target:
            words = ["--json", "collect", "--pid", target.pid, "--duration-sec", 600]
            with self.popen(*words, wrapper=self.wrapper) as profmux:
                harness.wait_until(lambda: tracers(target.pid) or self.has_buffers(), "the sampler")
                target.stdin.close()
                reply = json.loads(profmux.communicate(timeout=harness.PATIENCE_SEC)[0])
        self.assertLess(reply["elapsed_sec"], 600, reply)

    def test_attach_to_no_process(self):
        self.error("not_found", "collect", "--pid", 2**31 - 1, "--duration-sec", 1)

    def test_ordinary_user(self):
        options = self.as_ordinary_user()
        reply = self.profile("-g", "--", shapes(), "calls", 0.15, **options)
        self.assert_hot(reply, "leaf")
        reply = self.profile("--", shapes(), "kernel", 0.2, **options)
        self.assert_hot(reply, "[kernel]", 60)
        fields = self.reply("info", **options)["fields"]
        if (fields["sampler"], fields["kernel_sampling"]) == ("perf_event_open", "no"):
            self.assertIn("not visible at this permission level", remarks(reply))


class PerfEvents(EitherSampler, Case):
    def setUp(self):
        super().setUp()
        self.need_perf_events()

    def test_kernel_symbols(self):
        self.need("kernel_sampling")
        if Path("/proc/kallsyms").read_bytes().startswith(b"0" * 16 + b" T"):
            self.skipTest("the kernel's addresses are hidden")
        reply = self.profile("-g", "--kernel-symbols", "--", shapes(), "kernel", 0.2)
        self.assertEqual(reply["rows"][0]["module"], "[kernel]")
        path = self.path_to(reply["rows"][0]["function"])
        self.assertIn("main", path)
        self.assertTrue(any("sys_getrandom" in name for name in path), path)

    def test_system_wide(self):
        self.need("system_wide")
        server = self.start_server()
        self.profile("--system-wide", "--duration-sec", 0.4)
        self.assertTrue(self.hotspots("--filter", "old_thread")["rows"])
        self.assert_runs_free(server.pid)

    def test_system_wide_in_a_container_tells_what_is_outside(self):
        self.need("system_wide")
        self.start_server()
        words = ["--system-wide", "--duration-sec", 0.1]
        reply = self.profile(*words, wrapper=self.container())
        self.assertIn("outside this PID namespace", " ".join(reply["warnings"]))

    def test_short_children_of_an_attached_process_are_no_kernel_time(self):
        options = self.as_ordinary_user()
        self.need("kernel_sampling", "no", **options)
        program = [*options["wrapper"], shapes(), "children", "1000", "200000"]
        with subprocess.Popen(program) as target:
            try:
                name = Path(f"/proc/{target.pid}/comm")
                harness.wait_until(lambda: name.read_text() == "shapes\n", "the program")
                words = ["--pid", target.pid, "--duration-sec", 0.6]
                reply = self.profile("--frequency-hz", 100, *words, **options)
            finally:
                target.kill()
        self.assertIn("ended between two samples", remarks(reply))
        self.assertLess(row_of(reply, "[kernel]").get("percent", 0), 50)

    def test_system_wide_says_what_it_needs(self):
        options = self.as_ordinary_user()
        self.need("system_wide", "no", **options)
        words = ["collect", "--system-wide", "--duration-sec", 1]
        self.assertIn("paranoid=0", self.error("permission_denied", *words, **options)["hint"])

    def test_attach_to_the_process_of_another_user(self):
        if os.geteuid():
            self.skipTest("only root can start processes of two users")
        words = ["collect", "--pid", self.start_server().pid, "--duration-sec", 1]
        self.error("permission_denied", *words, **self.as_ordinary_user())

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

    def test_a_setuid_program_is_explained(self):
        if os.geteuid() or os.statvfs(self.dir).f_flag & os.ST_NOSUID:
            self.skipTest("making a setuid program takes root, and a file system that allows it")
        program = shutil.copy(shapes(), self.dir / "setuid")
        shutil.chown(program, NOBODY)
        program.chmod(0o4755)
        reply = self.profile("--", program, "calls", 0.2)
        self.assertTrue("setuid" in " ".join(reply["warnings"]) or row_of(reply, "leaf"), reply)

    def test_little_locked_memory(self):
        harness.need_program("prlimit")
        wrapper = ["prlimit", "--memlock=0", *self.as_ordinary_user()["wrapper"]]
        reply = self.profile("-g", "--", shapes(), "calls", 0.2, wrapper=wrapper)
        self.assert_hot(reply, "leaf")

    def test_few_open_files(self):
        harness.need_program("prlimit")
        with subprocess.Popen([shapes(), "threads", "1000", "40"]) as target:
            try:
                harness.wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) > 40, "all")
                words = ["--pid", target.pid, "--duration-sec", 0.2]
                soft = self.profile(*words, wrapper=["prlimit", "--nofile=32:"])
                hard = self.profile(*words, wrapper=["prlimit", "--nofile=32"])
            finally:
                target.kill()
        self.assertNotIn("ptrace", remarks(soft))
        self.assertIn("ulimit -n", remarks(hard))
        self.assert_hot(soft, "leaf", 50)


class Ptrace(EitherSampler, Case):
    def setUp(self):
        super().setUp()
        if os.uname().machine != "x86_64":
            self.skipTest("the ptrace sampler needs x86-64")
        self.wrapper = without_perf_events()

    def start_server(self):
        scope = Path("/proc/sys/kernel/yama/ptrace_scope")
        if os.geteuid() and scope.exists() and int(scope.read_text()):
            self.skipTest("Yama forbids attaching")
        return super().start_server()

    def test_says_so(self):
        self.assertIn("ptrace", " ".join(self.profile("--", "true")["warnings"]))
        self.assertIn("ptrace", remarks(self.reply("check", wrapper=self.wrapper)))

    def test_refuses_what_it_cannot_do(self):
        words = ["collect", "--event", "page-faults", "--", "true"]
        self.error("unavailable", *words, wrapper=self.wrapper)
        words = ["collect", "--system-wide", "--duration-sec", 1]
        self.error("permission_denied", *words, wrapper=self.wrapper)

    def test_refuses_the_proc_of_another_namespace(self):
        box = [word for word in self.container() if word != "--mount-proc"]
        for target in ["--", "true"], ["--pid", 1, "--duration-sec", 1]:
            error = self.error("unavailable", "collect", *target, wrapper=[*box, *self.wrapper],
                               env={"ASAN_OPTIONS": "detect_leaks=0"})  # that needs /proc too
            self.assertIn("--mount-proc", error["hint"])

    def test_killing_profmux_frees_the_process(self):
        server = self.start_server()
        for delay in (0, 0.013, 0.05):
            words = ["collect", "-g", "--pid", server.pid, "--duration-sec", 600]
            with self.popen(*words, wrapper=self.wrapper) as profmux:
                harness.wait_until(lambda: tracers(server.pid), "the tracer")
                time.sleep(delay)
                profmux.send_signal(signal.SIGKILL)
            self.assert_runs_free(server.pid)


harness.main()
