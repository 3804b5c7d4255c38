"""The importers, on small files of our own in the formats of AMD's profilers."""

import json
import re
import sqlite3
from contextlib import closing

import gpu_case
import harness
from gpu_case import FIXTURES

AXPY = "void axpy<float>(float*, int)"


def text(name):
    return (FIXTURES / name).read_text()


class Traces(gpu_case.Case):
    def test_opencl(self):
        reply = self.load(FIXTURES / "opencl.atp")
        self.assertHas(reply, analysis="trace", target="/opt/demo/blur --size 512", warnings=[])
        rows = self.rows()
        self.assertHas(rows["blur"], calls=2, gpu_time=50001e-9, module="gfx900")
        self.assertHas(rows["clGetEventInfo"], calls=251, api_time=20100e-9, module="OpenCL")
        self.assertHas(rows["clReleaseContext"], api_time=101e-9)
        self.assertHas(self.table("transfer_summary")[0], name="CL_COMMAND_WRITE_BUFFER", bytes=4096, rate=2.0)
        self.assertHas(rows["CL_COMMAND_UNMAP_MEM_OBJECT"], gpu_time=500e-9, module="gfx900")
        self.assertEqual([(row["name"], round(row["total"] * 1e9)) for row in self.table("marker_summary")],
                         [("whole frame", 60000), ("pass", 24000)])
        self.assertNotIn("secret", json.dumps(self.summary()))

    def test_findings_follow_objects_across_threads(self):
        self.load(FIXTURES / "opencl.atp")
        self.assertEqual([row["message"].split(";")[0] for row in self.table("findings")], [
            "clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE",
            "clCreateBuffer failed with CL_INVALID_BUFFER_SIZE",
            "an object from clCreateKernelsInProgram is never released",
            "memory from clCreateBuffer is never released: 4096 bytes in all",
            "clGetEventInfo waits between two commands that their queue already runs in order",
            "clEnqueueWriteBuffer blocks",
            "clEnqueueBarrier is deprecated in OpenCL 1.2"])
        self.assertEqual({row["count"] for row in self.table("findings")}, {1})

    def test_rules_are_switched_off_by_a_setting_or_by_a_filtered_trace(self):
        self.configure("[backend.amd-gpu]\nskip_rules = failed_call, blocking_write\n")
        for key in ("ExcludedAPIs", "CLExcludedAPIs"):
            self.load(self.write("a.atp", f"{key}=clReleaseMemObject,clFlush\n" + text("opencl.atp")))
            self.assertEqual(self.findings(), {"redundant_wait": 1, "deprecated_call": 1})

    def test_an_out_of_order_queue_needs_its_waits(self):
        self.load(self.write("a.atp", text("opencl.atp").replace(
            "0xa0;0xd0;0;", "0xa0;0xd0;CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;")))
        self.assertEqual(set(self.findings()), {"failed_call", "leaked_object", "deprecated_call"})

    def test_hsa(self):
        self.load(FIXTURES / "hsa.atp")
        rows = self.rows()
        self.assertHas(rows["scale(float*, int)"], gpu_time=3e-6, module="gfx900")
        self.assertHas(rows["[async copy]"], gpu_time=7e-7)
        self.assertHas(rows["hsa_signal_store_relaxed"], api_time=1e-7, module="HSA")
        self.assertEqual(self.findings(), {"failed_call": 1})

    def test_hsa_kernels_that_the_tool_left_out(self):
        calls, title, kernels = text("hsa.atp").partition("Kernel Timestamp Output=====\n")
        self.load(self.write("a.atp", calls + title + "=====Perfmarker Output=====\n"))
        self.assertEqual(self.table("kernel_summary"), [])
        two = calls + title + "2" + kernels[1:]
        self.load(self.write("a.atp", two + "\n"))
        self.assertEqual(self.table("kernel_summary")[0]["calls"], 1)
        self.assertIn("cut short", self.error("bad_input", "import", self.write("a.atp", two))["message"])

    def test_a_marker_is_renamed_at_its_end(self):
        self.load(self.write("a.atp", text("opencl.atp").replace(
            "clEndPerfMarker   9007199254839600", "clEndPerfMarkerEx   9007199254839600   last&nbsp;pass   frames")))
        self.assertEqual([row["name"] for row in self.table("marker_summary")], ["whole frame", "last pass"])

    def test_the_address_of_a_native_kernel_is_not_part_of_its_device(self):
        self.load(self.write("a.atp", (
            "=====ocl API Trace Output=====\n1\n1\nCL_SUCCESS = clEnqueueNativeKernel ( 0xb0;0x40;NULL )\n"
            "=====ocl Timestamp Output=====\n1\n1\n"
            "62 clEnqueueNativeKernel 1 2 4594 CL_COMMAND_NATIVE_KERNEL 3 4 5 9 0 0xb0 0 0xa0 CPU_Device 0x40\n")))
        self.assertHas(self.rows()["CL_COMMAND_NATIVE_KERNEL"], module="CPU_Device", gpu_time=4e-9)

    def test_a_trace_that_is_cut_short_is_refused(self):
        whole = text("opencl.atp")
        for mark in ("=====ocl API", "CL_MAP_READ", "42\n4\nCL", "=====ocl Time", "41\n15\n4 ", "51   clFinish"):
            error = self.error("bad_input", "import", self.write("a.atp", whole[:whole.index(mark)]))
            self.assertIn("cut short", error["message"])

    def test_sections_that_disagree_are_refused(self):
        path = self.write("a.atp", text("opencl.atp").replace("51   clFinish", "50   clFlush"))
        self.assertIn("line 52: clFlush", self.error("bad_input", "import", path)["message"])

    def test_exports(self):
        harness.need_plugin("export")
        self.load(FIXTURES / "opencl.atp")
        self.reply("export", "last", "--format", "trace", "-o", "trace.json")
        events = json.loads((self.dir / "trace.json").read_text())["traceEvents"]
        first = next(event for event in events if event["name"] == "blur")
        self.assertHas(first, ts=18.0, dur=20.001)
        self.reply("export", "last", "--format", "html", "-o", "page.html")
        for word in ("CL_INVALID_BUFFER_SIZE", "CL_COMMAND_MAP_BUFFER", "clGetEventInfo"):
            self.assertIn(word, (self.dir / "page.html").read_text())


