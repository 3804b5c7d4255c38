"""The selection on every report, the groupings by file and wait, and the accounting of thread time."""

import csv
import json

import harness
import known
from known import notes


class Selection(known.Case):
    def setUp(self):
        super().setUp()
        self.name = self.store(known.walled())

    def test_each_selector_keeps_its_part(self):
        for words, expected in [
                (["--thread", "writer"], {"compress": 2}),
                (["--thread", 21], {"compress": 2}),
                (["--thread", "writer (21)"], {"compress": 2}),
                (["--process", "log.txt"], {"compress": 2}),
                (["--process", "db"], {"parse": 1, "memcpy": 1, "fdatasync": 2}),
                (["--from-sec", 3], {"fdatasync": 1}),
                (["--to-sec", 1.5], {"parse": 1, "memcpy": 0.5, "compress": 0.5}),
                (["--focus", "commit"], {"memcpy": 1, "fdatasync": 2}),
                (["--own-code"], {"parse": 1, "commit": 3, "compress": 2}),
                (["--own-code", "--focus", "memcpy"], {"commit": 1}),
                (["--thread", 10, "--from-sec", 0.5, "--to-sec", 2.5, "--own-code"], {"parse": 0.5, "commit": 1.5})]:
            with self.subTest(words):
                self.assertEqual(self.values(self.name, *words), expected)

    def test_every_report_takes_it_and_shares_are_of_what_is_selected(self):
        words = "--thread", 10, "--from-sec", 1
        self.assertEqual(self.reply("summary", self.name, *words)["metrics"]["thread_time"], 3)
        for command in ["hotspots"], ["timeline"], ["callers", "commit"], ["source", "commit"]:
            with self.subTest(command):
                reply = self.reply(command[0], self.name, *command[1:], *words)
                self.assertEqual(reply["total_value"], 3)
                self.assertIn("50.0% of the whole", notes(reply))
        self.assertEqual(self.reply("callers", self.name, "commit", *words)["inclusive_percent"], 100)

    def test_every_export_takes_it(self):
        for format in "csv", "folded", "html", "markdown", "speedscope", "svg", "trace":
            with self.subTest(format):
                text = self.text(self.name, format, "--thread", "writer")
                self.assertIn("compress", text)
                self.assertNotIn("memcpy", text)
                self.assertIn("selection" if format == "csv" else "Selected by", text)
        self.assertEqual(json.loads(self.text(self.name, "speedscope", "--thread", 21))["profiles"][0]["weights"], [2])
        rows = list(csv.DictReader(self.text(self.name, "csv", "--focus", "commit", "--to-sec", 3).splitlines()))
        self.assertEqual({row["function"]: row["percent"] for row in rows if row["percent"] != "0"},
                         {"memcpy": "50", "fdatasync": "50"})

    def test_an_exported_selection_reads_back_and_says_what_it_is(self):
        for format in "result", "pprof":
            with self.subTest(format):
                path = self.export(self.name, format, "--own-code", "--process", 10)
                self.assertEqual(self.values(path), {"parse": 1, "commit": 3})
                self.assertIn("Selected by", notes(self.reply("hotspots", path)))
        self.assertEqual(len(self.values(self.name)), 4)

    def test_a_selection_that_cannot_be_met_is_refused(self):
        self.assertIn("'writer' (21)", self.error("not_found", "hotspots", self.name, "--thread", "reader")["hint"])
        self.assertIn("'commit'", self.error("not_found", "hotspots", self.name, "--focus", "comit")["hint"])
        self.assertIn("fits 2", self.error("invalid_argument", "hotspots", self.name, "--focus", "com")["message"])
        self.assertIn("no sample", self.error("not_found", "hotspots", self.name, "--thread", 21, "--to-sec", 1)["message"])
        self.error("not_found", "hotspots", self.name, "--rank", 1)
        self.error("invalid_argument", "hotspots", self.name, "--from-sec", 2, "--to-sec", 1)
        self.error("invalid_argument", "hotspots", self.name, "--to-sec", 0)
        self.error("invalid_argument", "hotspots", self.name, "--from-sec", 5)
        self.assertIn("when", self.error("invalid_argument", "hotspots", self.store(known.simple()), "--to-sec", 1)["message"])

    def test_a_function_outside_the_selection_is_not_swapped_for_a_longer_name(self):
        result = known.Result().add(["main", "parse"], 1, tid=1).add(["main", "parse_header"], 1, tid=2)
        error = self.error("not_found", "callers", self.store(result), "parse", "--thread", 2)
        self.assertIn("in what is selected", error["message"])

    def test_a_rank_of_a_group_is_not_spread_over_the_others(self):
        result = known.Result(ranks=[0, 1]).add(["f"], 1, tid=5, rank=0).add(["f"], 3, tid=5, rank=1)
        reply = self.reply("hotspots", self.store(result), "--rank", 1)
        self.assertEqual((reply["rows"][0]["value"], "ranks" in reply["rows"][0]), (3, False))
        self.assertNotIn("sums over", notes(reply))


