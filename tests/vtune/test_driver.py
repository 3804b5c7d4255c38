"""The vtune backend against the stand-in for vtune and amplxe-cl."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import harness

STAND_IN = Path(__file__).with_name("stand_in.py")


class VTuneCase(harness.Case):
    def setUp(self):
        harness.need_plugin("vtune")
        super().setUp()
        self.tools = self.dir / "Intel tools"
        self.install("vtune")

    def install(self, name):
        tool = self.write(self.tools / name, f"#!{sys.executable} -IS\n{STAND_IN.read_text()}", 0o755)
        self.configure(f"[backend.vtune]\nbinary = {tool}\n")

    def fault(self, name):
        self.write(self.tools / "fault", name)

    def calls(self):
        return [json.loads(line) for line in (self.tools / "calls").read_text().splitlines()]

    def collect_command(self):
        return " ".join([c for c in self.calls() if "-collect" in c["argv"][0]][-1]["argv"])

    def collect(self, *words, **options):
        return self.reply("collect", "--backend", "vtune", *words, **options)

    def refused(self, code, *words):
        return self.error(code, "collect", "--backend", "vtune", *words)

    def values(self, key="function", *words):
        rows = self.reply("hotspots", "last", "--group-by", key, *words)["rows"]
        return {row[key]: round(row["value"], 6) for row in rows}

    def remarks(self):
        return "\n".join(self.reply("hotspots", "last")["notes"])


class Collect(VTuneCase):
    def test_a_launch_answers_every_grouping_without_the_stub(self):
        reply = self.collect("--", "true")
        self.assertEqual((reply["backend"], reply["app_exit_code"]), ("vtune", 0))
        self.assertIn("vtune: Only user space will be profiled.", reply["warnings"])
        self.assertEqual(self.values(), {"solve<int, 3>": 0.6, "parse": 0.3, "memcpy": 0.1})
        self.assertEqual(self.values("module"), {"app": 0.9, "libc.so.6": 0.1})
        self.assertEqual(sorted(self.values("thread").values()), [0.3, 0.7])
        self.assertEqual(list(self.values("process").values()), [1.0])
        self.assertEqual(self.values("line")[12], 0.2)
        summary = self.reply("summary", "last")
        self.assertEqual(summary["metrics"]["CPU Time"], 1.0)
        self.assertEqual(summary["platform_info"]["Collector Type"], "stand-in")
        self.assertNotIn("Application Command Line", summary["platform_info"])

    def test_one_call_gives_time_and_counters(self):
        self.collect("--extra-events", "MEM_LOAD_RETIRED.L3_MISS:sa=1000", "--", "true")
        self.assertIn("-collect-with runsa -knob event-config=MEM_LOAD_RETIRED.L3_MISS:sa=1000,CPU",
                      self.collect_command())
        row = self.reply("hotspots", "last")["rows"][0]
        self.assertAlmostEqual(row["value"], 0.6)
        self.assertEqual(row["extra"]["MEM_LOAD_RETIRED.L3_MISS"], 6e9)
        self.assertEqual(self.values("module", "--metric", "INST_RETIRED.ANY")["libc.so.6"], 1e9)

    def test_call_graph_gives_stacks(self):
        self.collect("-g", "--backend-options", "knob=sampling-mode=hw", "--", "true")
        self.assertIn("-knob enable-stack-collection=true", self.collect_command())
        callers = self.reply("callers", "last", "memcpy")["callers"]
        self.assertEqual([row["function"] for row in callers], ["solve"])

    def test_parameters_become_options(self):
        self.collect("--config", "uarch-exploration", "--frequency-hz", "4000", "--start-delay-sec",
                     "0.5", "--backend-options", "data_limit_mb=0", "--backend-options",
                     "search_dir=symbols", "--", "true")
        for part in ("-collect uarch-exploration", "-knob sampling-interval=0.25", "-data-limit=0",
                     "-resume-after=0.500", f"-search-dir {self.dir}/symbols"):
            self.assertIn(part, self.collect_command())

    def test_user_mode_has_one_rate(self):
        self.collect("--frequency-hz", "500", "--tool-args=-data-limit=7", "--", "true")
        self.assertNotIn("sampling-interval", self.collect_command())
        self.assertIn("-data-limit=7", self.collect_command())
        self.assertIn("100 Hz", self.remarks())

    def test_the_users_knob_wins(self):
        self.collect("--frequency-hz", "100", "--backend-options", "knob=sampling-interval=3",
                     "--backend-options", "knob=sampling-mode=hw",
                     "--", "true")
        self.assertEqual(self.collect_command().count("sampling-interval"), 1)
        self.assertIn("sampling-interval=3", self.collect_command())

    def test_odd_arguments_and_the_exit_code_pass_through(self):
        words = ["a b", "'q\"", "; $(touch x)", "", "-knob"]
        script = "import json, sys; open('seen', 'w').write(json.dumps(sys.argv[1:])); sys.exit(7)"
        reply = self.collect("--", sys.executable, "-c", script, *words, status=4)
        self.assertEqual(reply["app_exit_code"], 7)
        self.assertEqual(json.loads((self.dir / "seen").read_text()), words)

    def test_the_programs_output_is_not_taken_for_the_tools(self):
        reply = self.collect("--", "sh", "-c", "echo 'vtune: Error: no' >&2")
        self.assertEqual(reply["app_exit_code"], 0)

    def test_a_time_out_keeps_the_profile_and_leaves_no_process(self):
        reply = self.collect("--timeout-sec", "0.5", "--", "sleep", "600", status=4)
        self.assertTrue(reply["timed_out"])
        self.assertEqual(self.values()["parse"], 0.3)
        self.assertFalse([call for call in self.calls() if harness.alive(call["pid"])])

    def test_attach(self):
        reply = self.collect("--pid", os.getpid(), "--duration-sec", "1.5")
        self.assertIn(f"-target-pid={os.getpid()} -duration=2", self.collect_command())
        self.assertEqual(reply["elapsed_sec"], 1.25)
        self.assertIn("measured for 2 s", self.remarks())

    def test_an_interrupted_attach_keeps_the_profile(self):
        self.fault("real-time")
        with self.popen("--json", "collect", "--backend", "vtune", "--pid", os.getpid(),
                        "--duration-sec", "600") as process:
            harness.wait_until((self.tools / "watching").exists, "the stand-in")
            process.send_signal(signal.SIGINT)
            self.assertTrue(json.loads(process.communicate()[0])["cancelled"])
        self.assertEqual(self.values()["parse"], 0.3)

    def test_system_wide_uses_hardware_sampling(self):
        self.collect("--system-wide", "--duration-sec", "1", "--affinity", "0")
        self.assertIn("-knob sampling-mode=hw", self.collect_command())
        self.assertIn("-cpu-mask=0", self.collect_command())

    def test_repeats_add_up(self):
        self.collect("--repeat", "2", "--", "true")
        self.assertEqual(self.values()["parse"], 0.6)

    def test_amplxe_cl(self):
        self.install("amplxe-cl")
        self.assertEqual(self.reply("check", "--backend", "vtune")["version"], "2018")
        self.collect("--", "true")
        self.assertEqual(self.values()["parse"], 0.3)
        self.collect("-g", "--system-wide", "--duration-sec", "1")
        self.assertIn("-collect advanced-hotspots -knob collection-detail=stack-sampling",
                      self.collect_command())

    def test_the_folder_that_mpi_renames_is_found(self):
        self.fault("mpi")
        self.collect("--", "true")
        self.assertEqual(self.values()["parse"], 0.3)

    def test_an_analysis_without_the_fine_grouping(self):
        self.fault("coarse")
        self.collect("--", "true")
        self.assertEqual(self.values()["solve<int, 3>"], 0.6)
        self.assertIn("no threads or lines", self.remarks())
        self.fault("no-lines")
        self.collect("--", "true")
        self.assertEqual(len(self.reply("hotspots", "last", "--group-by", "thread")["rows"]), 2)
        self.assertIn("no lines", self.remarks())

    def test_an_analysis_with_only_a_summary(self):
        self.collect("--config", "performance-snapshot", "--", "true")
        self.assertEqual(self.reply("summary", "last")["cpu_time_sec"], 1.0)
        self.assertIn("There is no hotspots report", self.remarks())

    def test_notes_explain_missing_names(self):
        for fault, cause in (("stripped", "no symbols"), ("no-samples", "little CPU")):
            self.fault(fault)
            self.collect("--", "true")
            self.assertIn(cause, self.remarks())


class Refusals(VTuneCase):
    def test_the_tools_refusals_come_with_their_fix(self):
        for fault, code, said, fix in (
                ("ptrace", "permission_denied", "ptrace system call", "ptrace_scope=0"),
                ("driver", "permission_denied", "Sampling Drivers", "perf_event_paranoid"),
                ("cpu", "unavailable", "recognize the processor", "tbp"),
                ("quiet-error", "backend_failed", "Data collection failed", "check"),
                ("no-result", "backend_failed", "no result", "check")):
            with self.subTest(fault):
                self.fault(fault)
                error = self.refused(code, "--", "true")
                self.assertIn(said, error["message"])
                self.assertIn(fix, error["hint"])
        self.assertEqual(self.reply("list")["results"], [])

    def test_an_unknown_analysis_needs_allow_unknown(self):
        self.assertIn("threading", str(self.refused("invalid_argument", "--config", "threding",
                                                    "--", "true")))
        self.collect("--config", "xpu-offload", "--allow-unknown", "--", "true")
        self.assertIn("-collect xpu-offload", self.collect_command())

    def test_bad_knobs_and_events(self):
        for words, named in ((("--backend-options", "knob=colour=red"), "colour"),
                             (("--backend-options", "knob=colour"), "colour"),
                             (("--extra-events", "NO_SUCH.EVENT"), "NO_SUCH.EVENT"),
                             (("--extra-events", "page-faults"), "page-faults")):
            self.assertIn(named, self.refused("invalid_argument", *words, "--", "true")["message"])

    def test_a_missing_program_or_process(self):
        self.refused("not_found", "--", "./no-such-program")
        self.refused("not_found", "--pid", "2147483647", "--duration-sec", "1")

    def test_a_missing_tool(self):
        shutil.rmtree(self.tools)
        self.assertIn("[backend.vtune]", str(self.refused("unavailable", "--", "true")))


class Reports(VTuneCase):
    def test_raw_goes_to_the_tool_only_with_extra_args(self):
        self.collect("--", "true")
        before = len(self.calls())
        self.assertIn("Function,Source Line,CPU Time", self.reply("raw", "last")["text"])
        self.assertEqual(len(self.calls()), before)
        reply = self.reply("raw", "last", "--extra-args=-group-by=module", "--extra-args=-limit 1")
        self.assertEqual(reply["text"].splitlines()[1:], ["app,0.900000,app,app.cpp"])
        self.assertIn("-group-by=module", reply["command"])
        reply = self.reply("raw", "last", "--extra-args=-report=summary",
                           "--extra-args=-csv-delimiter=semicolon")
        self.assertIn("0;Elapsed Time;1.25", reply["text"])

    def test_raw_keeps_to_the_result(self):
        self.collect("--", "true")
        for word in ("-report-output=elsewhere", "-r other", "-collect=hotspots", "module",
                     "-limit -report-output=elsewhere"):
            self.error("invalid_argument", "raw", "last", f"--extra-args={word}")
        self.assertIn("-colour", self.error("backend_failed", "raw", "last",
                                            "--extra-args=-colour")["message"])

    def test_a_result_folder_imports_and_outlives_the_tool(self):
        folder = Path(self.collect("--config", "uarch-exploration", "--", "true")["result_dir"])
        shutil.copytree(folder / "vtune" / "result", self.dir / "r000ue")
        for path in ("r000ue", "r000ue/result.vtune"):
            self.assertEqual(self.reply("import", path)["elapsed_sec"], 1.25)
        shutil.rmtree(self.tools)
        self.assertEqual(self.values("function", "--metric", "INST_RETIRED.ANY")["parse"], 3e9)
        self.assertIn("parse", self.reply("raw", "last")["text"])
        self.assertIn("-report hotspots", self.error("unavailable", "import", "r000ue")["hint"])

    def test_check_and_info(self):
        reply = self.reply("check", "--backend", "vtune")
        self.assertEqual((reply["version"], reply["binary_found"]), ("2024.2.0", True))
        self.assertEqual(reply["available_analyses"],
                         ["tbp", "hotspots", "threading", "uarch-exploration", "memory-access",
                          "performance-snapshot"])
        listed = {kind: [item["name"] for item in
                         self.reply("info", "--backend", "vtune", "--list", kind)["items"]]
                  for kind in ("configs", "events", "options")}
        self.assertEqual(listed["configs"], reply["available_analyses"])
        self.assertEqual(len(listed["events"]), 5)
        self.assertIn("knob", listed["options"])
        self.assertGreater(self.reply("info", "--backend", "vtune")["topology"]["threads"], 0)

    def test_the_tool_is_found_in_path(self):
        self.configure("")
        reply = self.reply("check", "--backend", "vtune", env={"PATH": str(self.tools)})
        self.assertEqual(reply["binary"], str(self.tools / "vtune"))


harness.main()
