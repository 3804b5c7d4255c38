"""The perf backend against the real perf."""

import json
import os
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path

import harness
from perf_case import QUICK_RECORD, PerfCase

STACKS = ("-g", "--all-user", "--user-callchains")


class Launch(PerfCase):
    def test_times_are_those_that_the_program_measured(self):
        own = self.run_split("perf", "--frequency-hz", 4999, "--", self.split, 40)
        rows = self.rows()
        for name, seconds in own.items():
            self.assertAlmostEqual(rows[name]["percent"], 100 * seconds / sum(own.values()), delta=5)
        self.assertAlmostEqual(rows["heavy"]["value"] / own["heavy"], 1, delta=0.25)
        self.assertAlmostEqual(rows["heavy"]["samples"] / 4999, rows["heavy"]["value"], delta=0.001)
        self.assertEqual((rows["heavy"]["module_path"], Path(rows["heavy"]["file"]).name),
                         (self.split, "split.c"))

    def test_the_stub_has_no_samples(self):
        self.collect("--frequency-hz", 20000, "--extra-events", "page-faults", "--", self.split, 2)
        for metric in ("cpu_time", "page-faults"):
            processes = self.rows("--metric", metric, key="process")
            self.assertEqual([name.split()[0] for name in processes], ["split"])
            self.assertNotIn("profmux", self.rows("--metric", metric, key="module"))

    def test_children_and_odd_paths(self):
        program = shutil.copy(self.split, self.dir / "my (odd) app 2")
        self.collect("--", "sh", "-c", '"$0" 5; "$0" 5', program)
        self.assertEqual(self.rows()["heavy"]["module"], "my (odd) app 2")
        rows = self.reply("hotspots", "last", "--group-by", "process")["rows"]
        self.assertEqual(sum("my (odd) app 2" in row["process"] for row in rows), 2)

    def test_stacks(self):
        framed = harness.compiled("workloads/split.c", "-O0")
        for program, unwind in ((self.split, "dwarf"), (framed, "fp")):
            with self.subTest(unwind):
                self.collect("-g", "--backend-options", f"unwind={unwind}", "--", program, 5)
                self.assertGreater(self.rows("--sort", "inclusive")["main"]["inclusive_percent"], 70)

    def test_odd_arguments_environment_and_the_exit_code(self):
        words = ["a b", "'q\"", "; $(touch x)", "", "--help"]
        script = ("import json, os, sys; "
                  "json.dump([sys.argv[1:], dict(os.environ)], open('seen', 'w')); sys.exit(7)")
        reply = self.collect("--env", "A=b c", "--", sys.executable, "-c", script, *words, status=4)
        self.assertEqual(reply["app_exit_code"], 7)
        seen, env = json.loads((self.dir / "seen").read_text())
        self.assertEqual((seen, env["A"]), (words, "b c"))

    def test_the_program_gets_none_of_perfs_variables(self):
        self.collect("--", "sh", "-c", 'echo "$PATH ${PREFIX-none} ${PERF_BUILDID_DIR-none}" >seen',
                     env={"PATH": f"{self.dir}:{self.env['PATH']}", "PREFIX": "mine"})
        self.assertEqual((self.dir / "seen").read_text(), f"{self.dir}:{self.env['PATH']} mine none\n")

    def test_cycles_never_double_the_time(self):
        own = self.run_split("perf", "--extra-events", "cycles", "--", self.split, 15)
        self.assertAlmostEqual(self.rows()["heavy"]["value"] / own["heavy"], 1, delta=0.4)

    def test_a_crash_is_reported(self):
        reply = self.collect("--", "sh", "-c", "kill -SEGV $$", status=4)
        self.assertEqual(reply["app_signal"], signal.SIGSEGV)

    def test_a_time_out_keeps_the_profile_and_leaves_no_process(self):
        reply = self.collect("--timeout-sec", 1.5, "--", "sh", "-c",
                             'echo $$ >pid; "$0" 3; exec sleep 600', self.split, status=4)
        self.assertTrue(reply["timed_out"])
        self.assertIn("heavy", self.rows())
        self.assertFalse(harness.alive(int((self.dir / "pid").read_text())))

    def test_start_delay_skips_the_start(self):
        self.collect("--start-delay-sec", 60, "--", self.split, 3)
        self.assertEqual(self.rows(), {})

    def test_repeats(self):
        self.collect("--repeat", 2, "--", self.split, 3)
        self.assertEqual(len(self.reply("hotspots", "last", "--group-by", "process")["rows"]), 2)

    def test_a_stripped_program_gets_a_note(self):
        self.collect("--", harness.compiled("workloads/split.c", "-s"), 5)
        self.assertGreater(self.rows()["[split]"]["percent"], 70)
        self.assertIn("no symbols", str(self.reply("hotspots", "last")["notes"]))


