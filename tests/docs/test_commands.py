"""The manual's shell commands run as written, against the stand-ins where they need a vendor's tool.

tests/packaging runs those of install.md, usage.md and plugins.md on an installed tree.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys

import harness

TESTS = harness.SOURCE / "tests"


def helper(path):
    spec = importlib.util.spec_from_file_location("helper", TESTS / path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Manual(harness.Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("cli", "native", "export")
        self.env["PATH"] = os.pathsep.join([str(self.dir / "bin"), str(harness.BUILD), self.env["PATH"]])
        self.app(harness.compiled("workloads/split.c"), 10)
        shutil.copy(TESTS / "uprof/fixtures/report.csv", self.dir)

    def app(self, *command):
        for name in "app", "app.old":
            self.write(name, f"#!/bin/sh\nexec {' '.join(map(str, command))}\n", 0o755)

    def tool(self, name, source):
        self.write(f"bin/{name}", f"#!{sys.executable} -S\n{(TESTS / source).read_text()}", 0o755)

    def follow(self, page, unless="^$"):
        """A gate may fail on the noise between two runs: its status 3 is no fault of the page."""
        blocks = re.findall(r"(?s)```sh\n(.*?)```", (harness.SOURCE / page).read_text())
        lines = [line for line in "".join(blocks).splitlines() if not re.search(unless, line)]
        script = "\n".join(line + (" || [ $? = 3 ]" if "--fail-on" in line else "") for line in lines)
        done = subprocess.run(["sh", "-exc", script], env=self.env, cwd=self.dir, stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace")
        self.assertTrue(lines)
        self.assertEqual(done.returncode, 0, done.stderr[-2000:])

    def test_readme(self):
        self.follow("README.md", unless="quickstart")

    def test_tutorial(self):
        harness.need_plugin("callgrind")
        harness.need_program("valgrind")
        shutil.copytree(harness.SOURCE / "docs/tutorial", self.dir, dirs_exist_ok=True)
        self.follow("docs/tutorial.md")

    def test_compare(self):
        for name in "lint", "lint.old":
            self.write(name, "#!/bin/sh\n./app\nwc -l\nexit 1\n", 0o755)
        self.write("big.c", "int unused;\n")
        self.follow("docs/compare.md")

    def test_export(self):
        self.follow("docs/export.md")

    def test_import(self):
        harness.need_plugin("uprof-real")
        self.follow("docs/import.md")

    def test_json_lines(self):
        harness.need_plugin("json-lines")
        harness.need_program("jq")
        self.follow("docs/json-lines.md")

    def test_selftest(self):
        harness.need_plugin("selftest")
        self.follow("docs/selftest.md")

    def test_timechart(self):
        self.follow("docs/timechart.md")

    def test_clusters(self):
        harness.need_program("mpirun")
        self.env.update(harness.OPEN_MPI_ON_LOOPBACK)
        self.follow("docs/clusters.md", unless="^srun")

    def test_native(self):
        self.follow("docs/backends/native.md")

    def test_python(self):
        self.follow("docs/backends/python.md")

    def test_recipes(self):
        harness.need_plugin("recipes")
        harness.need_program("heaptrack")
        for name in "app", "app.old":
            shutil.copy(harness.compiled("recipes/allocator.cpp", compiler="c++"), self.dir / name)
        self.follow("docs/recipes.md")

    def test_perf(self):
        harness.need_plugin("perf")
        harness.need_program("perf")
        self.follow("docs/backends/perf.md")

    def test_opencl(self):
        self.app(helper("opencl/pocl.py").workload(), "timed")
        self.follow("docs/backends/opencl.md")

    def test_uprof(self):
        harness.need_plugin("uprof-real", "uprof-mock")
        tool = helper("uprof/stand_in.py").install(self.dir / "uprof", "5.1")
        self.configure(f"[backend.uprof-real]\nbinary = {tool}\n")
        self.follow("docs/backends/uprof.md", unless="^mpirun")

    def test_vtune(self):
        harness.need_plugin("vtune")
        self.tool("vtune", "vtune/stand_in.py")
        shutil.copy(TESTS / "vtune/fixtures/hotspots.csv", self.dir)
        self.follow("docs/backends/vtune.md", unless="^vtune ")

    def test_amd_gpu(self):
        harness.need_plugin("amd-gpu")
        fixtures = TESTS / "amd-gpu/fixtures"
        self.tool("rocprofv3", "amd-gpu/stand_in.py")
        self.app(sys.executable, "-S", TESTS / "amd-gpu/stand_in.py", 0)
        self.env.update(STAND_IN_LOG=str(self.dir / "log.json"), STAND_IN_FIXTURES=str(fixtures))
        shutil.copy(fixtures / "opencl.atp", self.dir / "session.atp")
        shutil.copy(fixtures / "kernels.occupancy", self.dir / "session.occupancy")
        for file in fixtures.glob("77_*"):
            self.write(f"rocprof-output/{file.name}", file.read_bytes())
        self.follow("docs/backends/amd-gpu.md")


harness.main()
