"""The importers, on files of our own."""

import csv
import io
import json
import re
from pathlib import Path

import harness
from uprof_case import FIXTURES, Case

REPORT = (FIXTURES / "report.csv").read_text("utf-8")
TIMECHART = (FIXTURES / "timechart.csv").read_text()
VALUES = {"Grid<float, 3>::smooth(int, int) const": 5.25, 'parse<"a,b">(char const*)': 2.125, "größe": 1.5}


def through_spreadsheet(text, separator=",", decimal="."):
    """Rows padded to one width, and numbers without the zeros at their end."""
    rows = [[f"{float(cell):.12g}".replace(".", decimal) if re.fullmatch(r" *\d+\.\d+", cell) else cell
             for cell in row] for row in csv.reader(text.splitlines())]
    out = io.StringIO()
    width = max(map(len, rows))
    csv.writer(out, delimiter=separator).writerows(row + [""] * (width - len(row)) for row in rows)
    return out.getvalue()


SAVED_AGAIN = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "spreadsheet": through_spreadsheet,
    "decimal commas": lambda text: through_spreadsheet(text, ";", ","),
    "tabs": lambda text: through_spreadsheet(text, "\t"),
    "blank rows": lambda text: text.replace("\n", "\n\n"),
    "no blank rows": lambda text: re.sub(r"\n+", "\n", text),
    "title": lambda text: "Nightly run\n\n" + text,
}


def event_report(events, header, *rows, command=None):
    """A report of one function table, whose `events` are {name: interval}."""
    return "\n".join([
        '"AMD uProf (Version:3.6.1.0)"', "", "EXECUTION", f'Report Command:,"{command or ""}"', "",
        "MONITORED EVENTS", "PMC Events:,Name,Interval", *(f',"{name} (PMCx0)",{n}' for name, n in events.items()),
        "", '"HOTTEST FUNCTIONS"', f"FUNCTION,{header},Module", *(row + ",m" for row in rows), ""])


