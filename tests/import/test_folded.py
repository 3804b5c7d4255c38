"""Folded stacks, as they are read."""

import gzip
import os

import harness
import import_case

SMALL = (harness.SOURCE / "tests/import/fixtures/small.folded").read_text()
SMALL_VALUES = {"exp": 45, "read_token": 30, "parse": 10, "step": 10, "vfs_write": 5}


class Import(import_case.Case):
    def test_values_counts_and_modules(self):
        reply = self.reply("hotspots", self.store(SMALL))
        self.assertEqual((reply["metric"], reply["total_value"]), ("samples", 100))
        rows = {row["function"]: row for row in reply["rows"]}
        self.assertEqual({name: row["samples"] for name, row in rows.items()}, SMALL_VALUES)
        self.assertEqual((rows["exp"]["module"], rows["vfs_write"]["module"]),
                         ("libm.so.6", "[kernel]"))
        self.assertEqual(rows["parse"]["inclusive_percent"], 40)

    def test_however_it_was_saved(self):
        for content in [gzip.compress(SMALL.encode()), SMALL.encode("utf-16"), SMALL.rstrip(),
                        SMALL.encode("utf-8-sig"), SMALL.replace("\n", " \r\n\r\n"),
                        SMALL.replace("\n", "\r"), SMALL.replace(" 45", "\t4.5e1")]:
            with self.subTest(content=content[:20]):
                self.assertEqual(self.values(self.store(content)), SMALL_VALUES)

    def test_names_of_other_tools(self):
        name = self.store("<module> (a.py:1);work (a.py:7) 3\nwork (a.py:8) 2\n 4\n"
                          "List`1.Add 1\n`anonymous namespace'::f 1\nf(int, char) const 1\n")
        self.assertEqual(self.values(name), {"work": 5, "List`1.Add": 1, "f(int, char) const": 1,
                                             "`anonymous namespace'::f": 1})
        reply = self.reply("hotspots", name)
        self.assertEqual((reply["total_value"], reply["rows"][0]["line"]), (12, 7))

    def test_one_line_longer_than_what_is_recognised(self):
        name = self.store(";".join(f"level{depth}" for depth in range(100_000)) + " 3\n")
        self.assertEqual(self.values(name), {"level99999": 3})

    def test_a_bad_line_is_named(self):
        for line in ("main;solve", "main;solve -3", "main;solve 1,5", "main;solve 1e300"):
            error = self.error("bad_input", "import", self.write("bad", f"{SMALL}{line}\n"))
            self.assertIn("line 7", error["message"])

    def test_cut_gzip(self):
        error = self.error("bad_input", "import", self.write("cut", gzip.compress(SMALL.encode())[:-6]))
        self.assertIn("cut short", error["message"])

    def test_a_gzip_bomb_is_refused_and_its_content_is_not(self):
        content = b"main;solve" + b" " * 4000 + b"1\n"
        error = self.error("bad_input", "import", self.write("bomb", gzip.compress(content * 8000)))
        self.assertIn("200 times its size", error["message"])
        self.assertEqual(self.values(self.store(content * 8000)), {"solve": 8000})

    def test_a_file_past_the_size_limit(self):
        path = self.write("huge", SMALL * 2000)
        os.truncate(path, 2**30 + 1)
        self.assertIn("1024 MiB", self.error("bad_input", "import", path)["message"])

    def test_a_flood_of_warnings_is_cut(self):
        flood = "".join(f"# warning: {n} {'x' * 3000}\n" for n in range(300))
        warnings = self.reply("import", self.write("flood", SMALL + flood))["warnings"]
        self.assertEqual((len(warnings), len(warnings[0])), (101, 2000))
        self.assertIn("further warnings", warnings[-1])

    def test_differential_file_is_not_misread_silently(self):
        reply = self.reply("import", self.write("diff", "a;b 1 2\na;c 3 4\n"))
        self.assertIn("two numbers", reply["warnings"][0])


harness.main()
