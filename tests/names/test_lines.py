"""What is kept of the sources at collection, and what is said where lines are missing."""

import os
import re

import harness
from names_case import Case, remarks


class Lines(Case):
    def said_of(self, function):
        return remarks(self.reply("source", "last", function))

    def test_a_source_that_is_newer_than_the_program(self):
        source = self.write("edited.c", self.source("inlined.c"))
        program = self.build("edited.c", "-gdwarf-4")  # which has no checksums
        self.profile("--", program)
        self.assertNotIn("edited.c", self.said_of("stir"))
        source.write_text("/* moves every line */\n" + source.read_text())
        os.utime(source, (0, (self.dir / program).stat().st_mtime + 1))
        self.profile("--", program)
        self.assertIn("edited.c is newer than app", self.said_of("stir"))

    def test_a_program_without_debug_information(self):
        self.profile("--", self.build("inlined.c", "-g0"))
        self.assertRegex(self.said_of("grind"), "app has no debug information.* build it with -g")

    def test_one_file_without_debug_information(self):
        self.build("-c", "parse.c", "-g0", output="parse.o")
        self.profile("--", self.build("parse.o", "check.c", "-DSTEP=verify"))
        self.assertIn("This part of app has no debug information", self.said_of("step"))

    def test_the_kernel_is_not_to_be_rebuilt(self):
        self.need_perf_events()
        self.profile("--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=300000")
        self.assertNotIn("-g", self.said_of("[kernel]"))

    def test_a_debug_file_over_the_limit(self):
        for strip in "--strip-all", "--strip-debug":
            program = self.build("inlined.c", "-Wl,--build-id=0x0123456789abcdef")
            debug_file = self.write("debug/.build-id/01/23456789abcdef.debug", "")
            self.run_tool("objcopy", "--only-keep-debug", "--compress-debug-sections=zlib", "app", debug_file)
            self.run_tool("objcopy", strip, "app")
            settings = f"[backend.native]\ndebug_dirs = {self.dir}/debug\n"
            self.configure(settings + "debug_limit_mb = 0")
            reply = self.profile("--", program)
            self.assert_hot(reply, "grind", 50)
            self.configure(settings + re.search(r"debug_limit_mb = \d+", remarks(reply))[0])
            self.assert_hot(self.profile("--", program), "stir", 50)


harness.main()
