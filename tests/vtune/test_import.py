"""Importing VTune's reports, from fixtures with made-up numbers."""

import csv
import io
from pathlib import Path

import harness

FIXTURES = Path(__file__).with_name("fixtures")
HOTSPOTS = (FIXTURES / "hotspots.csv").read_text()
TIMES = {"solve<int, 3>": 1646.0, "größe": 2.25, "[libc.so.6]": 0.75}


def rewritten(text, change=lambda cell: cell, **dialect):
    out = io.StringIO()
    rows = [[change(cell) for cell in row] for row in csv.reader(io.StringIO(text))]
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def german(cell):
    try:
        return f"{float(cell):,.3f}".translate(str.maketrans(",.", ".,"))
    except ValueError:
        return cell


class ImportCase(harness.Case):
    def setUp(self):
        harness.need_plugin("vtune")
        super().setUp()

    def hotspots(self, content, *words):
        path = content if isinstance(content, Path) else self.write("report", content)
        self.imported = self.reply("import", path)
        reply = self.reply("hotspots", "last", *words)
        self.rows = {row.get("function"): row for row in reply["rows"]}
        self.notes = "\n".join(reply["notes"])
        return reply

    def values(self, content, *words):
        self.hotspots(content, *words)
        return {name: row["value"] for name, row in self.rows.items() if row["value"]}

    def refusal(self, content):
        message = self.error("bad_input", "import", self.write("report", content))["message"]
        self.assertEqual(self.reply("list")["results"], [])
        return message


