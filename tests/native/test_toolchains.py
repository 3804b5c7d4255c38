"""Call stacks of programs from other compilers and linkers, and of large ones."""

import sys

import harness
from native_case import Case, row_of, shapes

WORKLOADS = harness.SOURCE / "tests" / "workloads"


class Toolchains(Case):
    def test_linked_by_lld_at_a_fixed_address(self):
        harness.need_program("ld.lld")
        self.assert_calls(shapes("-fuse-ld=lld", "-no-pie"))

    def test_clang_and_lld(self):
        harness.need_program("ld.lld")
        self.assert_calls(shapes("-fuse-ld=lld", compiler="clang"))
        self.assertTrue(row_of(self.hotspots(), "leaf")["file"].endswith("shapes.c"))

    def test_python(self):
        self.profile("-g", "--", sys.executable, WORKLOADS / "documents.py", 4)
        metrics = self.reply("summary", "last")["metrics"]
        self.assertLess(metrics["truncated_stacks"], 0.05 * metrics["samples"])
        self.assertIn("_start", self.inclusive())

    def test_cxx(self):
        program = harness.compiled("workloads/words.cpp", compiler="c++")
        self.profile("-g", "--", program, 15)
        shares = self.inclusive()
        add = [name for name in shares if name.startswith("text::Counter<std::") and "::add" in name]
        self.assert_path(add[0], "_start", "main")
        self.assertEqual([name for name in shares if name.startswith("_Z")], [])

    def test_static(self):
        self.assert_calls(shapes("-static", "-Wl,--no-warnings"))


harness.main()