class Tables(gpu_case.Case):
    def test_counters_add_up_or_average_by_their_kind(self):
        self.assertEqual(self.load(FIXTURES / "counters.csv")["analysis"], "counters")
        rows = self.rows()
        self.assertHas(rows["blur"], calls=2, gpu_time=0.004, module="gfx900", Wavefronts=8192, VALUBusy=65,
                       FetchSize=1500.75, VGPRs=84, work_items=512 * 512, group_size=256)
        self.assertNotIn("ScratchRegs", rows["blur"])
        self.assertHas(rows["sum__k3_rows"], gpu_time=0.001)

    def test_any_separator_encoding_and_decimal_mark(self):
        original = text("counters.csv")
        self.load(FIXTURES / "counters.csv")
        expected = self.rows()
        spreadsheet = re.sub(r"(\d)\.(\d)", r"\1,\2", original.replace(" , ", ";")).replace("\n", ";;\r\n\r\n")
        for content in (*(original.replace(" , ", f" {mark} ") for mark in ";\t|:!"),
                        spreadsheet.encode("utf-8-sig"), ("Tuesday's run\n" + original).encode("utf-16")):
            self.load(self.write("a.csv", content))
            self.assertEqual(self.rows(), expected)

    def test_an_unknown_column_is_kept_or_named(self):
        self.load(self.write("a.csv", "Method,ExecutionOrder,Remark,TA_BUSY_avr\nk_gfx803,1,slow,4\nk_gfx803,2,,6\n"))
        self.assertHas(self.rows()["k"], TA_BUSY_avr=5, module="gfx803")
        self.assertIn("Remark holds text", self.notes())

    def test_statistics_with_bare_commas_in_a_name(self):
        self.load(FIXTURES / "results.stats.csv")
        self.assertEqual({name: row["gpu_time"] for name, row in self.rows().items()},
                         {"void fold<int, 4>(int*, int)": 6e-6, "norm(float*, int)": 2e-6})
        self.load(self.write("results.hip_stats.csv", text("results.stats.csv")))
        self.assertHas(self.rows()["norm(float*, int)"], api_time=2e-6, module="HIP")
        self.error("bad_input", "import", self.write("1_domain_stats.csv", text("results.stats.csv")))

    def test_tables_that_rocpd_converted(self):
        header, *rows = text("77_kernel_trace.csv").splitlines()
        self.load(self.write("out_kernel_trace.csv", f'"Guid",{header},"Duration"\n' + "".join(
            f'"0000a1b2-0001-7001-8001-000000000001",{row},7\n' for row in rows)))
        converted = self.rows()
        self.load(FIXTURES / "77_kernel_trace.csv")
        self.assertEqual(converted, self.rows())

    def test_only_some_columns_of_text_are_named(self):
        columns = "".join(f",Remark{i}" for i in range(500))
        self.load(self.write("a.csv", f"Method,ExecutionOrder{columns}\nk,1{',x' * 500}\n"))
        self.assertEqual(self.notes().count("holds text"), 10)

    def test_no_break_spaces_do_not_split_a_kernel(self):
        self.load(self.write("a.csv", text("77_kernel_trace.csv").replace("void ", "void\u00a0", 1)))
        self.assertEqual(self.rows()[AXPY]["calls"], 2)

    def test_a_table_at_the_tools_cap_says_so(self):
        reply = self.load(self.write("a.csv", "Method,ExecutionOrder\n" + "k,1\n" * 100000))
        self.assertIn("cap of 100000 dispatches", reply["warnings"][0])

    def test_rocprof_timestamps(self):
        self.load(FIXTURES / "results.csv")
        self.assertEqual(self.rows()["norm(float*, int)"], {
            "calls": 1, "module": "GPU", "gpu_time": 2e-6, "FETCH_SIZE": 12.5, "lds": 512, "scr": 0,
            "vgpr": 20, "sgpr": 16, "work_items": 4096, "group_size": 64})

    def test_a_dispatch_with_two_counters_counts_once(self):
        self.load(FIXTURES / "77_counter_collection.csv")
        self.assertHas(self.rows()[AXPY], calls=2, gpu_time=8001e-9, SQ_WAVES=256, MemUnitBusy=25.5)

    def test_a_folder_counts_each_kernel_once(self):
        for name in ("kernel_trace", "hip_api_trace", "memory_copy_trace", "counter_collection"):
            self.write(f"run/pmc_1/node/77_{name}.csv", text(f"77_{name}.csv"))
            self.write(f"run/pmc_2/node/80_{name}.csv", text(f"77_{name}.csv").replace("MemUnitBusy", "TCC_HIT"))
        self.write("run/pmc_1/node/77_kernel_stats.csv", text("results.stats.csv"))
        self.write("run/pmc_1/node/77_domain_stats.csv", text("results.stats.csv"))
        self.load(self.dir / "run")
        rows = self.rows()
        self.assertEqual(set(rows), {AXPY, "norm", "hipMemcpy", "hipLaunchKernel", "MEMORY_COPY_HOST_TO_DEVICE"})
        self.assertHas(rows[AXPY], calls=2, gpu_time=8001e-9, SQ_WAVES=256, MemUnitBusy=25.5, TCC_HIT=51)
        self.assertHas(rows["hipLaunchKernel"], calls=2, api_time=1200e-9)
        harness.need_plugin("export")
        self.reply("export", "last", "--format", "trace", "-o", "trace.json")
        self.assertEqual({event["pid"] for event in json.loads((self.dir / "trace.json").read_text())["traceEvents"]}, {77})

    def test_damage_is_named(self):
        trace, counters = text("77_kernel_trace.csv"), text("counters.csv")
        for content, words in ((trace.replace("9107199254750001", "9.1072E+15"), "spreadsheet"),
                               (trace.replace("9107199254761000", "9107199254751000"), "line 4"),
                               ("Name;Calls;TotalDurationNs;Percentage\nk;1;397.280;24.15\n", "cannot be 397.28"),
                               (trace[:-30], "cut short"),
                               (counters.replace("2.50000", "2.5x"), "line 5"),
                               (counters[:counters.index("blur__k1")], "no kernels")):
            self.assertIn(words, self.error("bad_input", "import", self.write("a.csv", content))["message"])
        self.assertTrue(self.load(self.write("a.csv", counters[:-2]))["warnings"])

    def test_added_rows_and_missing_times_add_nothing(self):
        trace = text("77_kernel_trace.csv").replace("9107199254750001", "")
        self.assertEqual(len(self.load(self.write("a.csv", trace + "Total" + ",,,,,,,,1" + ",1" * 13 + "\n"))["warnings"]), 2)
        self.assertEqual({name: (row["calls"], row["gpu_time"]) for name, row in self.rows().items()},
                         {AXPY: (2, 5e-6), "norm": (1, 1e-6)})
        self.assertTrue(self.load(self.write("a.csv", text("results.stats.csv") + "Total,4,8000,4000,100\n"))["warnings"])
        self.assertEqual(self.summary()["metrics"]["calls"], 4)

    def test_compare(self):
        self.reply("import", FIXTURES / "counters.csv", "--label", "before")
        self.load(self.write("a.csv", text("counters.csv").replace("2.50000", "4.50000")))
        self.assertHas(self.reply("compare", "before", "last")["rows"][0], function="blur",
                       delta_pct=50.0, classification="regression")


