"""The official MCP packages, installed into the build folder from the lock file beside this."""

import fcntl
import filecmp
import os
import shutil
import subprocess
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
FOLDER = harness.BUILD / "tests" / "mcp" / "npm"


def node() -> str:
    """The Inspector needs Node 22, which Debian 12 lacks. Skips the test without it."""
    return harness.tool("node22", "bin/node")


def install() -> None:
    tools = Path(node()).parent
    FOLDER.mkdir(parents=True, exist_ok=True)
    stamp = FOLDER / "installed.json"
    with open(FOLDER / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and filecmp.cmp(stamp, HERE / "package-lock.json", shallow=False):
            return
        for file in ("package.json", "package-lock.json"):
            shutil.copyfile(HERE / file, FOLDER / file)
        subprocess.run([tools / "npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"],
                       env={**os.environ, "PATH": f"{tools}:{os.environ['PATH']}"}, cwd=FOLDER,
                       stdout=subprocess.DEVNULL, check=True)
        shutil.copyfile(HERE / "package-lock.json", stamp)


def script(name: str) -> list[str]:
    """The command that runs a copy of that script, which finds the packages."""
    install()
    return [node(), str(shutil.copyfile(HERE / name, FOLDER / name))]


def program(name: str) -> list[str]:
    """The command that runs a program of the packages."""
    install()
    return [node(), str(FOLDER / "node_modules" / ".bin" / name)]
