"""speedscope, V8's profiles, gzip around any format, and formats that are only named."""

import gzip
import json
import struct

import harness
import import_case

FIXTURES = harness.SOURCE / "tests/import/fixtures"
SPEEDSCOPE = (FIXTURES / "small.speedscope.json").read_text()
CPUPROFILE = (FIXTURES / "small.cpuprofile").read_text()


class Case(import_case.Case):
    def assertRefused(self, content, cause):
        self.assertIn(cause, self.error("bad_input", "import", self.write("bad", content))["message"])


class Speedscope(Case):
    def test_sampled_and_evented(self):
        self.assertEqual(self.values(self.store("\ufeff" + SPEEDSCOPE)), {"main": 2.25, "parse": 2, "solve": 0.5})
        rows = self.reply("hotspots", "last", "--group-by", "thread")["rows"]
        self.assertEqual([row["value"] for row in rows], [4, 0.75])

    def test_our_own_file_counts_its_threads_once_and_stays_synthetic(self):
        harness.need_plugin("export", "uprof-mock")
        self.reply("collect", "--backend", "uprof-mock", "-g", "--", "true")
        before = self.reply("hotspots", "last")
        imported = self.reply("import", self.reply("export", "last", "--format", "speedscope", "-o", "out")["path"])
        after = self.reply("hotspots", "last")
        self.assertEqual((imported["mode"], after["metric"]), ("mock", "cpu_time"))
        self.assertEqual(*([(row["function"], round(row["value"], 9)) for row in reply["rows"]]
                           for reply in (before, after)))

    def test_damage_is_named(self):
        for old, new, cause in (("[0], ", "", "differ in number"), ("[0], ", "[3], ", "frame that it lacks"),
                                ("[250, ", "[-1, ", "negative"), ('"at": 13', '"at": 9', "out of order"),
                                ('13, "frame": 2', '13, "frame": 1', "not the open one"),
                                ('"seconds"', '"weeks"', "unit"), ("]}]}", "", "cut short")):
            self.assertRefused(SPEEDSCOPE.replace(old, new), cause)


class CpuProfile(Case):
    def test_a_sample_lasts_until_the_next(self):
        reply = self.reply("hotspots", self.store(CPUPROFILE))
        self.assertEqual([(row["function"], row["value"], row["samples"], row["line"]) for row in reply["rows"]],
                         [("solve", 1.5, 2, 7), ("(anonymous):20", 0.5, 1, 20)])
        self.assertEqual(self.reply("callers", "last", "solve")["callers"][0]["function"], "main")
        self.assertEqual(list(self.values("last", "--from-sec", 2)), ["(anonymous):20"])

    def test_hit_counts_alone(self):
        self.assertEqual(self.values(self.store(json.dumps({**json.loads(CPUPROFILE), "samples": []}))),
                         {"solve": 2, "(anonymous):20": 1})

    def test_damage_is_named(self):
        for old, new, cause in (("[3, 3, 5", "[3, 9, 5", "node that it lacks"), ("[3, 4]", "[1, 3, 4]", "no tree"),
                                ("[0, 500000", "[500000", "differ in number"), ('"id": 5', '"id": 3', "no id")):
            self.assertRefused(CPUPROFILE.replace(old, new), cause)


class Containers(Case):
    def test_every_importer_reads_gzip(self):
        for plugin, name in (("perf", "perf/fixtures/script.txt"), ("uprof-real", "uprof/fixtures/report.csv"),
                             ("vtune", "vtune/fixtures/hotspots.csv"), ("amd-gpu", "amd-gpu/fixtures/opencl.atp"),
                             ("import", "import/fixtures/small.cpuprofile"), ("import", "import/fixtures/small.folded")):
            with self.subTest(name):
                harness.need_plugin(plugin)
                plain = harness.SOURCE / "tests" / name
                packed = self.write("packed.gz", gzip.compress(plain.read_bytes()))
                first, second = self.reply("import", plain), self.reply("import", packed)
                self.assertEqual(self.values(second["result_id"]), self.values(first["result_id"]))
                self.assertEqual((second["backend"], second["target"]),
                                 (first["backend"], first["target"].replace(str(plain), str(packed))))

    def test_an_error_names_the_packed_file(self):
        self.assertRefused(gzip.compress(b"just some words\n"), f"{self.dir}/bad is in no format")

    def test_formats_that_are_not_read_are_named(self):
        for content, name, way in ((b"FLR\0\0\2", "Flight Recorder", "jfrconv"),
                                   (struct.pack("<5Q", 0, 3, 0, 10000, 0), "gperftools", "pprof -proto"),
                                   (b'{"traceEvents": []}', "Chrome trace", "speedscope"),
                                   (gzip.compress(gzip.compress(b"a;b 1\n")), "twice", "Unpack")):
            error = self.error("bad_input", "import", self.write("foreign", content))
            self.assertIn(name, error["message"])
            self.assertIn(way, error["hint"])


harness.main()
