"""The page's timeline, its choice of a part, and its panel about one function."""

import harness
import page_case
import results
from page_case import frame_at

LANES = ".timeline canvas"
SOURCE = "".join(f"line({number}); // </script><b>\n" for number in range(1, 101))


class Parts(page_case.Case):
    def lane_colour(self, across, lane):
        return self.browser.evaluate(
            f"(c => [...c.getContext('2d').getImageData(c.width * {across}, {22 * lane + 15}, 1, 1).data])"
            f"(document.querySelector('{LANES}'))")

    def test_timeline_shows_running_and_waiting(self):
        self.show(results.walled())
        self.assertEqual(self.browser.texts(".divided .legend > span")[:2],
                         ["66.7%running", "33.3%blocked"])
        self.assertEqual(self.browser.texts(".lane-names button"),
                         ["All threads", "db (10)", "writer (21)"])
        running, blocked = self.lane_colour(0.1, 1), self.lane_colour(0.9, 1)
        self.assertNotEqual(running, blocked)
        self.assertEqual([self.lane_colour(x, 2) for x in (0.1, 0.5, 0.9)], [[0] * 4, running, [0] * 4])
        self.browser.point_at(LANES, 0.75, 33)
        self.assertEqual(self.shown_tip(),
                         ["db (10) at 3 s", "running: 0.0%", "blocked: 100.0%", "most in fdatasync"])

    def test_dragging_narrows_graph_and_table(self):
        self.show(results.walled())
        self.browser.drag(LANES, 0.625, 0.125)
        self.assertIn("#from=0.5&to=2.5", self.browser.evaluate("location.href"))
        self.assertEqual(list(self.costs().items())[:2], [("compress", "1.5 s"), ("memcpy", "1 s")])
        self.assertEqual(self.tip(0.5, 0)[1], "With callees: 3.5 s (100.0%)")
        self.assertIn("3.5 s (58.3%) of thread_time", self.browser.texts("#controls .status")[0])
        self.browser.click(LANES)
        self.assertEqual(self.costs()["compress"], "2 s")

    def test_a_period_can_be_typed(self):
        self.show(results.walled())
        self.browser.click("#to")
        self.browser.call("Input.insertText", text="0.25")
        self.browser.press("Enter")
        self.assertEqual((self.costs(), self.focused()), ({"parse": "250 ms", "main": "0 s"}, "to"))

    def test_thread_process_and_metric(self):
        self.show(results.walled())
        self.browser.click(".lane-names button:nth-child(3)")
        self.assertEqual((self.column(1), self.tip(0.5, 1)[0]), (["compress", "run"], "run"))
        self.browser.choose("#process", "./db --sync (10)")
        self.assertEqual(self.browser.texts(".lane-names button"), ["db (10)"])
        self.assertEqual(self.tip(0.3, 3)[::3], ["fdatasync", "Self: 2 s (50.0%)"])
        self.browser.choose("#metric", "cpu_time")
        self.assertEqual(sorted(self.column(1)), ["commit", "main", "memcpy", "parse"])
        self.assertEqual(self.tip(0.5, 0)[1], "With callees: 2 s (100.0%)")

    def test_rank(self):
        result = results.Result(ranks=[{"rank": 0}, {"rank": 1}])
        for rank, name in enumerate(["solve", "barrier"]):
            result.add(["main", name], rank + 1, rank=rank, pid=7, tid=7, process="app")
        self.show(result)
        self.browser.choose("#rank", "1")
        self.assertEqual(self.costs(), {"barrier": "2 s", "main": "0 s"})

    def test_parts_have_the_numbers_of_the_reports(self):
        name = self.store(results.walled())
        self.show(name)
        for view, words in [("from=0.3&to=2.71", ["--from-sec", 0.3, "--to-sec", 2.71]),
                            ("own_code=1&from=1.5", ["--own-code", "--from-sec", 1.5]),
                            ("own_code=1&metric=wait_time", ["--own-code", "--metric", "wait_time"])]:
            self.browser.navigate(f"location.hash = '{view}'")
            shown = {function: float(cost.split()[0]) / (1000 if "ms" in cost else 1)
                     for function, cost in self.costs().items() if cost not in ("", "0 s")}
            wanted = {function: round(value, 3) for function, value in self.values(name, *words).items()}
            self.assertEqual(shown, wanted)

    def test_ratios_and_means_follow_the_part(self):
        result = results.Result()
        for tid, instructions, cycles, occupancy in (1, 300, 100, 20), (2, 100, 400, 80):
            who = {"tid": tid, "thread": f"t{tid}"}
            result.add(["f"], instructions, "instructions", "count", **who)
            result.add(["f"], cycles, "cycles", "count", **who)
            result.add(["f"], occupancy, "occupancy", "percent", mean=True, count=tid, **who)
        result.metrics["ipc"] = {"name": "ipc", "aggregate": 2, "numerator": 1, "denominator": 2}
        self.show(result)
        self.assertEqual(self.rows("functions"), [["f", "app", "400", "100.0%", "500", "60.0%", "0.8"]])
        self.browser.choose("#thread", "t1 (1)")
        self.browser.choose("#metric", "ipc")
        self.assertEqual(self.rows("functions"), [["f", "app", "3", "300", "100", "20.0%"]])
        self.assertEqual(self.browser.texts(".flame"), [])

    def test_own_code(self):
        self.show(results.walled())
        self.browser.click("#own_code")
        self.assertEqual([self.tip(0.1, depth)[0] for depth in (1, 2, 3)],
                         ["main", "commit", "[waiting in fdatasync]"])
        self.assertEqual(self.costs()["commit"], "3 s")
        self.assertNotIn("memcpy", self.costs())

    def test_bottom_up(self):
        self.show(self.store("main;a;copy 3\nmain;b;copy 2\nmain;a 4\nmain;b;b;b 1\n"))
        self.browser.click("#bottom_up")
        self.assertEqual([self.tip(x, 1) for x in (0.2, 0.7)],
                         [["copy", "On this path: 5 (50.0%)"], ["a", "On this path: 4 (40.0%)"]])
        self.assertEqual([self.tip(0.95, depth)[0] for depth in (1, 2, 3, 4)], ["b", "b", "b", "main"])
        self.browser.click(*frame_at(0.4, 2))
        self.assertEqual((self.status(), self.tip(0.9, 3)[0]), ("b: 2 (20.0%)", "main"))