class Occupancy(gpu_case.Case):
    def scan(self, **changes):
        content = text("parameters.txt")
        for key, value in changes.items():
            content = re.sub(f"(?m)^{key}=.*$", f"{key}={value}", content)
        self.load(self.write("scan.txt", content))
        row, = self.table("occupancy")
        return row["occupancy"], row["limited_by"]

    def test_each_limit_is_named(self):
        self.load(FIXTURES / "kernels.occupancy")
        self.assertEqual([(row["kernel"], row["occupancy"], row["limited_by"]) for row in self.table("occupancy")], [
            ("blur", 30, "vector registers"), ("tile", 40, "local memory"), ("branchy", 70, "scalar registers"),
            ("pairs", 80, "work-group size"), ("pairs (2)", 100, "nothing")])
        self.assertHas(self.rows()["pairs"], occupancy=90, calls=2)
        self.assertIn("blur: occupancy is 30%, limited by vector registers", self.notes())
        self.assertNotIn("no plot", self.notes())

    def test_a_parameter_file_is_worked_out(self):
        self.assertEqual(self.scan(), (40, "local memory"))
        self.assertNotIn("the file says", self.notes())
        self.assertEqual(self.scan(UsedVGPRs=11, UsedSGPRs=20, UsedLDS=4096), (80, "local memory"))
        self.assertIn("the file says Occupancy=40", self.notes())
        self.assertEqual(self.scan(UsedVGPRs=61), (40, "vector registers and local memory"))
        self.assertEqual(self.scan(UsedLDS=0, UsedSGPRs=63), (70, "scalar registers"))
        self.assertEqual(self.scan(UsedLDS=0, WorkGroupSize=192), (97.5, "work-group size"))
        self.assertEqual(self.scan(UsedLDS=0, DeviceGfxIpVer=5, MaxWavesPerComputeUnit=32,
                                   MaxWorkGroupPerComputeUnit=8), (50, "vector registers"))

    def test_bad_parameters_are_named(self):
        for old, new in (("WavefrontSize=64", "WavefrontSize=0"), ("MaxLDS=32768", "MaxLDS="),
                         ("UsedLDS=8192", "UsedLDS=8k")):
            path = self.write("scan.txt", text("parameters.txt").replace(old, new))
            self.assertIn(old.split("=")[0], self.error("bad_input", "import", path)["message"])

    def test_the_plot_has_every_resource(self):
        self.scan()
        harness.need_plugin("export")
        self.reply("export", "last", "--format", "svg", "-o", "plot.svg")
        for resource in ("vector registers", "scalar registers", "local memory", "work-group size"):
            self.assertIn(resource, (self.dir / "plot.svg").read_text())

    def test_a_figure_that_the_formula_misses_gets_no_plot(self):
        self.load(self.write("a.occupancy", text("kernels.occupancy").replace(",12,40,40,40,30,", ",8,40,40,40,20,")))
        self.assertEqual(self.table("occupancy")[0]["occupancy"], 20)
        self.assertIn("no plot", self.notes())