class Reading(PerfCase):
    def record(self, program, *options):
        subprocess.run([*QUICK_RECORD, *options, program, "10"], cwd=self.dir, check=True, capture_output=True)

    def test_lines_come_only_from_the_build_that_ran(self):
        program = self.dir / "app"
        for flags, options in (((), ()), (("-no-pie",), ("-g",))):
            shutil.copy(harness.compiled("workloads/split.c", *flags), program)
            self.record(program, *options)
            self.reply("import", "perf.data")
            self.assertEqual(Path(self.rows()["heavy"]["file"]).name, "split.c")
            self.assertTrue(self.reply("timeline", "last")["slices"])
        shutil.copy(harness.compiled("workloads/split.c", "-O0"), program)
        self.reply("import", "perf.data")
        self.assertFalse([row for row in self.rows().values() if row["module"] == "app" and row.get("line")])

    def test_any_choice_of_fields_gives_the_same_shares(self):
        for options in (("-d",), ("-d", *STACKS)):
            self.record(self.split, "--freq=500", *options)
            self.reply("import", "perf.data")
            truth = self.rows()["heavy"]
            for fields in ("-period", "-time", "-event", "-comm", "-tid", "-time,-period", "-event,-period",
                           "-time,-tid", "-comm,-tid", "+addr", "+pid", "+srcline", "-dso", "+misc", "ip,sym",
                           "comm,tid,period,ip,sym,dso", "period,event,ip,sym"):
                for header in ([], ["--header"]):
                    with self.subTest(options=options, fields=fields, header=header):
                        text = subprocess.run(["perf", "script", "-F", fields, *header], cwd=self.dir, check=True,
                                              capture_output=True).stdout
                        reply = self.reply("hotspots", self.write("script.txt", text))
                        row = next(row for row in reply["rows"] if row["function"] == "heavy")
                        self.assertEqual((row["samples"], row["percent"]), (truth["samples"], truth["percent"]))
                        self.assertAlmostEqual(row["value"], truth["value" if reply["unit"] == "seconds" else "samples"])


class Watch(PerfCase):
    def setUp(self):
        super().setUp()
        self.target = subprocess.Popen([self.split, "100000"])
        self.addCleanup(self.target.wait)
        self.addCleanup(self.target.kill)

    def test_attach(self):
        reply = self.collect("--pid", self.target.pid, "--duration-sec", 0.5)
        self.assertEqual(reply["elapsed_sec"], 0.5)
        self.assertIn("heavy", self.rows())
        self.assertIsNone(self.target.poll())

    def test_a_time_out_ends_an_attach_early(self):
        reply = self.collect("--pid", self.target.pid, "--duration-sec", 600, "--timeout-sec", 2,
                             status=4)
        self.assertTrue(reply["timed_out"])
        self.assertIn("heavy", self.rows())
        self.assertIsNone(self.target.poll())

    def test_system_wide(self):
        words = ("collect", "--backend", "perf", "--system-wide", "--duration-sec", 0.5)
        done = self.profmux(*words)
        if done.returncode:
            self.assertIn("paranoid", done.stdout + done.stderr)
            raise unittest.SkipTest("this user may not watch the whole system")
        self.assertIn("heavy", self.rows("--filter", "heavy"))
        self.assertNotIn("swapper", str(self.rows(key="process")))


