"""The shipped recipes and those of the manual, with their real tools."""

import re
import subprocess
import sys

import harness

sys.path.append(str(harness.SOURCE / "tests" / "python"))
import python_case  # noqa: E402

MANUAL = (harness.SOURCE / "docs/recipes.md").read_text()
SI = {"B": 1, "K": 1e3, "M": 1e6}


def allocator(*flags):
    return harness.compiled("recipes/allocator.cpp", *flags, compiler="c++")


class Case(harness.Case):
    def use(self, backend, settings=""):
        harness.need_plugin("recipes")
        self.env["PROFMUX_BACKEND"] = backend
        self.configure(settings)

    def top(self, metric):
        return self.reply("hotspots", "last", "--metric", metric)["rows"][0]

    def total(self, metric):
        return self.reply("hotspots", "last", "--metric", metric)["total_value"]

    def assert_passes_selftest(self):
        checks = self.reply("selftest")["checks"]
        judged = {check["name"] for check in checks if not check["skipped"]}
        self.assertLessEqual({"collect", "arguments", "environment", "exit_code", "timeout"}, judged)


class Heaptrack(Case):
    def setUp(self):
        super().setUp()
        harness.need_program("heaptrack", "heaptrack_print")
        self.use("heaptrack")

    def test_names_a_leak_and_a_needless_allocation(self):
        self.reply("collect", "--", allocator(), 20000)
        for metric, function, value in [("leaked_bytes", "forget_buffers()", 1000000),
                                        ("allocations", "copy_in_loop(int)", 20000),
                                        ("allocated_bytes", "copy_in_loop(int)", 20000000),
                                        ("peak_bytes", "hold_table()", 5000000)]:
            self.assertEqual((self.top(metric)["function"], self.top(metric)["value"]), (function, value))
        line = self.reply("hotspots", "last", "--group-by", "line")["rows"][0]["line"]
        source = (harness.SOURCE / "tests/recipes/allocator.cpp").read_text().splitlines()
        self.assertIn("scratch(1000)", source[line - 1])

    def test_totals_are_heaptrack_s_own(self):
        for program in (allocator(), 20000), (sys.executable, "-c", "import json, decimal"):
            stored = self.reply("collect", "--", *program)
            raw = next((self.results / stored["result_id"]).glob("heaptrack.*"))
            report = subprocess.check_output(["heaptrack_print", raw], text=True, errors="replace")
            self.assertEqual(self.total("allocations"), int(re.search(r"^calls to .*: (\d+)", report, re.M)[1]))
            for metric, words in ("peak_bytes", "peak heap memory consumption"), ("leaked_bytes", "total memory leaked"):
                number, unit = re.search(rf"^{words}: ([\d.]+)(.)", report, re.M).groups()
                self.assertAlmostEqual(self.total(metric) / SI[unit], float(number), delta=0.0051)

    def test_compare_fails_a_candidate_that_allocates_twice_as_much(self):
        for label, rounds in ("old", 10000), ("same", 10000), ("new", 26100):
            self.reply("collect", "--label", label, "--", allocator(), rounds)
        self.reply("compare", "old", "same", "--fail-on-inconclusive")
        done = self.profmux("compare", "old", "new", "--fail-on-regression")
        self.assertEqual(done.returncode, 3, done.stderr)
        self.assertRegex(done.stdout, r"regression.*copy_in_loop")

    def test_ab(self):
        reply = self.reply("ab", "--baseline", f"{allocator()} 26100", "--candidate", f"{allocator()} 10000")
        self.assertEqual(reply["verdict"]["outcome"], "improvement", reply)

    def test_a_program_that_it_cannot_see_into(self):
        for program in [allocator("-static"), 1], ["sh", "-c", "exec true"]:
            self.assertIn("static", self.error("backend_failed", "collect", "--", *program)["hint"])

    def test_check_and_selftest(self):
        self.assertRegex(self.reply("check")["version"], r"^\d+\.\d+")
        self.assert_passes_selftest()


class PySpy(Case):
    def setUp(self):
        super().setUp()
        self.use("py-spy", f"[backend.py-spy]\nbinary = {harness.tool('py-spy', 'bin/py-spy')}\n")
        self.python = harness.tool("python3.12", "bin/python3")

    def test_a_launched_script(self):
        scene = [python_case.SCENES, python_case.extension(), 1, "lines"]
        reply = self.reply("profile", "--", "sh", "-c", '"$@"; exit 9', "sh", self.python, *scene, status=4)
        self.assertEqual((reply["metric"], reply["unit"], reply["app_exit_code"]), ("active_time", "seconds", 9))
        row = self.reply("hotspots", "last", "--group-by", "line")["rows"][0]
        self.assertIn("the costly line", python_case.SCENES.read_text().splitlines()[row["line"] - 1])
        self.assertEqual(self.reply("callers", "last", "lines")["paths"][0]["functions"], ["<module>", "lines"])

    def test_a_script_that_goes_on_without_python(self):
        scene = [python_case.SCENES, python_case.extension(), 1, "spin"]
        reply = self.reply("profile", "--", "sh", "-c", '"$@"; sleep 4; touch finished', "sh", self.python, *scene)
        self.assertTrue((self.dir / "finished").exists())
        self.assertIn("before the program did", " ".join(reply["warnings"]))

    def test_an_attached_one(self):
        with subprocess.Popen([self.python, python_case.SCENES, python_case.extension(), "1", "serve"],
                              stdout=subprocess.PIPE) as server:
            try:
                server.stdout.readline()
                self.reply("collect", "--pid", server.pid, "--duration-sec", 1)
                self.assertIsNone(server.poll())
            finally:
                server.kill()
        self.assertEqual(self.reply("callers", "last", "spin")["paths"][0]["functions"], ["<module>", "serve", "spin"])

    def test_a_program_that_is_not_python(self):
        self.assertIn("No python processes", self.error("backend_failed", "collect", "--", "true")["message"])

    def test_check_and_selftest(self):
        self.assertRegex(self.reply("check")["version"], r"^\d+\.\d+")
        self.assert_passes_selftest()


class Manual(Case):
    def use_from_manual(self, backend):
        self.use(backend, re.search(rf"^\[backend\.{backend}\].*?\n(?=\n|```)", MANUAL, re.M | re.S)[0])

    def test_v8(self):
        self.use_from_manual("v8")
        script = self.write("app.js", "function work() { let s = 0; for (let i = 0; i < 1e8; i++) s += i % 7; }\nwork();")
        rows = self.reply("profile", "--top-n", 100, "--", harness.tool("node22", "bin/node"), script)["rows"]
        self.assertIn(("work", "app.js"), [(row["function"], row["module"]) for row in rows])

    def test_faults(self):
        harness.need_program("perf")
        if subprocess.run(["perf", "stat", "-e", "page-faults", "true"], capture_output=True).returncode:
            self.skipTest("perf events are not allowed here")
        self.use_from_manual("faults")
        reply = self.reply("profile", "--", allocator(), 1)
        self.assertEqual(reply["metric"], "faults")
        self.assertIn("ld-linux", " ".join(row["module"] for row in reply["rows"]))

        with subprocess.Popen([sys.executable, "-c", "import mmap\nwhile True: mmap.mmap(-1, 4096)[0] = 1; sum(range(50000))"]) as busy:
            try:
                self.assertGreater(self.reply("profile", "--pid", busy.pid, "--duration-sec", 3)["total_value"], 0)
            finally:
                busy.kill()


harness.main()
