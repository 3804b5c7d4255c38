"""The SVG pictures in librsvg."""

import subprocess

import harness
import results


class Librsvg(results.Case):
    def test_it_draws_every_kind(self):
        harness.need_program("rsvg-convert")
        for result in (results.awkward(), results.walled(), results.timechart(), results.roofline(), results.traced()):
            done = subprocess.run(["rsvg-convert", self.export(result, "svg")], capture_output=True)
            self.assertEqual((done.returncode, done.stdout[1:4]), (0, b"PNG"), done.stderr)


harness.main()
