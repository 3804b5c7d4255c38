"""The opencl backend, on PoCL. The workload's own counts and timings are the reference."""

import json
import os
import shutil
import signal
import sys

import harness
import pocl

DLOPEN = """
import ctypes
cl = ctypes.CDLL("libOpenCL.so.1")
count = ctypes.c_uint()
for _ in range(3):
    assert cl.clGetPlatformIDs(0, None, ctypes.byref(count)) == 0
assert cl.clFinish(None) == -36
"""
AS_MODULE = """
import ctypes, sys
ctypes.CDLL(sys.argv[1]).main(2, (ctypes.c_char_p * 2)(b"", b"timed"))
"""
NO_LOADER = """
import ctypes, sys
ctypes.CDLL(sys.argv[1])
count = ctypes.c_uint()
assert ctypes.CDLL(None).clGetPlatformIDs(0, None, ctypes.byref(count)) == 0 and count.value == 42
"""
NEW_LOADER = """
from ctypes import *
tracer, count, layer = CDLL(None), c_uint(), POINTER(c_void_p)()
Function = CFUNCTYPE(c_int, c_uint, c_void_p, c_void_p)
refuse = Function(lambda *arguments: -30)
table = (c_void_p * 1)(cast(refuse, c_void_p))
assert tracer.clInitLayerWithProperties(1, table, byref(count), byref(layer), None) == 0
assert Function(layer[0])(0, None, byref(count)) == -30
assert tracer.clDeinitLayer() == 0
assert tracer.clGetPlatformIDs(0, None, byref(count)) == 0
"""


def quirks():
    return harness.compiled("opencl/quirks.c", "-shared", "-fPIC")


class Traced(harness.Case):
    def setUp(self):
        super().setUp()
        self.workload = pocl.workload()
        self.env.update(pocl.environment(), PROFMUX_BACKEND="opencl")

    def trace(self, *command, options=(), flags=(), status=0):
        """Runs the workload's acts, or another command; gives the reply of collect."""
        if "/" not in command[0]:
            command = (self.workload, *command)
        flags = [*flags, *(word for option in options for word in ("--backend-options", option))]
        done = self.profmux("--json", "collect", *flags, "--", *command)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.counts, self.facts = pocl.parse(done.stderr)
        self.summary = self.reply("summary", "last")
        return json.loads(done.stdout)

    def table(self, name):
        table = self.summary["tables"].get(name, {"rows": []})
        return [dict(zip((column["name"] for column in table["columns"]), row))
                for row in table["rows"]]

    def rows(self, *flags):
        return self.reply("hotspots", "last", "--top-n", 100, *flags)["rows"]

    def calls(self):
        return {row["function"]: row["extra"]["calls"] for row in self.rows("--metric", "api_time")}

    def findings(self):
        return {(row["rule"], row["message"].split(";")[0]): row["count"]
                for row in self.table("findings")}

    def rules(self):
        return {rule for rule, _ in self.findings()}

    def notes(self):
        return "\n".join(self.summary["notes"])

    def events(self):
        harness.need_plugin("export")
        self.reply("export", "last", "--format", "trace", "-o", "trace.json")
        events = json.loads((self.dir / "trace.json").read_text())["traceEvents"]
        return [event for event in events if event["ph"] == "X"]