class Groupings(known.Case):
    def rows(self, *words):
        return self.reply("hotspots", self.store(known.walled()), *words)["rows"]

    def test_by_wait(self):
        self.assertEqual([(row["function"], row.get("wait"), row["value"]) for row in self.rows("--group-by", "wait")],
                         [("[not blocked]", None, 4), ("fdatasync", "fdatasync", 2)])
        self.assertIn("config=wall", self.error("invalid_argument", "hotspots", self.store(known.simple()), "--group-by", "wait")["hint"])

    def test_a_row_that_mostly_waits_names_the_call(self):
        self.assertEqual({row["function"]: row.get("wait") for row in self.rows("--own-code")},
                         {"commit": "fdatasync", "compress": None, "parse": None})

    def test_by_file(self):
        self.assertEqual([(row.get("file"), row["module"], row["value"]) for row in self.rows("--group-by", "file")],
                         [(None, "libc.so.6", 3), ("/src/db.c", "app", 2), ("/src/sql.c", "app", 1)])

    def test_a_process_shows_its_command_line(self):
        rows = self.rows("--group-by", "process", "--filter", "log.txt")
        self.assertEqual([(row["process"], row["command"]) for row in rows], [("xz (20)", "xz -9 log.txt")])

    def test_a_compiler_shows_its_file(self):
        result = known.Result()
        for pid, command in enumerate(["cc1 -quiet -DMAIN=x.c -I inc src/a.c -dumpbase a.c", "cc1plus 'my file.cpp' -O2", "ld a.o '"], 1):
            result.add(["f"], 9 - pid, pid=pid, tid=pid, process="cc", command=command)
        rows = self.reply("hotspots", self.store(result), "--group-by", "process")["rows"]
        self.assertEqual([row.get("file") for row in rows], ["src/a.c", "my file.cpp", None])


class Accounting(known.Case):
    def summary(self, cpu, ready, blocked, idle=0):
        metrics = {"on_cpu_sec": cpu, "ready_sec": ready, "blocked_sec": blocked, "idle_threads_sec": idle}
        return self.reply("summary", self.store(known.simple(metrics=metrics)))

    def test_the_line_and_the_advice(self):
        reply = self.summary(1, 0.5, 3.5, idle=10)
        self.assertEqual(reply["accounting"], "Thread time 5.00 s: 20% on a CPU, 10% ready without a CPU, "
                                              "70% blocked. Set aside: 10.00 s of idle threads.")
        self.assertIn("config=wall", notes(reply))

    def test_waiting_matters_beside_a_busy_cpu_but_idle_threads_do_not(self):
        self.assertIn("config=wall", notes(self.summary(1.25, 0, 0.5)))
        self.assertEqual(self.summary(1.25, 5, 0.01, idle=100)["notes"], [])

    def test_a_part_is_not_given_the_waiting_of_the_whole_run(self):
        whole = self.store(known.simple(metrics={"on_cpu_sec": 1, "ready_sec": 0, "blocked_sec": 3}))
        function = self.reply("hotspots", whole)["rows"][0]["function"]
        self.assertNotIn("config=wall", notes(self.reply("hotspots", whole, "--focus", function)))

    def test_a_share_in_a_note_says_that_it_is_of_the_whole_run(self):
        whole = self.store(known.simple(notes=["40% of samples have no name.", "3 CPUs were used."]))
        self.assertEqual(self.reply("hotspots", whole, "--own-code")["notes"][0], "40% of samples have no name.")
        self.assertEqual(self.reply("hotspots", whole, "--focus", "solve")["notes"][:2],
                         ["In the whole run, 40% of samples have no name.", "3 CPUs were used."])

    def test_it_follows_the_selection_of_a_wall_profile(self):
        reply = self.reply("hotspots", self.store(known.walled()), "--thread", 10)
        self.assertEqual(reply["accounting"], "Thread time 4.00 s: 50% on a CPU, 0% ready without a CPU, 50% blocked.")
        self.assertNotIn("config=wall", notes(reply))

    def test_a_backend_that_does_not_account_gets_no_line(self):
        reply = self.reply("summary", self.store(known.simple(elapsed_sec=10, cpu_time_sec=1)))
        self.assertNotIn("accounting", reply)
        self.assertIn("config=wall", notes(reply))


harness.main()
