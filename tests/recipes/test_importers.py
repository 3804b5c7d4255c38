"""Files that heaptrack 1.4.0 wrote of `allocator 20`, and py-spy 0.4.2 of tests/python/timed.py."""

import gzip

import harness

HEAPTRACK = (harness.SOURCE / "tests/recipes/fixtures/heaptrack.txt").read_text()
PY_SPY = (harness.SOURCE / "tests/recipes/fixtures/py-spy.txt").read_text()


class Case(harness.Case):
    def setUp(self):
        harness.need_plugin("recipes")
        super().setUp()

    def load(self, content, name="recording"):
        return self.reply("import", self.write(name, content))

    def values(self, *words):
        rows = self.reply("hotspots", "last", "--top-n", 100, *words)["rows"]
        return {row["function"]: row["value"] for row in rows if row["value"]}


class Heaptrack(Case):
    def test_each_metric_names_its_function(self):
        for content, name in ((HEAPTRACK, "plain"), (HEAPTRACK.replace("\n", "\r\n"), "crlf"),
                              (gzip.compress(HEAPTRACK.encode()), "heaptrack.allocator.7.gz")):
            with self.subTest(name):
                self.assertEqual(self.load(content, name).get("warnings") or [], [])
                self.assertEqual(self.values()["copy_in_loop(int)"], 20 * 1000)
                self.assertEqual(sum(self.values("--metric", "allocations").values()), 123)
                self.assertEqual(self.values("--metric", "leaked_bytes")["forget_buffers()"], 100 * 10000)
                peak = self.values("--metric", "peak_bytes")
                self.assertEqual(peak["hold_table()"], 5000000)
                self.assertNotIn("copy_in_loop(int)", peak)

    def test_the_program_s_own_suppressions(self):
        self.load(HEAPTRACK.replace("\nI ", "\nS leak:^forget_buf\nI ", 1))
        self.assertNotIn("forget_buffers()", self.values("--metric", "leaked_bytes"))

    def test_a_file_that_is_cut_short(self):
        self.assertIn("cut short", " ".join(self.load(HEAPTRACK[:HEAPTRACK.rindex("\n+") + 1])["warnings"]))

    def test_a_program_that_ended_without_exit(self):
        self.assertIn("without exit()", " ".join(self.load(HEAPTRACK.replace("c 15\nR 427\n", ""))["warnings"]))

    def test_damage_is_named_by_its_line(self):
        number = HEAPTRACK.count("\n") + 1
        for line in "+ ffff", "a 10 ffff", "t ffff 0", "c x", "- 2":
            with self.subTest(line):
                error = self.error("bad_input", "import", self.write("damaged", HEAPTRACK + line + "\n"))
                self.assertIn(f"line {number}:", error["message"])


class PySpy(Case):
    def test_functions_lines_and_processes(self):
        self.load(PY_SPY)
        self.assertEqual(self.values(), {"arithmetic": 30, "fill": 21, "main": 16, "fibonacci": 11, "squares": 11,
                                         "consume": 2})
        top = self.reply("hotspots", "last", "--group-by", "line")["rows"][0]
        self.assertEqual((top["file"], top["line"], top["value"]), ("/home/user/project/timed.py", 14, 26))
        self.assertEqual(self.reply("callers", "last", "fill")["paths"][0]["functions"], ["<module>", "main", "fill"])

    def test_a_command_line_of_several_lines(self):
        self.load('process 7:"python3 -c import a\nb("x";1) 2";<module> (<string>:2);b (/a (copy)/a.py:4) 5\n')
        self.assertEqual(self.values(), {"b": 5})

    def test_a_stack_without_its_count(self):
        self.error("bad_input", "import", self.write("cut", PY_SPY + 'process 7:"python3";<module> (a.py:2'))


harness.main()