class Measuring(Traced):
    def test_counts_are_exact_and_kernel_times_are_the_programs_own(self):
        reply = self.trace("timed")
        self.assertEqual((reply["analysis"], reply["mode"], reply["warnings"]), ("trace", "real", []))
        self.assertEqual(self.calls(), self.counts)
        top = self.rows()[0]
        self.assertEqual((top["function"], top["metric"], top["extra"]["calls"]), ("spin", "gpu_time", 10))
        self.assertAlmostEqual(top["value"], int(self.facts["kernel_ns"]) / 1e9, places=8)
        kernel, = self.table("kernel_summary")
        self.assertAlmostEqual(kernel["mean"] * 10, top["value"])
        self.assertTrue(0 < kernel["min"] <= kernel["mean"] <= kernel["max"])
        self.assertEqual({row["name"]: row["bytes"] for row in self.table("transfer_summary")},
                         {"CL_COMMAND_WRITE_BUFFER": 8192, "CL_COMMAND_READ_BUFFER": 16384})
        self.assertEqual(self.findings(), {})

    def test_a_kernel_lies_between_its_launch_and_the_end_of_its_wait(self):
        self.trace("timed")
        events = self.events()
        launches, kernels, waits = ([event for event in events if event["name"] == name]
                                    for name in ("clEnqueueNDRangeKernel", "spin", "clWaitForEvents"))
        self.assertEqual(len(kernels), 10)
        # The host's clock may be slewed against PoCL's by 500 ppm.
        drift = 50 + max(event["ts"] for event in events) / 1000
        for launch, kernel, wait in zip(launches, kernels, waits):
            self.assertNotEqual(launch["tid"], kernel["tid"])
            self.assertLessEqual(launch["ts"], kernel["ts"] + 50)
            self.assertLessEqual(kernel["ts"] + kernel["dur"], wait["ts"] + wait["dur"] + drift)

    def test_each_kind_of_transfer_has_its_size(self):
        self.trace("transfers")
        self.assertEqual(self.calls(), self.counts)
        sizes = {row["function"].replace("CL_COMMAND_", ""): row["extra"].get("bytes", 0)
                 for row in self.rows()}
        self.assertEqual(sizes, {
            "FILL_BUFFER": 400, "COPY_BUFFER": 300, "COPY_BUFFER_TO_IMAGE": 512, "READ_IMAGE": 512,
            "READ_BUFFER_RECT": 32, "MAP_BUFFER": 200, "UNMAP_MEM_OBJECT": 0, "SVM_MEMCPY": 48,
            "a_kernel_whose_name_is_too_long_to_fit_into_just_one_record_of_the_trace": 0})
        self.assertEqual(self.findings(), {
            ("leaked_object", "an object from clCreateKernelsInProgram is never released"): 1})

    def test_the_program_sees_no_difference(self):
        with self.popen(wrapper=[self.workload, "curious"]) as alone:
            counts, facts = pocl.parse(alone.communicate()[0])
        self.trace("curious")
        self.assertEqual((self.counts, self.facts), (counts, facts))
        self.assertEqual(facts["plain"].split("/")[4], "-7")
        self.assertEqual(self.table("kernel_summary")[0]["calls"], 5)

    def test_threads_and_callbacks(self):
        self.trace("threads")
        self.assertEqual(self.calls(), self.counts)
        self.assertEqual(self.table("kernel_summary")[0]["calls"], 800)
        self.assertEqual(self.findings(), {})
        self.assertEqual([row["extra"]["calls"] > 2000 for row in self.rows("--group-by", "thread")].count(True), 4)

    def test_forked_and_executed_children(self):
        self.trace("/bin/sh", "-c", '"$0" forks timed && "$0" timed', self.workload)
        self.assertEqual(self.calls()["clGetDeviceInfo"], 7)
        self.assertEqual(self.table("kernel_summary")[0]["calls"], 20)
        self.assertEqual(len(self.rows("--group-by", "process", "--metric", "calls")), 3)

    def test_repeated_runs_add_up(self):
        self.trace("timed", flags=["--repeat", 2])
        self.assertEqual(self.calls(), {name: 2 * count for name, count in self.counts.items()})

    def test_a_kill_keeps_the_trace_and_names_the_call(self):
        reply = self.trace("crash", status=4)
        self.assertEqual(reply["app_signal"], signal.SIGKILL)
        self.assertEqual(self.calls()["clBuildProgram"], 2)
        self.assertEqual(self.table("kernel_summary")[0]["calls"], 3)
        self.assertIn("ended while a thread was in clBuildProgram", self.notes())
        self.assertEqual(self.findings(), {})

    def test_a_kill_keeps_the_times_of_a_program_that_only_flushes(self):
        self.trace("flushes", status=4)
        self.assertEqual(self.table("kernel_summary")[0]["calls"], 3)

    def test_cancelling_a_hung_program_keeps_the_trace(self):
        with self.popen("--json", "collect", "--", self.workload, "stuck") as process:
            harness.wait_until((self.dir / "stuck").exists, "the workload to hang")
            process.terminate()
            reply = json.loads(process.communicate()[0])
        self.assertIn("1 commands have no device time", "\n".join(reply["warnings"]))
        self.assertEqual(self.calls()["clEnqueueNDRangeKernel"], 1)

    def test_a_wait_in_an_exit_handler_still_gives_the_time(self):
        self.assertEqual(self.trace("lingers")["warnings"], [])
        self.assertEqual(self.table("kernel_summary")[0]["calls"], 1)

    def test_a_stuck_command_does_not_hold_back_those_that_overtake_it(self):
        self.trace("overtaken")
        self.assertGreaterEqual(self.table("kernel_summary")[0]["calls"], 301 - 128)

    def test_compare_works_on_kernels(self):
        self.trace("timed", flags=["--label", "one"])
        self.trace("timed", "timed")
        reply = self.reply("compare", "one", "last", "--metric", "calls", "--top-n", 100)
        row, = (row for row in reply["rows"] if row["function"] == "spin")
        self.assertEqual((row["baseline_value"], row["candidate_value"]), (10, 20))