class Tables(ImportCase):
    def test_rows_of_one_function_merge_and_ratios_are_weighted(self):
        self.assertEqual(self.values(HOTSPOTS), TIMES)
        self.assertEqual(self.rows["solve<int, 3>"]["extra"],
                         {"CPU Time:Spin Time": 0, "Instructions Retired": 4e9, "CPI Rate": 1.5,
                          "Memory Bound(%)": 20})
        self.assertNotIn("Memory Bound(%)", self.rows["größe"]["extra"])
        self.assertEqual(self.rows["größe"]["file"], "size.cpp")

    def test_any_delimiter(self):
        for delimiter in ("\t", ";", ":", "|", "#", "::", " | "):
            with self.subTest(delimiter):
                text = rewritten(HOTSPOTS, delimiter=delimiter[0] if delimiter == ":" else "\x01")
                self.assertEqual(self.values(text.replace("\x01", delimiter)), TIMES)

    def test_what_spreadsheets_and_editors_save(self):
        for name, content in {
            "BOM": HOTSPOTS.encode("utf-8-sig"),
            "UTF-16": rewritten(HOTSPOTS, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
            "Windows-1252": HOTSPOTS.encode("cp1252"),
            "decimal commas": "sep=;\n" + rewritten(HOTSPOTS, german, delimiter=";"),
            "quoted decimal commas": rewritten(HOTSPOTS, german),
            "padding": "My run,,\n,,\n" + HOTSPOTS.replace("\n", ",,\n,,,\n"),
            "header again": HOTSPOTS.replace("größe,", HOTSPOTS.split("\n")[0] + "\ngröße,"),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.values(content), TIMES)

    def test_a_row_of_totals_is_not_a_function(self):
        self.assertEqual(self.values(HOTSPOTS + "Total,1649,0.125,5000002000,,,,,,\n"), TIMES)
        self.assertIn("row of totals", self.notes)

    def test_cells_without_a_number_get_a_note(self):
        self.hotspots(HOTSPOTS.replace("2.250000", "n/a").replace(",10.0,", ",high,"))
        self.assertEqual(self.rows["solve<int, 3>"]["extra"]["Memory Bound(%)"], 50)
        for metric in ("cpu_time", "Memory Bound(%)"):
            self.assertIn(f"{metric} has no number in 1 of 4 rows", self.notes)

    def test_an_event_is_not_taken_for_an_address(self):
        self.assertEqual(self.values("Function,Hardware Event Count:LD.ADDRESS_ALIAS,Start Address\n"
                                     "f,7,0\n"), {"f": 7})
        self.assertEqual(self.rows["f"]["extra"], {})

    def test_hardware_events(self):
        self.assertEqual(self.hotspots(FIXTURES / "hw-events.csv")["metric"],
                         "CPU_CLK_UNHALTED.THREAD")
        self.assertEqual(self.rows["scan<a, b>"]["extra"],
                         {"INST_RETIRED.ANY": 2**53 - 1, "OCR:request=ANY:cmask=2": 3})
        rows = self.reply("hotspots", "last", "--group-by", "thread")["rows"]
        self.assertIn("pool", rows[0]["thread"])

    def test_a_tree_becomes_stacks(self):
        self.assertEqual(self.values(FIXTURES / "top-down.csv"),
                         {"hash": 6, "walk<int, int>": 3, "main": 1})
        self.assertEqual(self.rows["walk<int, int>"]["inclusive_percent"], 70)
        callers = self.reply("callers", "last", "hash")["callers"]
        self.assertEqual({row["function"]: row["value"] for row in callers},
                         {"walk<int, int>": 4, "main": 2})
        self.assertEqual(self.imported["warnings"], [])

    def test_a_tree_that_lacks_rows_keeps_its_total(self):
        reply = self.hotspots("Function Stack,CPU Time:Total,CPU Time:Self\nTotal,100,0\n"
                              " a,50,5\n b,20,2\n")
        self.assertEqual((reply["total_value"], self.rows["a"]["percent"]), (10, 50))
        self.assertIn("only 70.0%", self.imported["warnings"][0])

    def test_fixed_width_text(self):
        self.assertEqual(self.values(FIXTURES / "hotspots.txt"), {"operator new": 12.5, "größe": 0.25})
        self.assertEqual(self.rows["operator new"]["extra"],
                         {"Instructions Retired": 4038700000, "Memory Bound": 53.1})
        self.assertEqual(self.rows["größe"]["extra"]["Instructions Retired"], 1000)
        self.assertEqual(self.rows["operator new"]["file"], "new op.cpp")

    def test_counts_in_thousands_and_millions(self):
        names = ("Function", "Hardware Event Count:INST_RETIRED.ANY (K)", "Hardware Event Count:L3_MISS:Self (M)")
        lines = ["  ".join(cell.ljust(len(name)) for cell, name in zip(row, names)) + "\n"
                 for row in (names, ["-" * len(name) for name in names], ("f", "1,250", "3"))]
        for blank in (" ", "\u00a0"):
            self.assertEqual(self.values("".join(lines).replace(" ", blank)), {"f": 1250000})
            self.assertEqual((self.rows["f"]["metric"], self.rows["f"]["extra"]),
                             ("INST_RETIRED.ANY", {"L3_MISS": 3000000}))

    def test_a_note_says_that_missing_rows_cannot_be_noticed(self):
        self.hotspots(HOTSPOTS)
        self.assertIn("shares are of its 4 rows", self.notes)
        self.hotspots(FIXTURES / "top-down.csv")
        self.assertNotIn("states no total", self.notes)

    def test_only_the_first_rows_of_a_long_table_keep_their_zeros(self):
        rows = "".join(f"f{i},1,0,0\n" for i in range(9998))
        self.hotspots(f"Function,CPU Time,Spin Time,CPI Rate\nfirst,3,0,0\nspins,2.5,1,0\n{rows}last,2,0,0\n")
        self.assertEqual((self.rows["first"]["extra"], self.rows["last"]["extra"]),
                         ({"Spin Time": 0, "CPI Rate": 0}, {"CPI Rate": 0}))

    def test_our_own_export_is_no_report(self):
        harness.need_plugin("export")
        self.reply("export", FIXTURES / "hotspots.csv", "--format", "csv", "-o", "ours.csv")
        self.assertIn("no format", self.error("bad_input", "import", "ours.csv")["message"])

    def test_a_gui_table_counts_callers_once(self):
        self.assertEqual(self.values(FIXTURES / "gui-bottom-up.csv"), {"render": 5.75, "physics": 1.25})
        self.assertEqual(self.rows["physics"]["extra"]["Clockticks"], 1000)
        self.assertEqual(self.rows["physics"]["extra"]["Average CPU Frequency"], 2e9)

    def test_the_callstacks_report_counts_callers_once(self):
        self.assertEqual(self.values("Function,Function Stack,CPU Time,Module\nleaf,,5.0,app\n"
                                     ",caller,5.0,app\n,main,0.0,app\nother,,1.0,app\n"),
                         {"leaf": 5, "other": 1})

    def test_notes_say_why_rows_are_only_modules(self):
        for text, cause in (("Function,CPU Time,Module\n[app],9.0,app\n", "no symbols"),
                            ("Function,CPU Time,Module\n[ld.so],0.01,ld.so\n", "little CPU"),
                            ("Module,CPU Time\napp,9.0\n", "not grouped by function")):
            self.hotspots(text)
            self.assertIn(cause, self.notes)
        self.hotspots("Function,CPU Time,Module\n[Loop at line 4 in f],9.0,app\n")
        self.assertNotIn("symbols", self.notes)


class Summaries(ImportCase):
    def test_csv(self):
        self.assertEqual(self.hotspots(FIXTURES / "summary.csv")["total_value"], 4)
        self.assertEqual({name: row["percent"] for name, row in self.rows.items()},
                         {"solve<int, 3>": 50, "parse": 25})
        summary = self.reply("summary", "last")
        self.assertEqual(summary["metrics"]["CPU Time:Spin Time"], 0.25)
        self.assertEqual(summary["platform_info"]["CPU:Name"], "Example CPU")
        self.assertTrue(self.imported["target"].startswith('./app "a,b" 1,2 "x'))
        self.assertIn("load", str(summary["tables"]["Top Tasks"]))

    def test_a_log_with_the_programs_output(self):
        self.assertEqual(self.hotspots(FIXTURES / "log.txt")["total_value"], 4)
        self.assertEqual(self.rows["parse"]["percent"], 25)
        self.assertIn("only the top functions", self.notes)
        summary = self.reply("summary", "last")
        self.assertEqual(summary["metrics"],
                         {"cpu_time": 4, "duration_sec": 2.5, "Elapsed Time": 2.5, "CPU Time": 4, "CPU Time:Spin Time": 0.25,
                          "Instructions Retired": 4038700000, "Memory Bound": 12.5})
        self.assertEqual((self.imported["elapsed_sec"], self.imported["target"]), (2.5, "./app a: b"))

    def test_tables_are_bounded_together_and_one_by_one(self):
        def table(columns, rows):
            return f"0,Tasks,1\n1{',a' * columns}\n" + "1,x,y,z\n" * rows
        head = "Hierarchy Level,Metric Name,Metric Value\n"
        self.assertIn("too large", self.reply("import", self.write("wide", head + table(2049, 1)))["warnings"][0])
        self.assertIn("too large", self.reply("import", self.write("many", head + table(2000, 499) * 11))["warnings"][0])
        self.reply("import", self.write("alike", head + "0,Tasks,1\n1,a,a (2),a,a\n1,w,x,y,z\n"))
        self.assertEqual([column["name"] for column in self.reply("summary", "last")["tables"]["Tasks"]["columns"]],
                         ["a", "a (2)", "a (3)", "a (4)"])

    def test_one_that_is_cut_short_says_so(self):
        self.hotspots((FIXTURES / "summary.csv").read_text().split("0,Top Tasks")[0])
        self.assertIn("cut short", self.imported["warnings"][0])


class Damage(ImportCase):
    def test_a_cut_inside_a_row_is_refused(self):
        for end in ("0.125", "solve<int, 3>(float"):
            self.assertIn("cut short", self.refusal(HOTSPOTS[:HOTSPOTS.index(end) + len(end)]))

    def test_a_cut_inside_the_last_cell_is_a_warning(self):
        self.hotspots(HOTSPOTS[:-2])
        self.assertIn("cut short", self.imported["warnings"][0])

    def test_errors_name_the_line_and_the_value(self):
        self.assertIn("line 3: '2.2x' is not a number",
                      self.refusal(HOTSPOTS.replace("2.250000", "2.2x")))
        self.assertIn("line 2: the row has 11 cells", self.refusal(HOTSPOTS.replace("1234.5", "1234,5")))
        self.assertIn("line 2: '1.234' is ambiguous", self.refusal("Function;CPU Time\nf;1.234\n"))
        self.assertIn("'-1' is no time", self.refusal("Function,CPU Time\nf,-1\n"))

    def test_tables_without_values(self):
        self.assertIn("no rows", self.refusal("Function,CPU Time\n"))
        self.assertIn("own time", self.refusal("Function Stack,CPU Time:Total\nTotal,100\n"))

    def test_a_log_of_a_failed_run(self):
        self.assertIn("no summary", self.refusal("vtune: Collection started.\nvtune: Error: x\n"))

    def test_the_depth_of_a_tree_is_limited(self):
        rows = "".join(f"{' ' * depth}f,1\n" for depth in range(4097))
        self.assertIn("deeper than 4096", self.refusal("Function Stack,CPU Time:Self\n" + rows))


class OtherTables(ImportCase):
    def test_any_grouping(self):
        for heading, names in (("Package", ["package_0", "package_1"]), ("Frame", ["17", "18"])):
            path = self.write("table.csv", f"{heading},CPU Time,Loads\n{names[0]},6.0,500\n{names[1]},2.0,200\n")
            reply = self.reply("hotspots", path)
            self.assertEqual([(row["function"], row["value"], row["extra"]) for row in reply["rows"]],
                             [(names[0], 6, {"Loads": 500}), (names[1], 2, {"Loads": 200})])
        row, = self.reply("hotspots", self.write("cores.csv", "Core,Function,CPU Time\n0,f,1.5\n3,f,2.5\n"))["rows"]
        self.assertEqual((row["function"], row["value"], row.get("extra") or {}), ("f", 4, {}))

    def test_a_summary_of_memory(self):
        reply = self.reply("summary", self.write("summary.txt", (
            "Elapsed Time: 1.000s\n    Allocation Size: 1.5 MB\n\nTop Memory-Consuming Functions\n"
            "Function  Allocations\n--------  -----------\ngrow                2\nCollection and Platform Info\n")))
        self.assertEqual(reply["metrics"]["Allocation Size"], 1500000)
        self.assertNotIn("lists no functions", str(reply["notes"]))


harness.main()