class Report(Case):
    def load(self, content):
        return self.reply("import", self.write("file.csv", content))

    def test_values_shares_and_facts(self):
        reply = self.load(REPORT)
        self.assertEqual([reply[key] for key in ("analysis", "mode", "target", "elapsed_sec", "warnings")],
                         ["hotspots", "real", "./mesh --cells 40,40", 6.25, []])
        hotspots = self.hotspots()
        self.assertEqual((self.values(), hotspots["total_value"]), (VALUES, 10))
        self.assertEqual([hotspots["rows"][0][key] for key in ("percent", "inclusive_percent", "samples", "module")],
                         [52.5, 67.5, 525, "mesh"])
        self.assertSays(hotspots["notes"], "only its top 3", "88.8%")
        summary = self.reply("summary", "last")
        self.assertEqual(summary["metrics"]["Number Of Threads"], 2)
        self.assertEqual(summary["tables"]["threads"]["rows"][1], ["Thread-42 (PID:41)", "42", 3.75])

    def test_windows_events_and_what_is_unknown(self):
        self.assertEqual(self.reply("import", FIXTURES / "report-windows-assess.csv")["analysis"], "assess")
        first, second = self.hotspots()["rows"]
        self.assertEqual((first["metric"], first["value"], second["module"]), ("CYCLES_NOT_IN_HALT", 3000, "ucrtbase.dll"))
        self.assertEqual(second["extra"], {"RETIRED_INST": 500, "IPC": 0.5, "L1_DC_MISSES (PTI)": 30, "%L1_DC_MISSES": 0})
        for metric, whole in (("IPC", 1.625), ("L1_DC_MISSES (PTI)", 6)):
            self.assertAlmostEqual(self.hotspots("last", "--metric", metric)["total_value"], whole)
        tables = self.reply("summary", "last")["tables"]
        self.assertEqual(tables["A SECTION OF TOMORROW"]["rows"], [["0x40", 12, "shared"], ["0x80", 35, "private"]])
        self.assertEqual(tables["function_details"]["rows"][0][:2], ["smooth", "grid.cpp"])

    def test_a_count_of_zero_is_a_value(self):
        self.load("FUNCTION,IBS_LOAD,IBS_STORE,Module\nf,5,0,m\ng,0,2,m\n")
        self.assertEqual([(row["value"], row["extra"]) for row in self.hotspots()["rows"]],
                         [(5, {"IBS_STORE": 0}), (0, {"IBS_STORE": 2})])

    def test_counts_of_samples_are_told_from_counts_of_events(self):
        for interval, value, command, unit in ((50000, 1200, None, "samples"), (50000, 60000000, None, "count"),
                                               (50000, 1200, "report --show-event-count", "count"),
                                               ("100Hz", 1200, None, "count")):
            self.load(event_report({"RETIRED_INST": interval}, "RETIRED_INST", f"f,{value}", command=command))
            reply = self.hotspots()
            self.assertEqual((reply["unit"], reply["rows"][0]["value"], reply["rows"][0].get("samples")),
                             (unit, value, value if unit == "samples" else None))
            self.assertEqual(any("RETIRED_INST 50000" in note for note in reply["notes"]), unit == "samples")

    def test_a_rate_is_weighted_by_its_denominator(self):
        self.load(event_report({}, "IBS_ALL_OPS,IBS_LOAD,IBS_LD_L1_DC_MISS_RATE_%,IBS_BR_MISP_PTI,%IBS_BR_MISP",
                               "f,900,10,50,10,4", "g,80,30,10,0,0", "h,20,0,0,50,2"))
        for metric, whole in (("IBS_LD_L1_DC_MISS_RATE_%", 20), ("IBS_BR_MISP_PTI", 10)):
            reply = self.hotspots("last", "--metric", metric)
            self.assertAlmostEqual(reply["total_value"], whole)
        self.assertSays(reply["notes"], "estimates", ": %IBS_BR_MISP.")

    def test_an_ibs_report_with_formulas(self):
        text = (FIXTURES / "report-ibs.csv").read_text()
        self.assertEqual(self.load(text)["warnings"], [])
        reply = self.hotspots()
        self.assertEqual((reply["unit"], reply["total_value"], reply["rows"][0]["samples"]), ("samples", 1000, 800))
        self.assertSays(reply["notes"], "no column of their own: IBS_FETCH.")
        self.assertAlmostEqual(self.hotspots("last", "--metric", "WAIT_OF_A_LOAD")["total_value"], 25)
        self.assertEqual(list(self.values("last", "--ignore-system-modules")), ["gather"])
        self.assertEqual(self.reply("summary", "last")["tables"]["monitored_events"]["row_count"], 4)
        self.error("bad_input", "import", self.write("cut.csv", text[:text.index("APPLICATION")]))

    def test_samples_of_different_intervals_are_not_compared(self):
        report = FIXTURES / "report-ibs.csv"
        sparser = self.write("sparser.csv", report.read_text().replace("500000 ops", "2000000 ops"))
        self.assertIn("2000000 in the candidate", self.error("invalid_argument", "compare", report, sparser)["message"])
        self.assertTrue(self.reply("compare", sparser, sparser)["verdict"]["passed"])

    def test_only_hits_in_the_first_cache_are_good(self):
        header = "IBS_LOAD,IBS_LD_L1_DC_HIT_RATE_%,IBS_LD_DRAM_HIT_RATE_%"
        before = self.write("before.csv", event_report({}, header, "f,5000,90,10"))
        after = self.write("after.csv", event_report({}, header, "f,5000,60,40"))
        for metric in header.split(",")[1:]:
            reply = self.reply("compare", before, after, "--metric", metric, "--method", "threshold")
            self.assertEqual(reply["rows"][0]["classification"], "regression", metric)

    def test_percentages_are_not_taken_for_times(self):
        reply = self.load('FUNCTION,CPU_TIME,"TOTAL_CPU_TIME (s)",Module\nf,62.50%,90.00%,m\ng,37.50%,37.50%,m\n')
        self.assertEqual((self.hotspots()["rows"][0].get("inclusive_percent"), reply["warnings"]), (90, []))
        self.assertEqual((self.hotspots()["unit"], self.values()), ("percent", {"f": 62.5, "g": 37.5}))

    def test_units(self):
        bare = REPORT.replace(" (seconds)", "")
        by_samples = bare.replace("Environment Variables:", 'Report Command:,"report --show-sample-count"')
        for text, seconds in (('FUNCTION,"CPU_TIME",Module\n"f",250.0000,"m"\n', 0.25),
                              ("Module,CPU_TIME (ms),FUNCTION\nm,250,f\n", 0.25),
                              ('FUNCTION,"CPU_TIME" (seconds),Module\nf,250,m\n', 250),
                              (bare, 5.25), (by_samples, 0.0525), (bare.replace("5.1.701", "4.0.341"), 0.0525)):
            self.load(text)
            self.assertAlmostEqual(self.hotspots()["rows"][0]["value"], seconds)

    def test_the_duration_of_a_paused_profile_is_not_its_elapsed_time(self):
        reply = self.load(REPORT.replace("6.250 seconds", "0.010 seconds"))
        self.assertIsNone(reply["elapsed_sec"])
        self.assertSays(reply["notes"], "0.01 s", "6 s")

    def test_a_list_of_all_processes_gives_the_total(self):
        self.load(REPORT + '\n"ALL PROCESSES (Sort Event - CPU_TIME)"\nPROCESS,"CPU_TIME" (seconds)\n'
                  '"mesh (PID:41)",10.0000\n"sh (PID:40)",2.0000\n')
        self.assertEqual(self.hotspots()["total_value"], 12)

    def test_saved_again(self):
        for name, save in SAVED_AGAIN.items():
            with self.subTest(name):
                reply = self.load(save(REPORT))
                hotspots = self.hotspots()
                self.assertEqual({row["function"]: row["value"] for row in hotspots["rows"]}, VALUES)
                self.assertEqual((hotspots["total_value"], hotspots["rows"][0]["samples"], reply["elapsed_sec"],
                                  reply["warnings"]), (10, 525, 6.25, []))

    def test_a_sum_and_a_gap_from_a_spreadsheet(self):
        reply = self.load("Saved,today\nFUNCTION,CPU_TIME,Module\nf,250,m\ng,,m\nTotal,250,\n")
        self.assertEqual((self.values(), self.reply("summary", "last")["tables"]), ({"f": 0.25}, {}))
        self.assertSays(reply["warnings"], "no cpu_time", "line 4")

    def test_bad_input_names_its_cause(self):
        for text, cause in (("FUNCTION;CPU_TIME;Module\nf;1,234;m\n", "ambiguous"),
                            (REPORT.replace("2.1250,2", "many,2"), "line 29"),
                            (REPORT.replace("1.5000,1", "-1.5000,1"), "cannot be"),
                            ("FUNCTION,CPU_TIME,Module\nf(int, int),1,m\n", "4 cells"),
                            (REPORT + REPORT, "second report")):
            self.assertIn(cause, self.error("bad_input", "import", self.write("bad.csv", text))["message"])

    def test_no_cut_is_passed_off_as_whole(self):
        data = REPORT.rstrip().encode()
        ends = {match.end() for match in re.finditer(b"\n", data)} | set(range(len(data) - 32, len(data)))
        for length in sorted(ends | set(range(40, len(data), 23))):
            done = self.profmux("--json", "import", self.write("cut.csv", data[:length]))
            reply = json.loads(done.stdout)
            if "error" in reply:
                self.assertEqual(reply["error"]["code"], "bad_input", data[:length])
            else:
                self.assertSays(reply["warnings"] + [data[:length][-40:].decode("latin1")], "cut short")

    def test_modules_have_their_whole_values(self):
        report = ('"1 HOTTEST FUNCTIONS"\nFUNCTION,"CPU_TIME" (seconds),Module\n"copy",3.0,"/lib/small.so"\n\n'
                  '"2 HOTTEST MODULES"\nMODULE,"CPU_TIME" (seconds)\n"/opt/app",7.0\n"/lib/small.so",3.5\n')
        self.reply("import", self.write("report.csv", report))
        self.assertEqual([(row["module"], row["value"]) for row in self.hotspots("last", "--group-by", "module")["rows"]],
                         [("app", 7), ("small.so", 3.5)])
        self.assertEqual((self.values(), self.hotspots()["total_value"]), ({"copy": 3}, 10.5))

    def test_metrics_of_pcm_without_their_preamble(self):
        series = "Core-0,,CCX-0,\nEff Freq,IPC (Sys + User),L3 Access,\n3000.00,1.25,10.00,\n3100.00,1.75,30.00,\n"
        reply = self.reply("import", self.write("pcm.csv", series))
        counter = self.reply("summary", "last")["counters"]["Core-0 / IPC (Sys + User)"]
        self.assertEqual((reply["analysis"], counter["min"], counter["max"]), ("timechart", 1.25, 1.75))

    def test_folders(self):
        self.write("out/AMDuProf-mesh-TBP_1/report.csv", REPORT)
        session = self.write("out/AMDuProf-mesh-TBP_1/session.uprof",
                             '{"auxiliary": {"cpuFamily": 25, "cpuModelName": "AMD Example"}}')
        for path in (session, session.parent, self.dir / "out"):
            self.reply("import", path)
            self.assertEqual(self.values(), VALUES)
            self.assertEqual(self.reply("summary", "last")["platform_info"]["CPU Name"], "AMD Example")
        self.assertEqual(self.reply("raw", "last")["text"], REPORT)
        self.write("out/AMDuProf-mesh-Timechart_2/timechart.csv", TIMECHART)
        self.assertIn("2 uProf sessions", self.error("invalid_argument", "import", self.dir / "out")["message"])


