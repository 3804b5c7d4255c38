"""The HTML page in headless Chromium, used with the mouse and the keys."""

import re

import harness
import page_case
import results
from page_case import FLAME, frame_at

JAVA = "void java.util.concurrent.ThreadPoolExecutor.{}(java.lang.Runnable, java.lang.Throwable)"


class Page(page_case.Case):
    def test_summary_table_and_frames(self):
        self.show(results.simple())
        self.assertEqual(self.browser.texts("#figures dd"), ["1.25 s", "1 s", "1,000"])
        self.assertEqual(self.browser.texts(".divided .legend > span"),
                         ["60.0%solve", "25.0%memcpy", "10.0%parse", "5.0%main"])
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
        self.browser.click("#reset-zoom")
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
        self.browser.search(" memcpy ")
        self.assertEqual((self.status(), self.column(1)), ("Matched: 250 ms (25.0%)", ["memcpy"]))

    def test_search_says_why_it_finds_nothing(self):
        self.show(results.simple())
        self.browser.search("/(/")
        self.assertIn("Invalid regular expression", self.browser.texts("#found")[0])
        self.assertEqual((self.status(), len(self.column(1))), ("cpu_time", 4))
        self.browser.search("nowhere")
        self.assertEqual(self.browser.texts("#found"), ["Nothing here matches “nowhere”."])

    def test_graph_and_table_agree_on_a_search(self):
        self.show(results.walled())
        for text, matched, rows in [("/src", "6 s (100.0%)", ["compress", "parse", "commit"]),
                                    ("libc", "3 s (50.0%)", ["fdatasync", "memcpy"]),
                                    ("waiting", "2 s (33.3%)", ["[waiting in fdatasync]"])]:
            self.browser.search(text)
            self.assertEqual((self.status(), self.column(1)), (f"Matched: {matched}", rows))

    def test_the_address_keeps_the_view(self):
        self.show(results.simple())
        self.browser.search("parse")
        self.browser.click(*frame_at(0.7, 2))
        self.browser.click("#theme")
        self.browser.load("Page.reload")
        self.assertEqual(self.status(), "Matched: 350 ms (35.0%) · parse: 350 ms (35.0%)")
        self.assertEqual(self.browser.texts(".dark #function h2"), ["parse"])
        self.browser.press("Escape")
        self.assertEqual(len(self.column(1)), 4)
        self.browser.navigate("history.back()")
        self.assertEqual((self.browser.evaluate("search.value"), self.column(1)), ("parse", ["parse"]))

    def test_a_damaged_address_does_no_harm(self):
        view = "#zoom=9.x.-1&function=99&metric=%ff&sort=constructor&from=x&bottom_up=1&widths=baseline"
        self.browser.open(self.export(results.simple(), "html"), view)
        self.assertEqual((self.status(), self.column(1)[0]), ("cpu_time", "solve"))

    def test_sort(self):
        self.show(results.simple())
        self.browser.click("th:nth-child(1) button")
        self.assertEqual(self.column(1), ["main", "memcpy", "parse", "solve"])
        self.browser.click("th:nth-child(5) button")
        self.assertEqual(self.column(1), ["main", "solve", "parse", "memcpy"])
        self.browser.click("th:nth-child(5) button")
        self.assertEqual(self.column(1), ["memcpy", "parse", "solve", "main"])

    def test_sort_goes_by_what_is_shown(self):
        result = results.Result().add([("f", "app", "/a/z.c", 1)], 3).add([("g", "app", "/z/a.c", 1)], 2)
        self.show(result.add(["h"], 4))
        self.browser.click("th.name:nth-last-child(2) button")
        self.assertEqual([row[-2] for row in self.rows("functions")], ["a.c", "z.c", ""])

    def test_names_are_cut_where_they_are_alike(self):
        template = "std::vector<std::pair<std::string, {}>, std::allocator<int> >::push_back(int)"
        result = results.Result().add([JAVA.format("afterExecute")], 4)
        self.show(result.add([template.format("Apple")], 3).add([template.format("Pear")], 2))
        self.assertEqual([re.findall("Apple|Pear", name) for name in self.column(1)],
                         [[], ["Apple"], ["Pear"]])
        self.browser.evaluate("""window.painted = [];
            CanvasRenderingContext2D.prototype.fillText = text => painted.push(text)""")
        self.browser.resize(400, 900)
        self.browser.settle()
        self.assertIn("afterExecute(…)", self.browser.evaluate("painted"))
        self.assertEqual(self.browser.evaluate(
            "(e => [e.textContent, e.scrollWidth - e.clientWidth])"
            "(document.querySelector('td .function-name').lastChild)"), ["afterExecute(…)", 0])

    def test_an_attached_program_has_its_name(self):
        self.show(results.walled(target="pid 10"))
        self.assertEqual(self.browser.texts("h1"), ["./db --sync (pid 10)"])

    def test_keys_never_drop_the_focus(self):
        self.show(results.simple())
        self.browser.evaluate("document.querySelector('th button').focus()")
        self.browser.press("Enter")
        self.assertEqual((self.focused(), self.column(1)[0]), ("Function", "main"))
        self.browser.evaluate("document.querySelector('td button').focus()")
        for key in "ArrowDown", "Enter":
            self.browser.press(key)
        self.assertEqual((self.focused(), self.browser.texts("#function h2")), ("memcpy", ["memcpy"]))
        for key in "Tab", "Tab", "Tab", "Enter":  # Close, the list of callers, its first name
            self.browser.press(key)
        self.assertEqual((self.focused(), self.browser.texts("#function h2")), ("parse", ["parse"]))
        self.browser.press("Escape")
        self.assertEqual((self.focused(), self.browser.texts("#function")), ("memcpy", []))
        self.browser.click(*frame_at(0.7, 2))
        self.browser.evaluate("document.getElementById('reset-zoom').focus()")
        self.browser.press("Enter")
        self.assertEqual((self.focused(), self.status()), ("reset-zoom", "cpu_time"))

    def test_callers_of_a_zoomed_frame_are_readable_in_the_dark(self):
        self.browser.prefer("dark")
        self.show(results.simple())
        self.browser.click(*frame_at(0.7, 2))
        *ground, opacity = self.colour(0.5, 1)
        brightest = self.browser.evaluate(
            f"Math.max(...document.querySelector('{FLAME}').getContext('2d')"
            ".getImageData(4, 24, 30, 12).data.filter((_, at) => at % 4 == 1))")
        self.assertTrue(opacity == 255 and max(ground) < 90 and brightest > 200, (ground, brightest))

    def test_nothing_leaves_a_narrow_window(self):
        self.browser.resize(400, 800)
        pages = [self.export(result, "html") for result in
                 (results.walled(), results.timechart(), results.traced(), results.roofline())]
        for page in pages + [self.report(results.simple(), results.simple(0.9), "html")]:
            self.browser.open(page, "#function=1")
            self.assertEqual(self.browser.evaluate(
                "[...document.querySelectorAll('section, .bar > *, header > *')]"
                ".filter(e => e.getBoundingClientRect().right > innerWidth).map(e => e.outerHTML)"), [])
            heights = self.browser.evaluate(
                "[...document.querySelectorAll('svg text')].map(e => e.getBoundingClientRect().height)")
            self.assertEqual([height for height in heights if 0 < height < 10], [])

    def test_a_timechart_reads_out_its_values(self):
        self.show(results.timechart())
        self.browser.point_at(".for-wide .plot", 2.1 / 5)
        self.assertEqual(self.shown_tip(), ["2.1 s", "socket0: 31.28 W", "socket1: 24.2 W"])
        self.browser.evaluate("document.querySelector('.for-wide .plot').focus()")
        self.browser.press("ArrowLeft")
        self.assertEqual(self.shown_tip(), ["2 s", "socket0: 32.43 W", "socket1: no value"])

    def test_names_stay_text(self):
        self.show(results.awkward())
        names = [name.replace("\1", "\ufffd") for name in results.AWKWARD_NAMES]
        self.assertCountEqual(self.column(1), names + ["main"])
        self.assertEqual(self.browser.texts("h1"), [results.SCRIPT_NAME])
        self.assertEqual(self.tip(0.05, 2)[:2], [results.SCRIPT_NAME, "<i>.so"])
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('td b, h1 b, h2 b, .tip b, td i').length"), 0)
        for row, name in enumerate(self.column(1)[:4], 1):
            self.browser.click(f".sheet tr:nth-child({row + 1}) td button")
            self.assertEqual(self.browser.texts("#function h2"), [name])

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
        self.assertEqual(self.tip(0.5, 21)[0], "f5000")

    def test_100000_frames(self):
        results.write_bushy_stacks(self.dir / "big.folded", 100_000)
        self.show("big.folded")
        self.assertEqual(self.browser.texts(".sheet .status"), ["100,000 rows"])
        self.browser.click("th button")
        self.browser.evaluate("document.querySelector('td button').focus()")
        self.browser.press("End")
        last, heading, view = self.box(":focus"), self.box("th"), self.box(".rows")
        self.assertEqual((self.focused(), heading["top"]), ("function_99999", view["top"]))
        self.assertTrue(view["top"] < last["top"] < last["bottom"] <= view["bottom"], (last, view))
        self.browser.search("function_99999")
        self.assertEqual(self.column(1), ["function_99999"])
        self.assertEqual(self.status(), f"Matched: {1 + 99999 % 7} (0.0%)")

    def test_trace_summaries_findings_and_occupancy(self):
        self.show(results.traced())
        self.assertEqual(self.browser.texts(".bar h2"),
                         ["Flame graph", "Functions", "Findings", "Kernels", "Transfers", "API calls",
                          "Occupancy", "What limits occupancy", "Details"])
        self.assertEqual(self.column(2, "findings"), ["1 buffer was leaked"])
        self.assertEqual(self.column(3, "transfer_summary"), ["15 ns"])
        self.assertIn("uses 64", self.browser.texts(".chart text"))

    def test_trace_with_several_kernels(self):
        kernels = [(f"void stencil<Grid<float, 3>, Boundary::{edge}>(float*, const float*, int)", ms)
                   for edge, ms in (("Wrap", 6), ("Clamp", 3))] + [("reduce", 1)]
        result = results.Result(target="./heat")
        for name, ms in kernels:
            result.add([(name, "[gpu]")], ms / 1000, "gpu_time")
        result.table("kernel_summary", ["name", "total:seconds"], [(k, ms / 1000) for k, ms in kernels])
        result.table("occupancy_curves", ["kernel", "resource", "amount", "occupancy:percent", "current"],
                     [(name, "registers", amount, 100 / amount, int(amount == ms))
                      for name, ms in kernels for amount in range(1, 9)])
        self.show(result)
        self.assertEqual([re.findall("Wrap|Clamp|reduce", n) for n in self.column(1, "kernel_summary")],
                         [["Wrap"], ["Clamp"], ["reduce"]])
        self.assertEqual([text for text in self.browser.texts(".chart text") if "uses" in text],
                         ["uses 6", "uses 3", "uses 1"])
        self.pick(kernels[1][0], "kernel_summary")
        self.assertEqual(self.browser.texts("#function .status"), ["[gpu] · self: 3 ms (30.0%)"])
        self.browser.search("clamp")
        self.assertEqual((self.status(), self.column(2, "kernel_summary")),
                         ("Matched: 3 ms (30.0%)", ["3 ms"]))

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
        self.assertCountEqual(self.column(1)[:3], ["solve", "parse", "gone"])
        self.assertEqual(self.tip(0.3, 2)[2:], ["Baseline: 4 s (36.4%)", "Candidate: 10 s (76.9%)",
                                                "Change: +150.0% (self: +150.0%)"])
        redness = [red - blue for red, _, blue, _ in (self.colour(x, 2) for x in (0.3, 0.85, 0.96))]
        self.assertTrue(redness[0] > 80 and redness[1] < -80 and abs(redness[2]) < 20, redness)
        self.browser.evaluate("document.querySelector('select').focus()")
        self.browser.press("ArrowDown")
        self.assertEqual(self.tip(0.95, 2)[0], "gone")

    def test_a_comparison_names_its_sides_first_and_has_one_total(self):
        before, after = results.simple(label="old"), results.simple(0.9, label="new")
        self.browser.open(self.report(before, after, "html"))
        self.assertRegex(" ".join(self.browser.texts("#answer #sides div")),
                         "Baseline./app input.dat · old .* Candidate./app input.dat · new ")
        self.assertEqual(self.browser.texts("#figures dd")[:2], ["1 s", "1.3 s"])
        self.assertEqual(self.tip(0.5, 0)[1:3], ["Baseline: 1 s", "Candidate: 1.3 s"])

    def test_graph_table_and_totals_of_ab_agree(self):
        """Its totals are the kernel's, and its rows are the samples', here those of a mock."""
        harness.need_plugin("uprof-mock")
        reply = self.reply("ab", "--backend", "uprof-mock", "--baseline", "true", "--candidate", "true",
                           "--max-time-sec", 1, "-o", "ab.html")
        self.browser.open(self.dir / "ab.html")
        self.assertTrue(reply["rows"])
        name, _, before, after = self.rows("functions")[0][:4]
        self.browser.click("[data-name=functions] td button")
        self.assertIn(f"self: {before} → {after}", self.browser.texts("#function .status")[0], name)
        before, after = self.browser.texts("#figures dd")[:2]
        self.assertEqual(self.tip(0.5, 0)[1:3], [f"Baseline: {before}", f"Candidate: {after}"])

    def test_an_interval_without_an_upper_end_says_so(self):
        runs = [{"elapsed_sec": 1}, {"elapsed_sec": 1}]  # and the second has no sample
        self.browser.open(self.report(results.simple(runs=runs), results.simple(runs=runs), "html"))
        self.assertEqual(self.rows("functions")[0][5:7], ["−100.0%", "+∞"])

    def test_many_siblings_and_negative_values_keep_their_order(self):
        result = results.Result()
        for number in range(1, 601):
            result.add([f"f{number}"], number * 7 % 601, "bytes", "count")
        self.show(result.add(["freed"], -5, "bytes", "count").add(["big"], 2 ** 40 + 1, "bytes", "count"))
        self.assertEqual(self.column(3)[:3], ["1,099,511,627,777", "600", "599"])
        self.browser.evaluate(f"document.querySelector('{FLAME}').focus()")
        for key in "ArrowDown", "ArrowRight", "ArrowRight":
            self.browser.press(key)
        self.assertIn("Self: 599 (0.0%)", self.shown_tip())
        for _ in range(2):
            self.browser.click("th.amount button")
        self.assertEqual(self.column(3)[:2], ["-5", "1"])

    def test_comparison_whose_inlining_differs(self):
        inlined = ("step", "/opt/app", "solve.c", 3, 1)
        before = results.Result().add(["main", "solve", "step"], 4).add(["main", "load", "read"], 2)
        after = results.Result().add(["main", "solve", inlined], 4).add(["main", "read"], 2)
        self.browser.open(self.report(before, after, "html"))
        self.assertIn("Passed", self.browser.texts("#verdict")[0])
        grey = self.colour(0.5, 0)
        self.assertEqual([self.colour(*place) for place in ((0.3, 2), (0.3, 3), (0.9, 2))], [grey] * 3)
        self.browser.search("main")
        self.assertEqual((self.status(), self.column(1)), ("Matched: 6 s (100.0%)", ["main"]))
        self.browser.press("Escape")
        self.pick("read")
        self.assertEqual(self.rows("callers"), [["0 s", "2 s", "main"], ["2 s", "0 s", "load"]])
        self.pick("load", "callers")  # which only the baseline has
        self.assertEqual((self.browser.evaluate("widths.value"), self.tip(0.9, 2)[0]), ("baseline", "load"))


harness.main()
