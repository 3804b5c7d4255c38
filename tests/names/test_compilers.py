"""Programs from other compilers, linkers and C libraries."""

import os
import re
import shutil

import harness
from names_case import PROGRAMS, WORKLOADS, Case, remarks


class Clang(Case):
    def clang(self, *words, **options):
        return self.build(*words, compiler="clang", **options)

    def test_openmp_regions_are_named_as_gcc_names_them(self):
        expected = {"assemble._omp_fn.0", "solve._omp_fn.0", "solve._omp_fn.1"}
        for compiler, flags in ("cc", []), ("clang", []), ("clang", ["-DEXTRA"]), ("clang", ["-O0"]):
            names = self.names("-g", "--", self.build("regions.c", "-fopenmp", *flags, compiler=compiler))
            self.assertLessEqual(expected, names, (compiler, flags))
            self.assertEqual([stack for stack in self.stacks() if stack.count("solve._omp_fn.1") > 1], [])

    def test_lambdas_are_numbered_within_their_function(self):
        for flags in [], ["-DEXTRA"]:
            names = self.names("--", self.build("overloads.cpp", *flags, compiler="clang++"))
            self.assertLessEqual({"main::{lambda#1}::operator()", "main::{lambda#2}::operator()"}, names)

    def test_code_that_a_linker_folded(self):
        harness.need_program("ld.lld")
        program = self.clang("twins.c", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all")
        self.assert_hot(self.profile("--", program, 300_000_000), "audit = hash_rows", 50)

    def test_a_checksum_overrules_the_date_of_a_source(self):
        source = self.write("edited.c", self.source("inlined.c"))
        program = self.clang("edited.c", "-gdwarf-5")
        built = (self.dir / program).stat().st_mtime
        os.utime(source, (0, built + 1))
        self.profile("--", program)
        self.assertNotIn("edited.c", remarks(self.reply("source", "last", "stir")))
        source.write_text("/* moves every line */\n" + source.read_text())
        os.utime(source, (0, built - 100))
        self.profile("--", program)
        self.assertIn("edited.c differs from the text that was compiled", remarks(self.reply("source", "last", "stir")))

    def test_split_debug_information_in_a_package(self):
        self.clang("-c", "-gsplit-dwarf", "inlined.c", output="inlined.o")
        program = self.clang("inlined.o")
        self.assertIn("stir", self.names("--", program))
        self.run_tool("llvm-dwp", "-e", "app", "-o", "app.dwp")
        (self.dir / "inlined.dwo").unlink()
        reply = self.profile("--", program)
        too_old = re.search(r"app.dwp\) needs elfutils 0.191, and this is 0.(\d+)", remarks(reply))
        if too_old:
            self.assertLess(int(too_old[1]), 191)
        self.assert_hot(reply, "grind" if too_old else "stir", 50)


class Binutils(Case):
    def test_zstd_is_read_or_the_remedy_works(self):
        program = self.build("inlined.c")
        self.run_tool("objcopy", "--compress-debug-sections=zstd", "app")
        reply = self.profile("--", program)
        if "compressed with zstd" in remarks(reply):
            self.assertNotIn("with -g", remarks(self.reply("source", "last", "grind")))
            self.run_tool(*re.search(r"run (objcopy \S+)", remarks(reply))[1].split(), "app")
            reply = self.profile("--", program)
        self.assert_hot(reply, "stir", 50)

    def test_debug_information_shared_by_dwz(self):
        program = self.build("inlined.c")
        shutil.copy(self.dir / program, self.dir / "other")
        self.run_tool("dwz", "-m", "shared.debug", "-M", "shared.debug", "app", "other")
        self.assert_hot(self.profile("--", program), "stir", 50)


class Languages(Case):
    def test_musl_has_no_unwind_tables(self):
        for flags in ["-static"], ["-static", "-fno-omit-frame-pointer"], []:
            self.profile("-g", "--", self.build("copier.c", *flags, compiler="musl-gcc"))
            stack = next(stack for stack in self.stacks() if stack[-1] != "[kernel]")
            self.assertEqual(stack[-3:-1], ["main", "copier"], flags)
            self.assertNotIn("[truncated]", stack)

    def test_fortran(self):
        self.profile("-g", "--", self.build(str(WORKLOADS / "spin.f90"), "-fno-inline", compiler="gfortran"))
        self.assert_path("physics::relax", "_start", "main")

    def test_ada(self):
        self.run_tool("gnatmake", "-q", "-g", PROGRAMS / "solver.adb")
        self.assert_hot(self.profile("--", "./solver"), "solver.scramble", 50)

    def test_rust(self):
        self.run_tool("rustc", "-O", "-g", WORKLOADS / "spin.rs")
        self.profile("-g", "--", "./spin")
        self.assert_path("spin::numbers::scramble", "_start", "spin::main")
        self.run_tool("rustc", "-O", "-g", PROGRAMS / "closures.rs")
        self.profile("-g", "--", "./closures")
        self.assertLessEqual({"closures::main::{closure#0}", "closures::main::{closure#1}"}, set(self.inclusive()))

    def test_go_on_all_its_stacks_stripped_or_not(self):
        for flags in "", "-s -w":
            self.run_tool("go", "build", f"-ldflags={flags}", "-o", "app", PROGRAMS / "stacks.go",
                          env={**os.environ, "CGO_ENABLED": "1", "GOTOOLCHAIN": "local"})
            reply = self.profile("-g", "--", "./app")
            self.assertNotIn("stacks are cut", remarks(reply))
            self.assert_path("main.grind", "runtime.goexit", "main.worker")
            self.assertTrue(self.reply("source", "last", "main.grind")["lines"], flags)
            self.assert_path("runtime.pcvalue", "main.main", "main.onSystemStack")
            self.assert_path("runtime.asmcgocall", "main.main", "main.throughC")


harness.main()
