"""The self-test finds each planted fault of a backend, and blames it for nothing else."""

import harness
import verdicts


class Faults(verdicts.Case):
    def fault(self, name, **expected):
        self.add_plugin("selftest/faulty.c", "faulty")
        return self.selftest("faulty", env={"FAULT": name}, **expected)

    def test_no_fault(self):
        self.fault("none")

    def test_wrong_shares(self):
        self.assertIn("selftest_heavy 30.0% (true: ", self.fault("shares", failed=["shares"])["shares"])

    def test_samples_without_names(self):
        self.assertIn("[unknown]", self.fault("unnamed", failed=["shares"])["shares"])

    def test_wrong_callers(self):
        self.assertIn("0.0%", self.fault("stacks", failed=["stacks"])["stacks"])

    def test_milliseconds_for_seconds(self):
        self.fault("units", failed=["cpu_time"])

    def test_a_refusal(self):
        self.assertIn("missing. Load the driver", self.fault("refusal", failed=["collect"])["collect"])

    def test_a_program_that_never_ran(self):
        self.assertIn("never ran", self.fault("idle", failed=["collect"])["collect"])

    def test_a_launch_through_a_shell(self):
        details = self.fault("shell", failed=["arguments", "environment", "exit_code"])
        self.assertIn("<two words> arrived as <two>", details["arguments"])

    def test_backends_without_functions_are_no_fault(self):
        self.fault("total", skipped=["shares"])
        self.fault("empty", skipped=["shares", "cpu_time"])
        self.assertIn("GPU", self.fault("gpu", skipped=["shares", "cpu_time"])["shares"])


harness.main()