class OtherDrivers(Traced):
    def trace_with(self, quirk, *acts):
        return self.trace(*acts, flags=["--env", f"OPENCL_LAYERS={quirks()}", "--env", f"QUIRK={quirk}"])

    def test_the_tracer_flushes_no_queue(self):
        self.trace_with("", "batch")
        self.assertNotIn("flushed", self.facts)
        self.assertEqual(self.table("kernel_summary")[0]["calls"], 10)
        self.trace_with("", "polls")
        self.assertIn("flushed", self.facts)

    def test_impossible_times_are_left_out(self):
        for quirk in ("no_start", "late_end"):
            self.assertIn("11 commands have no device time", self.trace_with(quirk, "batch")["warnings"][0])
            self.assertEqual(self.table("kernel_summary"), [])

    def test_no_kernel_starts_before_its_launch(self):
        self.trace_with("late_queueing", "batch")
        events = self.events()
        launch, kernel = (min(event["ts"] for event in events if event["name"] == name)
                          for name in ("clEnqueueNDRangeKernel", "spin"))
        self.assertLessEqual(launch, kernel)

    def test_a_very_long_name(self):
        self.trace_with("long_name", "batch")
        self.assertIn("k" * 6000, [event["name"] for event in self.events()])

    def test_a_program_that_switches_profiling_on_and_off(self):
        self.trace_with("", "switches")
        on, off = (self.facts[name].split("/") for name in ("on", "off"))
        self.assertEqual((self.facts["before"], on[0], on[4], off[0], off[4]), ("0", "2", "0", "0", "-7"))
        self.assertEqual(self.table("kernel_summary")[0]["calls"], 2)


