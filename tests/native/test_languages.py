"""Real programs in other languages, compiled ahead of time or at run time."""

import glob
import os

import harness
from native_case import Case, remarks, row_of, sampled, tool

WORKLOADS = harness.SOURCE / "tests" / "workloads"


class Languages(Case):
    def hot(self, reply, part):
        """The name of the hottest function with that in it, which must have a real share."""
        rows = [row for row in reply["rows"] if part in row["function"]]
        self.assertTrue(rows and rows[0]["percent"] > 15, reply)
        return rows[0]["function"]

    @sampled
    def test_fortran(self):
        program = harness.compiled("workloads/spin.f90", "-fno-inline", f"-J{self.dir}",
                                   compiler="gfortran")
        self.assert_path(self.hot(self.profile("-g", "--", program), "relax"), "_start", "main")

    @sampled
    def test_rust(self):
        tool("rustc", "-O", "-g", WORKLOADS / "spin.rs", "-o", self.dir / "spin")
        self.profile("-g", "--", "./spin")
        self.assertGreater(self.inclusive()["spin::numbers::scramble"], 70)
        self.assert_path("spin::numbers::scramble", "_start", "spin::main")

    @sampled
    def test_go(self):
        tool("go", "build", "-o", self.dir / "spin", WORKLOADS / "spin.go")
        self.assert_hot(self.profile("-g", "--", "./spin"), "main.scramble")
        self.assert_path("main.scramble", "runtime.main", "main.main")

    @sampled
    def test_java(self):
        tool("javac", "-d", self.dir, WORKLOADS / "Spin.java")
        function = self.hot(self.profile("-g", "--", "java", "Spin"), "Spin.scramble")
        self.assert_path(function, "JavaMain")

    @sampled
    def test_mono(self):
        harness.need_program("mono")
        tool("mcs", f"-out:{self.dir}/spin.exe", WORKLOADS / "Spin.cs")
        self.hot(self.profile("--", "mono", "spin.exe"), "Spin:Scramble")

    @sampled
    def test_node_leaves_no_files(self):
        harness.need_program("node")
        script = f"echo $$ >pid; exec node {WORKLOADS}/spin.js"
        reply = self.profile("-g", "--", "sh", "-c", script)
        self.assertEqual(self.hot(reply, "scramble"), "scramble")
        self.assertEqual(row_of(reply, "scramble")["file"], f"{WORKLOADS}/spin.js")
        self.assert_path("scramble", "_start")
        self.assertFalse(os.path.exists(f"/tmp/perf-{(self.dir / 'pid').read_text().strip()}.map"))
        self.assertEqual(glob.glob(f"{self.dir}/isolate-*"), [])

    @sampled
    def test_jit_code_without_a_map_is_explained(self):
        harness.need_program("node")
        reply = self.profile("--backend-options", "jit=false", "--", "node", WORKLOADS / "spin.js")
        self.assertIn("JIT code", remarks(reply))

    def test_the_users_runtime_options_are_kept(self):
        words = ["--env", "NODE_OPTIONS=--no-warnings", "--", "sh", "-c", "echo $NODE_OPTIONS >seen"]
        self.profile(*words)
        self.assertEqual((self.dir / "seen").read_text(), "--perf-basic-prof --no-warnings\n")


harness.main()
