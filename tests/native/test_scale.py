"""Many threads and many processes."""

import harness
from native_case import Case, shapes, without_perf_events


class Scale(Case):
    def test_500_threads(self):
        reply = self.profile("-g", "--", shapes(), "threads", 3, 500)
        self.assert_hot(reply, "leaf", 0 if self.wrapper else 50)  # ptrace misses short threads
        self.assertAlmostEqual(reply["total_value"], 3.3, delta=0.8)

    def test_2000_children(self):
        reply = self.profile("-g", "--", shapes(), "children", 4, 2000)
        self.assert_hot(reply, "leaf", 20)
        self.assertGreater(reply["total_value"], 3.6)
        self.assert_path("leaf", "main", "children")


class ScaleWithPtrace(Scale):
    def setUp(self):
        super().setUp()
        self.wrapper = without_perf_events()


harness.main()
