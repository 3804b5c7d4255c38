"""Folded stacks, as they are written."""

import gzip

import harness
import results


class Export(results.Case):
    def test_sample_counts(self):
        self.assertEqual(self.text(results.simple(), "folded"),
                         "main 50\nmain;solve 600\nmain;parse 100\nmain;parse;memcpy 250\n")

    def test_microseconds_without_counts(self):
        result = results.Result().add(["a"], 1.5).add([], 0.25)
        path = self.export(result, "folded")
        self.assertEqual(path.read_text(), "a 1500000\n[unlisted] 250000\n")
        reply = self.reply("hotspots", path)
        self.assertEqual((reply["total_value"], len(reply["rows"])), (1750000, 1))

    def test_names_cannot_break_a_line(self):
        lines = self.text(results.awkward(), "folded").splitlines()
        self.assertEqual([line.count(";") for line in lines], [1] * len(results.AWKWARD_NAMES))
        self.assertEqual(self.values(self.export(results.Result().add(["# x"], 1), "folded")),
                         {"_# x": 1e6})

    def test_one_line_longer_than_what_is_recognised(self):
        name = self.store(";".join(f"level{depth}" for depth in range(100_000)) + " 3\n")
        self.assertEqual(self.values(name), {"level99999": 3})
        for format in ("folded", "pprof"):
            self.assertEqual(self.values(self.export(name, format)), {"level99999": 3})
        self.assertIn("100000 deep", self.text(name, "svg"))

    def test_a_chain_of_inlined_frames_is_written_once(self):
        name = self.store("main;" + ";".join(f"f{n}_[i]" for n in range(3000)) + " 3\n")
        path = self.export(name, "pprof")
        self.assertLess(len(gzip.decompress(path.read_bytes())), 40 * 3000)
        self.assertEqual(self.values(path), {"f2999": 3})


harness.main()