class Refusals(PerfCase):
    def refused(self, code, *words, **options):
        return self.error(code, "collect", "--backend", "perf", *words, **options)

    def test_bad_requests(self):
        for words, named in ((("--extra-events", "no-such-event"), "no-such-event"),
                             (("--extra-events", "probe.o"), "probe.o"),
                             (("--config", "assess"), "assess")):
            self.assertIn(named, self.refused("invalid_argument", *words, "--", "true")["message"])
        self.refused("not_found", "--", "./no-such-program")
        self.refused("not_found", "--pid", 2147483647, "--duration-sec", 1)
        self.assertEqual(self.reply("list")["results"], [])

    def test_a_container_without_perf_events(self):
        wrapper = [harness.compiled("workloads/without-perf-events.c")]
        self.assertIn("native", self.refused("permission_denied", "--", "true", wrapper=wrapper)["hint"])

    def test_a_missing_tool(self):
        self.assertIn("linux-perf", str(self.refused("unavailable", "--", "/bin/true",
                                                     env={"PATH": str(self.dir)})))


class Files(PerfCase):
    def record(self, *words):
        subprocess.run([*QUICK_RECORD, *words, self.split, "10"], cwd=self.dir, check=True,
                       capture_output=True)
        return self.dir / "perf.data"

    def perf(self, *words):
        return subprocess.run(["perf", *words], cwd=self.dir, check=True, capture_output=True,
                              text=True).stdout

    def test_import_gives_perfs_own_counts(self):
        for words in ((), ("--count=500000",), STACKS):
            with self.subTest(words):
                self.reply("import", self.record(*words))
                report = self.perf("report", "--stdio", "--no-children", "-g", "none", "--fields",
                                   "period,sample,sym")
                rows = self.rows()
                for name in ("heavy", "medium"):
                    cells = next(line for line in report.splitlines() if f"] {name}" in line).split()
                    self.assertEqual((round(rows[name]["value"] * 1e9), rows[name]["samples"]),
                                     (int(cells[0]), int(cells[1])))

    def test_the_output_of_perf_script_imports_alike(self):
        self.reply("import", self.record(*STACKS))
        expected = self.rows()["heavy"]["value"]
        self.reply("import", self.write("script.txt", self.perf("script")))
        self.assertEqual(self.rows()["heavy"]["value"], expected)

    def test_a_file_that_is_cut_short_or_unfinished(self):
        data = self.record().read_bytes()
        for content, cause in ((data[:len(data) // 3], "cut short"), (data[:20], "cut short"),
                               (data[:48] + bytes(8) + data[56:], "unfinished")):
            path = self.write("damaged.data", content)
            self.assertIn(cause, self.error("bad_input", "import", path)["message"])

    def test_raw_and_life_without_perf(self):
        self.collect("--", self.split, 5)
        self.assertRegex(self.reply("raw", "last")["text"], r"% +split +split +\[\.\] heavy")
        reply = self.reply("raw", "last", "--extra-args=--sort=dso")
        self.assertNotIn("heavy", reply["text"])
        self.assertIn("--sort=dso", reply["command"])
        for word in ("--input=other", "-i other", "-fiother", "--objdump=x", "dso"):
            self.error("invalid_argument", "raw", "last", f"--extra-args={word}")
        rows = self.reply("hotspots", "last", env={"PATH": os.devnull})["rows"]
        self.assertEqual(rows[0]["function"], "heavy")

    def test_check_and_info(self):
        reply = self.reply("check", "--backend", "perf")
        self.assertIn(reply["version"], self.perf("--version"))
        self.assertEqual(reply["available_analyses"], ["tbp"])
        items = self.reply("info", "--backend", "perf", "--list", "events")["items"]
        self.assertIn({"name": "page-faults", "description": "Software event"}, items)


harness.main()
