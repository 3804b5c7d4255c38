"""The HTML page in headless Chromium, used with the mouse and the keys."""

import atexit
import functools

import harness
import results
from browser import Browser

AXIS_HEIGHT, ROW_HEIGHT = 24, 20


@functools.lru_cache(maxsize=None)
def shared_browser():
    browser = Browser()
    atexit.register(browser.close)
    return browser


def frame_at(across, depth):
    return "canvas", across, AXIS_HEIGHT + ROW_HEIGHT * depth + ROW_HEIGHT // 2


class Page(results.Case):
    def setUp(self):
        super().setUp()
        self.browser = shared_browser()
        self.browser.prefer("light")

    def tearDown(self):
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        entries = [event["entry"] for event in self.browser.seen("Log.entryAdded")]
        self.assertEqual([entry for entry in entries if entry["level"] == "error"], [])
        urls = [event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")]
        self.assertEqual([url for url in urls if not url.endswith(".html")], [])

    def show(self, source):
        self.browser.open(self.export(source, "html"))

    def tip(self, across, depth):
        self.browser.point_at(*frame_at(across, depth))
        return [text for text in self.browser.texts(".tip > *") if text]

    def colour(self, across, depth):
        y = frame_at(across, depth)[2] - 8  # above the text
        return self.browser.evaluate(
            f"(c => [...c.getContext('2d').getImageData(c.width * {across}, {y}, 1, 1).data])"
            "(document.querySelector('canvas'))")

    def column(self, number, sheet="functions"):
        return self.browser.texts(f"[data-name={sheet}] td:nth-child({number})")

    def status(self):
        return self.browser.texts(".flame .status")[0]

    def test_summary_table_and_frames(self):
        self.show(results.simple())
        self.assertEqual(self.browser.texts("#figures dd"), ["1.25 s", "1 s", "1,000"])
        self.assertEqual(self.column(1), ["solve", "memcpy", "parse", "main"])
        self.assertEqual(self.column(3), ["600 ms", "250 ms", "100 ms", "50 ms"])
        self.assertEqual(self.column(5), ["60.0%", "25.0%", "35.0%", "100.0%"])
        self.assertEqual(self.tip(0.7, 2),
                         ["parse", "app", "With callees: 350 ms (35.0%)", "Self: 100 ms (10.0%)"])
        self.assertEqual(self.tip(0.59, 2)[0], "solve")
        self.assertEqual(self.tip(0.97, 2), [])
        self.assertEqual([self.colour(x, 3)[3] for x in (0.58, 0.62, 0.83, 0.87)], [0, 255, 255, 0])

    def test_zoom(self):
        self.show(results.simple())
        self.browser.click(*frame_at(0.7, 2))
        self.assertEqual(self.status(), "parse: 350 ms (35.0%)")
        self.assertEqual(self.tip(0.05, 3)[0], "memcpy")
        self.assertEqual([self.colour(x, 3)[3] for x in (0.7, 0.73)], [255, 0])
        self.browser.click(".flame .bar button")
        self.assertEqual(self.tip(0.05, 2)[0], "solve")
        self.browser.click(*frame_at(0.5, 0))
        for key in ("ArrowDown", "ArrowDown", "ArrowRight", "ArrowDown", "Enter"):
            self.browser.press(key)
        self.assertEqual(self.status(), "memcpy: 250 ms (25.0%)")
        self.browser.press("Escape")
        self.assertEqual(self.status(), "cpu_time")

    def test_search(self):
        self.show(results.simple())
        self.browser.search("PARSE")
        self.assertEqual((self.status(), self.column(1)), ("Matched: 350 ms (35.0%)", ["parse"]))
        self.assertNotEqual(self.colour(0.7, 2), self.colour(0.3, 2))
        self.assertEqual(self.colour(0.7, 3), self.colour(0.3, 2))
        self.browser.search("/^(parse|memcpy)$/")  # one lies inside the other
        self.assertEqual(self.status(), "Matched: 350 ms (35.0%)")
        self.browser.search("/(/")
        self.assertEqual((self.status(), self.column(1)), ("Matched: 0 s (0.0%)", []))

    def test_sort(self):
        self.show(results.simple())
        self.browser.click("th:nth-child(1) button")
        self.assertEqual(self.column(1), ["main", "memcpy", "parse", "solve"])
        self.browser.click("th:nth-child(5) button")
        self.assertEqual(self.column(1), ["main", "solve", "parse", "memcpy"])
        self.browser.click("th:nth-child(5) button")
        self.assertEqual(self.column(1), ["memcpy", "parse", "solve", "main"])

    def test_names_stay_text(self):
        self.show(results.awkward())
        names = [name.replace("\1", "\ufffd") for name in results.AWKWARD_NAMES]
        self.assertEqual(self.column(1), names + ["main"])
        self.assertEqual(self.browser.texts("h1"), [results.SCRIPT_NAME])
        self.assertEqual(self.tip(0.05, 2)[:2], [results.SCRIPT_NAME, "<i>.so"])
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('b, td i').length"), 0)
        for row in (1, 5, 6):
            self.browser.press("Escape")
            self.browser.click(f"tr:nth-child({row}) td button")
            self.assertEqual(self.column(1), [names[row - 1]])

    def test_theme_follows_the_system_and_the_button(self):
        self.browser.prefer("dark")
        self.show(results.simple())
        dark = self.colour(0.5, 1)
        self.browser.click("#theme")
        self.assertGreater(sum(self.colour(0.5, 1)), sum(dark) + 40)

    def test_caveats_are_visible(self):
        self.show(results.simple(mode="mock", warnings=[results.FAILURE]))
        synthetic, failure = self.browser.texts(".banner")
        self.assertIn("SYNTHETIC", synthetic)
        self.assertEqual(failure, results.FAILURE)

    def test_deep_stack_scrolls_to_its_end(self):
        self.show(self.store(";".join(f"f{depth}" for depth in range(1, 5001)) + " 7\n"))
        self.browser.evaluate("document.querySelector('.scroller').scrollTop = 1e6")
        self.browser.settle()
        self.assertEqual(self.tip(0.5, 25)[0], "f5000")

    def test_100000_frames(self):
        results.write_bushy_stacks(self.dir / "big.folded", 100_000)
        self.show("big.folded")
        self.assertEqual(self.browser.texts(".sheet .status"), ["25 of 100,000"])
        self.browser.search("function_99999")
        self.assertEqual(self.column(1), ["function_99999"])
        self.assertEqual(self.status(), f"Matched: {1 + 99999 % 7} (0.0%)")

    def test_trace_summaries_findings_and_occupancy(self):
        self.show(results.traced())
        self.assertEqual(self.browser.texts("h2"),
                         ["Flame graph", "Findings", "Kernels", "Transfers", "API calls", "Occupancy",
                          "Functions", "What limits occupancy", "Details"])
        self.assertEqual(self.column(2, "findings"), ["1 buffer was leaked"])
        self.assertEqual(self.column(3, "transfer_summary"), ["15 ns"])
        self.assertIn("uses 64", self.browser.texts(".chart text"))

    def test_results_without_a_flame_graph(self):
        self.show(results.timechart())
        self.assertEqual(self.browser.texts("h2"), ["Timechart", "Counters", "Details"])
        self.assertEqual(self.column(5, "counters")[1:], ["30", "3,800"])
        self.show(results.Result().add(["blur"], 40, "occupancy", "percent", mean=True))
        self.assertEqual((self.column(3), self.browser.texts("canvas")), (["40.0%"], []))
        self.show(results.Result().add(["idle"], 0))
        self.assertIn("empty", self.status())

    def test_differential_flame_graph(self):
        before = results.Result().add(["main", "solve.isra.0"], 4).add(["main", "parse"], 4)
        before.add(["main", "same"], 1).add(["main", "gone"], 2)
        after = results.Result().add([("main", "/new/app2"), ("solve", "/new/app2")], 10)
        for name, seconds in (("parse", 2), ("same", 1)):
            after.add([("main", "/new/app2"), (name, "/new/app2")], seconds)
        self.browser.open(self.report(before, after, "html"))
        self.assertIn("Failed: regression", self.browser.texts("#verdict")[0])
        self.assertEqual(self.column(1)[:2], ["solve", "parse"])
        self.assertEqual(self.tip(0.3, 2)[2:], ["Baseline: 4 s (36.4%)", "Candidate: 10 s (76.9%)",
                                                "Change: +150.0% (self: +150.0%)"])
        redness = [red - blue for red, _, blue, _ in (self.colour(x, 2) for x in (0.3, 0.85, 0.96))]
        self.assertTrue(redness[0] > 80 and redness[1] < -80 and abs(redness[2]) < 20, redness)
        self.browser.evaluate("document.querySelector('select').focus()")
        self.browser.press("ArrowDown")
        self.assertEqual(self.tip(0.95, 2)[0], "gone")


harness.main()