class Passes(gpu_case.Case):
    def write_table(self, name, columns, values):
        rows = "".join(f"{n},1,blur,{n}0000,{n}5000{values}\n" for n in (1, 2))
        return self.write(name, f"Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp{columns}\n{rows}")

    def test_a_workload_of_the_compute_profiler_is_one_run(self):
        self.write_table("run/SQ_LEVEL_WAVES.csv", ",SQ_WAVES", ",16")
        self.write_table("run/pmc_perf_0.csv", ",SQ_WAVES,TCC_HIT_sum", ",16,7")
        self.write_table("run/timestamps.csv", "", "")
        for _ in ("as passes", "as joined"):
            self.load("run")
            self.assertHas(self.rows()["blur"], calls=2, gpu_time=10e-6, SQ_WAVES=32, TCC_HIT_sum=14)
            self.write_table("run/pmc_perf.csv", ",SQ_WAVES,TCC_HIT_sum", ",16,7")
        self.write_table("run/other/pmc_perf.csv", "", "")
        self.assertIn("several workloads", self.error("invalid_argument", "import", "run")["message"])

    def test_joined_columns_count_once(self):
        self.load(self.write_table("joined.csv", ",Wave_Size,obj,Wave_Size_1,obj_1,SQ_WAVES", ",64,0x7f00,64,0x7f10,16"))
        row = self.rows()["blur"]
        self.assertHas(row, Wave_Size=64, SQ_WAVES=32)
        self.assertNotIn("Wave_Size_1", row)


