"""Python frames from each supported version of CPython, and from each way to build it."""

import harness
import python_case
from python_case import native_case

DEBIAN = "/usr/bin/python3"


class Debian(python_case.Stacks, python_case.Case):
    """It is stripped."""

    def interpreter(self):
        harness.need_program(DEBIAN)
        return DEBIAN

    def test_an_ordinary_user(self):
        copy = self.write("timed.py", python_case.TIMED.read_text())
        reply = self.profile("-g", "--", self.interpreter(), copy, 0.5, **self.as_ordinary_user())
        self.assertEqual(reply["rows"][0]["function"], "arithmetic")
        self.assertLess(native_case.row_of(reply, "[python stack not read]").get("percent", 0), 50)

    def test_in_a_container(self):
        self.profile("-g", "--", *self.container(), *self.scenes(0.05, "threads", "children"))
        self.assert_calls(self.stacks(), "Thread.run", "in_first_thread", "spin")
        self.assert_calls(self.stacks(), "children", "in_fork", "spin")


class SharedLibrary(python_case.Stacks, python_case.Case):
    def interpreter(self):
        prefix = harness.tool("python3.12", "lib/libpython3.12.so").rpartition("/")[0]
        return harness.compiled("python/launcher.c", f"-L{prefix}", f"-Wl,-rpath,{prefix}", "-lpython3.12", name="python3")

    def setUp(self):
        super().setUp()
        self.env["PYTHONHOME"] = str(harness.TOOLS / "python3.12")


class GeneratedCode(python_case.Case):
    def interpreter(self):
        return harness.tool("python3.14", "bin/python3")

    def test_the_interpreter_s_own_is_folded(self):
        for variable in "PYTHON_JIT=1", "PYTHONPERFSUPPORT=1":
            for stacks in [], ["-g"]:
                with self.subTest(variable=variable, stacks=stacks):
                    reply = self.profile(*stacks, "--env", variable, "--", *self.scenes(0.2, "spin"))
                    self.assertEqual(reply["rows"][0]["function"], "spin")
            self.assertEqual(self.path_to("spin"), ["<module>", "spin"])


def add_case(version, sampler):
    def interpreter(self):
        return harness.tool(f"python{version}", "bin/python3")

    name = f"Python{version.replace('.', '_')}_{sampler}"
    members = {"interpreter": interpreter, "sampler": sampler, "__module__": __name__}
    globals()[name] = type(name, (python_case.Stacks, python_case.Case), members)


for each in "3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.14t":
    add_case(each, "auto")
add_case("3.9", "ptrace")
add_case("3.14", "ptrace")

harness.main()