class Findings(Traced):
    def test_planted_faults_are_found(self):
        self.trace("faults")
        self.assertEqual(self.findings(), {
            ("failed_call", "clSetKernelArg failed with CL_INVALID_ARG_INDEX"): 1,
            ("failed_call", "clCreateKernel failed with CL_INVALID_KERNEL_NAME"): 1,
            ("leaked_object", "memory from clCreateBuffer is never released: 1000 bytes in all"): 1,
            ("leaked_object", "an object from clCreateKernel is never released"): 1,
            ("leaked_object", "an event from clEnqueueWriteBuffer is never released"): 1,
            ("redundant_wait", "clFinish waits between two commands that their queue already runs in order"): 3,
            ("blocking_write", "clEnqueueWriteBuffer blocks"): 1,
            ("deprecated_call", "clEnqueueBarrier is deprecated in OpenCL 1.2"): 1})

    def test_a_command_that_fails_on_the_device(self):
        self.assertIn("no device time", self.trace("doomed")["warnings"][0])
        (rule, message), = self.findings()
        self.assertEqual((rule, message.split(" with")[0]), ("failed_call", "spin, on the device, failed"))

    def test_extension_functions_are_named_and_excuse_waits(self):
        warning, = self.trace("extends", "faults")["warnings"]
        self.assertIn("clEnqueueCommandBufferKHR", warning)
        self.assertEqual(self.rules(), {"failed_call", "leaked_object", "blocking_write", "deprecated_call"})
        self.assertIn("redundant_wait is off", self.notes())

    def test_each_rule_can_be_switched_off(self):
        rules = {"failed_call", "leaked_object", "redundant_wait", "blocking_write", "deprecated_call"}
        for rule in rules:
            self.trace("faults", options=[f"skip_rules={rule}"])
            self.assertEqual(self.rules(), rules - {rule})
        self.configure("[backend.opencl]\nskip_rules = leaked_object, failed_call\n")
        self.trace("faults", options=["skip_rules=blocking_write"])
        self.assertEqual(self.rules(), {"redundant_wait", "deprecated_call"})


class Options(Traced):
    def polls(self):
        return [event for event in self.events() if event["name"] == "clGetEventInfo"]

    def test_polling_collapses_until_the_answer_changes(self):
        self.trace("polls")
        self.assertEqual((self.calls()["clGetEventInfo"], len(self.polls())), (5003, 2))
        self.trace("polls", options=["collapse=false"])
        self.assertEqual((self.calls()["clGetEventInfo"], len(self.polls())), (5003, 5003))

    def test_the_filter_leaves_out_calls_but_keeps_their_kernels(self):
        self.write("filter.txt", "\ufeff# noise\r\nclEnqueueNDRangeKernel\r\n\r\nclRelease*\r\n")
        self.trace("timed", options=["api_filter=clGet*Info,clSetKernelArg", "api_filter_file=filter.txt"])
        self.assertEqual(self.calls(), {
            name: count for name, count in self.counts.items()
            if not name.endswith(("Info", "KernelArg", "RangeKernel")) and "Release" not in name})
        self.assertEqual(self.table("kernel_summary")[0]["calls"], 10)
        self.assertEqual(self.findings(), {})
        self.assertIn("leaked_object is off", self.notes())

    def test_the_cap_is_exact_and_says_what_is_missing(self):
        reply = self.trace("timed", options=["max_calls=20"])
        self.assertEqual(sum(self.calls().values()), 20)
        self.assertIn(f"lacks the last {sum(self.counts.values()) - 20} calls", reply["warnings"][0])
        self.assertEqual(self.findings(), {})

    def test_a_late_start_leaves_out_early_calls(self):
        reply = self.trace("timed", flags=["--start-delay-sec", 1000])
        self.assertIn("no OpenCL call was recorded", "\n".join(reply["warnings"]))

    def test_refusals(self):
        for flags, word in (
                (["--backend-options", "api_filter=clFinnish"], "clFinish"),
                (["--backend-options", "skip_rules=leaks"], "leaked_object"),
                (["--backend-options", "max_calls=0"], "max_calls"),
                (["--event", "cycles"], "amd-gpu"),
                (["--config", "memory"], "trace")):
            error = self.error("invalid_argument", "collect", *flags, "--", "true")
            self.assertIn(word, error["message"] + error["hint"])
        self.error("invalid_argument", "collect", "--pid", os.getpid(), "--duration-sec", 1)
        self.assertEqual(self.reply("list")["results"], [])

    def test_check_and_info(self):
        check = self.reply("check")
        self.assertEqual((check["backend"], check["available_analyses"]), ("opencl", ["tbp", "trace"]))
        self.assertIn("Portable Computing Language", json.dumps(self.reply("info")["fields"]))
        self.assertIn("max_calls", [item["name"] for item in self.reply("info", "--list", "options")["items"]])
        nothing = self.reply("check", env={"OCL_ICD_VENDORS": str(self.write("none/x", "").parent)})
        self.assertIn("no OpenCL device", json.dumps(nothing))


