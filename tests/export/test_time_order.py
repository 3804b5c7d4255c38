"""Sampled profiles in the order of time, waiting in every format, and selected parts."""

import csv
import gzip
import json

import harness
import results


def spans(events):
    """By thread: (name, from, to) in seconds, for calls in the order in which they begin."""
    threads, open_calls, clock = {}, {}, {}
    for event in events:
        if event["ph"] == "M":
            continue
        thread, now = (event["pid"], event["tid"]), event["ts"] / 1e6
        assert now >= clock.get(thread, 0), event
        clock[thread] = now
        if event["ph"] == "B":
            threads.setdefault(thread, []).append([event["name"], now])
            open_calls.setdefault(thread, []).append(threads[thread][-1])
        else:
            open_calls[thread].pop().append(now)
    assert not any(open_calls.values())
    return {thread: [tuple(span) for span in calls] for thread, calls in threads.items()}


class TimeOrder(results.Case):
    def events(self, result, *words):
        return json.loads(self.text(result, "trace", *words))["traceEvents"]

    def test_a_trace_has_a_flame_chart_for_each_thread(self):
        events = self.events(results.walled())
        self.assertEqual(spans(events), {
            (10, 10): [("main", 0, 4), ("parse", 0, 1), ("commit", 1, 4), ("memcpy", 1, 2), ("fdatasync", 2, 4),
                       ("[waiting in fdatasync]", 2, 4)],
            (20, 21): [("run", 1, 3), ("compress", 1, 3)]})
        self.assertEqual([event["args"]["name"] for event in events if event["ph"] == "M"],
                         ["./db --sync", "db", "xz -9 log.txt", "writer"])

    def test_a_pause_is_a_gap_and_runs_do_not_share_a_track(self):
        result = results.Result(runs=[{}, {}])
        for repeat, start in (0, 0), (0, 3), (1, 0):
            result.add(["f"], 1, pid=7, tid=7, repeat=repeat, from_sec=start, to_sec=start + 1)
        self.assertEqual(list(spans(self.events(result)).values()), [[("f", 0, 1), ("f", 3, 4)], [("f", 0, 1)]])

    def test_counts_and_merged_threads_keep_to_the_clock(self):
        for unit, value in ("count", 5e9), ("seconds", 8):
            result = results.Result().add(["a"], value, "m", unit, to_sec=1).add(["b"], value, "m", unit, from_sec=1, to_sec=2)
            [[first, second]] = spans(self.events(result)).values()
            self.assertEqual((first[0], second[0]), ("a", "b"))
            self.assertAlmostEqual(first[2], 1, delta=0.01)
            self.assertAlmostEqual(second[2], 2, delta=0.01)

    def test_what_has_no_time_is_told_of(self):
        name = self.store(results.Result().add(["a"], 1, to_sec=1).add(["b"], 3))
        self.assertIn("75% of the total has no time", self.reply("export", name, "--format", "trace")["notes"][0])
        self.assertEqual(json.loads(self.text(name, "speedscope"))["profiles"][0]["weights"], [1, 3])

    def test_speedscope(self):
        file = json.loads(self.text(results.walled(), "speedscope"))
        names = [frame["name"] for frame in file["shared"]["frames"]]
        everything, main, writer = file["profiles"]
        self.assertEqual((everything["endValue"], writer["name"]), (6, "writer (21)"))
        self.assertEqual([(names[stack[-1]], weight) for stack, weight in zip(main["samples"], main["weights"])],
                         [("parse", 1), ("memcpy", 1), ("[waiting in fdatasync]", 2)])

    def test_every_format_tells_what_was_waited_in(self):
        name = self.store(results.walled())
        self.assertIn("main;commit;fdatasync;[waiting in fdatasync] 2000\n", self.text(name, "folded"))
        for format in "svg", "html":
            self.assertIn("[waiting in fdatasync]", self.text(name, format))
        self.assertIn("wait_time", self.text(name, "csv").splitlines()[0])
        self.assertIn("33% blocked", self.text(name, "markdown"))
        self.assertEqual(self.values(self.export(name, "pprof"), "--group-by", "wait"), {"[not blocked]": 4, "fdatasync": 2})


class Selected(results.Case):
    def stored(self):
        result = results.walled()
        result.table("code", ["module", "function", "address", "machine", "bytes"],
                     [("/opt/app", "parse", 16, "x86-64", "c3"), ("/opt/app", "compress", 32, "x86-64", "90909090c3")])
        result.table("code_lines", ["module", "address", "file", "line"],
                     [("/opt/app", 16, "/src/sql.c", 7), ("/opt/app", 32, "/src/db.c", 90)])
        result.table("source_files", ["path", "hash"], [("/src/sql.c", "1"), ("/src/db.c", "2")])
        return self.store(result.add(["run", "flush"], 0.5, "thread_time", pid=20, tid=21, thread="writer"))

    def test_no_format_names_what_is_not_selected(self):
        name = self.stored()
        for format in "result", "html", "speedscope", "trace", "folded", "csv", "pprof":
            content = self.export(name, format, "--thread", 21).read_bytes()
            content = gzip.decompress(content) if format == "pprof" else content
            self.assertIn(b"compress", content, format)
            for other in b"fdatasync", b"commit", b"sql.c", b"--sync":
                self.assertNotIn(other, content, format)

    def test_a_selected_result_keeps_its_values_and_times(self):
        name = self.stored()
        copy = self.export(name, "result", "--thread", 21)
        self.assertEqual(self.values(copy), {"compress": 2, "flush": 0.5})
        self.assertEqual(self.values(copy, "--from-sec", 2.5), {"compress": 0.5})
        self.assertEqual(self.reply("hotspots", copy)["rows"], self.reply("hotspots", name, "--thread", 21)["rows"])
        self.assertIn("Selected by", " ".join(self.reply("hotspots", copy)["notes"]))

    def test_a_result_can_leave_its_machine_code_behind(self):
        name = self.stored()
        self.assertIn(b"90909090c3", self.export(name, "result", "--thread", 21).read_bytes())
        copy = self.export(name, "result", "--omit-source")
        self.assertNotIn(b"90909090c3", copy.read_bytes())
        self.assertEqual(self.values(copy), self.values(name))

    def test_csv_states_the_selection(self):
        name = self.stored()
        rows = list(csv.DictReader(self.text(name, "csv", "--thread", "writer", "--to-sec", 2).splitlines()))
        self.assertEqual({row["selection"] for row in rows}, {'thread "writer", to_sec 2'})
        self.assertNotIn("selection", self.text(name, "csv"))


harness.main()
