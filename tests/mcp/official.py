"""The official MCP packages, installed into the build folder from the lock file beside this."""

import filecmp
import shutil
import subprocess
import unittest
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
FOLDER = harness.BUILD / "tests" / "mcp" / "npm"


def script(name: str) -> str:
    """The path of a copy of that script which finds the packages. Skips without node and npm."""
    harness.need_program("node", "npm")
    version = subprocess.check_output(["node", "--version"], text=True).strip()
    if int(version.lstrip("v").split(".")[0]) < 20:
        raise unittest.SkipTest(f"the official packages need node 20, not {version}")
    FOLDER.mkdir(parents=True, exist_ok=True)
    stamp = FOLDER / "installed.json"
    if not stamp.exists() or not filecmp.cmp(stamp, HERE / "package-lock.json", shallow=False):
        for file in ("package.json", "package-lock.json"):
            shutil.copyfile(HERE / file, FOLDER / file)
        subprocess.run(["npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"],
                       cwd=FOLDER, stdout=subprocess.DEVNULL, check=True)
        shutil.copyfile(HERE / "package-lock.json", stamp)
    return str(shutil.copyfile(HERE / name, FOLDER / name))
