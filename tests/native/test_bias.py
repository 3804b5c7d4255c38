"""Programs that lead a sampler to charge time to the wrong function."""

import harness
from native_case import PerfEventsCase, PtraceCase, margin, row_of, samples_of, shapes, waiting


class EitherSampler:
    def test_libraries_that_take_turns_at_one_address(self):
        names = ["first.so", "second.so"]
        first, second = (harness.compiled("workloads/library.c", "-shared", "-fPIC", name=n) for n in names)
        self.profile("--", shapes(), "libraries", 0.002, *[first, first, first, second] * 60)
        reply = self.hotspots("--group-by", "module")
        first, second = (row_of(reply, name, "module")["value"] for name in names)
        self.assert_share(100 * first / (first + second), 75, samples_of(reply))

    def test_short_bursts_count_as_much_as_long_ones(self):
        reply = self.profile("--", waiting(), "bursts", 100)
        short, long = (row_of(reply, name).get("value", 0) for name in ("handle_request", "batch"))
        # A thread that queues for a CPU is easier to catch in a long burst.
        metrics = self.metrics()
        slack = 100 * metrics["ready_sec"] / (metrics["ready_sec"] + metrics["on_cpu_sec"])
        self.assertAlmostEqual(100 * short / (short + long), 50, delta=margin(50, samples_of(reply)) + slack)

    def test_a_thread_that_starts_short_threads_keeps_its_samples(self):
        reply, truth = self.profile_and_truth(["--affinity", self.one_cpu()], [waiting(), "spawning", 600])
        share = 100 * truth["compute_briefly"] / reply["total_value"]
        self.assert_hot(reply, "compute_briefly", share / 2)  # until profmux has noticed, samples are lost

    def test_waits_do_not_fail_and_get_no_time(self):
        reply = self.profile("--", "sh", "-c", f"exec {shapes()} waits 0.2 >failed")
        self.assertEqual((self.dir / "failed").read_text(), "0\n")
        self.assert_hot(reply, "leaf", 55)


class PerfEvents(EitherSampler, PerfEventsCase):
    pass


class Ptrace(EitherSampler, PtraceCase):
    pass


harness.main()
