"""The amd-gpu backend against strict stand-ins for rcprof, sprofile and rocprofv3."""

import json
import os
import re
import sys
from pathlib import Path

import gpu_case
import harness

STAND_IN = Path(__file__).resolve().with_name("stand_in.py")
AXPY = "void axpy<float>(float*, int)"
ODD_WORDS = ["two words", "", "a;b", "$(id)", "'\"", "--", "-o"]


def options(*entries):
    return [word for entry in entries for word in ("--backend-options", entry)]


class Driven(gpu_case.Case):
    def install(self, name):
        self.tool = self.write(f"AMD tools/{name}", f"#!{sys.executable} -S\n{STAND_IN.read_text()}", 0o755)
        self.configure(f"[core]\nbackend = amd-gpu\n[backend.amd-gpu]\nbinary = {self.tool}\n")
        self.env.update(STAND_IN_LOG=str(self.dir / "log.json"), STAND_IN_FIXTURES=str(gpu_case.FIXTURES))

    def words(self, *flags, ending=0, words=()):
        return ["collect", *flags, "--", sys.executable, "-S", STAND_IN, ending, *words]

    def collect(self, *flags, ending=0, words=()):
        return self.reply(*self.words(*flags, ending=ending, words=words), status=4 if ending else 0)

    def given(self):
        return json.loads((self.dir / "log.json").read_text())

    def refused(self, *flags, code="invalid_argument"):
        error = self.error(code, *self.words(*flags))
        self.assertFalse((self.dir / "seen.json").exists())
        return error["message"] + error["hint"]


class EveryTool(Driven):
    def each_tool(self):
        for name in ("rcprof", "sprofile", "rocprofv3"):
            self.install(name)
            yield name

    def test_the_program_gets_its_words_folder_and_environment(self):
        (self.dir / "work here").mkdir()
        for _ in self.each_tool():
            reply = self.collect("--working-dir", "work here", "--full-env", "--env", "A=b c", words=ODD_WORDS)
            self.assertHas(reply, app_exit_code=0, warnings=[], analysis="trace", backend="amd-gpu")
            seen = json.loads((self.dir / "work here/seen.json").read_text())
            self.assertEqual((seen["words"], seen["env"]["A"]), (ODD_WORDS, "b c"))
            self.assertNotIn("STAND_IN_LOG", seen["env"])
            self.assertTrue(self.table("api_summary") and self.table("kernel_summary") and self.table("transfer_summary"))

    def test_a_failed_program_keeps_its_status_and_profile(self):
        for _ in self.each_tool():
            self.assertEqual(self.collect(ending=255)["app_exit_code"], 255)
            self.assertTrue(self.table("kernel_summary"))
            self.assertNotIn("leaked_object", self.findings())

    def test_cancelling_ends_the_program_and_keeps_the_profile(self):
        for _ in self.each_tool():
            with self.popen("--json", *self.words(ending="hang")) as process:
                harness.wait_until((self.dir / "hanging").exists, "the program to hang")
                process.terminate()
                self.assertTrue(json.loads(process.communicate()[0])["cancelled"])
            (self.dir / "hanging").unlink()
            self.assertFalse(harness.alive(json.loads((self.dir / "seen.json").read_text())["pid"]))
            self.assertTrue(self.table("kernel_summary"))

    def test_a_time_out(self):
        for _ in self.each_tool():
            self.assertTrue(self.reply("collect", "--timeout-sec", 0.2, "--", "sleep", 600, status=4)["timed_out"])

    def test_a_program_that_leaves_the_gpu_alone(self):
        for name in self.each_tool():
            self.assertIn(f"{name} recorded nothing", self.reply("collect", "--", "true")["warnings"][0])

    def test_a_missing_program(self):
        for _ in self.each_tool():
            self.assertIn("absent", self.error("not_found", "collect", "--", "./absent")["message"])

    def test_the_result_outlives_the_tool(self):
        for name in self.each_tool():
            folder = Path(self.collect()["result_dir"]) / name
            self.tool.unlink()
            self.assertTrue(any(folder.iterdir()))
            self.assertRegex(self.reply("raw", "last")["text"], "clFinish|hipMemcpy")
        self.assertIn("binary", self.error("unavailable", "collect", "--", "true")["hint"])

    def test_options_of_another_config_are_refused(self):
        self.install("rcprof")
        self.assertIn("max_calls", self.refused("--event", "VALUBusy", *options("max_calls=5")))
        self.assertIn("kernel_output", self.refused("--config", "trace", *options("kernel_output=isa")))
        self.assertIn("counters", self.refused("--config", "ibs"))
        self.error("invalid_argument", "collect", "--pid", os.getpid(), "--duration-sec", 1)

    def test_the_tool_is_found_in_path(self):
        self.install("rcprof")
        self.configure("[core]\nbackend = amd-gpu\n")
        check = self.reply("check", env={"PATH": str(self.tool.parent)})
        self.assertHas(check, binary=str(self.tool), version="5.6.7262",
                       available_analyses=["tbp", "trace", "counters", "occupancy"])
        names = {item["name"] for item in self.reply("info", "--list", "options", env={"PATH": str(self.tool.parent)})["items"]}
        self.assertLessEqual({"api_filter_file", "rules_file", "max_calls", "collapse", "flush_interval_ms"}, names)


