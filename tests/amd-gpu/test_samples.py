"""Real files of AMD's profilers give the values that a second, plain reading finds in them."""

import collections
import csv
import re
import statistics

import gpu_case
import harness

TOTALS = {"Wavefront", "Wavefronts", "FetchSize", "WriteSize", "SQ_WAVES"}


class Samples(gpu_case.Case):
    def lines(self, name):
        path = harness.samples("amd-gpu") / name
        self.assertEqual(self.load(path)["warnings"], [])
        return [line for line in path.read_text().splitlines() if line and line[0] != "#"]

    def records(self, name):
        return [{key.strip(): value.strip() for key, value in record.items()}
                for record in csv.DictReader(self.lines(name))]

    def assertColumns(self, row, records, columns):
        self.assertEqual(row["calls"], len(records))
        for column in columns:
            values = [float(record[column]) for record in records if record[column] not in ("", "NA")]
            if values:
                self.assertHas(row, **{column: (sum if column in TOTALS else statistics.fmean)(values)})
            else:
                self.assertNotIn(column, row)

    def test_every_sample_has_a_test(self):
        with open(__file__, encoding="utf-8") as file:
            source = file.read()
        for path in harness.samples("amd-gpu").iterdir():
            self.assertTrue(path.name in source or path.suffix == ".tsv", path.name)

    def test_sprofile_counters(self):
        records = self.records("sprofile-2.5-counters-tahiti.csv")
        (name, row), = self.rows().items()
        self.assertEqual(name, records[0]["Method"].split("__k")[0])
        self.assertColumns(row, records, list(records[0])[7:])
        self.assertHas(row, module="Tahiti", work_items=4032 * 4032,
                       gpu_time=sum(float(record["Time"]) for record in records) / 1e3)

    def test_counters_of_2010(self):
        records = self.records("early-2010-counters-Session1.csv")
        rows = self.rows()
        self.assertEqual(set(rows), {record["Method"] for record in records})
        for name, row in rows.items():
            own = [record for record in records if record["Method"] == name]
            self.assertColumns(row, own, ["LocalMem", *list(records[0])[7:]])
            if own[0]["KernelTime"]:
                self.assertHas(row, gpu_time=sum(float(r["KernelTime"]) for r in own) / 1e3, group_size=128)
            else:
                self.assertEqual(row["bytes"], sum(int(r["MemTransferSize"]) for r in own))
                self.assertNotIn("gpu_time", row)

    def test_trace(self):
        lines = self.lines("sprofile-2.5-cltrace-tahiti.atp")
        calls, times = collections.Counter(), collections.Counter()
        for line in lines:
            fields = line.split()
            if match := re.match(r"\S+ = (\w+) \(.*?(?:/\*(\d+) consecutive.*)?$", line):
                calls[match[1]] += int(match[2] or 1)
            elif len(fields) > 3 and fields[0].isdigit():
                times[fields[1]] += int(fields[3]) - int(fields[2])
        rows = self.rows()
        self.assertEqual(set(rows), {*calls, "dynamicStencil1", "CL_COMMAND_READ_BUFFER"})
        for name in calls:
            self.assertHas(rows[name], calls=calls[name], api_time=times[name] / 1e9)
        read, = (line.split() for line in lines if "CL_COMMAND_READ_BUFFER" in line)
        self.assertHas(rows[read[5]], gpu_time=(int(read[9]) - int(read[8])) / 1e9, bytes=int(read[-1]))

        # AMD's own summary pages of this trace have these figures.
        kernel, = self.table("kernel_summary")
        self.assertEqual(kernel["calls"], 8)
        for key, milliseconds in (("total", 12.78489), ("max", 1.89244), ("min", 1.51422)):
            self.assertAlmostEqual(kernel[key] * 1e3, milliseconds, delta=1e-5)
        self.assertEqual(self.findings(), {"leaked_object": 11, "redundant_wait": 8})

    def test_occupancy(self):
        records = self.records("sprofile-2.5-tahiti.occupancy")
        first, (row,) = records[0], self.table("occupancy")
        self.assertHas(row, kernel=first["Kernel Name"], device=first["Device Name"], calls=len(records),
                       occupancy=float(first["Kernel occupancy"]), limited_by="nothing",
                       vgprs=int(first["Number of VGPR used"]), sgprs=int(first["Number of SGPR used"]),
                       local_memory=int(first["Amount of LDS used"]), group_size=int(first["Work-group size"]))
        self.assertIn("occupancy_curves", self.summary()["tables"])

    def test_statistics(self):
        for name in ("rocprof-v1-results.stats.csv", "rocprof-v1-old-unquoted-results.stats.csv",
                     "rocprofv3-kernel_stats.csv"):
            header, *lines = self.lines(name)
            records = [line.rsplit(",", header.count(",")) for line in lines]
            rows = {row["function"]: row for row in self.reply("hotspots", "last", "--top-n", 100, "--metric", "calls")["rows"]}
            shares = {row["function"]: row["percent"] for row in self.reply("hotspots", "last")["rows"]}
            summary = {row["name"]: row for row in self.table("kernel_summary")}
            self.assertEqual(len(rows), len(records))
            for kernel, calls, total, _, percent, *more in records:
                kernel = kernel.strip('"')
                self.assertEqual(rows[kernel]["value"], int(calls))
                self.assertHas(rows[kernel]["extra"], gpu_time=int(total) / 1e9)
                self.assertAlmostEqual(shares.get(kernel, 0), float(percent), delta=0.02)
                if more:
                    self.assertHas(summary[kernel], min=int(more[0]) / 1e9, max=int(more[1]) / 1e9)
        self.assertIn("lists 77.22% of the time", self.notes())

    def test_rocprof_counters(self):
        record, = self.records("rocprof-v1-results-counters.csv")
        row = self.rows()[record["KernelName"].replace(" [clone .kd]", "")]
        self.assertColumns(row, [record], "lds scr arch_vgpr accum_vgpr sgpr wave_size GPUBusy Wavefronts".split())
        self.assertHas(row, work_items=int(record["grd"]), group_size=int(record["wgr"]))
        self.assertNotIn("gpu_time", row)

    def test_rocprofv3_trace(self):
        records = self.records("rocprofv3-2024-kernel_trace.csv")
        rows = self.rows()
        self.assertEqual(set(rows), {record["Kernel_Name"] for record in records})
        for name, row in rows.items():
            own = [record for record in records if record["Kernel_Name"] == name]
            self.assertColumns(row, own, ["Private_Segment_Size", "Group_Segment_Size"])
            self.assertHas(row, work_items=1024 * 1024, gpu_time=sum(
                int(record["End_Timestamp"]) - int(record["Start_Timestamp"]) for record in own) / 1e9)

    def test_rocprofv3_counters(self):
        records = self.records("rocprofv3-2024-counter_collection.csv")
        rows = self.rows()
        self.assertEqual(set(rows), {record["Kernel_Name"] for record in records})
        for name, row in rows.items():
            own = [{**record, record["Counter_Name"]: record["Counter_Value"]}
                   for record in records if record["Kernel_Name"] == name]
            self.assertColumns(row, own, ["SQ_WAVES", "VGPR_Count", "SGPR_Count", "LDS_Block_Size", "Scratch_Size"])


harness.main()
