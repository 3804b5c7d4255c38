"""What the OpenCL tests and the benchmark share: building the workload, and reading its output."""

import atexit
import functools
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Dict, Tuple

import harness


@functools.lru_cache(maxsize=None)
def environment() -> Dict[str, str]:
    """One cache for all runs, so that PoCL compiles each kernel once."""
    cache = harness.temporary_dir()
    atexit.register(shutil.rmtree, cache, ignore_errors=True)
    return {"POCL_CACHE_DIR": str(cache)}


def workload(*flags: str) -> str:
    """Compiles workload.c; skips the test where it could not run."""
    harness.need_plugin("opencl")
    if not any("pocl" in icd.name for icd in Path("/etc/OpenCL/vendors").glob("*.icd")):
        raise unittest.SkipTest("PoCL is not installed (pocl-opencl-icd)")
    try:
        return str(harness.compiled("opencl/workload.c", *flags, "-lOpenCL", "-pthread"))
    except subprocess.CalledProcessError:
        if subprocess.run(["pkg-config", "--exists", "OpenCL"]).returncode:
            raise unittest.SkipTest("libOpenCL cannot be linked (ocl-icd-opencl-dev)") from None
        raise


def parse(output: str) -> Tuple[Dict[str, int], Dict[str, str]]:
    """The workload's own call counts, and its other facts."""
    lines = [line.split() for line in output.splitlines()]
    return ({line[1]: int(line[2]) for line in lines if len(line) == 3 and line[0] == "call"},
            {line[0]: line[1] for line in lines if len(line) == 2})
