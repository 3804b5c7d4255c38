"""Python frames in native's profiles, with the interpreter that runs the tests."""

import harness
import python_case
from python_case import native_case


class Default(python_case.Stacks, python_case.Case):
    def test_needs_no_flag(self):
        reply = self.profile("--", *self.scenes(0.2, "spin"))
        self.assertEqual((reply["rows"][0]["function"], reply["rows"][0]["module"]), ("spin", "scenes.py"))
        self.assertNotIn("-g", native_case.remarks(reply))

    def test_c_functions_keep_their_own_time_without_stacks(self):
        reply = self.profile("--", *self.scenes(0.2, "mixed"))
        self.assertEqual({row["function"] for row in reply["rows"][:2]}, {"c_left", "c_right"})

    def test_c_time_is_charged_to_its_python_line_without_stacks(self):
        line = self.profile("--", *self.scenes(0.3, "compress"))["own_lines"][0]
        self.assertEqual((line["function"], line["text"]), ("compress", "zlib.compress(data)"))
        self.assertEqual(self.hotspots("--own-code")["rows"][0]["function"], "compress")
        self.assertIn("--call-graph", self.profmux("callers", "last", "compress").stderr)

    def test_attached(self):
        self.profile("-g", "--pid", self.start("serve").pid, "--duration-sec", 0.5)
        self.assert_calls(self.stacks(), "<module>", "serve", "spin")

    def test_a_sleep_is_charged_to_its_function(self):
        self.profile("--config", "wall", "--", *self.scenes(0.1, "nap", "late_nap"))
        waits = self.stacks("--metric", "wait_time")
        self.assert_calls(waits, "<module>", "nap")
        self.assert_calls(waits, "Thread.run", "nap")
        self.assert_calls(self.stacks("--metric", "cpu_time"), "<module>", "late_nap", "spin")

    def test_an_option_keeps_the_interpreter_s_frames(self):
        self.profile("-g", "--backend-options", "interpreter_frames=true", "--", *self.scenes(0.1, "spin"))
        stacks = [stack for stack in self.stacks() if "spin" in stack]
        self.assertTrue(any("_PyEval_EvalFrameDefault" in stack[stack.index("spin"):] for stack in stacks), stacks)
        self.assertTrue(all("Py_RunMain" in stack[:stack.index("<module>")] for stack in stacks), stacks)

    def test_an_unknown_version_keeps_its_c_frames(self):
        reply = self.profile("--", harness.compiled("python/future.c", "-rdynamic", name="python3.99"))
        self.assertEqual(reply["rows"][0]["function"], "_PyEval_EvalFrameDefault")
        self.assertIn("python3.99 is shown by its C frames", native_case.remarks(reply))


class Ptrace(python_case.Stacks, python_case.Case):
    sampler = "ptrace"


harness.main()