class Series(Case):
    def test_timechart_across_midnight(self):
        reply = self.reply("import", FIXTURES / "timechart.csv")
        self.assertEqual(reply["counters"]["socket0-package-power"],
                         {"min": 80.25, "max": 101.5, "mean": 90, "last": 87.5, "unit": "W"})
        with open(Path(reply["result_dir"], "timechart.csv")) as file:
            self.assertEqual([float(row[0]) for row in list(csv.reader(file))[1:]], [0.5, 1, 1.5, 2])

    def test_saved_again(self):
        keys = ("counters", "samples", "duration_sec", "interval_ms", "ceilings", "points", "warnings")
        for fixture in ("timechart.csv", "pcm-series.csv", "pcm-roofline.csv"):
            original = self.reply("import", FIXTURES / fixture)
            for name, save in SAVED_AGAIN.items():
                with self.subTest(f"{fixture}, {name}"):
                    reply = self.reply("import", self.write("file.csv", save((FIXTURES / fixture).read_text())))
                    self.assertEqual([reply.get(key) for key in keys], [original.get(key) for key in keys])

    def test_a_cut_timechart_keeps_its_whole_rows(self):
        for cut, samples in ((3, 3), (12, 3), (2 * len("4,0:0:0:505,   87.50, 2000.50\n") + 1, 2)):
            reply = self.reply("import", self.write("cut.csv", TIMECHART[:-cut]))
            self.assertEqual(reply["samples"], samples)
            self.assertSays(reply["warnings"], "cut short")
        self.error("bad_input", "import", self.write("cut.csv", TIMECHART[:200]))
        reply = self.reply("import", self.write("cut.csv", TIMECHART.replace(",2 seconds", ",60 seconds")))
        self.assertSays(reply["warnings"], "cover 2 of 60 seconds")

    def test_a_column_of_text_is_kept(self):
        text = TIMECHART.replace("Timestamp,", "Timestamp,state,").replace("5,  ", "5,P0,  ", 1)
        reply = self.reply("import", self.write("file.csv", text[:text.index("2,23")]))
        self.assertEqual(list(reply["counters"]), ["socket0-package-power", "core3-frequency"])
        self.assertIn("P0", Path(reply["result_dir"], "timechart.csv").read_text())

    def test_pcm_series_of_several_cores(self):
        reply = self.reply("import", FIXTURES / "pcm-series.csv")
        self.assertEqual((reply["samples"], reply["duration_sec"]), (2, 0.5))
        self.assertEqual({name: counter["last"] for name, counter in reply["counters"].items()},
                         {"Core-0 / Utilization (%)": 80.5, "Core-0 / IPC (Sys + User)": 1.75,
                          "Core-1 / Utilization (%)": 20.25, "Core-1 / IPC (Sys + User)": 0.7})

    def test_pcm_cumulative(self):
        self.reply("import", FIXTURES / "pcm-cumulative.csv")
        summary = self.reply("summary", "last")
        self.assertEqual(summary["metrics"], {"Utilization (%)": 45.25, "IPC (Sys + User)": 1.75, "L3 Miss %": 12.5})
        self.assertEqual(summary["tables"]["L3 METRICS"]["rows"], [["L3 Miss %", 12.5]])
        for scope, metrics in (("System (Aggregated)", {"IPC": 1.5}), ("Core-0", {})):
            self.reply("import", self.write("wide.csv", f"AMDuProfPcm Report\nMetric,{scope},Core-1\nIPC,1.50,0.50\n"))
            self.assertEqual(self.reply("summary", "last")["metrics"], metrics)

    def test_roofline(self):
        text = (FIXTURES / "pcm-roofline.csv").read_text()
        reply = self.reply("import", FIXTURES / "pcm-roofline.csv")
        self.assertEqual([(roof["kind"], roof["value"]) for roof in reply["ceilings"]],
                         [("compute", 512), ("compute", 256), ("bandwidth", 96)])
        self.assertEqual((reply["points"][0]["intensity"], reply["points"][0]["performance"]), (0.25, 7.5))
        self.assertSays(reply["notes"], "theoretical")
        self.set("uprof-real", memory_speed=3200)
        reply = self.reply("import", self.write("slow.csv", text.replace("6000", "0")))
        self.assertEqual(reply["ceilings"][2]["value"], 51.2)
        self.error("bad_input", "import", self.write("cut.csv", text[:text.index("Bandwidth")]))


harness.main()
