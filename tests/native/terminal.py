"""A terminal for tests to type into."""

import os
import pty
import select
import signal

import harness


class Terminal:
    """An interactive shell, with job control."""

    def __init__(self, case):
        self.pid, self.fd = pty.fork()
        if not self.pid:
            os.chdir(case.dir)
            os.execvpe("sh", ["sh", "-i"], case.env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.fd)  # which hangs up on all that it started
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)

    def type(self, keys, until=""):
        os.write(self.fd, keys.encode())
        shown = b""
        while until.encode() not in shown:
            if not select.select([self.fd], [], [], harness.PATIENCE_SEC)[0]:
                raise AssertionError(f"no {until!r} in {shown!r}")
            shown += os.read(self.fd, 4096)
