"""pprof's format, read and written, and held against Go's own tools."""

import re
import subprocess

import harness
import results


class WithGo(results.Case):
    def go(self, *words):
        harness.need_program("go")
        env = {**self.env, "GOCACHE": str(self.dir / "go"), "GOPROXY": "off", "GOTOOLCHAIN": "local"}
        done = subprocess.run(["go", *map(str, words)], env=env, cwd=self.dir, capture_output=True,
                              encoding="utf-8", errors="replace")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def top(self, path, unit, *words):
        """Go's report, its total, and each function's own and cumulative value."""
        text = self.go("tool", "pprof", "-top", "-nodefraction=0", f"-unit={unit}", *words, path)
        rows = re.findall(r"^ *([\d.]+)\w* +\S+% +\S+% +([\d.]+)\w* +\S+% +(.*?)(?: \(\S*inline\))?$",
                          text, re.M)
        total = float(re.search(r"of ([\d.]+)\w* total", text)[1])
        return text, total, {name: (float(own), float(whole)) for own, whole, name in rows}

    def test_go_reads_the_same_totals(self):
        result = results.simple(mode="mock", warnings=[results.FAILURE]).add([], 0.5, count=500)
        result.add(["main", ("vector<int>::at(long)", "/opt/app", "v.h", 3, 1)], 0.5, count=500,
                   tid=7, thread="worker")
        path = self.export(result.add(["main"], 4096, "page_faults", "count"), "pprof")
        text, total, rows = self.top(path, "ms")
        self.assertEqual(total, 2000)
        self.assertEqual(rows, {"solve": (600, 600), "memcpy": (250, 250), "parse": (100, 350),
                                "main": (50, 1500), "[unlisted]": (500, 500),
                                "vector<int>::at(long)": (500, 500)})
        for expected in ("SYNTHETIC", results.FAILURE, "Type: cpu", "at(long) (inline)"):
            self.assertIn(expected, text)
        self.assertEqual(self.top(path, "count", "-sample_index=samples")[1], 2000)
        self.assertEqual(self.top(path, "count", "-sample_index=page_faults")[1], 4096)
        self.assertEqual(list(self.top(path, "ms", "-tagfocus=thread=worker")[2]),
                         ["vector<int>::at(long)", "main"])

    def test_the_program_is_the_first_mapping(self):
        result = results.Result().add([("start", "/lib/libc.so.6"), "main"], 1)
        self.assertIn("File: app\n", self.top(self.export(result, "pprof"), "ms")[0])

    def test_addresses_and_build_ids_let_go_disassemble(self):
        harness.need_plugin("native", "annotate")
        program = harness.compiled("reports/matrices.c")
        name = self.reply("collect", "--", program, 10)["result_id"]
        path = self.export(name, "pprof")
        build_id = re.search(r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", program], text=True))[1]
        self.assertIn(f"{program} {build_id}", self.go("tool", "pprof", "-raw", path))
        theirs = re.findall(r"(?m)^ +[\d.]+ms +[\d.]+ms +([0-9a-f]+):", self.go("tool", "pprof", "-disasm=multiply", program, path))
        ours = [each["address"][2:] for each in self.reply("annotate", name, "multiply")["instructions"] if each["value"]]
        self.assertTrue(ours)
        self.assertEqual(theirs, ours)

    def test_real_go_profiles(self):
        self.go("run", harness.SOURCE / "tests/export/workload.go", "cpu.pprof", "heap.pprof")
        for path, unit, scale, metric, hottest in [
                ("cpu.pprof", "ms", 1000, "cpu_time", "main.spin"),
                ("heap.pprof", "B", 1, "inuse_space", "main.hoard")]:
            _, total, rows = self.top(path, unit)
            reply = self.reply("hotspots", path, "--top-n", 100, "--sort", "inclusive")
            self.assertEqual(reply["metric"], metric)
            self.assertAlmostEqual(reply["total_value"] * scale, total)
            ours = {row["function"]: row for row in reply["rows"] if row["inclusive_percent"]}
            self.assertCountEqual(ours, rows)
            for name, (own, whole) in rows.items():
                self.assertAlmostEqual(ours[name]["value"] * scale, own)
                self.assertAlmostEqual(ours[name]["inclusive_percent"], 100 * whole / total, 2)
            self.assertGreater(rows[hottest][1], total / 2)
            self.assertEqual(self.top(self.export(path, "pprof"), unit)[1:], (total, rows))
        first = self.reply("hotspots", "cpu.pprof")["rows"][0]
        self.assertEqual(first["samples"], round(first["value"] * 100))


harness.main()
