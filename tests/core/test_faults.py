"""A hostile machine: sudden death, no space, no memory, low limits, odd locales."""

import fcntl
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import harness


def limit(which, value):
    return {"preexec_fn": lambda: resource.setrlimit(which, (value, value))}


class Faults(harness.Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("cli", "native", "export")
        (self.dir / "tmp").mkdir()
        self.env.update(PROFMUX_BACKEND="native", TMPDIR=str(self.dir / "tmp"))
        self.split = harness.compiled("workloads/split.c")
        self.folded = self.write("big.folded", "".join(f"main;f{n % 97};g{n} 2\n" for n in range(5000)))

    def listed(self):
        reply = self.reply("list")
        self.assertEqual(reply["notes"], [])
        return [entry["result_id"] for entry in reply["results"]]

    def assert_clean_failure_or_success(self, done):
        self.assertIn(done.returncode, (0, 1, 4), done.stdout + done.stderr)
        if done.returncode == 1:
            self.assertTrue(json.loads(done.stdout)["error"]["hint"] if done.stdout else done.stderr)

    def test_kill_9_at_random_moments(self):
        chance = random.Random(9)
        target = subprocess.Popen([self.split, "1000000"], preexec_fn=lambda: os.nice(19))
        self.addCleanup(lambda: (target.kill(), target.wait()))
        no_perf = [harness.compiled("workloads/without-perf-events.c")]
        attach = ["collect", "--pid", target.pid, "--duration-sec", 0.03]
        kinds = [(["collect", "-g", self.split, 2], []), (["collect", "-g", self.split, 2], no_perf),
                 (attach, []), (attach, no_perf), (["import", self.folded], []), (["import", self.folded], []),
                 (["delete", "--older-than-days", 0], [])]
        lengths, opened = [], set()
        for words, wrapper in kinds:
            start = time.monotonic()
            self.profmux(*words, wrapper=wrapper)
            lengths.append(time.monotonic() - start)
        for _ in range(200):
            (words, wrapper), length = chance.choice(list(zip(kinds, lengths)))
            with self.popen(*words, wrapper=wrapper, start_new_session=True) as process:
                time.sleep(chance.uniform(0, length))
                (os.killpg if chance.random() < 0.7 else os.kill)(process.pid, signal.SIGKILL)
            harness.wait_until(lambda: not self.processes(), "every process to end")
            for result in set(self.listed()) - opened:
                reply = self.reply("hotspots", result)
                if reply["metric"] == "samples":
                    self.assertEqual(reply["total_value"], 10000)
                opened.add(result)
            status = Path(f"/proc/{target.pid}/status").read_text()
            self.assertRegex(status, r"State:\s+[RS]")
            self.assertRegex(status, r"TracerPid:\s+0")
        self.assertTrue(opened)
        self.reply("summary", self.folded)
        self.reply("import", self.folded)
        self.assertEqual(list((self.results / "pending").iterdir()), [])
        self.assertEqual(list((self.dir / "tmp").iterdir()), [])

    def test_a_full_disk(self):
        harness.need_program("unshare")
        self.results.mkdir()
        small = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=64k none "$0" && "$@"; ls -A "$0" "$0/pending" >&2', self.results]
        if subprocess.run([*small[:4], 'mount -t tmpfs none "$0"', self.results], capture_output=True).returncode:
            self.skipTest("this kernel gives no mount namespace")
        done = self.profmux("--json", "import", self.folded, wrapper=small)
        error = json.loads(done.stdout)["error"]
        self.assertEqual(error["code"], "io")
        self.assertIn("No space left", error["message"])
        self.assertEqual([word for word in done.stderr.split() if ":" not in word], ["pending"])

    def test_a_job_that_meets_a_full_disk_is_what_wait_last_reports(self):
        harness.need_program("unshare")
        self.results.mkdir()
        mount = 'mount -t tmpfs -o size=128k none "$0"'
        if subprocess.run(["unshare", "-rm", "sh", "-c", mount, self.results], capture_output=True).returncode:
            self.skipTest("this kernel gives no mount namespace")
        os.mkfifo(self.dir / "go")
        script = f"""{mount}; "$1" collect true >&2; "$1" collect --background cat go >&2
                     exec 3>go; cat /dev/zero >"$0/fill"; exec 3>&-; "$@" """
        done = self.profmux("--json", "wait", "last", wrapper=["unshare", "-rm", "sh", "-c", script, self.results])
        self.assertIn("No space left", json.loads(done.stdout)["error"]["message"])

    def test_a_result_is_synced_before_it_is_reported(self):
        harness.need_program("strace")
        tracer = ["strace", "-f", "-y", "-o", self.dir / "calls", "-e", "trace=fsync,rename"]
        result = self.reply("import", self.folded, wrapper=tracer)["result_id"]
        self.assertRegex((self.dir / "calls").read_text(),
                         rf"(?s)fsync.*result\.pmx>.*fsync.*{result}@[^/>]*>.*rename.*fsync\(\d+<{self.results}>")

    def test_a_failed_export_keeps_the_earlier_file(self):
        self.reply("import", self.folded)
        earlier = self.write("out/report.csv", "earlier")
        self.error("io", "export", "last", "-o", earlier, **limit(resource.RLIMIT_FSIZE, 1000))
        self.assertEqual([(file.name, file.read_text()) for file in earlier.parent.iterdir()], [("report.csv", "earlier")])
        self.assertIn("No space left", self.error("io", "export", "last", "-o", "/dev/full")["message"])

    def test_a_read_only_results_folder_is_still_read(self):
        self.configure("[core]\nprivate_results = false\n")
        result = self.reply("import", self.folded)["result_id"]
        powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if not os.geteuid() else []
        harness.need_program(*powerless[:1])
        for folder in self.results, self.results / "pending":
            folder.chmod(0o555)
            self.addCleanup(folder.chmod, 0o755)
        self.assertIn("results_dir", self.error("permission_denied", "collect", "true", wrapper=powerless)["hint"])
        self.error("permission_denied", "delete", result, wrapper=powerless)
        self.assertEqual(self.reply("hotspots", result, wrapper=powerless)["total_value"], 10000)

    def test_no_home(self):
        del self.env["HOME"]
        self.assertTrue(self.reply("collect", "true"))
        del self.env["PROFMUX_RESULTS_DIR"]
        self.assertTrue(self.reply("check")["results_dir"].endswith("/.local/share/profmux"))

    @unittest.skipIf(os.geteuid(), "only root can become a user who has no home at all")
    def test_no_home_and_no_account(self):
        shutil.copytree(harness.BUILD / "plugins", self.dir / "plugins", ignore=shutil.ignore_patterns("*.[oa]", ".*"))
        self.write("config.status", "")
        done = subprocess.run([shutil.copy(harness.PROFMUX, self.dir), "collect", "true"], env={}, user=54321,
                              cwd=self.dir, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("PROFMUX_RESULTS_DIR", done.stderr)

    def test_few_open_files(self):
        for files in range(5, 24):
            done = self.profmux("--json", "profile", self.split, 1, **limit(resource.RLIMIT_NOFILE, files))
            self.assert_clean_failure_or_success(done)
            if done.returncode == 1:
                self.assertRegex(done.stdout + done.stderr, "open files|descriptor", files)
        self.listed()

    def test_no_locked_memory(self):
        reply = self.reply("profile", "-g", self.split, 10, **limit(resource.RLIMIT_MEMLOCK, 0))
        self.assertEqual(reply["rows"][0]["function"], "heavy")

    def test_closed_streams(self):
        read, write = os.pipe()
        os.close(read)
        done = self.profmux("profile", "true", stdout=write)
        os.close(write)
        self.assertEqual(done.stderr, "")
        self.profmux("profile", "true", preexec_fn=lambda: [os.close(fd) for fd in range(3)])
        self.assertEqual(len(self.listed()), 2)

    def test_an_output_pipe_that_does_not_block(self):
        self.reply("import", self.folded)
        read, write = os.pipe2(os.O_NONBLOCK)
        os.set_blocking(read, True)
        fcntl.fcntl(write, fcntl.F_SETPIPE_SZ, 4096)
        with self.popen("export", "last", "--format", "folded", "-o", "-", stdout=write) as process, open(read) as pipe:
            os.close(write)
            self.assertEqual((len(pipe.readlines()), process.wait()), (5000, 0))

    def test_every_allocation_may_fail(self):
        if harness.sanitized():
            self.skipTest("the sanitizer has its own allocator")
        preload = harness.compiled("core/fail_malloc.c", "-shared", "-fPIC", name="fail.so")
        small = self.write("small.folded", "a;b 1\n")
        self.reply("import", small)
        for words in ["import", small], ["hotspots", "last"], ["collect", "true"], ["compare", "last", "last"]:
            allowed = 20
            while (done := self.profmux("--json", *words, env={"LD_PRELOAD": preload, "ALLOCATIONS": str(allowed)})).returncode:
                self.assertIn(done.returncode, (1, 71), f"{words} after {allowed}: {done.stderr}")
                self.assertRegex(done.stdout + done.stderr, "memory", f"{words} after {allowed}")
                allowed += 61
            self.assertGreater(allowed, 20)
        for result in self.listed():
            self.reply("summary", result)

    def test_a_locale_with_decimal_commas(self):
        german = {"LC_ALL": "de_DE.UTF-8"}
        if subprocess.run(["locale", "decimal_point"], env=german, capture_output=True).stdout != b",\n":
            self.skipTest("de_DE.UTF-8 is not installed")
        self.configure("[core]\nhang_timeout_sec = 90.5\n")
        self.reply("import", self.write("half.folded", "a 1.5\nb 0.5\n"), env=german)
        self.assertEqual(self.reply("hotspots", "last", env=german)["rows"][0]["value"], 1.5)
        self.assertEqual(self.reply("compare", "last", "last", "--threshold-pct", "2.5", env=german)["verdict"]["threshold_pct"], 2.5)
        self.assertIn("75.0%", self.profmux("hotspots", "last", env=german).stdout)


harness.main()
