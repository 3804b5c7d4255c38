"""uprof-real, end to end against the stand-in."""

import json
import os
import sys
from pathlib import Path

import harness
import stand_in
from uprof_case import Case

SECONDS = {name: ms / 1000 for name, ms in stand_in.FUNCTIONS.items()}
HOTTEST = next(iter(SECONDS))
ODD_WORDS = ["two words", "it's", '"quoted"', "a;touch hacked", "$(touch hacked)", "`id`", "", "*",
             "new\nline", "-o", "é"]


def after(words, option):
    return words[words.index(option) + 1]


class EveryRelease(Case):
    def each_release(self, **behaviour):
        for release in stand_in.RELEASES:
            self.install(release, **behaviour)
            yield release

    def test_profile_has_all_functions_and_not_the_stub(self):
        for release in self.each_release():
            reply = self.reply("profile", "--top-n", 100, "--", "true")
            self.assertEqual({row["function"]: row["value"] for row in reply["rows"]}, SECONDS, release)
            self.assertAlmostEqual(reply["total_value"], sum(SECONDS.values()))
            self.assertEqual((reply["mode"], reply["target"], reply["warnings"]), ("real", "true", []))
            self.assertEqual(reply["rows"][0]["samples"], 4000)
            tables = self.reply("summary", "last")["tables"]
            self.assertEqual([tables[name]["row_count"] for name in ("processes", "modules", "threads")],
                             [1, 1, 1])

    def test_arguments_folder_and_exit_code_are_the_programs_own(self):
        folder = self.dir / "a b; $(c)"
        program = self.write(folder / "my app", f"#!{sys.executable} -IS\nimport json, sys\n"
                             "json.dump(sys.argv[1:], open('seen', 'w'))\nsys.exit(7)\n", 0o755)
        self.env["PROFMUX_RESULTS_DIR"] = str(folder / "results")
        for _ in self.each_release():
            reply = self.reply("collect", "--working-dir", folder, "--", program, *ODD_WORDS, status=4)
            self.assertEqual(reply["app_exit_code"], 7)
            self.assertEqual(json.loads((folder / "seen").read_text()), ODD_WORDS)
            (folder / "seen").unlink()
        self.assertIn("PROFILE REPORT FOR", self.reply("raw", "last", "--extra-args=--detail")["text"])
        self.assertEqual(list(self.dir.rglob("hacked")), [])

    def test_timechart(self):
        for _ in self.each_release():
            reply = self.reply("timechart", "--event", "core=0-1,power", "--event", "temperature",
                               "--interval", 250, "--duration-sec", 1)
            self.assertEqual(list(reply["counters"]), ["core0-power", "core1-power", "socket0-temperature"])
            self.assertEqual(reply["counters"]["core1-power"],
                             {"min": 10, "max": 40, "mean": 25, "last": 40, "unit": "W"})
            self.assertEqual((reply["samples"], reply["interval_ms"], reply["duration_sec"]), (4, 250, 1))

    def test_roofline(self):
        for _ in self.each_release():
            reply = self.reply("roofline", "--", "sh", "-c", "exit 3", status=4)
            self.assertEqual(reply["app_exit_code"], 3)
            point, = reply["points"]
            self.assertEqual((point["name"], point["intensity"], point["performance"]),
                             (reply["target"], 0.25, 5))
            self.assertEqual([roof["value"] for roof in reply["ceilings"]], [640, 320])
            self.assertSays(reply["notes"], "no memory roof")
        self.set("uprof-real", pcm_args="--read-smbios")
        self.assertEqual(self.reply("roofline", "--", "true")["ceilings"][2]["value"], 153.6)

    def test_check(self):
        for release in self.each_release():
            reply = self.reply("check")
            self.assertEqual((reply["version"], reply["binary"], reply["binary_found"], reply["mode"]),
                             (stand_in.RELEASES[release], str(self.tool), True, "real"))
            self.assertEqual("hotspots" in reply["available_analyses"], release >= "5")
            self.assertLessEqual(set(stand_in.CONFIGS), set(reply["available_analyses"]))

    def test_inclusive_time(self):
        self.install("5.3")
        row = self.reply("profile", "--config", "hotspots", "-g", "--", "true")["rows"][0]
        self.assertAlmostEqual(row["inclusive_percent"], 2 * row["percent"], delta=0.02)

    def test_stacks_come_from_the_database(self):
        self.install("5.1")
        self.reply("collect", "-g", "--", "true")
        self.assertEqual([row["function"] for row in self.reply("callers", "last", "step_3")["callers"]], ["main"])

    def test_uprof_4_0_has_its_own_flag_and_counts_samples(self):
        self.install("4.0")
        self.reply("collect", "--frequency-hz", 250, "--backend-options", "call_graph_mode=fpo", "--", "true")
        self.assertEqual((after(self.calls("collect")[-1], "--call-graph"), self.values()), ("fpo:1024", SECONDS))

    def test_metrics_of_pcm_are_timechart_events(self):
        for _ in self.each_release(driver=False):
            reply = self.reply("timechart", "--event", "ipc", "--event", "memory", "--", "true")
            self.assertEqual({name: counter["mean"] for name, counter in reply["counters"].items()},
                             {"ipc": 2, "memory": 2})
        self.error("invalid_argument", "timechart", "--event", "ipc", "--event", "power", "--", "true")