class Loading(Traced):
    def test_a_program_that_opens_the_loader_itself(self):
        self.trace(sys.executable, "-c", DLOPEN)
        self.assertEqual(self.calls(), {"clGetPlatformIDs": 3, "clFinish": 1})
        self.assertEqual(self.findings(), {("failed_call", "clFinish failed with CL_INVALID_COMMAND_QUEUE"): 1})

    def test_either_way_in_is_enough(self):
        for variable in ("OPENCL_LAYERS", "LD_PRELOAD"):
            self.trace("/usr/bin/env", "-u", variable, self.workload, "timed")
            self.assertEqual(self.calls(), self.counts)

    def test_a_module_that_brings_the_loader_with_it(self):
        module = pocl.workload("-shared", "-fPIC")
        self.trace("/usr/bin/env", "-u", "OPENCL_LAYERS", sys.executable, "-c", AS_MODULE, module)
        self.assertEqual(self.calls(), self.counts)
        self.assertEqual(self.counts["clEnqueueNDRangeKernel"], 10)

    def test_a_module_with_a_driver_of_its_own_keeps_it(self):
        self.trace(sys.executable, "-c", NO_LOADER, quirks())
        self.assertEqual(self.calls(), {"clGetPlatformIDs": 1})

    def test_a_loader_that_starts_and_ends_its_layers(self):
        self.trace("/usr/bin/env", "-u", "OPENCL_LAYERS", sys.executable, "-c", NEW_LOADER)
        self.assertEqual(self.calls(), {"clGetPlatformIDs": 2})

    def test_a_program_with_address_sanitizer(self):
        self.trace(pocl.workload("-fsanitize=address"), "timed", flags=["--env", "ASAN_OPTIONS=detect_leaks=0"])
        self.assertEqual(self.calls(), self.counts)

    def test_a_plugin_folder_with_spaces(self):
        folder = self.dir / "my plugins"
        (folder / "opencl").mkdir(parents=True)
        for name in ("opencl.so", "opencl/tracer.so"):
            shutil.copy(harness.BUILD / "plugins" / name, folder / name)
        self.env["PROFMUX_PLUGIN_PATH"] = str(folder)
        self.assertIn("my plugins", self.reply("check")["binary"])
        self.trace("timed")
        self.assertEqual(self.calls(), self.counts)
        (folder / "opencl/tracer.so").unlink()
        self.assertIn("tracer.so", self.error("unavailable", "collect", "--", "true")["message"])

    def test_a_plain_program_keeps_its_preload_and_its_status(self):
        reply = self.trace("/bin/sh", "-c", 'echo preload "$LD_PRELOAD"; exit 3', status=4,
                           flags=["--env", "LD_PRELOAD=libm.so.6"])
        self.assertEqual(reply["app_exit_code"], 3)
        self.assertTrue(self.facts["preload"].startswith("libm.so.6:"))
        self.assertIn("no OpenCL call was recorded", "\n".join(reply["warnings"]))

    def test_a_limit_on_file_size_cuts_the_trace_and_spares_the_program(self):
        reply = self.trace("limit", "polls", options=["collapse=false"])
        self.assertEqual(sum(self.calls().values()), 4095)
        self.assertIn(f"lacks the last {sum(self.counts.values()) - 4095} calls, as its file could not grow",
                      reply["warnings"][0])


harness.main()
