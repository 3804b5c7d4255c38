"""What the tests of names and stacks share."""

import os
import subprocess
import sys

import harness

sys.path.append(str(harness.SOURCE / "tests" / "native"))
import native_case  # noqa: E402

WORKLOADS = harness.SOURCE / "tests" / "workloads"
PROGRAMS = harness.SOURCE / "tests" / "names" / "programs"
remarks, row_of, shapes = native_case.remarks, native_case.row_of, native_case.shapes


class Case(native_case.Case):
    def run_tool(self, *command, **options):
        """Runs a compiler or the like in the test's folder, and gives what it printed."""
        harness.need_program(str(command[0]))
        return subprocess.run([str(word) for word in command], check=True, cwd=self.dir, text=True,
                              stdout=subprocess.PIPE, **options).stdout

    def source(self, name):
        return (PROGRAMS / name).read_text()

    def build(self, *words, compiler="cc", output="app"):
        """Compiles files of tests/names/programs, or of the test's folder, and gives the command."""
        words = [PROGRAMS / word if word in os.listdir(PROGRAMS) else word for word in words]
        self.run_tool(compiler, "-O2", "-g", f"-I{harness.SOURCE}", *words, "-o", output)
        return f"./{output}"

    def names(self, *words, module="app", **options):
        """Profiles, and gives the names of the module's functions."""
        return {row["function"] for row in self.profile(*words, **options)["rows"] if row["module"] == module}

    def stacks(self):
        """The last result's stacks, outermost function first, and the heaviest first."""
        lines = self.profmux("export", "last", "--format", "folded", "-o", "-").stdout.splitlines()
        weighed = [line.rpartition(" ") for line in lines if not line.startswith("#")]
        return [stack.split(";") for stack, _, weight in sorted(weighed, key=lambda parts: -float(parts[2]))]

    def start(self, *command, **options):
        """Starts a program that prints a line once it is ready, and ends it after the test."""
        harness.need_program(str(command[0]))
        process = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, cwd=self.dir, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        process.stdout.readline()
        return process
