"""Stacks beyond the copy that a sample takes, and through code without unwind tables."""

import harness
from names_case import Case, remarks

FRAME_POINTERS = "-fno-omit-frame-pointer"
PTRACE = ["--backend-options", "sampler=ptrace"]


class Unwinding(Case):
    def test_frame_pointers_lead_on_past_the_copy(self):
        program = self.build("deep.c", FRAME_POINTERS)
        self.profile("-g", "--", program, "buffer")
        self.assert_path("leaf", "main", "phase", "with_buffer")
        self.profile("-g", "--", program, 100)
        self.assertIn(";main;phase;" + "descend;" * 101 + "leaf", ";".join(self.stacks()[0]))

    def test_no_caller_is_made_up_and_the_remedy_works(self):
        self.need_perf_events()
        program = self.build("deep.c", "-fomit-frame-pointer")
        self.assertRegex(remarks(self.profile("-g", "--", program, "buffer")), "stacks are cut.*sampler=ptrace")
        self.assertEqual(self.path_to("leaf"), ["[truncated]", "with_buffer", "leaf"])
        self.assertNotIn("stacks are cut", remarks(self.profile("-g", *PTRACE, "--", program, "buffer")))
        self.assert_path("leaf", "main", "phase", "with_buffer")

    def test_a_stack_longer_than_the_kernels_chain(self):
        self.need_perf_events()
        program = self.build("deep.c", FRAME_POINTERS)
        self.assertIn("sampler=ptrace", remarks(self.profile("-g", "--", program, 2000)))
        self.assertEqual(self.stacks()[0][0], "[truncated]")
        self.profile("-g", *PTRACE, "--", program, 2000)
        self.assertEqual(self.stacks()[0].count("descend"), 2001)

    def test_code_without_unwind_tables(self):
        for flags in [FRAME_POINTERS], []:
            program = self.build("deep.c", "-g0", "-fno-asynchronous-unwind-tables", *flags)
            self.profile("-g", "--", program, 3)
            self.assert_path("leaf", "main", "phase", *["descend"] * 4)


harness.main()