class Collect(Case):
    def setUp(self):
        super().setUp()
        self.install()

    def test_every_config(self):
        for config in stand_in.CONFIGS + ["hotspots", "overview"]:
            reply = self.reply("collect", "--config", config, "-g", "--", "true")
            self.assertEqual(reply["analysis"], config)
            self.assertEqual("-g" in self.calls("collect")[-1], config != "overview")
            self.assertEqual(any("include profmux's stub" in note for note in self.reply("summary", "last")["notes"]),
                             config == "threading")

    def test_all_events_of_a_function(self):
        row = self.reply("profile", "--config", "assess", "--event", "L1_DC_ACCESSES_ALL", "--", "true")["rows"][0]
        self.assertEqual((row["metric"], row["value"]), ("CYCLES_NOT_IN_HALT", 16000))
        self.assertEqual(row["extra"], {"RETIRED_INST": 32000, "IPC": 2, "L1_DC_MISSES (PTI)": 1.5,
                                        "L1_DC_ACCESSES_ALL": 12000})

    def test_an_event_that_the_view_hides_is_named(self):
        self.install(view_of_all=False)
        reply = self.reply("profile", "--event", "event=RETIRED_INST,interval=50000", "--", "true")
        self.assertSays(reply["notes"], "RETIRED_INST", "view")

    def test_shared_cache_lines(self):
        self.reply("collect", "--config", "memory", "--", "true")
        self.assertEqual(self.reply("summary", "last")["tables"]["SHARED DATA CACHELINE SUMMARY"]["rows"],
                         [["0x7f0040", 120, 80], ["0x7f0080", 9, 1]])

    def test_an_unlisted_config_needs_allow_unknown(self):
        error = self.error("invalid_argument", "collect", "--config", "site_special", "--", "true")
        self.assertIn("assess_ext", error["message"])
        self.assertEqual(self.calls("collect"), [])
        self.reply("collect", "--config", "site_special", "--allow-unknown", "--", "true")
        self.error("invalid_argument", "collect", "--config", "nonsense", "--allow-unknown", "--", "true")

    def test_no_parameter_reaches_the_shell_of_the_wrapper(self):
        for words in (["--config", "x;touch hacked", "--allow-unknown"], ["--event", "$(touch hacked)"],
                      ["--config=-a", "--allow-unknown"], ["--backend-options", "view=a b"]):
            self.error("invalid_argument", "collect", *words, "--", "true")
        self.assertEqual(self.calls("collect"), [])

    def test_flags(self):
        cpu = min(os.sched_getaffinity(0))
        reply = self.reply("collect", "--affinity", cpu, "--frequency-hz", 200, "--start-delay-sec", 0.5,
                           "--backend-options", "call_graph_mode=fpo", "--", "sh", "-c",
                           "grep Cpus_allowed_list /proc/self/status >cpus")
        self.assertEqual((self.dir / "cpus").read_text().split()[1], str(cpu))
        words = self.calls("collect")[-1]
        self.assertEqual([after(words, flag) for flag in ("--affinity", "-e", "--start-delay", "--call-graph-mode")],
                         [str(cpu), "event=timer,interval=5", "1", "fpo"])
        self.assertNotIn("-g", words)
        self.assertSays(reply["warnings"], "whole seconds")
        both = ["--backend-options", "call_graph_mode=fpo", "--backend-options", "call_graph_depth=64", "--", "true"]
        self.assertSays(self.reply("collect", *both)["warnings"], "call_graph_depth was ignored")
        reply = self.reply("collect", "--config", "hotspots", "--frequency-hz", 50, *both)
        self.assertSays(reply["warnings"], "call_graph_mode was ignored")
        self.assertEqual(after(self.calls("collect")[-1], "--call-graph-depth"), "64")
        self.assertEqual(after(self.calls("collect")[-1], "--timer-interval"), "20")

    def test_attach_and_system_wide(self):
        self.reply("collect", "--pid", os.getpid(), "--duration-sec", 1)
        self.assertEqual(after(self.calls("collect")[-1], "-p"), str(os.getpid()))
        self.assertEqual(self.values(), SECONDS)
        self.reply("collect", "--pids", os.getpid(), "--pids", os.getppid(), "--duration-sec", 1)
        self.assertEqual(after(self.calls("collect")[-1], "-p"), f"{os.getpid()},{os.getppid()}")
        self.error("invalid_argument", "collect", "--config", "threading", "--pid", os.getpid(), "--duration-sec", 1)
        self.error("not_found", "collect", "--pid", 2**31 - 1, "--duration-sec", 1)
        cpu = min(os.sched_getaffinity(0))
        self.reply("collect", "--system-wide", "--duration-sec", 1, "--affinity", cpu)
        words = self.calls("collect")[-1]
        self.assertEqual(("-a" in words, after(words, "-d"), after(words, "-c")), (True, "1", str(cpu)))

    def test_the_agent_of_hotspots_reaches_the_program(self):
        for words in ([], ["--full-env"]):
            self.reply("collect", "--config", "hotspots", *words, "--", "/bin/sh", "-c", 'test "$AMDUPROF_AGENT"')

    def test_the_users_library_path_joins_the_agents(self):
        self.reply("collect", "--config", "hotspots", "--env", "LD_LIBRARY_PATH=/mine", "--",
                   "/bin/sh", "-c", 'test "$LD_LIBRARY_PATH" = /agent:/mine')

    def test_what_uprof_must_launch_itself(self):
        java = self.write("jdk/java", '#!/bin/sh\necho "$* $MINE" >seen\nexit 3\n', 0o755)
        static = harness.BUILD / "plugins/selftest/known-static"
        harness.need_plugin("selftest")
        for config, *command in (("hotspots", static), ("overview", "/bin/true"), ("tbp", java, "-jar", "a.jar")):
            reply = self.reply("collect", "--config", config, "--env", "MINE=set", "--", *command)
            self.assertEqual(self.calls("collect")[-1][-len(command):], list(map(str, command)))
            self.assertIsNone(reply["app_exit_code"])
            self.assertSays(reply["warnings"], "exit status is unknown")
        self.assertEqual((self.dir / "seen").read_text(), "-jar a.jar set\n")
        reply = self.reply("collect", "--", java, "$(touch hacked)", status=4)
        self.assertSays(reply["warnings"], "could not name Java's methods")
        self.assertEqual((reply["app_exit_code"], list(self.dir.rglob("hacked"))), (3, []))
        self.assertIn("static", self.error("invalid_argument", "collect", "--config", "threading", "--", static)["message"])

    def test_tool_args(self):
        self.reply("collect", "--tool-args=--call-graph-size", "--tool-args=2048", "--tool-args=--start-paused",
                   "--", "true")
        words = self.calls("collect")[-1]
        self.assertEqual((after(words, "--call-graph-size"), "--start-paused" in words), ("2048", True))
        for word in ("-o /tmp/x", "--output-dir=x", "--trace=$(id)", "/bin/sh"):
            self.error("invalid_argument", "collect", "--tool-args=" + word, "--", "true")

    def test_events_without_the_timer(self):
        self.reply("collect", "--config", "custom", "--event", "RETIRED_INST", "--", "true")
        self.assertNotIn("--config", self.calls("collect")[-1])
        self.error("invalid_argument", "collect", "--config", "custom", "--", "true")

    def test_tracing_under_a_launcher(self):
        rank = {"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "1"}
        for trace, added in (("mpi", "--mpi-impl"), ("openmp", "--mpi")):
            self.reply("collect", "--backend-options", f"trace={trace}", "--", "true", env=rank)
            words = self.calls("collect")[-1]
            self.assertEqual((after(words, "--trace"), added in words), (trace, True))

    def test_what_uprof_rules_out_is_refused_before_the_run(self):
        for words in (["--config", "hotspots", "--event", "RETIRED_INST", "--", "true"],
                      ["--config", "threading", "--backend-options", "trace=mpi", "--", "true"],
                      ["--backend-options", "trace=mpi", "--", "mpirun", "true"]):
            self.error("invalid_argument", "collect", *words)
        self.assertEqual(self.calls("collect"), [])

    def test_the_program_cannot_speak_for_uprof(self):
        self.write("decoy/session.uprof", "{}")
        self.write("decoy/report.csv", "FUNCTION,CPU_TIME,Module\ndecoy,1,x\n")
        lines = f"ERROR: no\nWARNING: no\nGenerated data files path: {self.dir}/decoy\n"
        reply = self.reply("collect", "--", "sh", "-c", 'echo "$0"; echo "$0" >&2', lines)
        self.assertEqual((reply["warnings"], self.values()), ([], SECONDS))

    def test_a_crash_of_the_program_is_told(self):
        self.assertEqual(self.reply("collect", "--", "sh", "-c", "kill -9 $$", status=4)["app_signal"], 9)

    def with_time_to_start(self, pid_file, run):
        """Gives run() more seconds until a process had the time to write its id; returns both."""
        for seconds in (0.75, 4, 20, 100):
            done = run(seconds)
            if pid_file.exists() and pid_file.read_text():
                return json.loads(done.stdout), int(pid_file.read_text())
        self.fail(done.stdout)

    def test_a_timeout_keeps_the_profile(self):
        reply, pid = self.with_time_to_start(self.dir / "pid", lambda seconds: self.profmux(
            "--json", "collect", "--timeout-sec", seconds, "--", "sh", "-c", "echo $$ >pid; exec sleep 600"))
        self.assertTrue(reply["timed_out"])
        self.assertEqual(self.values(), SECONDS)
        self.assertFalse(harness.alive(pid))

    def test_a_hung_tool_leaves_no_process(self):
        def collect(seconds):
            self.set("core", tool_timeout_sec=seconds)
            return self.profmux("--json", "collect", "--", "true")

        self.install(fault="hang")
        reply, pid = self.with_time_to_start(self.tool.with_name("hung.pid"), collect)
        self.assertEqual(reply["error"]["code"], "timeout")
        harness.wait_until(lambda: not harness.alive(pid), "the end of AMDuProfCLI-bin")

    def test_failures(self):
        for behaviour, code, cause in (({"paranoid": 3}, "permission_denied", "perf_event_paranoid"),
                                       ({"fault": "report_error"}, "backend_failed", "Failed to translate"),
                                       ({"fault": "no_session"}, "backend_failed", "wrote no"),
                                       ({"fault": "crash"}, "backend_failed", "137")):
            self.install(**behaviour)
            self.assertIn(cause, self.error(code, "collect", "--", "true")["message"])
        self.assertEqual(self.reply("list")["results"], [])

    def test_an_error_behind_the_notice_of_the_log_folder(self):
        self.install("5.3", paranoid=3)
        self.error("permission_denied", "collect", "--", "true", env={"AMDUPROF_LOGDIR": str(self.dir)})

    def test_a_session_outlives_a_failed_report(self):
        self.install(fault="report_error")
        hint = self.error("backend_failed", "collect", "--pid", os.getpid(), "--duration-sec", 1)["hint"]
        self.install()
        self.reply("import", hint.split("kept in ")[1].split(",")[0])
        self.assertEqual(self.values(), SECONDS)

    def test_warnings(self):
        self.install(warning="strings is missing", fault="no_samples")
        warnings = self.reply("collect", "--", "true")["warnings"]
        self.assertSays(warnings, "strings is missing")
        self.assertSays(warnings, "no samples")

    def test_repeat(self):
        self.reply("collect", "--repeat", 2, "--", "true")
        self.assertEqual(len(self.calls("collect")), 2)
        self.assertIn(HOTTEST, self.reply("raw", "last", "--extra-args=--detail")["text"])

    def test_raw_is_cached_and_takes_extra_args(self):
        result = Path(self.reply("collect", "--", "true")["result_dir"])
        session = next(result.rglob("session.uprof")).read_bytes()
        self.assertIn("step_19", self.reply("raw", "last")["text"])
        self.assertEqual(len(self.calls("report")), 1)
        reply = self.reply("raw", "last", "--extra-args=--cutoff=3", "--extra-args=-s event=timer")
        self.assertIn("3 HOTTEST", reply["text"])
        self.assertEqual(reply["command"][1:6], ["report", "--cutoff", "3", "-s", "event=timer"])
        self.assertEqual(next(result.rglob("session.uprof")).read_bytes(), session)
        for word in ("--report-output=/tmp/x", "--report-out=x", "-i x", "-gix", "--view=$(id)", "--remove-raw-files"):
            self.error("invalid_argument", "raw", "last", "--extra-args=" + word)
        self.error("backend_failed", "raw", "last", "--extra-args=--no-such-option")

    def test_a_result_outlives_the_tool(self):
        self.reply("collect", "--", "true")
        self.tool.unlink()
        self.assertEqual(self.values(), SECONDS)
        self.assertIn(HOTTEST, self.reply("raw", "last")["text"])
        self.error("unavailable", "raw", "last", "--extra-args=--detail")

    def test_import_has_the_tool_report_on_a_session(self):
        session = Path(self.reply("collect", "--pid", os.getpid(), "--duration-sec", 1)["result_dir"])
        session = next(session.rglob("session.uprof")).parent.rename(self.dir / "my session")
        (session / "report.csv").unlink()
        self.reply("import", session)
        self.assertEqual(self.values(), SECONDS)
        self.assertIn("PROFILE REPORT FOR", self.reply("raw", "last", "--extra-args=--detail")["text"])
        self.assertFalse((session / "report.csv").exists())
        self.assertNotIn("--host", self.calls("report")[-1])
        stated = json.loads((session / "session.uprof").read_text())
        self.write(session / "session.uprof", json.dumps({**stated, "collection": {"flags": {"profileMpi": True}}}))
        self.reply("import", session)
        self.assertEqual(after(self.calls("report")[-1], "--host"), "all")
        self.tool.unlink()
        self.assertEqual(self.values(session)[HOTTEST], 4)
        (session / "cpu.db").unlink()
        self.assertIn("AMDuProfCLI report", self.error("unavailable", "import", session)["hint"])


class Host(Case):
    def test_the_tool_is_found_by_setting_then_path_then_newest(self):
        self.set("core", backend="uprof-real")
        self.error("unavailable", "collect", "--", "true")
        tools = {name: stand_in.install(self.dir / name) for name in (
            "opt/AMDuProf_5.9-9", "opt/AMDuProf_5.10-1", "opt/AMDuProf_Linux_x64_4.2.850", "module", "set", "env")}
        self.assertEqual(self.reply("check")["binary"], tools["opt/AMDuProf_5.10-1"])
        self.env["PATH"] += f":{self.dir}/module/bin"
        self.assertEqual(self.reply("check")["binary"], tools["module"])
        self.set("uprof-real", binary=tools["set"])
        self.assertEqual(self.reply("check")["binary"], tools["set"])
        self.assertEqual(self.reply("check", env={"UPROF_MCP_BIN": tools["env"]})["binary"], tools["env"])

    def test_check_explains_what_blocks(self):
        self.install(amd=False, paranoid=2, driver=False)
        reply = self.reply("check")
        self.assertEqual(reply["available_analyses"], ["tbp"])
        self.assertSays(reply["notes"], "not AMD's", "only tbp")
        self.assertSays(reply["notes"], "perf_event_paranoid is 2", "sysctl")
        self.assertSays(reply["notes"], "AMDPowerProfilerDriver.sh")
        self.reply("collect", "--", "true")
        self.error("unavailable", "collect", "--config", "assess", "--", "true")
        self.error("unavailable", "timechart", "--duration-sec", 1)

    def test_what_uprof_cannot_do_goes_to_the_next_backend(self):
        self.install(ibs=False, driver=False)
        self.set("core", backend="uprof-real, uprof-mock")
        self.assertEqual(self.reply("collect", "--config", "ibs", "--", "true")["backend"], "uprof-mock")
        self.assertEqual(self.reply("timechart", "--", "true")["backend"], "uprof-mock")
        self.assertEqual(self.reply("collect", "--", "true")["backend"], "uprof-real")

    def test_every_category(self):
        self.install()
        events = [word for name in stand_in.CATEGORIES for word in ("--event", name)]
        counters = self.reply("timechart", *events, "--", "true")["counters"]
        self.assertEqual([counter["unit"] for counter in counters.values()], list(stand_in.CATEGORIES.values()))
        self.assertIn("energy", self.error("unavailable", "timechart", "--event", "noise", "--", "true")["message"])

    def test_the_watchdog_is_named(self):
        self.install(fault="watchdog")
        self.assertIn("kernel.nmi_watchdog=0", self.error("unavailable", "roofline", "--", "true")["hint"])

    def test_output_of_an_unknown_form_misleads_nobody(self):
        self.install()
        script = (f'#!/bin/sh\ncase "$*" in\n--version) echo /apps/version2.7/AMDuProfCLI; echo 5.2.1;;\n'
                  f'*collect-configs) echo "tbp, assess";;\n*) exec {self.tool} "$@";;\nesac\n')
        self.set("uprof-real", binary=self.write("other/AMDuProfCLI", script, 0o755))
        reply = self.reply("check")
        self.assertEqual(reply["version"], "5.2.1")
        self.assertSays(reply["notes"], "cannot read")
        self.reply("collect", "--config", "assess", "--", "true")
        of_the_kernel = self.reply("info")["topology"]
        self.assertIn("threads", of_the_kernel)
        for line in ("echo 0 0 0 0 0 0", "exit 1"):
            self.write("other/AMDCpuTopology", f"#!/bin/sh\n{line}\n", 0o755)
            self.assertEqual(self.reply("info")["topology"], of_the_kernel)

    def test_system_info(self):
        self.install(paranoid=1)
        reply = self.reply("info")
        self.assertEqual((reply["fields"]["Socket Count"], reply["fields"]["Perf Event Paranoid"]), ("2", "1"))
        self.assertEqual([reply["topology"][key] for key in ("sockets", "numa_nodes", "core_complexes", "cores", "threads")],
                         [2, 2, 4, 8, 16])
        for name, expected in (("events", stand_in.EVENTS), ("timechart", list(stand_in.CATEGORIES))):
            self.assertEqual([item["name"] for item in self.reply("info", "--list", name)["items"]], expected)
        self.assertEqual(self.reply("info", "--list", "configs")["items"][0],
                         {"name": "tbp", "description": "Title of tbp Note: more about it. [PMU Events: PMCx076, PMCx0C0]"})


harness.main()
