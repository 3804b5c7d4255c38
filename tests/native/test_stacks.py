"""Call stacks, inlined functions and source lines of optimised code without frame pointers."""

import sys

import harness
from native_case import Case, remarks, row_of, sampled, shapes

WORKLOADS = harness.SOURCE / "tests" / "workloads"


class Stacks(Case):
    def assert_calls(self, program):
        self.assert_hot(self.profile("-g", "--", program, "calls", 0.16 * self.scale), "leaf")
        shares = self.inclusive()
        self.assertAlmostEqual(shares["left"], 75, delta=12)
        self.assertAlmostEqual(shares["right"], 25, delta=12)
        self.assertGreater(shares["_start"], 85)
        self.assert_path("leaf", "_start", "main", "calls", "left")

    @sampled
    def test_position_independent(self):
        self.assert_calls(shapes())
        callers = self.reply("callers", "last", "leaf")["callers"]
        self.assertEqual([row["function"] for row in callers], ["left", "right"])

    @sampled
    def test_static(self):
        self.assert_calls(shapes("-static", "-Wl,--no-warnings"))

    @sampled
    def test_linked_by_lld_at_a_fixed_address(self):
        harness.need_program("ld.lld")
        self.assert_calls(shapes("-fuse-ld=lld", "-no-pie"))

    @sampled
    def test_clang_and_lld(self):
        harness.need_program("ld.lld")
        self.assert_calls(shapes("-fuse-ld=lld", compiler="clang"))
        self.assertTrue(row_of(self.hotspots(), "leaf")["file"].endswith("shapes.c"))

    @sampled
    def test_debug_frame_in_place_of_eh_frame(self):
        self.assert_calls(shapes("-fno-asynchronous-unwind-tables"))

    @sampled
    def test_through_a_distribution_library(self):
        self.profile("-g", "--", shapes(), "callback", 0.1 * self.scale)
        self.assert_path("leaf", "main", "callback", "compare_slowly")

    @sampled
    def test_through_a_signal_handler(self):
        self.profile("-g", "--", shapes(), "handler", 0.1 * self.scale)
        self.assert_path("leaf", "main", "handler", "on_signal")

    @sampled
    def test_through_the_vdso(self):
        self.profile("-g", "--", shapes(), "clocks", 0.2 * self.scale)
        reply = self.hotspots("--filter", "[vdso]")
        if not reply["rows"]:
            self.skipTest("this clock source needs a system call")
        self.assertIn("clock_gettime", reply["rows"][0]["function"])
        self.assertGreater(self.inclusive()["clocks"], 85)

    @sampled
    def test_recursion_counts_once(self):
        self.profile("-g", "--", shapes(), "recursion", 0.1 * self.scale, 50)
        self.assertTrue(80 < self.inclusive()["descend"] <= 100)

    @sampled
    def test_a_stack_deeper_than_the_copy_is_marked(self):
        deep = [shapes(), "recursion", 0.1 * self.scale, 200]
        reply = self.profile("-g", "--", *deep)
        self.assertGreater(self.inclusive()["[truncated]"], 80)
        self.assertIn("stack_kb", remarks(reply))
        self.profile("-g", "--backend-options", "stack_kb=64", "--", *deep)
        self.assertGreater(self.inclusive()["main"], 80)

    @sampled
    def test_inlined_functions_and_lines(self):
        source = (WORKLOADS / "shapes.c").read_text().splitlines()
        hot = next(number for number, text in enumerate(source, 1) if "the hot line" in text)
        for flags in ([], ["-gdwarf-4", "-gz"], ["-gsplit-dwarf"]):
            reply = self.profile("-g", "--", shapes(*flags), "inlines", 0.1 * self.scale)
            self.assert_hot(reply, "inlined_inner")
            self.assert_path("inlined_inner", "main", "inlines", "inlined_outer")
            self.assertEqual(self.hotspots("--group-by", "line")["rows"][0]["line"], hot, flags)
            lines = self.reply("source", "last", "inlined_inner")["lines"]
            self.assertIn("the hot line", max(lines, key=lambda l: l["value"] or 0)["text"])

    @sampled
    def test_inlined_functions_without_call_graph(self):
        self.assert_hot(self.profile("--", shapes(), "inlines", 0.1 * self.scale), "inlined_inner")

    @sampled
    def test_python(self):
        self.profile("-g", "--", sys.executable, WORKLOADS / "documents.py", 4 * self.scale)
        metrics = self.reply("summary", "last")["metrics"]
        self.assertLess(metrics["truncated_stacks"], 0.05 * metrics["samples"])
        self.assertGreater(self.inclusive()["_start"], 60)  # kernel time may have no callers

    @sampled
    def test_cxx(self):
        program = harness.compiled("workloads/words.cpp", compiler="c++")
        self.profile("-g", "--", program, 15 * self.scale)
        shares = self.inclusive()
        self.assertGreater(shares["main"], 75)
        add = [name for name in shares if name.startswith("text::Counter<std::") and "::add" in name]
        self.assertGreater(shares[add[0]], 30)
        self.assertEqual([name for name in shares if name.startswith("_Z")], [])


harness.main()