class Rocpd(gpu_case.Case):
    def database(self, change=""):
        path = self.write("run/7_results.db", b"")
        with closing(sqlite3.connect(path)) as database:
            database.executescript(f"PRAGMA synchronous = OFF; {text('../seeds/rocpd.sql')} {change}")
        return path

    def test_calls_kernels_transfers_and_counters(self):
        for path in (self.database(), "run"):
            self.assertHas(self.load(path), analysis="counters", warnings=[])
            rows = self.rows()
            self.assertHas(rows["blur(float*, int)"], calls=2, gpu_time=20001e-9, SQ_WAVES=32, work_items=1024,
                           LDS_Block_Size=512)
            self.assertHas(rows["hipLaunchKernel"], api_time=500e-9, module="HIP")
            self.assertHas(self.table("transfer_summary")[0], bytes=4096)
        harness.need_plugin("export")
        self.reply("export", "last", "--format", "trace", "-o", "trace.json")
        events = json.loads((self.dir / "trace.json").read_text())["traceEvents"]
        self.assertIn('step "1"', [event["name"] for event in events])

    def test_a_cut_or_unknown_database_is_refused(self):
        self.assertIn("schema", self.error("bad_input", "import", self.database("DROP TABLE kernels;"))["message"])
        cut = self.write("cut.db", self.database().read_bytes()[:-512])
        self.assertIn("cut short", self.error("bad_input", "import", cut)["message"])


harness.main()
