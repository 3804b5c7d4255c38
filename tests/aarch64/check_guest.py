"""Judges the replies that guest.sh printed on the emulated machine's console."""

import json
import os
import unittest
from pathlib import Path

import harness
from native_case import margin, remarks, row_of, samples_of

CONSOLE = Path(os.environ["PROFMUX_GUEST_CONSOLE"]).read_text(errors="replace")
TOLD = dict(line.split(" ", 2)[1:] for line in CONSOLE.splitlines() if line.startswith("@ "))


class Guest(unittest.TestCase):
    def told(self, name):
        """The reply of that name, and the JSON values that its program printed."""
        self.assertIn(name, TOLD, CONSOLE[-2000:])
        both = json.loads(TOLD[name])
        self.assertNotIn("error", both["reply"], both["reply"])
        return both["reply"], *both["printed"]

    def assert_waits(self, name):
        reply, truth = self.told(name)
        found = {function: row_of(reply, function).get("inclusive_percent", 0) for function in truth}
        for function, seconds in truth.items():
            expected = 100 * seconds / sum(truth.values())
            self.assertAlmostEqual(100 * found[function] / sum(found.values()), expected, delta=3, msg=function)


class EitherSampler:
    def test_shares(self):
        reply, truth = self.told(f"{self.sampler}-shares")
        self.assertEqual("ptrace" in remarks(reply), self.sampler == "ptrace")
        for function, seconds in truth.items():
            expected = 100 * seconds / sum(truth.values())
            self.assertAlmostEqual(row_of(reply, function)["percent"], expected,
                                   delta=margin(expected, samples_of(reply)))

    def test_annotate(self):
        instructions = self.told(f"{self.sampler}-annotate")[0]["instructions"]
        self.assertTrue(any(row["text"].startswith("fmadd") for row in instructions), instructions)
        self.assertGreater(sum(row["percent"] or 0 for row in instructions), 0)

    def test_stacks(self):
        for shape, callers in [("calls", ["_start", "main", "calls", "left"]),
                               ("callback", ["_start", "main", "callback", "compare_slowly"]),
                               ("handler", ["_start", "main", "handler", "on_signal"])]:
            path = self.told(f"{self.sampler}-{shape}")[0]["paths"][0]["functions"]
            self.assertEqual([name for name in path if name in callers], callers, path)

    def test_threads(self):
        rows = self.told(f"{self.sampler}-threads")[0]["rows"]
        self.assertEqual(sum("worker" in row["thread"] and row["percent"] > 20 for row in rows), 3, rows)

    def test_a_thread_that_starts_short_threads_keeps_its_samples(self):
        reply, truth = self.told(f"{self.sampler}-spawning")
        seconds = truth["compute_briefly"]
        self.assertAlmostEqual(row_of(reply, "compute_briefly")["value"], seconds, delta=0.2 * seconds)

    def test_waits(self):
        self.assert_waits(f"{self.sampler}-waits")
        rows = self.told(f"{self.sampler}-calls-waited-in")[0]["rows"]
        self.assertLessEqual({"clock_nanosleep", "futex", "read"}, {row["wait"] for row in rows})

    def test_ignored_signals_leave_a_time_out_as_it_is(self):
        outcome = self.told(f"{self.sampler}-signalled")[1]
        self.assertEqual(outcome["result"], 0)
        self.assertAlmostEqual(outcome["seconds"], 0.41, delta=0.01)

    def test_only_a_handler_breaks_a_call(self):
        self.assertEqual(self.told(f"{self.sampler}-epoll")[1], 0)
        self.assertEqual(self.told(f"{self.sampler}-handled")[1], {"broken": 100})

    def test_attaching(self):
        reply = self.told(f"{self.sampler}-attached")[0]
        self.assertTrue(row_of(reply, "old_thread") and row_of(reply, "new_thread"), reply)


class PerfEvents(EitherSampler, Guest):
    sampler = "perf"

    def assert_instructions(self, reply, truth):
        for function, count in truth.items():
            self.assertAlmostEqual(row_of(reply, function)["value"], count, delta=0.05 * count)

    def test_the_machine(self):
        fields = self.told("info")[0]["fields"]
        self.assertEqual((fields["architecture"], fields["hardware_counters"]), ("aarch64", "yes"))

    def test_instructions_by_function(self):
        reply, truth = self.told("counters")
        self.assert_instructions(reply, truth)
        self.assertAlmostEqual(row_of(reply, "large")["extra"]["ipc"], 1, delta=0.05)

    def test_more_events_than_counters(self):
        reply, truth = self.told("multiplexed")
        self.assertRegex(remarks(reply), r"instructions had a hardware counter [5-8]\d% of the time")
        self.assert_instructions(reply, truth)

    def test_a_config_runs_with_the_events_that_the_processor_has(self):
        reply = self.told("assess")[0]
        self.assertGreater(row_of(reply, "leaf")["extra"]["instructions"], 0)

    def test_waits_as_an_ordinary_user(self):
        self.assert_waits("user-waits")


class Ptrace(EitherSampler, Guest):
    sampler = "ptrace"


harness.main()
