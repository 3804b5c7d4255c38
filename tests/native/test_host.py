"""What depends on who runs profmux, on what, and under which limits. Much of it needs root to set up."""

import os
import shutil
import subprocess
from pathlib import Path

import harness
from native_case import WHILE_ATTACHED, NOBODY, PerfEventsCase, PtraceCase, has_libpfm, remarks, row_of, shapes


class EitherSampler:
    def test_ordinary_user(self):
        options = self.as_ordinary_user()
        reply = self.profile("-g", "--", shapes(), "calls", 0.15, **options)
        self.assert_hot(reply, "leaf")
        reply = self.profile("--", shapes(), "kernel", 0.2, **options)
        self.assert_hot(reply, "[kernel]", 60)
        fields = self.reply("info", **options)["fields"]
        if (fields["sampler"], fields["kernel_sampling"]) == ("perf_event_open", "no"):
            self.assertIn("not visible at this permission level", remarks(reply))
            self.assertNotRegex(remarks(reply), r"calls lead to the ([6-9]\d|100)%")

    def test_waits_of_an_ordinary_user(self):
        self.assert_shares_of_waits(**self.as_ordinary_user())


class PerfEvents(EitherSampler, PerfEventsCase):
    def test_kernel_symbols(self):
        self.need("kernel_sampling")
        if Path("/proc/kallsyms").read_bytes().startswith(b"0" * 16 + b" T"):
            self.skipTest("the kernel's addresses are hidden")
        reply = self.profile("-g", "--kernel-symbols", "--", shapes(), "kernel", 0.2)
        self.assertEqual(reply["rows"][0]["module"], "[kernel]")
        path = self.path_to(reply["rows"][0]["function"])
        self.assertIn("main", path)
        self.assertTrue(any("sys_getrandom" in name for name in path), path)

    def test_kernel_symbols_say_what_they_need(self):
        options = self.as_ordinary_user()
        self.need("kernel_sampling", "no", **options)
        reply = self.profile("-g", "--kernel-symbols", "--", shapes(), "calls", 0.05, **options)
        self.assertIn("`kernel_symbols` has no effect", remarks(reply))

    def test_system_wide(self):
        self.need("system_wide")
        self.start_server()
        self.profile("--system-wide", "--duration-sec", 0.4)
        self.assertTrue(self.hotspots("--filter", "old_thread")["rows"])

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
                words = ["--pid", target.pid, *WHILE_ATTACHED]
                soft = self.profile(*words, wrapper=["prlimit", "--nofile=32:"])
                hard = self.profile(*words, wrapper=["prlimit", "--nofile=32"])
            finally:
                target.kill()
        self.assertNotIn("ptrace", remarks(soft))
        self.assertIn("ulimit -n", remarks(hard))
        self.assert_hot(soft, "leaf", 50)

    def test_without_hardware_counters(self):
        self.need("hardware_counters", "no")
        self.assertIn("no hardware counters", remarks(self.reply("check")))
        for name in ("cycles", "r00c0"):
            error = self.error("unavailable", "collect", "--event", name, "--", "touch", "ran")
            self.assertIn("no hardware counters", error["message"])
            self.assertIn("profmux profile --backend callgrind --config assess -- touch ran", error["hint"])
        self.assertFalse((self.dir / "ran").exists())

    def test_kernel_events_say_what_they_need(self):
        options = self.as_ordinary_user()
        self.need("kernel_sampling", "no", **options)
        for name in ["context-switches", *(["cs", "faults:k"] if has_libpfm() else [])]:
            words = ["collect", "--event", name, "--", "true"]
            self.assertIn("paranoid=1", self.error("permission_denied", *words, **options)["hint"])


class Ptrace(EitherSampler, PtraceCase):
    def test_refuses_the_proc_of_another_namespace(self):
        box = [word for word in self.container() if word != "--mount-proc"]
        for target in ["--", "true"], ["--pid", 1, "--duration-sec", 1]:
            error = self.error("unavailable", "collect", *target, wrapper=[*box, *self.wrapper],
                               env={"ASAN_OPTIONS": "detect_leaks=0"})  # that needs /proc too
            self.assertIn("--mount-proc", error["hint"])


harness.main()
