"""perf, native and the program itself agree on its shares."""

import harness
from perf_case import PerfCase


class Agreement(PerfCase):
    def shares(self, backend):
        own = self.run_split(backend, "--frequency-hz", 4999, "--", self.split, 200)
        rows = self.rows()
        for name, seconds in own.items():
            self.assertAlmostEqual(rows[name]["percent"], 100 * seconds / sum(own.values()), delta=2)
        return {name: rows[name]["percent"] for name in own}

    def test_within_two_points_for_each_function(self):
        harness.need_plugin("native")
        native = self.shares("native")
        for name, percent in self.shares("perf").items():
            self.assertAlmostEqual(percent, native[name], delta=2)


harness.main()
