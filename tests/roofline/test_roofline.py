"""The native backend's roofline. Its speeds are for the benchmarks; here are its counts and its reasoning."""

import json
import os
import subprocess

import harness

GIGA = 1e9


def textbook():
    return harness.compiled("roofline/textbook.c", "-O3", "-fno-ipa-cp", "-pthread")


class Roofline(harness.Case):
    def setUp(self):
        harness.need_plugin("native", "callgrind")
        harness.need_program("valgrind")
        super().setUp()

    def roofline(self, *words, flags=(), status=0):
        reply = self.reply("roofline", *flags, "--", textbook(), *words, status=status)
        return reply, {point["function"]: point for point in reply.get("points", [])}

    def pretend_caches(self, *kibibytes):
        """Small caches let small arrays reach each level. valgrind's L1 stays the host's."""
        for cpu in os.sched_getaffinity(0):
            for index, size in enumerate(kibibytes):
                self.write(f"sys/devices/system/cpu/cpu{cpu}/cache/index{index}/size", f"{size}K\n")
        self.configure(f"[backend.native]\nsysfs_root = {self.dir}/sys\n")

    def test_operations_and_bytes_are_those_of_the_formulas(self):
        self.reply("collect", "--backend", "callgrind", "--event", "flops", "--event", "single_flops", "--event",
                   "memory_bytes", "--", textbook(), "multiply", 64, 3, "triad", 4096, 100, "stencil", 130, 5)
        rows = {row["function"]: row for row in self.reply("hotspots", "last", "--metric", "flops")["rows"]}
        self.assertEqual({name: rows[name]["value"] for name in ("multiply", "triad", "stencil")},
                         {"multiply": 3 * 2 * 64**3, "triad": 100 * 2 * 4096, "stencil": 5 * 5 * 128**2})
        self.assertEqual(rows["stencil"]["extra"]["single_flops"], rows["stencil"]["value"])
        self.assertFalse(rows["triad"]["extra"].get("single_flops"))
        self.assertAlmostEqual(rows["triad"]["extra"]["memory_bytes"] / (100 * 24 * 4096), 1, delta=0.001)

    def test_the_roofs_kernels_do_what_they_are_taken_to(self):
        claims = harness.compiled("roofline/claims.c", "-O0", f"-I{harness.SOURCE}")
        lines = self.profmux("--json", "collect", "--backend", "callgrind", "--event", "flops", "--event", "memory_bytes",
                             "--", claims).stderr.splitlines()
        self.assertGreaterEqual(len(lines), 5)
        for metric, function, claimed in map(json.loads, lines):
            [row] = self.reply("hotspots", "last", "--metric", metric, "--filter", function)["rows"]
            self.assertAlmostEqual(row["value"] / claimed, 1, delta=0.001, msg=function)

    def test_roofs_are_kept_and_points_are_judged_by_them(self):
        self.pretend_caches(32, 256, 2048)
        reply, _ = self.roofline("triad", 512, 1)
        self.assertEqual([(roof["name"], roof["kind"]) for roof in reply["ceilings"] if roof["value"] > 0],
                         [("SP FP peak", "compute"), ("DP FP peak", "compute")] +
                         [(f"{level} peak", "bandwidth") for level in ("L1", "L2", "L3", "DRAM")])
        [kept] = (self.dir / ".cache/profmux").iterdir()
        kept.write_text(json.dumps({"double_flops": 100 * GIGA, "single_flops": 100 * GIGA,
                                    "bytes": [1000 * GIGA, 400 * GIGA, 125 * GIGA, 100 * GIGA]}))

        # 24 MiB come from memory, and the stencil's 1 MiB from L3.
        reply, points = self.roofline("triad", 1 << 20, 40, "stencil", 362, 900, "multiply", 16, 30000)
        self.assertEqual([roof["value"] for roof in reply["ceilings"]], [100, 100, 1000, 400, 125, 100])
        self.assertEqual({name: (point["limited_by"], point["level"]) for name, point in points.items() if name},
                         {"triad": ("memory", "DRAM"), "stencil": ("memory", "L3"), "multiply": ("compute", "L1")})
        triad = points["triad"]
        self.assertEqual(triad["flops"], 40 * 2 << 20)
        self.assertAlmostEqual(triad["intensity"], 2 / 24, places=4)
        self.assertAlmostEqual(triad["roof"], 100 * 2 / 24, delta=0.1)
        self.assertAlmostEqual(triad["percent_of_roof"], 100 * triad["performance"] / triad["roof"], places=3)
        self.assertEqual(points["multiply"]["roof"], 100)
        self.assertAlmostEqual(points[None]["flops"], sum(points[name]["flops"] for name in points if name), delta=100)
        self.assertEqual(points[None]["seconds"], reply["elapsed_sec"])

        self.assertEqual([result["analysis"] for result in self.reply("list")["results"]], ["roofline"] * 2)
        self.reply("export", "last", "--format", "svg", "--output", "plot.svg")
        for name in "triad", "stencil", "multiply":
            self.assertIn(f">{name}", (self.dir / "plot.svg").read_text())

    def test_roofs_are_for_as_many_cores_as_the_program_used(self):
        cores = min(2, len(os.sched_getaffinity(0)))
        reply, points = self.roofline("threads", 3, 150000, flags=["--affinity", ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))])
        self.assertIn(f"on {cores} core", " ".join(reply["notes"]))
        self.assertEqual(points["triad"]["flops"], 3 * 150000 * 2 * 512)

    def test_a_run_that_is_cut_short_has_no_points(self):
        reply, points = self.roofline("triad", 512, 10**12, flags=["--timeout-sec", 0.2], status=4)
        self.assertEqual((reply["timed_out"], points), (True, {}))
        self.assertIn("must run to its end", " ".join(reply["warnings"]))

    def test_the_cost_is_told_at_the_start_and_a_run_that_differs_has_no_points(self):
        script = "if test -e ran; then read line; exit 1; fi; : >ran"
        log = self.dir / "log"
        with log.open("w") as stderr, self.popen("roofline", "--", "sh", "-c", script, stdin=subprocess.PIPE,
                                                 stderr=stderr) as process:
            harness.wait_until(lambda: "under valgrind, which takes" in log.read_text(), "the cost")
            out, _ = process.communicate()
        self.assertIn("no points: under valgrind, the program did not end as it had", " ".join(log.read_text().split()))
        self.assertIn("DRAM peak", out)

    def test_without_valgrind_nothing_is_run(self):
        self.configure("[backend.callgrind]\nbinary = /no/valgrind\n")
        error = self.error("unavailable", "roofline", "--backend", "native", "--", "touch", "ran")
        self.assertIn("valgrind", error["hint"])
        self.assertFalse((self.dir / "ran").exists())


harness.main()
