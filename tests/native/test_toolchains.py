"""Call stacks of programs from clang and lld."""

import harness
from native_case import Case, row_of, shapes


class Toolchains(Case):
    def test_linked_by_lld_at_a_fixed_address(self):
        harness.need_program("ld.lld")
        self.assert_calls(shapes("-fuse-ld=lld", "-no-pie"))

    def test_clang_and_lld(self):
        harness.need_program("ld.lld")
        self.assert_calls(shapes("-fuse-ld=lld", compiler="clang"))
        self.assertTrue(row_of(self.hotspots(), "leaf")["file"].endswith("shapes.c"))


harness.main()
