"""The callgrind backend against the real valgrind."""

import collections
import platform
import re
import subprocess
from pathlib import Path

import callgrind_case
import harness

ELEMENTS = 1024 * 1024  # of the matrix in counted.c


def counted():
    return harness.compiled("callgrind/counted.c", "-O1", "-pthread")


class Counting(callgrind_case.Case):
    def setUp(self):
        harness.need_program("valgrind")
        super().setUp()

    def count(self, *words, flags=()):
        return self.reply("collect", "--backend", "callgrind", *flags, "--", counted(), *words)

    def test_instructions_equal_callgrind_annotates(self):
        harness.need_program("callgrind_annotate")
        [file] = (Path(self.count("calls")["result_dir"]) / "callgrind").iterdir()
        text = subprocess.run(["callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no", file],
                              check=True, capture_output=True, text=True).stdout
        theirs = collections.Counter()
        for count, name in re.findall(r"^ *([\d,]+)  [^:\n]+:(.*?)(?: \[.*\])?$", text, re.MULTILINE):
            theirs[re.sub(r"(@.*|'\d+)$", "", name)] += int(count.replace(",", ""))
        ours = self.values()
        self.assertEqual(sum(ours.values()), sum(theirs.values()))
        named = {name: value for name, value in theirs.items() if not name.startswith("0x")}
        self.assertIn("ping", named)
        self.assertEqual({name: value for name, value in ours.items() if not name.startswith("[")}, named)

    def test_calls_and_inclusive_costs_under_recursion(self):
        self.count("calls")
        calls, own, inclusive = self.values("--metric", "calls"), self.values(), self.inclusive()
        self.assertEqual([calls[name] for name in ("ping", "pong", "countdown", "step")], [51, 50, 31, 132])
        step = own["step"] / 132
        self.assertEqual(inclusive["ping"], own["ping"] + own["pong"] + 101 * step)
        self.assertEqual(inclusive["countdown"], own["countdown"] + 31 * step)
        self.assertEqual(self.neighbours("step", "callers"),
                         {"ping": (51, 51 * step), "pong": (50, 50 * step), "countdown": (31, 31 * step)})
        instructions = self.reply("annotate", "last", "step")["instructions"]
        self.assertEqual([line["value"] for line in instructions], [132] * int(step))

    def test_no_time_or_memory_of_valgrinds_is_reported(self):
        self.assertIsNone(self.count("calls")["elapsed_sec"])
        summary = self.reply("summary", "last")
        for fact in "elapsed_sec", "cpu_time_sec", "user_time_sec", "max_rss_bytes":
            self.assertIsNone(summary.get(fact), fact)
        self.assertIn("not times", " ".join(summary["notes"]))

    def test_rows_and_columns_miss_as_the_caches_geometry_predicts(self):
        self.count("matrix", flags=["--config", "data_access"])
        reply = self.reply("hotspots", "last", "--metric", "L1-dcache-load-misses")
        self.assertIn("simulated", " ".join(reply["notes"]))
        misses = {row["function"]: row["value"] for row in reply["rows"]}
        line_bytes = int(self.reply("summary", "last")["platform_info"]["simulated_l1d"].split(", ")[1].split()[0])
        # A row is 8 KiB, so a column's elements share one set. The return address may miss too.
        self.assertAlmostEqual(misses["by_rows"], ELEMENTS * 8 / line_bytes, delta=1)
        self.assertAlmostEqual(misses["by_columns"], ELEMENTS, delta=1)
        self.assertAlmostEqual(self.values("--metric", "l1d_miss_pct")["by_columns"], 100, places=2)

    def test_branch_misses(self):
        self.count("branches", flags=["--config", "assess"])
        misses = self.values("--metric", "branch-misses")
        self.assertLess(misses["steady"], 100)
        self.assertAlmostEqual(misses["erratic"], 50000, delta=2000)

    def test_threads_forks_and_execs_are_each_counted_once(self):
        reply = self.count("family")
        self.assertEqual((reply["app_exit_code"], reply["warnings"]), (0, []))
        self.assertEqual(self.values("--metric", "calls")["step"], 100000)
        for grouping, expected in ("process", [10000, 10000, 30000, 50000]), ("thread", [10000, 10000, 20000, 30000, 30000]):
            rows = self.rows("--metric", "calls", "--group-by", grouping, "--focus", "step")
            self.assertEqual(sorted(row["value"] for row in rows), expected)
        self.reply("import", Path(reply["result_dir"]) / "callgrind")
        self.assertEqual(self.values("--metric", "calls")["step"], 100000)

    def test_what_is_counted_twice_is_warned_of_and_can_be_mended(self):
        self.assertIn("by_thread=false", " ".join(self.count("busy-child")["warnings"]))
        self.assertEqual(self.count("busy-child", flags=["--backend-options", "by_thread=false"])["warnings"], [])
        self.assertEqual(self.values("--metric", "calls")["step"], 30000)

    def test_a_path_with_spaces_and_valgrinds_own_marks(self):
        program = self.write("my programs/a %p b", Path(counted()).read_bytes(), 0o755)
        self.reply("collect", "--backend", "callgrind", "--", program, "calls")
        [process] = self.values("--group-by", "process", key="process")
        self.assertRegex(process, r"^a %p b")
        self.assertEqual(self.values("--metric", "calls")["step"], 132)

    def test_a_killed_child_is_warned_of(self):
        self.assertIn("Counts are missing", " ".join(self.count("killed-child")["warnings"]))

    def test_one_function_alone(self):
        self.count("slower", 0, flags=["--tool-args=--toggle-collect=medium"])
        self.assertEqual(list(self.values()), ["medium"])

    def test_an_instruction_that_valgrind_cannot_run(self):
        if platform.machine() not in ("x86_64", "aarch64"):
            self.skipTest("the program knows no such instruction here")
        error = self.error("backend_failed", "collect", "--backend", "callgrind", "--", counted(), "avx512")
        self.assertIn("newer_instruction", error["message"])
        self.assertIn("-mno-avx512f", error["hint"])

    def test_what_it_cannot_do_is_refused(self):
        for words in (["--system-wide", "--duration-sec", 1], ["--start-delay-sec", 1, "--", "true"],
                      ["--event", "cycles", "--", "true"], ["--config", "wall", "--", "true"],
                      ["--tool-args=--log-file=x", "--", "true"]):
            with self.subTest(words):
                self.error("invalid_argument", "collect", "--backend", "callgrind", *words)
        error = self.error("backend_failed", "collect", "--backend", "callgrind", "--tool-args=--no-such", "--", "true")
        self.assertIn("valgrind counted nothing", error["message"])
        self.configure("[backend.callgrind]\nbinary = /no/valgrind\n")
        self.error("unavailable", "collect", "--backend", "callgrind", "--", "true")

    def test_selftest(self):
        reply = self.reply("selftest", "--backend", "callgrind")
        self.assertTrue(reply["passed"], reply)
        self.assertIn("shares", [check["name"] for check in reply["checks"] if not check["skipped"]])

    def test_ab_names_a_slow_down_of_one_percent(self):
        def verdict(percent, status):
            return self.reply("ab", "--backend", "callgrind", "--threshold-pct", 0.5, "--fail-on-regression",
                              "--baseline", f"{counted()} slower 0", "--candidate", f"{counted()} slower {percent}",
                              status=status)["verdict"]

        self.assertEqual(verdict(0, 0)["outcome"], "unchanged")
        slower = verdict(1, 3)
        self.assertEqual((slower["outcome"], slower["function"]), ("regression", "medium"))


harness.main()
