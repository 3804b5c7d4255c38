"""The export operation, and its formats of text: csv, markdown, speedscope and trace."""

import csv
import gzip
import io
import json
import re
from pathlib import Path

import harness
import results

ENDINGS = {"result": "pmx", "pprof": "pb.gz", "speedscope": "speedscope.json", "folded": "folded",
           "trace": "trace.json", "csv": "csv", "markdown": "md", "html": "html", "svg": "svg"}


class Operation(results.Case):
    def test_the_ending_chooses_the_format(self):
        name = self.store(results.traced())
        for format, ending in ENDINGS.items():
            with self.subTest(format=format):
                path = Path(self.reply("export", name, "-o", f"out.{ending}")["path"])
                self.assertEqual(path.read_bytes(), self.export(name, format).read_bytes())
        self.assertTrue(self.reply("export", name)["path"].endswith(".pmx"))

    def test_every_format_shows_the_caveats(self):
        name = self.store(results.traced(mode="mock", warnings=[results.FAILURE]))
        for format in set(ENDINGS) - {"result"}:
            with self.subTest(format=format):
                content = self.export(name, format).read_bytes()
                text = (gzip.decompress(content) if format == "pprof" else content).decode("latin-1")
                self.assertIn("synthetic", text.lower())
                self.assertIn(results.FAILURE, text)
        self.assertIn("SYNTHETIC", self.reply("export", name)["notes"][0])

    def test_reports_have_the_notes_of_a_summary_and_each_warning_once(self):
        result = results.Result(warnings=[results.FAILURE], notes=["An own note"])
        source = self.write("few", result.add(["main"], 0.007, count=7).json())
        for name in (source, self.store(result)):
            for format in ("html", "markdown"):
                text = self.text(name, format)
                for part in ("Only 7 samples", "An own note", results.FAILURE):
                    self.assertEqual(text.count(part), 1, part)

    def test_a_measured_result_is_not_called_synthetic(self):
        name = self.store(results.traced())
        for format in set(ENDINGS) - {"result", "pprof"}:
            self.assertNotIn("synthetic", self.text(name, format).lower())

    def test_caveats_come_back(self):
        name = self.store(results.simple(mode="mock", warnings=[results.FAILURE]))
        for format in ("result", "pprof", "folded"):
            with self.subTest(format=format):
                reply = self.reply("import", self.export(name, format))
                self.assertEqual(reply["mode"], "mock")
                self.assertIn(results.FAILURE, " ".join(reply["warnings"]))
                self.assertEqual(list(self.values(reply["result_id"])),
                                 ["solve", "memcpy", "parse", "main"])

    def test_refusals_leave_the_old_file(self):
        old = self.write("old", "kept")
        profile, chart = self.store(results.simple()), self.store(results.timechart())
        for words, cause in [((profile, "--format", "trace"), "no trace"),
                             ((chart, "--format", "pprof"), "no profile"),
                             ((profile, "--format", "htm"), "htm"),
                             ((profile, "--format", "csv", "--metric", "joy"), "joy"),
                             ((profile, "--format", "csv", "--separator", "."), "separate"),
                             ((profile, "--format", "csv", "--separator", ";;"), "separate")]:
            with self.subTest(cause=cause):
                error = self.error("invalid_argument", "export", *words, "-o", old)
                self.assertIn(cause, error["message"])
                self.assertEqual(old.read_text(), "kept")

    def test_a_mean_makes_no_stacks(self):
        result = results.Result().add(["blur"], 40, "occupancy", "percent", mean=True)
        name = self.store(result.add(["blur"], 3, "waves", "count"))
        self.assertEqual(self.text(name, "folded"), "blur 3\n")
        error = self.error("invalid_argument", "export", name, "--format", "svg", "--metric", "occupancy")
        self.assertIn("waves", error["hint"])


