"""Importing the Callgrind format.

The fixtures are what valgrind 3.19 wrote for a program without libc: _start calls fib(6) and leaf(500),
and each fib calls leaf(2). The expected values are callgrind_annotate's and cg_annotate's.
"""

import callgrind_case
import harness

FIXTURES = harness.SOURCE / "tests/callgrind/fixtures"
TINY = (FIXTURES / "callgrind.out.tiny").read_text()
START = "(below main)"
INSTRUCTIONS = {"leaf": 3508, "fib": 322, START: 5}


def part(body, total, pid=1, thread=1, blocks=(0, 9), trigger="Program termination"):
    return (f"# callgrind format\ncreator: callgrind-3.19.0\npid: {pid}\ncmd: ./app\nthread: {thread}\n"
            f"desc: Timerange: Basic block {blocks[0]} - {blocks[1]}\ndesc: Trigger: {trigger}\n"
            f"events: Ir\n{body}\ntotals: {total}\n")


class Import(callgrind_case.Case):
    def load(self, content):
        return self.reply("import", self.write("counts", content))

    def load_folder(self, *parts):
        for number, text in enumerate(parts, 1):
            self.write(f"run/callgrind.out.{number}", text)
        self.write("run/callgrind.out.77", "")
        return self.reply("import", self.dir / "run")

    def test_counts_by_function_and_line(self):
        reply = self.load(TINY)
        self.assertEqual((reply["backend"], reply["target"], reply["elapsed_sec"], reply["warnings"]),
                         ("callgrind", "./tiny", None, []))
        self.assertEqual(self.values(), INSTRUCTIONS)
        self.assertEqual(self.values("--metric", "calls"), {"leaf": 26, "fib": 25})
        lines = self.values("--group-by", "line", "--metric", "L1-dcache-stores", "--filter", "leaf", key="line")
        self.assertEqual(lines, {6: 550})

    def test_recursion_counts_once(self):
        self.load(TINY)
        self.assertEqual(self.inclusive(), {START: 3835, "leaf": 3508, "fib": 822})
        self.assertEqual([(row["function"], round(row["inclusive_percent"])) for row in self.rows("--sort", "inclusive")],
                         [(START, 100), ("leaf", 91), ("fib", 21)])
        self.assertEqual(self.neighbours("leaf", "callers"), {START: (1, 3008), "fib": (25, 500)})

    def test_focus_gives_no_inclusive_share_of_callees_that_it_left_out(self):
        self.load(TINY)
        self.assertEqual([(row["function"], row.get("inclusive_percent")) for row in self.rows("--focus", "fib")], [("fib", None)])

    def test_no_stack_is_made_up(self):
        self.load(TINY)
        self.assertEqual(self.reply("callers", "last", "leaf")["paths"], [])
        self.reply("export", "last", "--format", "folded", "--output", "flat.txt")
        lines = [line for line in (self.dir / "flat.txt").read_text().splitlines() if not line.startswith("#")]
        self.assertEqual(sorted(lines), sorted(f"{name} {value}" for name, value in INSTRUCTIONS.items()))

    def test_misses_have_natives_names_and_are_said_to_be_simulated(self):
        self.load(TINY)
        reply = self.reply("hotspots", "last", "--metric", "l1d_miss_pct")
        self.assertAlmostEqual(reply["total_value"], 100 * 502 / 677, places=2)
        self.assertIn("Cache misses are simulated", " ".join(reply["notes"]))
        self.assertEqual(self.reply("hotspots", "last", "--metric", "branches")["total_value"], 601)

    def test_comparisons_and_exports_say_so_too(self):
        result = self.load(TINY)["result_id"]
        self.assertIn("simulated", " ".join(self.reply("compare", result, result, "--metric", "cache-misses")["notes"]))
        for name in "a.svg", "a.csv", "a.html", "a.md":
            reply = self.reply("export", result, "--metric", "cache-misses", "--output", name)
            self.assertIn("simulated", " ".join(reply["notes"]))
            self.assertIn("Cache misses are simulated", (self.dir / name).read_text())

    def test_cachegrind(self):
        self.reply("import", FIXTURES / "cachegrind.out.tiny")
        self.assertEqual(self.values(), {**INSTRUCTIONS, START: 8})

    def test_saved_by_an_editor(self):
        for content in TINY.replace("\n", "\r\n"), "\ufeff" + TINY, TINY.encode("utf-16"), TINY.rstrip():
            self.load(content)
            self.assertEqual(self.values(), INSTRUCTIONS)

    def test_another_profilers_events_keep_their_names(self):
        self.load("version: 1\ncreator: other 3\nevents: Time_(10ns) Memory\n\nfl=(1) a.php\nfn=(1) work\n3 70 -8\n\n"
                  "fn=(2) {main}\nsummary: 100 8\n1 30 16\ncfl=(1)\ncfn=(1)\ncalls=2 0 0\n9 70 -8\n")
        self.assertEqual(self.values("--metric", "Time_(10ns)"), {"work": 70, "{main}": 30})
        self.assertEqual(self.inclusive("Memory"), {"work": -8, "{main}": 8})

    def test_names(self):
        self.load(part("ob=/lib/libc.so.6\nfn=memcpy@@GLIBC_2.14\n1 1\nfn=0x0000000000012af0\n1 20\n"
                       "fn=(below main)\n1 3\nob=???\nfn=0x0000000004838000\n1 4", 28))
        self.assertEqual(self.values(), {"memcpy": 1, "[sub_12af0]": 20, "(below main)": 3, "[unknown]": 4})

    def test_the_parts_of_one_file_add_up(self):
        self.load(part("fn=(1) work\n1 5", 5) + "part: 2\nthread: 2\nevents: Ir\nfn=(1)\n1 7\ntotals: 7\n")
        self.assertEqual(self.values(), {"work": 12})
        self.assertEqual(self.values("--group-by", "thread", key="thread"), {"thread 1 of 1": 5, "thread 2 of 1": 7})

    def test_a_childs_copy_of_another_threads_counts_is_left_out(self):
        reply = self.load_folder(part("fn=main\n1 5", 5, trigger="--dump-before=fork"),
                                 part("fn=child\n1 3", 3, pid=2, blocks=(9, 12)),
                                 part("fn=worker\n1 40", 40, pid=2, thread=2, blocks=(9, 12)),
                                 part("fn=worker\n1 50", 50, thread=2, blocks=(9, 20)))
        self.assertEqual((self.values(), reply["warnings"]), ({"main": 5, "child": 3, "worker": 50}, []))

    def test_a_fork_without_a_dump_is_warned_of(self):
        reply = self.load_folder(part("fn=main\n1 5", 5), part("fn=main\n1 6", 6, pid=2))
        self.assertIn("If one is a fork of another", " ".join(reply["warnings"]))

    def test_a_folder_of_different_runs(self):
        self.write("run/callgrind.out.1", TINY)
        self.write("run/callgrind.out.2", part("fn=main\n1 5", 5))
        self.assertIn("other events", self.error("bad_input", "import", self.dir / "run")["message"])

    def test_damage_is_refused_with_its_cause(self):
        for content, cause in [
            (TINY[:TINY.rindex("fn=")], "cut short"),
            (TINY[:TINY.index("\n", TINY.index("calls="))], "cut short"),
            (TINY[:TINY.index("events:")], "cut short"),
            (part("fn=main\n1 5", 6), "add up to 5"),
            (part("fn=(4)\n1 5", 5), "which name (4)"),
            (part("fn=main\n1 5 6", 5), "line 10: this is not a position"),
            (part("fn=main\n1 5.5", 5), "whole numbers"),
            (part("fn=main\n1 99999999999999999999", 5), "whole numbers"),
            (part("fn=main\ncalls=1 2\n1 5", 0), "cfn="),
            ("# callgrind format\nfn=main\n1 5\n", "events:"),
            ("# callgrind format\npositions: column\nevents: Ir\n", "positions"),
            ("# callgrind format\nevents: " + "E " * 65, "more than 64 events"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.error("bad_input", "import", self.write("counts", content))["message"])


harness.main()