class Panel(page_case.Case):
    def test_callers_and_callees_count_recursion_once(self):
        self.show(self.store("main;walk;walk;walk;hash 6\nmain;load;walk 3\nmain 1\n"))
        self.pick("walk")
        self.assertEqual(sorted(self.rows("callers")),
                         [["30.0%", "load"], ["60.0%", "main"], ["60.0%", "walk"]])
        self.assertEqual(sorted(self.rows("callees")), [["60.0%", "hash"], ["60.0%", "walk"]])
        self.assertEqual(self.browser.texts("#function .status"),
                         ["self: 3 (30.0%) · with callees: 9 (90.0%)"])

    def test_calls_that_were_counted(self):
        result = results.Result().add(["main"], 10, "instructions", "count")
        result.add(["solve"], 90, "instructions", "count")
        self.show(result.table("calls", ["caller", "caller_module", "callee", "callee_module", "calls",
                                         "instructions"], [("main", "/opt/app", "solve", "/opt/app", 7, 90)]))
        self.pick("solve")
        self.assertEqual(self.rows("callers"), [["90.0%", "7", "main"]])

    def test_a_chosen_function_is_marked_in_view(self):
        deep = ";".join(f"f{depth}" for depth in range(1, 200))
        self.show(self.store(f"main;wide 100000\nmain;{deep};tiny 1\n"))
        self.browser.click(*frame_at(0.5, 2))
        self.pick("tiny")
        row = self.box(".row-marker")
        self.assertTrue(self.box("header")["bottom"] <= row["top"] < self.box("#function")["top"] - 20)
        self.browser.call("Input.dispatchMouseEvent", type="mouseMoved", x=600, y=row["top"] + 10)
        self.assertEqual(self.shown_tip()[0], "tiny")

    def with_source(self):
        """The words of an export, for a result whose `solve` has a loop with `step` inlined."""
        self.write("solve.c", SOURCE)
        # xor eax,eax; again: inc eax; cmp edi,eax; jl again; ret
        code = "31c0" "ffc0" "39f8" "7cfa" "c3"
        result = results.Result()
        for line, address, seconds, from_sec in (12, 0x1002, 3, 0), (13, 0x1004, 1, 3):
            solve = ("solve", "/opt/app", "/src/solve.c", line, 0, address)
            step = [("step", "/opt/app", "/src/solve.c", 50, 1, address)] if line == 13 else []
            result.add(["main", solve, *step], seconds, from_sec=from_sec, to_sec=from_sec + seconds)
        result.table("code", ["module", "function", "address", "machine", "bytes"],
                     [("/opt/app", "solve", 0x1000, "x86-64", code)])
        return result, "--source-map", f"/src={self.dir}"

    def test_source_lines_follow_the_part(self):
        self.show(*self.with_source())
        self.pick("solve")
        lines = self.rows("source")[1:]
        self.assertEqual([row[2] for row in lines], [str(number) for number in range(9, 17)])
        self.assertEqual(lines[3:5], [["75.0%", "75.0%", "12", "line(12); // </script><b>"],
                                      ["", "25.0%", "13", "line(13); // </script><b>"]])
        self.assertIn("cannot be checked", self.remarks("source"))
        self.browser.drag(LANES, 0.5, 0.999)
        self.assertEqual([row[1][:2] for row in self.rows("source") if row[1]], ["50", "49"])

    def test_instructions(self):
        harness.need_plugin("annotate")
        self.show(*self.with_source())
        for name in "solve", "step":
            self.pick(name)
            self.assertEqual([row[:3] for row in self.rows("instructions")],
                             [["", "1000", "xorl %eax, %eax"], ["75.0%", "1002", "┌incl %eax"],
                              ["25.0%", "1004", "│cmpl %edi, %eax"], ["", "1006", "│jl 0x1002"],
                              ["", "1008", "retq"]])
        self.assertIn("Inlined into solve", self.remarks("instructions"))

    def test_source_can_be_left_out(self):
        result, *words = self.with_source()
        page = self.export(result, "html", *words, "--omit-source")
        for secret in "line(12)", "incl %eax", "ffc039f8":
            self.assertNotIn(secret, page.read_text())
        self.browser.open(page)
        self.pick("solve")
        self.assertEqual(self.rows("source")[1], ["75.0%", "75.0%", "12", ""])
        self.assertIn("left out", self.remarks("source"))
        self.assertIn("left out", self.remarks("instructions"))


harness.main()
