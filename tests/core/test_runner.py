"""Launching programs: by the backend itself, and through a tool and the stub."""

import json
import os
import pty
import select
import signal
import time
from pathlib import Path

import harness
from probing import ProbeCase


class Direct(ProbeCase):
    way = []

    def run_program(self, *words, **options):
        return self.reply("collect", *self.way, *words, **options)

    def test_arguments_arrive_unchanged(self):
        words = ["a b", "", "'\"", "; touch x", "$(touch x)", "é\n", "--ini", "--backend=x"]
        self.run_program(*self.python("import sys; open('got', 'w').write(repr(sys.argv[1:]))"), *words)
        self.assertEqual((self.dir / "got").read_text(), repr(words))

    def test_each_run_reads_stdin_and_replaces_stdout(self):
        self.write("in", "text\n")
        self.run_program("--repeat", 2, "--stdin", "in", "--stdout", "out", "--", "tee", "-a", "all")
        self.assertEqual([(self.dir / name).read_text() for name in ("out", "all")], ["text\n", "text\ntext\n"])
        self.assertIn("one file", self.error("invalid_argument", "collect", *self.way, "--stdin", "in", "--stdout", "./in", "cat")["message"])
        self.assertIn("absent", self.error("not_found", "collect", *self.way, "--stdin", "absent", "cat")["message"])
        os.mkfifo(self.dir / "queue")
        self.assertIn("is a pipe", self.error("invalid_argument", "collect", *self.way, "--stdin", "queue", "cat")["message"])
        self.assertEqual((self.dir / "in").read_text(), "text\n")

    def test_an_accepted_status_is_no_failure(self):
        reply = self.run_program("--accept-exit-codes", 3, "--repeat", 2, "--", "sh", "-c", "exit 3")
        self.assertEqual((reply["app_exit_code"], reply["warnings"]), (3, []))

    def test_a_child_that_outlives_the_program_gets_a_warning(self):
        self.assertEqual(self.run_program("--", "sh", "-c", "true & wait")["warnings"], [])
        reply = self.run_program("--", "sh", "-c", "sleep 600 >&- 2>&- & echo $! >started")
        os.kill(self.started()[0], signal.SIGKILL)
        self.assertIn("still running", reply["warnings"][0])

    def test_a_failure_is_a_warning_in_every_report(self):
        reply = self.run_program("--", "sh", "-c", "exit 7", status=4)
        self.assertEqual((reply["app_exit_code"], reply["app_signal"]), (7, None))
        for command in "hotspots", "summary", "raw":
            self.assertIn(reply["warnings"][0], self.reply(command, "last")["notes"])
        self.assertIn("exit code 7", reply["warnings"][0])

    def test_a_profile_without_functions_still_tells_how_the_program_ended(self):
        reply = self.reply("profile", *self.way, "--backend-options", "fault=blind", "false", status=4)
        self.assertEqual((reply["rows"], reply["app_exit_code"]), ([], 1))
        self.assertIn("no profile of functions", reply["notes"][-1])

    def test_a_crash_names_its_signal(self):
        reply = self.run_program("--", "sh", "-c", "ulimit -c 0; kill -SEGV $$", status=4)
        self.assertEqual((reply["app_exit_code"], reply["app_signal"]), (None, signal.SIGSEGV))
        self.assertIn("Segmentation fault", reply["warnings"][0])

    def test_what_cannot_be_launched_is_an_error_without_a_result(self):
        self.write("plain", "")
        self.write("shell-less", "touch x\n", 0o755)
        self.write("orphan", "#!/no/such/interpreter\n", 0o755)
        for code, words in [("not_found", ["no-such-program"]), ("permission_denied", ["./plain"]),
                            ("invalid_argument", ["./shell-less"]), ("not_found", ["./orphan"]),
                            ("not_found", ["--working-dir", "absent", "true"]),
                            ("invalid_argument", ["--affinity", "8000", "true"]),
                            ("invalid_argument", ["--affinity", "1-", "true"]),
                            ("invalid_argument", ["--env", "X", "true"]), ("not_found", [""])]:
            self.error(code, "collect", *self.way, *words)
        self.assertIn("./orphan", self.error("not_found", "collect", *self.way, "orphan")["hint"])
        self.assertEqual(self.listed(), [])
        self.assertFalse((self.dir / "x").exists())

    def test_environment_folder_and_affinity(self):
        self.write("sub/file.env", "\ufeff# note\r\nexport A='1 2' # note\r\nB = file\r\n\r\n")
        cpu = max(os.sched_getaffinity(0))
        show = self.python("import os, json; json.dump([dict(os.environ), list(os.sched_getaffinity(0))], open('got', 'w'))")
        for more, inherited in ([], True), (["--full-env"], False):
            self.run_program("--working-dir", "sub", "--env-file", "sub/file.env", "--env", "B=$x=y",
                             "--affinity", cpu, *more, *show)
            env, cpus = json.loads((self.dir / "sub/got").read_text())
            self.assertEqual((env["A"], env["B"], "HOME" in env, cpus), ("1 2", "$x=y", inherited, [cpu]))
            self.assertEqual("FROM_TOOL" in env, bool(self.way))
        self.write("bad.env", "A=1\nnonsense\n")
        self.assertIn("bad.env:2", self.error("bad_input", "collect", *self.way, "--env-file", "bad.env", "true")["message"])

    def test_an_env_file_from_a_pipe_serves_every_run(self):
        read, write = os.pipe()
        os.write(write, b"A=piped\rB=too\r")
        os.close(write)
        self.run_program("--repeat", 2, "--env-file", f"/dev/fd/{read}", "--", "sh", "-c", "echo $A $B >>got",
                         pass_fds=[read])
        os.close(read)
        self.assertEqual((self.dir / "got").read_text(), "piped too\n" * 2)

    def test_a_time_out_keeps_the_profile_and_leaves_no_process(self):
        reply = self.run_program("--timeout-sec", 2, *self.family(), status=4)
        self.assertTrue(reply["timed_out"])
        self.assertIn("timed out after 2 s", reply["warnings"][0])
        self.assertFalse(any(map(harness.alive, self.started())))
        self.assertEqual(self.reply("hotspots", "last")["rows"][0]["function"], "hot")

    def test_a_time_out_works_under_the_proc_of_another_namespace(self):
        box = ["unshare", "--map-root-user", "--pid", "--fork"]
        harness.need_program("unshare")
        if harness.subprocess.run([*box, "true"], capture_output=True).returncode:
            self.skipTest("namespaces are not allowed here")
        reply = self.run_program("--timeout-sec", 0.3, "sleep", 600, status=4, wrapper=box,
                                 env={"ASAN_OPTIONS": "detect_leaks=0"})  # that needs /proc too
        self.assertEqual((reply["timed_out"], reply["app_signal"]), (True, signal.SIGTERM))

    def test_so_does_a_signal(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            with self.popen("--json", "collect", *self.way, *self.family(),
                            preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
                pids = self.started()
                process.send_signal(number)
                reply = json.loads(process.communicate()[0])
            self.assertEqual((process.returncode, reply["cancelled"]), (4, True))
            self.assertFalse(any(map(harness.alive, pids)))
            self.assertIn("cancelled", self.reply("hotspots", "last")["notes"][0])
            (self.dir / "started").unlink()

    def test_killing_profmux_ends_the_program(self):
        with self.popen("collect", *self.way, *self.family()) as process:
            pids = self.started()
            process.kill()
        self.assert_gone(pids)

    def test_duration_ends_the_program_without_a_failure(self):
        reply = self.run_program("--duration-sec", 0.1, "sleep", 600)
        self.assertEqual((reply["warnings"], reply["timed_out"]), ([], False))

    def test_streams_descriptors_and_signal_dispositions_are_the_programs(self):
        read, write = os.pipe()
        show = ["sh", "-c", "cat; ls /proc/$$/fd >&2; grep -E '^Sig(Ign|Blk)' /proc/self/status >&2"]
        done = self.profmux("collect", *self.way, "--", *show, input="typed\n", pass_fds=[write])
        bare = harness.subprocess.run(show, input="", capture_output=True, text=True, pass_fds=[write])
        os.close(read), os.close(write)
        self.assertTrue(done.stdout.startswith("typed\n"))
        self.assertIn(bare.stderr, done.stderr)

    def test_a_user_signal_reaches_the_program(self):
        with self.popen("--json", "collect", *self.way, "--", "sh", "-c",
                        "trap 'exit 9' USR1; echo $$ >started; while :; do sleep 0.1; done") as process:
            self.started()
            process.send_signal(signal.SIGUSR1)
            self.assertEqual(json.loads(process.communicate()[0])["app_exit_code"], 9)

    def test_captured_output_is_capped_and_leftovers_are_ended(self):
        job = self.reply("collect", *self.way, "--background",
                         *self.family("head -c 9000000 /dev/zero; echo the end; exit 3"))
        reply = self.reply("wait", job["result_id"], status=4)
        self.assertEqual((reply["state"], reply["result_id"]), ("done", job["result_id"]))
        self.assertTrue(reply["output_tail"].endswith("the end\n"))
        log = (Path(reply["result_dir"]) / "program-output.log").read_text()
        self.assertLess(len(log), 4.3e6)
        self.assertIn("bytes left out", log)
        self.assertFalse(any(map(harness.alive, self.started())))

    def test_repeats_add_up_and_stop_at_a_failure(self):
        self.run_program("--repeat", 3, "true")
        self.assertEqual(self.reply("hotspots", "last")["total_value"], 12)
        self.assertEqual(self.reply("summary", "last")["metrics"]["lost_samples"], 6)
        reply = self.run_program("--repeat", 5, "--", "mkdir", "once", status=4)
        self.assertEqual(reply["app_exit_code"], 1)
        self.assertIn("Only 2 of 5 runs were made.", reply["warnings"])

    def test_every_repeat_reads_the_same_input(self):
        count = ["--repeat", 3, "--", "sh", "-c", "wc -l >>counts"]
        with self.write("lines", "skipped\n1\n2\n").open("rb", buffering=0) as lines:
            lines.seek(len("skipped\n"))
            self.assertEqual(self.run_program(*count, stdin=lines)["warnings"], [])
        self.assertEqual((self.dir / "counts").read_text().split(), ["2"] * 3)
        self.assertIn("is a pipe", self.run_program(*count, input="1\n")["warnings"][0])
        self.assertEqual(self.run_program("cat", input="")["warnings"], [])

    def test_peak_memory_is_the_programs_own(self):
        self.run_program(*self.python("x = bytearray(b'x') * 80_000_000"))
        self.assertGreater(self.reply("summary", "last")["metrics"]["max_rss_bytes"], 80e6)

    def test_on_a_terminal_it_is_read_suspended_and_interrupted(self):
        harness.need_program("bash")
        self.write("app", "#!/bin/sh\necho ready-$((1+1))\nwhile read line; do echo got-$line; done\n", 0o755)
        pid, terminal = pty.fork()
        if not pid:
            os.chdir(self.dir)
            for number in signal.SIGINT, signal.SIGQUIT:
                signal.signal(number, signal.SIG_DFL)
            os.execvpe("bash", ["bash", "--norc", "-i"], {**self.env, "TERM": "dumb"})
        self.addCleanup(lambda: (os.close(terminal), os.waitpid(pid, 0)))

        def type_and_expect(keys, text):
            os.write(terminal, keys.encode())
            seen, deadline = "", time.monotonic() + harness.PATIENCE_SEC
            while text not in seen:
                self.assertTrue(select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0], seen)
                seen += os.read(terminal, 4096).decode(errors="replace")

        type_and_expect(f"{harness.PROFMUX} collect {' '.join(self.way)} ./app\n", "ready-2")
        type_and_expect("one\n", "got-one")
        program = os.tcgetpgrp(terminal)
        type_and_expect("\x1a", "Stopped")
        os.write(terminal, b"fg\n")
        harness.wait_until(lambda: os.tcgetpgrp(terminal) == program, "the program to get the terminal")
        type_and_expect("two\n", "got-two")
        type_and_expect("\x03", "cancelled")
        harness.wait_until(lambda: os.tcgetpgrp(terminal) == pid, "the shell to get the terminal")
        type_and_expect("echo status-$?\n", "status-4")
        self.write("loop", f"while :; do {harness.PROFMUX} collect ./app; done")
        type_and_expect("sh loop\n", "ready-2")
        type_and_expect("\x03", "cancelled")
        harness.wait_until(lambda: os.tcgetpgrp(terminal) == pid, "Ctrl-C to end the script")
        script = f"{harness.PROFMUX} collect -- sh -c 'echo up-$((1+2)); sleep 600'"
        self.write("aside", f"{script} &\nread line; echo read-$line; read line; echo read-$line; kill $!")
        type_and_expect("sh aside\n", "up-3")
        type_and_expect("a\nb\n", "read-b")


class ThroughATool(Direct):
    def setUp(self):
        super().setUp()
        self.tool('cd /; export FROM_TOOL=1; eval "$@" </dev/null; exit 0')

    def tool(self, script):
        self.way = ["--backend-options", f"tool={self.write('tool', f'#!/bin/sh{os.linesep}{script}', 0o755)}"]

    def test_the_tools_signals_stay_away_from_the_program(self):
        self.tool('trap "" USR2; "$@"')
        self.assertEqual(self.run_program("--", "sh", "-c", "kill -USR2 $$", status=4)["app_signal"], signal.SIGUSR2)

    def test_a_tools_libraries_come_before_the_requests(self):
        self.tool('LD_LIBRARY_PATH=/tool "$@"')
        self.run_program("--env", "LD_LIBRARY_PATH=/user", "--stdout", "out", "printenv", "LD_LIBRARY_PATH")
        self.assertEqual((self.dir / "out").read_text(), "/tool:/user\n")

    def test_a_tool_that_hangs_is_ended(self):
        self.configure("[core]\ntool_timeout_sec = 2\n")
        self.tool("sleep 600 & echo $$ $! >started; wait")
        self.assertIn("tool_timeout_sec", self.error("timeout", "collect", *self.way, "true")["hint"])
        self.assertFalse(any(map(harness.alive, self.started())))

    def test_a_tool_may_run_the_program_twice_and_the_first_failure_stands(self):
        self.tool('"$@"; "$@"')
        reply = self.run_program("--", "sh", "-c", "echo >>runs; mkdir once 2>&- && exit 5; exit 0", status=4)
        self.assertEqual((reply["app_exit_code"], (self.dir / "runs").read_text()), (5, "\n\n"))


harness.main()
