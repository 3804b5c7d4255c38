"""Every public sample of VTune's output gives the values that Python reads in it."""

import collections
import csv
import math
import re

import harness

PLACES = {"Function", "Function Stack", "Module", "Function (Full)", "Source File", "Start Address"}
DELIMITERS = {
    "hotspots-comma-small.csv": ",",
    "hotspots-comma-memory-access-module-rows.csv": ",",
    "hotspots-tab-hpcg.csv": "\t",
    "hw-events-comma-per-function.csv": ",",
    "amplxe-2018-advanced-hotspots-comma-loops.csv": ",",
    "amplxe-2019-top-down-semicolon.csv": ";",
    "top-down-comma-windows.csv": ",",
}
OTHERS = {"MANIFEST.tsv", "hotspots-text-fixed-width.txt", "summary-comma-memory-access.csv",
          "collect-log-with-summary-text.txt"}


def metric_name(column):
    name = column.replace(":Self", "").replace("Hardware Event Count:", "")
    return "cpu_time" if name == "CPU Time" else name


def key_of(row):
    return row.get("Function") or row["Function Stack"], row["Module"].replace("[Unknown]", "")


class Samples(harness.Case):
    def setUp(self):
        harness.need_plugin("vtune")
        self.folder = harness.samples("vtune")
        super().setUp()

    def table(self, name):
        lines = (self.folder / name).read_text().splitlines()
        rows = list(csv.DictReader((line.lstrip() for line in lines), delimiter=DELIMITERS[name]))
        for line, row in zip(lines[1:], rows):
            row[None] = len(line) - len(line.lstrip())
        return [row for row in rows if key_of(row)[0] != "Total"]

    def imported_rows(self, name, *words):
        self.assertEqual(self.reply("import", self.folder / name)["warnings"], [])
        rows = []
        while True:
            reply = self.reply("hotspots", "last", "--top-n", 100, "--offset", len(rows), *words)
            rows += reply["rows"]
            if len(rows) >= reply["row_count_total"]:
                return {(row["function"], row["module"] or ""): row for row in rows}

    def test_no_sample_is_left_out(self):
        self.assertEqual({path.name for path in self.folder.iterdir()}, DELIMITERS.keys() | OTHERS)

    def check_function(self, sources, row):
        values = {row["metric"]: row["value"], **row["extra"]}
        for column in sources[0]:
            if column is None or column in PLACES or ":Total" in column:
                continue
            cells = [float(source[column]) for source in sources if source[column]]
            value = values.get(metric_name(column))
            if not cells:
                self.assertIsNone(value, (column, row))
            elif re.search(r"\(%\)|Rate|Ratio|Average", column):
                self.assertTrue(min(cells) - 1e-6 <= value <= max(cells) + 1e-6, (column, row))
            else:
                self.assertTrue(math.isclose(value, sum(cells), abs_tol=1e-9), (column, row))

    def test_every_cell_of_the_csv_tables(self):
        for name in DELIMITERS:
            with self.subTest(name):
                functions = collections.defaultdict(list)
                for source in self.table(name):
                    functions[key_of(source)].append(source)
                rows = self.imported_rows(name)
                self.assertEqual(rows.keys(), functions.keys())
                for key, sources in functions.items():
                    self.check_function(sources, rows[key])

    def test_the_stacks_of_a_tree(self):
        name = "top-down-comma-windows.csv"
        inclusive, path = collections.Counter(), []
        for source in self.table(name):
            path[source[None] - 1:] = [key_of(source)]
            for key in set(path):
                inclusive[key] += float(source["CPU Time:Self"])
        total = sum(float(source["CPU Time:Self"]) for source in self.table(name))
        rows = self.imported_rows(name, "--sort", "inclusive")
        for key, seconds in (+inclusive).items():
            self.assertAlmostEqual(rows[key]["inclusive_percent"], 100 * seconds / total, delta=0.01)

    def test_shares_agree_with_vtunes_own(self):
        name = "amplxe-2019-top-down-semicolon.csv"
        rows = self.imported_rows(name)
        for source in self.table(name)[:3]:
            self.assertAlmostEqual(rows[key_of(source)]["percent"], float(source["CPU Time:Total"]),
                                   delta=0.01)

    def test_fixed_width_text(self):
        name = "hotspots-text-fixed-width.txt"
        lines = [line.split() for line in (self.folder / name).read_text().splitlines()[2:]]
        self.assertEqual({key: row["value"] for key, row in self.imported_rows(name).items()},
                         {(words[0], words[5]): float(words[1][:-1]) for words in lines})

    def test_the_csv_summary(self):
        path = self.folder / "summary-comma-memory-access.csv"
        self.assertEqual(self.reply("import", path)["warnings"], [])
        summary, names = self.reply("summary", "last"), []
        for level, name, value, *more in list(csv.reader(path.read_text().splitlines()))[1:]:
            names[int(level):] = [name]
            key = ":".join(names[1:]) or name
            if more:
                self.assertIn(name, str(summary["tables"]["Bandwidth Utilization"]))
            elif value and names[0] == "Elapsed Time":
                self.assertEqual(summary["metrics"][key], float(value))
            elif value:
                self.assertEqual(summary["platform_info"][key], value.strip())
        self.assertEqual(summary["elapsed_sec"], summary["metrics"]["Elapsed Time"])
        self.assertEqual(summary["cpu_time_sec"], summary["metrics"]["CPU Time"])

    def test_the_log(self):
        name = "collect-log-with-summary-text.txt"
        text = (self.folder / name).read_text()
        top = re.findall(r"^(\w+) +(\S+) +([\d.]+)s +([\d.]+)%$", text, re.M)
        rows = self.imported_rows(name)
        self.assertEqual(len(rows), len(top))
        for function, module, seconds, percent in top:
            self.assertEqual(rows[function, module]["value"], float(seconds))
            self.assertAlmostEqual(rows[function, module]["percent"], float(percent), delta=0.05)
        summary = self.reply("summary", "last")
        for field, label in (("elapsed_sec", "Elapsed Time"), ("cpu_time_sec", "CPU Time")):
            self.assertAlmostEqual(summary[field], float(re.search(label + r": ([\d.]+)s", text)[1]))
        for label in ("Collector Type", "Result Size", "Collection stop time"):
            self.assertEqual(summary["platform_info"][label],
                             re.search(label + ": (.*)", text)[1].strip())


harness.main()