class Csv(results.Case):
    def rows(self, source, *words, separator=","):
        text = self.text(source, "csv", *words)
        return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=separator, strict=True))

    def test_functions(self):
        rows = self.rows(results.simple().add(["main"], 12, "page_faults", "count"))
        self.assertEqual(rows[0], {"function": "solve", "module": "app", "cpu_time": "0.6",
                                   "percent": "60", "inclusive_percent": "60", "samples": "600",
                                   "page_faults": "0", "file": "solve.c", "line": "12"})
        self.assertEqual([row["page_faults"] for row in rows], ["0", "0", "0", "12"])

    def test_separators_and_formulas(self):
        name = self.store(results.awkward())
        expected = [("'" if text[0] in "=@" else "") + text.replace("\1", "\ufffd")
                    for text in results.AWKWARD_NAMES] + ["main"]
        for word, separator in ((",", ","), (";", ";"), ("|", "|"), ("tab", "\t"), (" ", " ")):
            rows = self.rows(name, "--separator", word, separator=separator)
            self.assertEqual([row["function"] for row in rows], expected)

    def test_timechart_with_every_row_marked(self):
        rows = self.rows(results.timechart(mode="mock"))
        self.assertEqual((len(rows), rows[19]["time"], rows[19]["socket1"]), (50, "2", ""))
        self.assertTrue(all("synthetic" in row["warning"].lower() for row in rows))


class Markdown(results.Case):
    def test_result(self):
        text = self.text(results.simple(), "markdown")
        self.assertIn("## Profile of `./app input.dat`", text)
        self.assertIn("| `solve` | `app` | 600 ms | 60.0% | 60.0% | 600 | `solve.c` | 12 |", text)
        self.assertIn("| leaks | 1 buffer was leaked | 1 |", self.text(results.traced(), "markdown"))

    def test_names_stay_text(self):
        for path, rows in [(self.export(results.awkward(), "markdown"), len(results.AWKWARD_NAMES) + 1),
                           (self.report(results.awkward(), results.awkward(3), "markdown"), 1)]:
            text = path.read_bytes().decode()
            table = text.split("### Functions\n\n")[1].split("\n\n")[0].splitlines()
            self.assertEqual(len(table), 2 + rows)
            self.assertEqual(len({line.count("|") for line in table}), 1)
            outside_code = re.sub(r"(?<!\\)`[^`\n]*`|</?(code|details|summary)>", "", text)
            self.assertNotRegex(outside_code, r"<|@\w|(?<![\\&])#\d|\x1b")

    def test_comparison(self):
        before = results.simple(warnings=[results.FAILURE])
        text = self.report(before, results.simple(0.9), "markdown", "--top-n", 2).read_text()
        self.assertTrue(text.startswith("## Failed: regression\n"), text)
        self.assertRegex(text, r"\| 1 s \| 1.3 s \| \+30.0%")
        self.assertRegex(text, r"\| `solve` \| `app` \| 600 ms \| 900 ms \| \+50.0% \|.*\*regression\*")
        self.assertIn("The first 2 of ", text)
        self.assertEqual(text.count(results.FAILURE), 1)

    def test_ab(self):
        harness.need_plugin("native")
        program = harness.compiled("workloads/split.c")
        reply = self.reply("ab", "--baseline", f"{program} 2", "--candidate", f"{program} 2 300",
                           "--max-time-sec", 1, "--format", "markdown")
        text = Path(reply["path"]).read_text()
        for expected in ("Pairs of runs", "### Whole runs", "`medium`", reply["verdict"]["outcome"]):
            self.assertIn(expected, text)


class Speedscope(results.Case):
    def test_all_and_each_thread(self):
        result = results.Result(target="app").add(["main", "a"], 1, tid=5, thread="io")
        result.add(["main", "a"], 2, tid=6, thread="solver").add(["main"], 4, tid=6, thread="solver")
        file = json.loads(self.text(result, "speedscope"))
        names = [frame["name"] for frame in file["shared"]["frames"]]
        profiles = {profile["name"]: {";".join(names[frame] for frame in stack): weight
                                      for stack, weight in zip(profile["samples"], profile["weights"])}
                    for profile in file["profiles"]}
        self.assertEqual(profiles, {"cpu_time of app": {"main": 4, "main;a": 3},
                                    "solver (6)": {"main": 4, "main;a": 2}, "io (5)": {"main;a": 1}})
        self.assertEqual((file["profiles"][0]["unit"], file["profiles"][0]["endValue"]), ("seconds", 7))


