"""Real programs in other languages, compiled ahead of time or at run time."""

import glob
import os

import harness
from names_case import WORKLOADS, Case, remarks, row_of


class Languages(Case):
    def hot(self, reply, part):
        """The name of the hottest function with that in it, which must have a real share."""
        rows = [row for row in reply["rows"] if part in row["function"]]
        self.assertTrue(rows and rows[0]["percent"] > 15, reply)
        return rows[0]["function"]

    def test_fortran(self):
        program = harness.compiled("workloads/spin.f90", "-fno-inline", f"-J{self.dir}",
                                   compiler="gfortran")
        self.assert_path(self.hot(self.profile("-g", "--", program), "relax"), "_start", "main")

    def test_rust(self):
        self.run_tool("rustc", "-O", "-g", WORKLOADS / "spin.rs", "-o", self.dir / "spin")
        self.profile("-g", "--", "./spin")
        self.assertGreater(self.inclusive()["spin::numbers::scramble"], 70)
        self.assert_path("spin::numbers::scramble", "_start", "spin::main")

    def test_go(self):
        self.run_tool("go", "build", "-o", self.dir / "spin", WORKLOADS / "spin.go")
        self.assert_hot(self.profile("-g", "--", "./spin"), "main.scramble")
        self.assert_path("main.scramble", "runtime.main", "main.main")

    def test_java(self):
        self.run_tool("javac", "-d", self.dir, WORKLOADS / "Spin.java")
        function = self.hot(self.profile("-g", "--", "java", "Spin"), "Spin.scramble")
        self.assert_path(function, "JavaMain")

    def test_mono(self):
        harness.need_program("mono")
        self.run_tool("mcs", f"-out:{self.dir}/spin.exe", WORKLOADS / "Spin.cs")
        self.hot(self.profile("--", "mono", "spin.exe"), "Spin:Scramble")

    def test_node_leaves_no_files(self):
        harness.need_program("node")
        script = f"echo $$ >pid; exec node {WORKLOADS}/spin.js"
        reply = self.profile("-g", "--", "sh", "-c", script)
        self.assertEqual(self.hot(reply, "scramble"), "scramble")
        self.assertEqual(row_of(reply, "scramble")["file"], f"{WORKLOADS}/spin.js")
        self.assert_path("scramble", "_start")
        self.assertFalse(os.path.exists(f"/tmp/perf-{(self.dir / 'pid').read_text().strip()}.map"))
        self.assertEqual(glob.glob(f"{self.dir}/isolate-*"), [])

    def test_jit_code_without_a_map_is_explained(self):
        harness.need_program("node")
        reply = self.profile("--backend-options", "jit=false", "--", "node", WORKLOADS / "spin.js")
        self.assertIn("JIT code", remarks(reply))

    def test_the_users_runtime_options_are_kept(self):
        words = ["--env", "NODE_OPTIONS=--no-warnings", "--", "sh", "-c", "echo $NODE_OPTIONS >seen"]
        self.profile(*words)
        self.assertRegex((self.dir / "seen").read_text(), r"^--require .* --no-warnings\n")


harness.main()