class Rcprof(Driven):
    def setUp(self):
        super().setUp()
        self.install("rcprof")

    def test_trace_options_reach_the_tool(self):
        self.write("filter.txt", "clGetDeviceInfo\r\n")
        self.write("rules.txt", "APITrace.APIRules.RetCodeAnalyzer=False\nAPITrace.APIRules.SyncAnalyzer=True\n")
        self.collect("--start-delay-sec", 0.25, *options(
            "api_filter=clFlush", "api_filter_file=filter.txt", "rules_file=rules.txt", "max_calls=500",
            "collapse=false", "flush_interval_ms=20", "skip_rules=deprecated_call"))
        self.assertHas(self.given(), t=True, T=True, O=True, n=True, M=500, i=20, d=250, F=["clFlush", "clGetDeviceInfo"])
        self.assertEqual(len(self.given()["R"]), 2)
        self.assertEqual(set(self.findings()), {"leaked_object", "redundant_wait", "blocking_write"})
        self.assertHas(self.rows()["blur"], calls=2, gpu_time=50001e-9, occupancy=30)

    def test_a_trace_at_its_cap_says_so(self):
        self.assertIn("cap of 19 calls", self.collect(*options("max_calls=19"))["warnings"][0])
        self.assertNotIn("leaked_object", self.findings())

    def test_counters_by_name_and_file_with_kernel_code(self):
        self.write("counters.txt", "FetchSize\n")
        reply = self.collect("--event", "Wavefronts,VALUBusy", *options("counter_file=counters.txt", "kernels=blur", "kernel_output=isa"))
        self.assertHas(self.given(), p=True, c=["Wavefronts", "VALUBusy", "FetchSize"], K=["blur"], k="isa")
        self.assertEqual(reply["analysis"], "counters")
        self.assertHas(self.rows()["blur"], calls=2, gpu_time=0.004, VALUBusy=65, occupancy=30)
        file, = self.table("kernel_files")
        self.assertEqual((Path(reply["result_dir"]) / file["file"]).read_text(), "s_endpgm\n")

    def test_the_tool_shares_the_programs_home(self):
        (self.dir / "other").mkdir()
        self.assertEqual(self.collect("--env", f"HOME={self.dir}/other")["warnings"], [])
        self.assertEqual(json.loads((self.dir / "seen.json").read_text())["env"]["HOME"], f"{self.dir}/other")

    def test_a_planned_end_is_no_failure(self):
        self.assertFalse(self.reply("collect", "--duration-sec", 0.2, "--", "sleep", 600)["app_exit_code"])

    def test_a_damaged_file_does_not_lose_the_run(self):
        self.write("cut/kernels.occupancy", (gpu_case.FIXTURES / "kernels.occupancy").read_text()[:-20])
        self.write("cut/opencl.atp", (gpu_case.FIXTURES / "opencl.atp").read_text())
        self.env["STAND_IN_FIXTURES"] = str(self.dir / "cut")
        self.assertRegex(self.collect()["warnings"][-1], "incomplete.*session.occupancy.*cut short")
        self.assertHas(self.rows()["blur"], gpu_time=50001e-9)

    def test_occupancy_alone(self):
        self.collect("--config", "occupancy")
        self.assertFalse(self.given().keys() & set("tp"))
        self.assertEqual(self.table("occupancy")[0]["limited_by"], "vector registers")

    def test_hsa(self):
        self.collect(*options("api=hsa"))
        self.assertIn("scale(float*, int)", self.rows())
        self.collect("--config", "counters", *options("api=hsa"))
        self.assertHas(self.given(), C=True, O=True)

    def test_counters_are_listed_with_their_generations(self):
        self.assertEqual({item["name"]: item["description"] for item in self.reply("info", "--list", "events")["items"]},
                         {"Wavefronts": "Graphics IP v8, Vega", "VALUBusy": "Graphics IP v8, Vega", "FetchSize": "Vega"})

    def test_refusals(self):
        self.write("rules.txt", "APITrace.APIRules.RefTraker=False\n")
        self.assertIn("RefTraker", self.refused(*options("rules_file=rules.txt"), code="bad_input"))
        self.assertIn("absent.txt", self.refused(*options("counter_file=absent.txt"), code="not_found"))
        self.assertIn("rocprofv3", self.refused(*options("api=hip")))
        self.env["STAND_IN_FAULT"] = "1"
        self.assertIn("/sys/class/drm/card0", self.refused("--config", "counters", code="permission_denied"))
        self.install("sprofile")
        self.assertIn("start_delay_sec", self.refused("--start-delay-sec", 1))


