"""Many threads and many processes."""

import harness
from native_case import PerfEventsCase, PtraceCase, shapes


class EitherSampler:
    def test_500_threads(self):
        reply = self.profile("-g", "--", shapes(), "threads", 3, 500)
        self.assert_hot(reply, "leaf", 0 if self.wrapper else 50)  # ptrace misses short threads
        self.assertAlmostEqual(reply["total_value"], 3.3, delta=0.8)

    def test_2000_children(self):
        reply = self.profile("-g", "--", shapes(), "children", 4, 2000)
        self.assert_hot(reply, "leaf", 20)
        self.assertGreater(reply["total_value"], 3.6)
        self.assert_path("leaf", "main", "children")


class PerfEvents(EitherSampler, PerfEventsCase):
    pass


class Ptrace(EitherSampler, PtraceCase):
    pass


harness.main()
