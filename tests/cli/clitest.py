"""What the cli's tests share: the probe plugin, results with known numbers, and a terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import unicodedata
from pathlib import Path

import harness


def width(text):
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1
               for c in text)


def plain(text):
    """Without colours."""
    return re.sub(r"\x1b\[\d+m", "", text)


class Terminal:
    """A command on a terminal of its own."""

    def __init__(self, command, env, cwd, columns):
        self.fd, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("HHHH", 50, columns, 0, 0))
        self.process = subprocess.Popen(
            command, env=env, cwd=cwd, stdin=device, stdout=device, stderr=device,
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(device)
        self.seen = b""

    @property
    def text(self):
        return self.seen.decode().replace("\r\n", "\n")

    def read(self):
        if not select.select([self.fd], [], [], harness.PATIENCE_SEC)[0]:
            raise AssertionError(f"the terminal stays silent after {self.seen!r}")
        try:
            chunk = os.read(self.fd, 65536)
        except OSError:
            return False
        self.seen += chunk
        return bool(chunk)

    def expect(self, text):
        while text.encode() not in self.seen:
            if not self.read():
                raise AssertionError(f"no {text!r} in {self.seen!r}")

    def type(self, text):
        os.write(self.fd, text.encode())

    def finish(self):
        while self.read():
            pass
        return self.process.wait(harness.PATIENCE_SEC)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        probe = harness.compiled("cli/probe.c", "-shared", "-fPIC",
                                 f"-I{harness.SOURCE}/plugin-api", name="probe.so")
        for name in ("COLUMNS", "NO_COLOR", "LC_ALL", "LC_CTYPE"):
            self.env.pop(name, None)
        self.env.update(PROFMUX_PLUGIN_PATH=str(Path(probe).parent), LANG="C", TERM="xterm")

    def stacks(self, text, label="stacks"):
        """Imports folded stacks, and gives the result's id."""
        harness.need_plugin("import")
        path = self.write(f"{len(list(self.dir.iterdir()))}.folded", text)
        return self.reply("import", path, "--label", label)["result_id"]

    def shown(self, *words, status=0, **options):
        done = self.profmux(*words, **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def terminal(self, *words, program=harness.PROFMUX, env=None, columns=80):
        terminal = Terminal([program, *map(str, words)], {**self.env, **(env or {})}, self.dir,
                            columns)
        self.addCleanup(terminal.close)
        return terminal

    def on_terminal(self, *words, **options):
        terminal = self.terminal(*words, **options)
        self.assertEqual(terminal.finish(), 0, terminal.text)
        return terminal.text
