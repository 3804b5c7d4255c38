"""Call stacks, inlined functions and source lines of optimised code without frame pointers."""

import harness
from native_case import Case, remarks, shapes

WORKLOADS = harness.SOURCE / "tests" / "workloads"


class Stacks(Case):
    def test_position_independent(self):
        self.assert_calls(shapes())
        callers = self.reply("callers", "last", "leaf")["callers"]
        self.assertEqual([row["function"] for row in callers], ["left", "right"])

    def test_debug_frame_in_place_of_eh_frame(self):
        self.assert_calls(shapes("-fno-asynchronous-unwind-tables"))

    def test_through_a_distribution_library(self):
        self.profile("-g", "--", shapes(), "callback", 0.1)
        self.assert_path("leaf", "main", "callback", "compare_slowly")

    def test_through_a_signal_handler(self):
        self.profile("-g", "--", shapes(), "handler", 0.1)
        self.assert_path("leaf", "main", "handler", "on_signal")

    def test_through_the_vdso(self):
        self.profile("-g", "--", shapes(), "clocks", 0.2)
        for row in self.hotspots("--filter", "[vdso]")["rows"][:1]:  # none where the clock needs a system call
            self.assertIn("clock_gettime", row["function"])
        self.assert_inclusive("clocks", 100)

    def test_recursion_counts_once(self):
        self.profile("-g", "--", shapes(), "recursion", 0.1, 50)
        self.assert_inclusive("descend", 100)
        self.assertLessEqual(self.inclusive()["descend"], 100)

    def test_a_stack_deeper_than_the_copy_is_marked(self):
        deep = [shapes(), "recursion", 0.1, 200]
        reply = self.profile("-g", "--", *deep)
        self.assert_inclusive("[truncated]", 100)
        self.assertIn("stack_kb", remarks(reply))
        self.profile("-g", "--backend-options", "stack_kb=64", "--", *deep)
        self.assert_inclusive("main", 100)

    def test_inlined_functions_and_lines(self):
        source = (WORKLOADS / "shapes.c").read_text().splitlines()
        hot = next(number for number, text in enumerate(source, 1) if "the hot line" in text)
        for flags in ([], ["-gdwarf-4", "-gz"], ["-gsplit-dwarf"]):
            reply = self.profile("-g", "--", shapes(*flags), "inlines", 0.1)
            self.assert_hot(reply, "inlined_inner")
            self.assert_path("inlined_inner", "main", "inlines", "inlined_outer")
            self.assertEqual(self.hotspots("--group-by", "line")["rows"][0]["line"], hot, flags)
            lines = self.reply("source", "last", "inlined_inner")["lines"]
            self.assertIn("the hot line", max(lines, key=lambda l: l["value"] or 0)["text"])

    def test_inlined_functions_without_call_graph(self):
        self.assert_hot(self.profile("--", shapes(), "inlines", 0.1), "inlined_inner")


harness.main()
