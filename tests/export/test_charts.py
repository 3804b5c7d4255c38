"""The SVG pictures: that marks stand where their axes say."""

import math
import re
import xml.etree.ElementTree as xml

import harness
import results

SVG = "{http://www.w3.org/2000/svg}"


class Charts(results.Case):
    def draw(self, source, *words):
        self.root = xml.parse(self.export(source, "svg", *words)).getroot()
        return [text.text for text in self.root.iter(f"{SVG}text")]

    def tick(self, label, axis):
        """The place of the first tick with that label."""
        anchor, offset = ("middle", 0) if axis == "x" else ("end", 4)
        return next(float(text.get(axis)) - offset for text in self.root.iter(f"{SVG}text")
                    if text.text == label and text.get("text-anchor") == anchor)

    def titled(self, tag, start):
        return next(element for element in self.root.iter(f"{SVG}{tag}")
                    if element.findtext(f"{SVG}title", "").startswith(start))

    def test_flame_graph(self):
        self.assertLessEqual({"cpu_time (s)", "stack depth", "solve"}, set(self.draw(results.simple())))
        box = self.titled("g", "memcpy in libc.so.6: 250 ms (25.00%)").find(f"{SVG}rect")
        self.assertAlmostEqual(float(box.get("x")), self.tick("0.6", "x"), delta=0.2)
        self.assertAlmostEqual(float(box.get("width")), (self.tick("1", "x") - self.tick("0", "x")) / 4,
                               delta=1)
        self.assertAlmostEqual(float(box.get("y")) + 8.5 + 17, self.tick("2", "y"), delta=0.2)

    def test_names_stay_text(self):
        self.assertIn(results.SCRIPT_NAME, self.draw(results.awkward(5)))
        self.assertEqual({element.tag[len(SVG):] for element in self.root.iter()},
                         {"svg", "g", "title", "rect", "text", "path"})

    def test_timechart(self):
        texts = self.draw(results.timechart())
        self.assertLessEqual({"time (s)", "power (W)", "frequency (MHz)", "socket1"}, set(texts))
        line = self.titled("path", "socket1").get("d")
        self.assertEqual(line.count("M"), 2)  # it has a gap
        x, y = map(float, re.search(r"([\d.]+) ([\d.]+)$", line).groups())
        self.assertAlmostEqual(x, self.tick("5", "x"), delta=0.2)
        self.assertAlmostEqual(y, self.tick("30", "y"), delta=0.2)

    def test_long_timechart_keeps_its_spike(self):
        rows = [(i, 100 if i == 12345 else 1) for i in range(20000)]
        self.draw(results.Result().table("timechart", ["time:seconds", "load:percent"], rows))
        line = self.titled("path", "load").get("d")
        self.assertIn(f" {self.tick('100', 'y'):.1f}V", line)
        self.assertLess(len(line), 30000)

    def test_roofline(self):
        texts = self.draw(results.roofline())
        self.assertLessEqual({"arithmetic intensity (FLOP/byte)", "performance (GFLOP/s)",
                              "DRAM: 100 GB/s"}, set(texts))
        point = self.titled("circle", "triad")
        self.assertAlmostEqual(float(point.get("cx")), self.tick("0.1", "x"), delta=0.2)
        self.assertAlmostEqual(float(point.get("cy")), self.tick("10", "y"), delta=0.2)
        ridge = f"{self.tick('10', 'x'):.1f} {self.tick('1000', 'y'):.1f}"
        roofs = [path.get("d") for path in self.root.iter(f"{SVG}path") if path.get("stroke-width")]
        self.assertTrue(roofs[0].startswith(f"M{ridge}") and roofs[2].endswith(f"L{ridge}"), roofs)

    def test_occupancy_unless_a_metric_is_named(self):
        name = self.store(results.traced())
        self.assertLessEqual({"Occupancy: 50%. Limited by: registers.", "occupancy (%)", "uses 64"},
                             set(self.draw(name)))
        self.assertAlmostEqual(float(next(self.root.iter(f"{SVG}circle")).get("cy")),
                               self.tick("50", "y"), delta=0.2)
        self.assertIn("gpu_time (ms)", self.draw(name, "--metric", "gpu_time"))

    def test_degenerate_data_gives_finite_places(self):
        for result in [results.Result().add(["idle"], 0),
                       results.Result().table("timechart", ["time", "a", "b:W"], [(0, 0, -math.pi)]),
                       results.Result().table("roofline_points", ["name", "intensity", "performance"],
                                              [("alone", 1, 1)])]:
            self.assertNotRegex(self.text(result, "svg"), r"\b(nan|inf)\b")


harness.main()
