"""Attaching to processes with either sampler, and letting them go."""

import contextlib
import json
import signal
import subprocess
import time
from pathlib import Path

import harness
from native_case import WHILE_ATTACHED, PerfEventsCase, PtraceCase, row_of
from terminal import Terminal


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

    def test_attach_sees_old_and_new_threads_and_lets_go(self):
        server = self.start_server()
        reply = self.profile("-g", "--pid", server.pid, *WHILE_ATTACHED)
        self.assertTrue(row_of(reply, "old_thread") and row_of(reply, "new_thread"), reply)
        self.assertLess(reply["total_value"], 2.2 * reply["elapsed_sec"])
        self.assert_path("old_thread")
        self.assert_runs_free(server.pid)

    def test_attach_to_several_until_ctrl_c(self):
        pids = [self.start_server().pid for _ in range(2)]
        words = ["--pid", pids[0], "--pid", pids[1]]
        reply = self.profile(*words, "--duration-sec", 0.5, "--group-by", "process")
        self.assertLessEqual({f"shapes ({pid})" for pid in pids}, {row["function"] for row in reply["rows"]})
        with Terminal(self) as terminal:
            terminal.type(" ".join(map(str, [*self.wrapper, harness.PROFMUX, "collect --label open", *words])) + "\n")
            harness.wait_until(lambda: tracers(pids[1]) or self.has_buffers(), "the sampler")
            terminal.type("\x03")
            harness.wait_until(lambda: self.profmux("summary", "open").returncode == 0, "the result")
        for pid in pids:
            self.assert_runs_free(pid)

    def test_attach_ends_with_the_process(self):
        with self.start_target("cat", stdin=subprocess.PIPE) as target:
            words = ["--json", "collect", "--pid", target.pid, "--duration-sec", 600]
            with self.popen(*words, wrapper=self.wrapper) as profmux:
                harness.wait_until(lambda: tracers(target.pid) or self.has_buffers(), "the sampler")
                target.stdin.close()
                reply = json.loads(profmux.communicate(timeout=harness.PATIENCE_SEC)[0])
        self.assertLess(reply["elapsed_sec"], 600, reply)

    def test_attach_to_no_process(self):
        self.error("not_found", "collect", "--pid", 2**31 - 1, "--duration-sec", 1)


class PerfEvents(EitherSampler, PerfEventsCase):
    pass


class Ptrace(EitherSampler, PtraceCase):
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
