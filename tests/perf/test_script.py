"""Reading the output of `perf script`, which needs no perf."""

from pathlib import Path

import harness

FIXTURE = Path(__file__).with_name("fixtures") / "script.txt"


class Script(harness.Case):
    def setUp(self):
        harness.need_plugin("perf")
        super().setUp()

    def rows(self, *words):
        return self.reply("hotspots", "last", *words)["rows"]

    def test_names_with_blanks_digits_and_parentheses(self):
        reply = self.reply("import", FIXTURE)
        self.assertEqual(reply["elapsed_sec"], 1.5)
        self.assertIn("lost 12 records", reply["warnings"][0])
        rows = {row["function"]: row for row in self.rows("--sort", "inclusive")}
        self.assertEqual({name: row["inclusive_percent"] for name, row in rows.items()},
                         {"main": 100, "solve<int (*)(int), 3>": 75, "inner": 75, "[kernel]": 25,
                          "[libc.so.6]": 25})
        self.assertEqual(rows["inner"]["module_path"], "/opt/my app (v2)/app")
        self.assertEqual(rows["[kernel]"]["value"], 0.001)
        self.assertIn("pool 1 2", self.rows("--group-by", "thread")[1]["thread"])
        self.assertEqual([(row["function"], row["value"]) for row in self.rows("--metric", "page-faults")
                          if row["value"]], [("main", 40)])

    def test_two_forms_of_one_event_stay_apart(self):
        self.reply("import", self.write("two", "a 1/1 5 cycles:u: 10 f (/a)\na 1/1 7 cycles:k: 10 f (/a)\n"))
        row = self.rows()[0]
        self.assertEqual((row["metric"], row["value"], row["extra"]), ("cycles", 5, {"cycles:k": 7}))

    def test_an_event_keeps_its_modifiers_beside_the_plain_one(self):
        self.reply("import", self.write("two", "a 1/1 5 cycles:u: 10 f (/a)\na 1/1 7 cycles: 10 f (/a)\n"))
        row = self.rows()[0]
        self.assertEqual((row["metric"], row["value"], row["extra"]), ("cycles:u", 5, {"cycles": 7}))

    def test_lines_without_a_period(self):
        header = "# event : name = cpu-clock, , { sample_period, sample_freq } = 200, freq = 1\n"
        for head in ("pool 7 100/100 10.000000: cpu-clock: ", "pool 7 100 cpu-clock: ", "pool 7 100 10.5: "):
            for preamble, expected in ((header, ("seconds", 0.015)), ("", ("count", 3))):
                with self.subTest(head=head, preamble=preamble):
                    text = preamble + f"{head}\n\t1140 grind (/a)\n\t1200 main (/a)\n\n" * 3
                    reply = self.reply("hotspots", self.write("script", text))
                    self.assertEqual((reply["unit"], round(reply["total_value"], 9)), expected)

    def test_a_name_that_is_cut_inside_a_character_changes_no_other(self):
        line = " 1/1 5 cycles: 10 größe (/a)\n".encode()
        self.reply("import", self.write("cut", b"a" + line + b"gr\xc3" + line))
        self.assertEqual([(row["function"], row["value"]) for row in self.rows()], [("größe", 10)])

    def test_time_and_utf_16(self):
        text = "".join(f"a 1/1 {50 + second}.000000: 5 cycles: 10 f{second} (/a)\n" for second in range(3))
        self.reply("import", self.write("timed", text.encode("utf-16")))
        self.assertEqual([row["function"] for row in self.rows("--from-sec", 0.5, "--to-sec", 1.5)], ["f1"])

    def test_a_stack_past_the_limit_is_marked(self):
        self.reply("import", self.write("deep", "a 1/1 5 cycles:\n" + "\t10 f (/a)\n" * 1100 + "\n"))
        self.assertEqual({row["function"] for row in self.rows("--sort", "inclusive")},
                         {"f", "[truncated]"})

    def test_damage_is_named(self):
        text = FIXTURE.read_text()
        for content, cause in ((text + "something else\n", "line 17"),
                               (text + f"\na 1/1 5 cycles:\n\t10 f (/{'a' * 5000})\n", "line 19"),
                               (text[:text.index("pool 1 2") + 14], "cut short")):
            self.assertIn(cause, self.error("bad_input", "import", self.write("bad", content))["message"])

    def test_samples_with_neither_time_nor_event(self):
        flat = "".join(f"{'demo':>16} 77  {0x55d0c0a01000:16x} {name} (/opt/demo)\n" for name in ("grind", "grind", "tidy"))
        stacks = "".join(f"\n\t{0x1000:16x} {name}\n\t{0x2000:16x} main\n\n" for name in ("grind", "grind", "tidy"))
        for text in (flat, stacks):
            rows = self.reply("hotspots", self.write("bare.txt", text))["rows"]
            self.assertEqual([(row["function"], row["value"]) for row in rows], [("grind", 2), ("tidy", 1)])
        self.error("bad_input", "import", self.write("table.txt", f"apples {1200:16} kg\npears  {80:16} kg\n"))


harness.main()