class Rocprofv3(Driven):
    def setUp(self):
        super().setUp()
        self.install("rocprofv3")

    def test_trace(self):
        self.collect()
        rows = self.rows()
        self.assertHas(rows[AXPY], calls=2, gpu_time=8001e-9)
        self.assertHas(rows["hipMemcpy"], api_time=7e-6)
        self.assertHas(rows["MEMORY_COPY_HOST_TO_DEVICE"], gpu_time=2e-6)

    def test_counters_in_two_passes_count_kernels_once(self):
        self.write("in.txt", "# memory\npmc : MemUnitBusy SQ_WAVES\n")
        self.collect("--event", "SQ_WAVES", *options("counter_file=in.txt", "kernels=axpy<float>,a.b"))
        self.assertHas(self.rows()[AXPY], calls=2, gpu_time=8001e-9, SQ_WAVES=256, MemUnitBusy=25.5)
        self.assertIn("ran 2 times", self.notes())
        chosen = [name for name in (AXPY, "saxpy<float>()", "a.b", "aXb") if re.search(self.given()["kernel_include_regex"], name)]
        self.assertEqual(chosen, [AXPY, "a.b"])

    def test_check_and_counters(self):
        self.assertHas(self.reply("check"), version="1.0.0", available_analyses=["tbp", "trace", "counters"])
        for key in ("Counter_Name        :", "Name:", "gpu-agent1:"):
            self.assertEqual(self.reply("info", "--list", "events", env={"STAND_IN_LIST": key})["items"], [
                {"name": "SQ_WAVES", "description": "Waves sent to the sequencers."},
                {"name": "MemUnitBusy", "description": "Share of time: memory unit at work."}])
        bare = self.reply("info", "--list", "events", env={"STAND_IN_LIST": "PMC:"})["items"]
        self.assertEqual([item["name"] for item in bare], ["SQ_WAVES", "MemUnitBusy"])

    def test_refusals(self):
        self.assertIn("find counter SQ_WAVS", self.refused("--event", "SQ_WAVS", code="backend_failed"))
        self.assertIn("counter_file", self.refused("--config", "counters"))
        self.assertIn("occupancy", self.refused("--config", "occupancy"))
        self.assertIn("max_calls", self.refused(*options("max_calls=5")))
        self.assertIn("opencl backend", self.refused(*options("api=opencl")))


harness.main()