class Trace(results.Case):
    def test_slices_and_lanes(self):
        events = json.loads(self.text(results.traced(), "trace"))["traceEvents"]
        self.assertEqual((events[0]["name"], events[0]["args"]), ("process_name", {"name": "child"}))
        tracks = {event["tid"]: event["args"]["name"] for event in events
                  if event["name"] == "thread_name"}
        self.assertEqual(
            [(e["name"], e["cat"], e["pid"], tracks[e["tid"]], e["ts"], e["dur"], e["args"])
             for e in events if e["ph"] == "X"],
            [("clFinish", "api", 42, "thread 42", 1000, 5000, {"status": "CL_SUCCESS"}),
             ("blur", "kernel", 42, "queue 1", 2000, 3000, {}),
             (results.SCRIPT_NAME, "kernel", 42, "queue 1 (2)", 4000, 2000, {}),
             ("read", "transfer", 42, "queue 1", 5000, 0.015, {})])

    def test_timechart_as_counters(self):
        events = json.loads(self.text(results.timechart(), "trace"))["traceEvents"]
        core = [(event["ts"], event["args"]) for event in events if event["name"] == "core0"]
        self.assertEqual((len(core), core[-1]), (50, (5e6, {"MHz": 3800})))


class ForPeople(results.Case):
    def test_a_long_name_loses_its_arguments_first(self):
        long = "std::pair<int, void (*)(int)>, " * 8 + "char"
        names = {f"std::map<{long}>::find({long}) const": "std::map<…>::find(…) const",
                 f"std::operator<< <char>({long})": "std::operator<< <…>(…)",
                 f"std::operator==<{long}>": "std::operator==<…>",
                 f"cut_short<{long}": "cut_short<…",
                 f"Less<{long}>::operator<": "Less<…>::operator<",
                 f"Call<{long}>::operator()({long})": "Call<…>::operator()(…)",
                 f"<Vec<{long}, fn() -> u8> as Drop>::drop": "<Vec<…> as Drop>::drop",
                 f"(anonymous namespace)::f<{long}>": "(anonymous namespace)::f<…>"}
        result = results.Result()
        for name in names:
            result.add([name], 1)
        stored = self.store(result)
        markdown, page = self.text(stored, "markdown"), self.text(stored, "html")
        for brief in names.values():
            self.assertIn(f"`{brief}`", markdown)
            self.assertEqual(page.count('"' + brief.replace("<", "\\u003c") + '"'), 2)
        self.assertRegex(self.text(stored, "svg"), r">[^<]*find\(…\) const</text>")

    def test_a_group_shows_its_ranks(self):
        harness.need_plugin("uprof-mock")
        for rank, profile in enumerate(("baseline", "regressed", "improved")):
            env = {"OMPI_COMM_WORLD_RANK": str(rank), "OMPI_COMM_WORLD_SIZE": "3",
                   "PROFMUX_MOCK_PROFILE": profile}
            self.reply("collect", "--backend", "uprof-mock", "--group", "job", "--", "true", env=env)
        text = self.text("job", "markdown")
        self.assertIn("Ranks, added up", text)
        self.assertRegex(text, r"### Ranks\n\n.*\n.*\n\| 1 \| 12.1 s \| 100.0% \|\n\| 0 \| 10 s \| 82.6% \|")

    def test_an_interval_without_an_upper_end_says_so(self):
        runs = [{"elapsed_sec": 1}, {"elapsed_sec": 1}]  # and the second has no sample
        text = self.report(results.simple(runs=runs), results.simple(runs=runs), "markdown").read_text()
        self.assertIn("| -100.0% to +∞ |", text)

    def test_an_import_does_not_claim_this_host(self):
        text = self.text(results.simple(), "markdown")
        self.assertIn("- Imported on: ", text)
        self.assertNotIn("- Host: ", text)

    def test_the_power_of_cores_has_a_plot_of_its_own(self):
        header = ["time:seconds", "socket0-power:W", "core0-power:W", "total:percent", "core0:percent"]
        chart = results.Result().table("timechart", header, [(1, 200, 2, 50, 9), (2, 210, 3, 60, 8)])
        text = self.text(chart, "svg")
        self.assertEqual((text.count(">power (W)<"), text.count(">share (%)<")), (2, 1))


harness.main()
