"""Every public sample of uProf's output gives the values that Python's csv module finds in it."""

import csv
import json
import re
import shutil
import statistics

import harness
from uprof_case import Case

KINDS = ("report-", "timechart-", "pcm-", "console-", "info-", "session-", "MANIFEST")


def blocks(path):
    """The runs of rows between blank lines, as lists of lists of cells."""
    return [[[cell.strip() for cell in row] for row in csv.reader(block.splitlines(), skipinitialspace=True)]
            for block in re.split(r"\n\n+", path.read_text().strip())]


def number(cell):
    return float(cell) if re.fullmatch(r"[\d.]+(E-\d+)?", str(cell)) and str(cell).count(".") < 2 else cell


class Samples(Case):
    def files(self, pattern):
        found = sorted(harness.samples("uprof").glob(pattern))
        self.assertTrue(found, pattern)
        return found

    def test_no_kind_of_sample_is_left_out(self):
        self.assertEqual([path for path in self.files("*") if not path.name.startswith(KINDS)], [])

    def check_functions(self, header, rows, processes):
        divisor = 1000 if header[1] == "CPU_TIME" else 1
        reply = self.hotspots()
        found = {row["function"]: row for row in reply["rows"]}
        self.assertEqual(len(found), len(rows))
        total = sum(float(row[1]) for row in processes) / divisor
        self.assertAlmostEqual(reply["total_value"] / total, 1)
        for name, value, *others, module in rows:
            row = found[name]
            self.assertEqual((row["value"], row["module_path"]), (float(value) / divisor, module))
            self.assertAlmostEqual(row["percent"], 100 * row["value"] / total, delta=0.01)
            for heading, cell in zip(header[2:], others):
                if heading.startswith("Inclusive"):
                    self.assertAlmostEqual(row["inclusive_percent"], 100 * float(cell) / total, delta=0.01)
                else:
                    self.assertAlmostEqual(row["extra"][heading], float(cell))
        is_top = sum(row["value"] for row in reply["rows"]) < total * 0.999
        self.assertEqual(any("only its top" in note for note in reply["notes"]), is_top)

    def check_section(self, summary, title, header, rows):
        if header[0].endswith(":") and title != "MONITORED EVENTS":
            for key, *value in [header] + rows:
                self.assertEqual(summary["platform_info"].get(key[:-1], ""), "".join(value))
        elif title == "MONITORED EVENTS":
            self.assertEqual(summary["tables"]["monitored_events"]["row_count"], sum(not row[0] for row in rows))
        elif len(header) == 2 and header[1][0].isdigit():
            for key, cell, *_ in [header] + rows:
                if isinstance(value := number(cell.replace(" seconds", "")), float):
                    self.assertIn(value, [found for name, found in summary["metrics"].items() if key.strip(". ") in name])
        elif len(header) > 1:
            ranked = re.match(r"\d+ HOTTEST (\w+)", title)
            table = summary["tables"]["all_processes" if title.startswith("ALL") else ranked[1].lower() if ranked else title]
            if title != "Function Detail Data":
                self.assertEqual(table["row_count"], len(rows), title)
            for found, row in zip(table["rows"], rows):
                expected = [number(cell) for cell in row if cell]
                if header[-1] == "CPU_TIME":
                    expected[-1] /= 1000
                self.assertEqual([number(cell) for cell in found], expected, title)

    def test_reports(self):
        for path in self.files("report-*"):
            with self.subTest(path.name):
                self.assertEqual(self.reply("import", path)["warnings"], [])
                summary = self.reply("summary", "last")
                sections = {block[0][0]: block[1:] for block in blocks(path) if len(block[0]) == 1 and block[1:]}
                for title, (header, *rows) in sections.items():
                    if "HOTTEST FUNCTIONS" in title:
                        self.check_functions(header, rows, sections[title.replace("FUNCTIONS", "PROCESSES")][1:])
                    else:
                        self.check_section(summary, title, header, rows)

    def check_counters(self, reply, names, rows):
        self.assertEqual((reply["samples"], list(reply["counters"])), (len(rows), names if rows else []))
        for name, cells in zip(names, zip(*rows)):
            values, counter = list(map(float, cells)), reply["counters"][name]
            self.assertEqual([counter[key] for key in ("min", "max", "last")], [min(values), max(values), values[-1]])
            self.assertAlmostEqual(counter["mean"], statistics.mean(values), delta=1e-3)

    def test_timecharts(self):
        for path in self.files("timechart-*"):
            with self.subTest(path.name):
                *_, (_, _, *counters), (_, header, *rows) = blocks(path)
                reply = self.reply("import", path)
                self.check_counters(reply, header[2:], [row[2:] for row in rows])
                self.assertEqual([counter["unit"] for counter in reply["counters"].values()],
                                 [row[3] for row in counters if rows])
                self.assertEqual(self.reply("summary", "last")["tables"]["PROFILED COUNTERS"]["row_count"], len(counters))
                self.assertEqual(reply["interval_ms"], 100)
                self.assertAlmostEqual(reply["duration_sec"], len(rows) / 10, delta=0.1)
                self.assertEqual(bool(reply["warnings"]), not rows)

    def test_pcm(self):
        for path in self.files("pcm-*"):
            reply = self.reply("import", path)
            if "roofline" in path.name:
                fields = {row[0]: row[1] for block in blocks(path) for row in block if len(row) == 2}
                point, = reply["points"]
                self.assertEqual((point["name"], point["performance"]), (fields["Name"], float(fields["Throughput"])))
                self.assertAlmostEqual(point["intensity"], point["performance"] / float(fields["Bandwidth"]))
                self.assertAlmostEqual(reply["ceilings"][1]["value"], 128 * 2.45 * 16)
            else:
                _, _, _, names, _, *rows = blocks(path)[-1]
                self.check_counters(reply, names[:-1], [row[:-1] for row in rows])
                self.assertEqual((reply["interval_ms"], reply["warnings"]), (4000, []))

    def test_session(self):
        session, = self.files("session-*")
        shutil.copy(session, self.write("session/session.uprof", ""))
        shutil.copy(self.files("report-5.0-tbp-openmp*")[0], self.dir / "session/report.csv")
        self.reply("import", self.dir / "session")
        facts, stated = self.reply("summary", "last")["platform_info"], json.loads(session.read_text())
        self.assertEqual([facts[key] for key in ("CPU Name", "Memory", "Collect Command")],
                         [stated["auxiliary"]["cpuModelName"], stated["auxiliary"]["totalRam"], stated["collectCommand"]])
        self.assertIn("holds no samples", self.error("bad_input", "import", session)["message"])

    def print_instead(self, path, then=":"):
        """Makes the tool print that file."""
        self.install()
        self.set("uprof-real", binary=self.write("other/AMDuProfCLI", f"#!/bin/sh\ncat '{path}'\n{then}\n", 0o755))

    def test_system_info(self):
        path, = self.files("info-*")
        self.print_instead(path)
        reply = self.reply("info")
        self.assertEqual(reply["fields"], dict(re.findall(r"^ +(\S.*?) *: (.*?) *$", path.read_text(), re.M)))
        self.assertEqual([reply["topology"][key] for key in ("sockets", "cores", "threads")], [2, 64, 128])

    def test_consoles(self):
        for path in self.files("console-*"):
            self.print_instead(path, f"exec '{self.dir}/uprof/bin/AMDuProfCLI' \"$@\"")
            if "ERROR:" in path.read_text():
                error = self.error("unavailable", "timechart", "--", "true")
                self.assertIn(path.read_text().splitlines()[-1], error["message"])
            else:
                self.assertEqual(self.reply("collect", "--", "true")["warnings"], [])


harness.main()
