"""What must hold for every interpreter and every sampler."""

import json
import re
import subprocess
import sys
from collections import Counter

import harness

sys.path.append(str(harness.SOURCE / "tests" / "native"))
import native_case  # noqa: E402

SCENES = harness.SOURCE / "tests" / "python" / "scenes.py"
TIMED = SCENES.with_name("timed.py")


def extension():
    return harness.compiled("python/extension.c", "-shared", "-fPIC", name="libextension.so")


def read_folded(text):
    """Each stack, as a tuple with its outermost frame first, and its weight."""
    lines = [line.rpartition(" ") for line in text.splitlines() if not line.startswith("#")]
    return Counter({tuple(stack.split(";")): float(weight) for stack, _, weight in lines})


def weight(stacks, *names):
    """That of the stacks in which these functions call one another, in a row."""
    wanted = ";" + ";".join(names) + ";"
    return sum(value for stack, value in stacks.items() if wanted in ";" + ";".join(stack) + ";")


class Case(native_case.Case):
    sampler = "auto"

    def interpreter(self):
        return sys.executable

    def scenes(self, seconds, *scenes):
        return [self.interpreter(), SCENES, extension(), str(seconds), *scenes]

    def sample(self, *words, **options):
        return self.profile("--backend-options", f"sampler={self.sampler}", *words, **options)

    def stacks(self, *words):
        done = self.profmux("export", "last", "--format", "folded", "-o", "-", *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return read_folded(done.stdout)

    def start(self, scene):
        process = subprocess.Popen(self.scenes(1, scene), env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        process.stdout.readline()
        return process

    def assert_calls(self, stacks, *names):
        self.assertTrue(weight(stacks, *names), (names, stacks.most_common(20)))


class Stacks:
    """Tests for a subclass of Case."""

    def test_stacks_are_whole_and_true(self):
        self.sample("-g", "--", *self.scenes(0.05, "threads", "generators", "coroutines", "children", "deep"))
        stacks = self.stacks()
        for thread in "in_first_thread", "in_second_thread":
            self.assert_calls(stacks, "Thread._bootstrap", "Thread._bootstrap_inner", "Thread.run", thread, "spin")
        self.assert_calls(stacks, "<module>", "generators", "delegate", "produce", "spin")
        self.assert_calls(stacks, "task", "awaited", "spin")
        self.assert_calls(stacks, "<module>", "children", "in_fork", "spin")
        self.assert_calls(stacks, "<module>", "in_program", "spin")
        self.assert_calls(stacks, "<module>", "deep", *["descend"] * 501, "spin")
        for stack in stacks:
            if "spin" in stack:
                self.assertIn(stack[0], ("<module>", "Thread._bootstrap"))
                self.assertNotIn("_PyEval_EvalFrameDefault", stack)

    def test_c_and_python_frames_alternate_in_order(self):
        """The calls last microseconds, so a stack that was read later would pair them wrongly."""
        reply = self.sample("-g", "--", *self.scenes(0.25, "mixed"))
        known = ("<module>", "mixed", "c_relay", "called_back", "call_left", "call_right", "c_left", "c_right")
        stacks = Counter()
        for stack, value in self.stacks().items():
            stacks[tuple(name for name in stack if name in known)] += value
        total = sum(stacks.values())
        right = sum(stacks[known[:4] + (f"call_{side}", f"c_{side}")] for side in ("left", "right"))
        wrong = weight(stacks, "c_left") + weight(stacks, "c_right") - right
        self.assertGreater(right, total / 4, stacks)
        self.assertLess(100 * wrong / total, native_case.margin(1, native_case.samples_of(reply)), stacks)

    def test_names_and_lines(self):
        reply = self.sample("-g", "--", *self.scenes(0.04, "namesakes", "lines", "churn"))
        stacks, source = self.stacks(), SCENES.read_text(encoding="utf-8").splitlines()
        self.assert_calls(stacks, "namesakes", "Reader.__init__", "spin")
        self.assert_calls(stacks, "namesakes", "Writer.__init__", "Writer.__init__.<locals>.nested", "spin")
        self.assert_calls(stacks, "namesakes", "Writer.größe", "spin")
        for number, text in enumerate(source, 1):
            if text == "    (lambda: spin())()":
                self.assert_calls(stacks, "namesakes", f"namesakes.<locals>.<lambda>:{number}", "spin")

        costly = next(number for number, text in enumerate(source, 1) if "the costly line" in text)
        row = native_case.row_of(self.hotspots("--group-by", "line"), "lines")
        self.assertEqual((row["file"], row["line"]), (str(SCENES), costly))

        made = [row for row in reply["rows"] if row["function"].startswith("made_")]
        self.assertGreater(len(made), 2)
        for row in made:
            self.assertEqual(row["module"], row["function"] + ".py")
        for stack in stacks:
            self.assertIsNone(re.search("call_even;made_odd|call_odd;made_even", ";".join(stack)))

    def test_shares_agree_with_the_script_s_own_clock(self):
        done = self.profmux("collect", "-g", "--backend-options", f"sampler={self.sampler}", "--", self.interpreter(), TIMED, 0.4)
        spent = json.loads(re.search("{.*}", done.stdout + done.stderr)[0])
        stacks, samples = self.stacks(), native_case.samples_of(self.hotspots())
        found = {name: weight(stacks, "<module>", "main", name) for name in spent}
        for name, seconds in spent.items():
            self.assert_share(100 * found[name] / sum(found.values()), 100 * seconds / sum(spent.values()), samples)

    def test_waits_of_an_attached_process(self):
        self.sample("--config", "wall", "--pid", self.start("idle").pid, "--duration-sec", 0.3)
        self.assert_calls(self.stacks(), "<module>", "idle")
