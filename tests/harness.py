"""What end-to-end tests share: a private profmux per test, compiled workloads, and TAP output.

A test file defines subclasses of Case and ends with `harness.main()`. To run one by hand:

    PYTHONPATH=tests python3 tests/core/test_store.py [Class.test_name]
"""

import atexit
import contextlib
import functools
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PROFMUX_BUILD", SOURCE / "build"))
PROFMUX = str(BUILD / "profmux")
SAMPLES = Path(os.environ.get("PROFMUX_SAMPLES", SOURCE.parent / "shared" / "samples"))
TOOLS = Path(os.environ.get("PROFMUX_TOOLS", "/var/cache/profmux-tools"))
PATIENCE_SEC = int(os.environ.get("PROFMUX_TEST_PATIENCE_SEC", 180))  # only ends a test that hangs; no test judges speed

FOREIGN_PREFIXES = ("PROFMUX_", "PROFILER_MCP_", "UPROF_", "XDG_", "SLURM_", "OMPI_", "PMI")
OPEN_MPI_ON_LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1", "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_plm_rsh_agent": "false", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def need_program(*names):
    """Skips the test unless these programs are installed."""
    for name in names:
        if not shutil.which(name):
            raise unittest.SkipTest(f"{name} is not installed")


def need_plugin(*names):
    """Skips the test unless configure chose these plugins."""
    for name in names:
        if not (BUILD / "plugins" / f"{name}.so").exists():
            raise unittest.SkipTest(f"the {name} plugin was not built")


def samples(vendor):
    """The folder of that vendor's public samples; skips the test where they are absent."""
    if not (SAMPLES / vendor).is_dir():
        raise unittest.SkipTest(f"no public {vendor} samples: set PROFMUX_SAMPLES")
    return SAMPLES / vendor


def tool(name, program):
    """A program from the conda-forge environment of that name; skips the test where it is absent."""
    if not (TOOLS / name / program).exists():
        raise unittest.SkipTest(f"{name} is not installed in {TOOLS}: run .ci/run packages")
    return str(TOOLS / name / program)


def sanitized():
    """Whether profmux was built with a sanitizer."""
    return "-fsanitize=" in (BUILD / "Makefile").read_text().split("\nCFLAGS =")[1].split("\n")[0]


def temporary_dir():
    path = Path(tempfile.mkdtemp(prefix="profmux-test-")).resolve()
    path.chmod(0o755)
    return path


@functools.lru_cache(maxsize=None)
def compiled(source, *flags, compiler="cc", name=None):
    """Compiles a file (its path is relative to tests/) once, and gives the output's path."""
    need_program(compiler)
    folder = temporary_dir()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    output = folder / (name or Path(source).stem)
    command = [compiler, "-O2", "-g", str(SOURCE / "tests" / source), *flags, "-o", str(output)]
    subprocess.run(command, check=True)
    return str(output)


def wait_until(condition, what):
    """Polls until condition() gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE_SEC
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return found


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Sandbox:
    """A profmux with a home, a configuration and a store of its own, under `dir`."""

    def open_sandbox(self):
        self.dir = temporary_dir()
        self.results = self.dir / "results"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(FOREIGN_PREFIXES)}
        self.env.update(HOME=str(self.dir), PROFMUX_RESULTS_DIR=str(self.results))
        # GCC 12's LeakSanitizer misreads the thread-local block of a library that was dlopened.
        self.env["ASAN_OPTIONS"] = self.env.get("ASAN_OPTIONS", "") + ":intercept_tls_get_addr=0"

    def close_sandbox(self):
        shutil.rmtree(self.dir, ignore_errors=True)

    def write(self, name, content, mode=0o644):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        return path

    def configure(self, text):
        """Sets the user's profmux.ini."""
        return self.write(".config/profmux/profmux.ini", text)

    def processes(self):
        """Those that were started from this sandbox, and still run."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.fsencode(self.results) in (folder / "environ").read_bytes() and alive(folder.name):
                    found.append(int(folder.name))
        return found

    def popen(self, *words, env=None, wrapper=(), **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {**streams, "cwd": self.dir, "encoding": "utf-8", "errors": "replace", **options}
        command = [*wrapper, PROFMUX, *map(str, words)]
        return subprocess.Popen(command, env={**self.env, **(env or {})}, **options)

    def profmux(self, *words, input=None, **options):
        """Runs profmux to its end, and gives a CompletedProcess."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.popen(*words, **options) as process:
            try:
                out, err = process.communicate(input, timeout=PATIENCE_SEC)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        if isinstance(err, str) and ("Sanitizer" in err or "runtime error:" in err):
            raise AssertionError(err)
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def reply(self, *words, status=0, **options):
        """The reply of a command under --json, which must exit with `status`."""
        done = self.profmux("--json", *words, **options)
        if done.returncode != status:
            raise AssertionError(f"{words}: exit {done.returncode}\n{done.stdout}\n{done.stderr}")
        return json.loads(done.stdout)


class Case(Sandbox, unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.open_sandbox()
        self.addCleanup(self.close_sandbox)

    def error(self, code, *words, **options):
        """The error of a command, which must have that code, a message and a hint."""
        done = self.profmux("--json", *words, **options)
        self.assertIn(done.returncode, (1, 2), done.stdout + done.stderr)
        error = json.loads(done.stdout)["error"]
        self.assertEqual(error["code"], code, error)
        self.assertTrue(error["message"] and error["hint"], error)
        return error


class TapResult(unittest.TestResult):
    count = 0

    def line(self, verdict, test, directive="", detail=""):
        self.count += 1
        name = " ".join(test.id().replace("__main__.", "").replace("#", "").split())
        print(f"{verdict} {self.count} - {name}{directive}", flush=True)
        for text in detail.splitlines():
            print(f"# {text}", flush=True)

    def addSuccess(self, test):
        self.line("ok", test)

    def addSkip(self, test, reason):
        self.line("ok", test, f" # SKIP {reason}")

    def addError(self, test, err):
        self.line("not ok", test, detail=self._exc_info_to_string(err, test))

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.addError(subtest, err)


def main():
    sys.stdout.reconfigure(errors="backslashreplace")
    os.umask(0o022)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # perf, for one, would read a pipe there
    # A shell's `&`, or nohup, would have every program that we start ignore these.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in signal.SIGQUIT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)
    module, loader, result = sys.modules["__main__"], unittest.TestLoader(), TapResult()
    if sys.argv[1:]:
        loader.loadTestsFromNames(sys.argv[1:], module).run(result)
    else:
        loader.loadTestsFromModule(module).run(result)
    print(f"1..{result.count}")
