"""Sessions that are read from cpu.db and os.db, with and without their report."""

import json
import sqlite3
import subprocess
from contextlib import closing

import harness
import sessions
from sessions import CYCLES, INSTRUCTIONS, TIMER, Session
from uprof_case import Case

APP, LIBM = "/work/app", "/work/libm.so"
MAIN, SOLVE, EXP = (APP, "main", 0x100), (APP, "solve", 0x200), (LIBM, "exp", 0x300)
NAMELESS = (APP, None, 0xe30)
SECONDS = {"solve": 0.7, "exp": 0.3, "app!0x4e30": 0.1}
REPORT = """
"AMD uProf (Version:5.0.1479.0)"
PERFORMANCE ANALYSIS REPORT

MONITORED EVENTS
TBP Events:,Name,Interval
,"CPU_TIME","10.000 milliseconds"

"2 HOTTEST FUNCTIONS (Sort Event - CPU_TIME)"
FUNCTION,"CPU_TIME" (seconds),"IPC","L1_DC_MISSES (PTI)",Module
"solve",0.7000,2.0000,4.5000,"/work/app"
"app!0x4e30",0.1000,1.0000,0.5000,"/work/app"

"10 HOTTEST MODULES (Sort Event - CPU_TIME)"
MODULE,"CPU_TIME" (seconds)
"/work/app",0.8000
"/work/libm.so",0.3000

"10 HOTTEST THREADS (Sort Event - CPU_TIME)"
THREAD,THREAD ID,"CPU_TIME" (seconds)
"app (PID:100)","100",1.1000
"""


def solver():
    """Solves for a second on the main thread, and then takes exponentials on another."""
    session = Session(TIMER, CYCLES, INSTRUCTIONS)
    for tick in range(1, 71):
        session.add([MAIN, SOLVE], 1, 1000, 2000, window=10 * tick)
    session.add([MAIN, SOLVE, EXP], 30, 500, 250, window=2000, tid=101, thread="worker")
    return session.add([MAIN, NAMELESS], 10, 100, 100, window=2400)


class Database(Case):
    def store(self, session, report=None):
        folder = session.write(self.dir / "session")
        if report:
            self.write(folder / "report.csv", report)
        return folder

    def rows(self, *words):
        return {row["function"]: row for row in self.hotspots("last", *words)["rows"]}

    def own(self, *words):
        return {name: value for name, value in self.values("last", *words).items() if value}


class Alone(Database):
    def test_functions_stacks_threads_and_facts(self):
        reply = self.reply("import", self.store(solver()))
        self.assertEqual((reply["analysis"], reply["target"], reply["elapsed_sec"], reply["warnings"]),
                         ("hotspots", "./app input.dat", 2.5, []))
        self.assertEqual(self.own(), {"solve": 0.7, "exp": 0.3, "app+0xe30": 0.1})
        rows = self.rows("--sort", "inclusive")
        self.assertEqual((rows["main"]["inclusive_percent"], rows["solve"]["samples"]), (100, 70))
        self.assertEqual(rows["exp"]["extra"],
                         {"CYCLES_NOT_IN_HALT": 500, "RETIRED_INST": 250, "IPC": 0.5, "CPI": 2})
        threads = self.hotspots("last", "--group-by", "thread")["rows"]
        self.assertEqual([(row["thread"], row["samples"]) for row in threads], [("app (100)", 80), ("worker (101)", 30)])

    def test_time(self):
        self.reply("import", self.store(solver()))
        self.assertEqual(list(self.own("--to-sec", 1.5)), ["solve"])
        self.assertEqual(list(self.own("--from-sec", 1.5, "--to-sec", 2.2)), ["exp"])

    def test_timeline_and_selection(self):
        self.reply("import", self.store(solver()))
        self.assertEqual([row["top_function"] for row in self.reply("timeline", "last", "--slices", 5)["slices"]
                          if row["value"]], ["solve", "solve", "exp", "app+0xe30"])
        self.assertEqual(self.own("--thread", "worker"), {"exp": 0.3})
        self.assertEqual(self.own("--focus", "solve"), {"solve": 0.7, "exp": 0.3})

    def test_compare_knows_the_sampling_error(self):
        for samples, regressed in ((10, False), (10000, True)):
            for name, factor in (("before", 10), ("after", 13)):
                Session().add([MAIN, SOLVE], samples * factor // 10).write(self.dir / name)
            done = self.profmux("--json", "compare", "before", "after")
            self.assertEqual(json.loads(done.stdout)["rows"][0]["classification"] == "regression", regressed, done.stdout)

    def test_each_file_of_a_session_stands_for_it(self):
        for name in ("cpu.db", "session.uprof"):
            self.assertEqual(self.values(self.store(solver()) / name)["solve"], 0.7)
        stray = self.write("cpu.db", (self.dir / "session/cpu.db").read_bytes())
        self.assertIn("session.uprof", self.error("bad_input", "import", stray)["hint"])

    def test_recursion_and_processes_that_share_stack_ids(self):
        session = Session().add([MAIN, SOLVE, SOLVE], 3).add([EXP, SOLVE], 2, pid=200, tid=200)
        session.add([MAIN] * 32 + [EXP], 1)
        self.reply("import", self.store(session))
        self.assertCountEqual(self.profmux("export", "last", "--format", "folded", "-o", "-").stdout.splitlines(),
                              ["main;solve;solve 3", "exp;solve 2", "[truncated];" + "main;" * 32 + "exp 1"])

    def test_a_session_file_as_windows_writes_it(self):
        session = Session({"name": "CPU_TIME", "encodedId": TIMER["encodedId"]}).add([SOLVE], 7)
        description = session.description()
        description["collection"]["events"]["timerInterval"] = 2
        self.write(self.store(session) / "session.uprof", json.dumps(description, indent=1).encode("utf-8-sig"))
        self.assertEqual(self.values("session"), {"solve": 0.014})

    def test_events_with_a_period_and_twice(self):
        loads = {"name": "LOADS", "encodedId": 1, "interval": 5000}
        fills = [{**CYCLES, "name": "FILLS", "encodedId": number} for number in (2, 3)]
        self.reply("import", self.store(Session(loads, *fills).add([SOLVE], 7, 20, 30)))
        reply = self.hotspots()
        self.assertEqual((reply["unit"], reply["rows"][0]["samples"], reply["rows"][0]["extra"]),
                         ("samples", 7, {"FILLS, 0x2": 20, "FILLS, 0x3": 30}))
        self.assertSays(reply["notes"], "5000")

    def test_stacks_in_a_file_of_their_own(self):
        folder = self.store(solver())
        sessions.change(folder / "cpu.db", f"""
            ATTACH '{folder}/callstack.db' AS other;
            CREATE TABLE other.CallstackFrame AS SELECT callstackId, functionId, depth, "offset" FROM CallstackFrame;
            DELETE FROM main.CallstackFrame;""")
        self.reply("import", folder)
        self.assertEqual(self.rows("--sort", "inclusive")["main"]["inclusive_percent"], 100)
        (folder / "callstack.db").unlink()
        self.assertSays(self.reply("import", folder)["warnings"], "lack the stacks")

    def test_waits(self):
        sleep, lock = [MAIN, (LIBM, "usleep", 1)], [MAIN, (LIBM, "___pthread_mutex_lock@@GLIBC_2.2.5", 2)]
        session = solver().wait(sleep, 0, 10**9).wait(sleep, 0, 10**9, kind=7).wait(lock, 10**9, 25 * 10**7, kind=1)
        self.reply("import", self.store(session.wait([MAIN, (LIBM, "pthread_create", 3)], 5, 10**8, kind=0)))
        rows = self.rows("--metric", "wait_time", "--group-by", "wait")
        self.assertEqual({name: row["value"] for name, row in rows.items() if row["value"]},
                         {"usleep": 1, "pthread_mutex_lock": 0.25})
        self.write("session/os.db", b"damaged" * 100)
        self.assertSays(self.reply("import", "session")["warnings"], "waits are missing")

    def test_lost_samples(self):
        folder = self.store(solver())
        for pid in (100, 101):
            self.write(folder / f".log/agent_{pid}.txt", "INFO : Lost trace records count = 9\n"
                                                         "INFO : Lost sample records count = 21\n")
        self.assertSays(self.reply("import", folder)["warnings"], "lost 42 samples")


class WithProgram(Database):
    def setUp(self):
        super().setUp()
        harness.need_program("nm", "readelf")
        self.program = harness.compiled("workloads/split.c")
        symbols = subprocess.check_output(["nm", "-S", self.program], text=True).splitlines()
        self.address, self.size = next([int(word, 16) for word in line.split()[:2]]
                                       for line in symbols if line.endswith(" heavy"))
        segments = subprocess.check_output(["readelf", "-lW", self.program], text=True).splitlines()
        self.base = int(next(line for line in segments if "LOAD" in line and " E " in line).split()[2], 16) & ~0xfff

    def load(self, size):
        session, offset = Session(), self.address - self.base
        session.declare(self.program, "heavy", offset, size)
        self.reply("import", self.store(session.add([(self.program, "heavy", offset)], 5)))

    def test_source_and_instructions(self):
        harness.need_plugin("annotate")
        self.load(self.size)
        source = self.profmux("source", "last", "heavy", "--source-map", f"{harness.SOURCE}={harness.SOURCE}")
        self.assertRegex(source.stdout, r"100\.0%.*DEFINE_BURNER\(heavy")
        first = self.reply("annotate", "last", "heavy")["instructions"][0]
        self.assertEqual((int(first["address"], 16), first["percent"]), (self.address, 100))

    def test_a_file_that_was_not_the_one_profiled_gives_no_lines(self):
        self.load(self.size + 1)
        reply = self.hotspots()
        self.assertFalse(reply["rows"][0].get("line"))
        self.assertSays(reply["notes"], "not the ones")


class WithReport(Database):
    def test_the_database_adds_what_the_report_lacks(self):
        reply = self.reply("import", self.store(solver(), REPORT))
        self.assertEqual((reply["warnings"], self.own()), ([], SECONDS))
        self.assertEqual(self.rows()["solve"]["extra"], {"IPC": 2, "L1_DC_MISSES (PTI)": 4.5, "CPI": 0.5,
                                                         "CYCLES_NOT_IN_HALT": 70000, "RETIRED_INST": 140000})
        self.assertIn("modules", self.reply("summary", "last")["tables"])

    def test_a_disagreement_is_a_warning_and_the_report_stands(self):
        for script, subject in (("DELETE FROM UnifiedSampleSeries WHERE windowId = 10", "solve is 0.7"),
                                ("DELETE FROM UnifiedSampleSeries WHERE threadId = 101", "all modules is 1.1")):
            sessions.change(self.store(solver(), REPORT) / "cpu.db", script)
            self.assertSays(self.reply("import", "session")["warnings"], "disagree", subject)
            self.assertEqual(self.own(), {"solve": 0.7, "app!0x4e30": 0.1})

    def assertRefused(self, cause):
        self.write("session/report.csv", REPORT)
        self.assertSays(self.reply("import", "session")["notes"], "report alone", cause)
        self.assertEqual(self.own(), {"solve": 0.7, "app!0x4e30": 0.1})
        (self.dir / "session/report.csv").unlink()
        self.assertIn(cause, json.loads(self.profmux("--json", "import", "session").stdout)["error"]["message"])

    def test_a_database_that_is_cut_foreign_or_locked(self):
        path = self.store(solver()) / "cpu.db"
        whole = path.read_bytes()
        for content, cause in ((whole[:-512], "cut short"), (whole[:-20], "cut short"), (b"", "schema"),
                               (b"text" * 500, "not a database"), (b"\1" * 8 + b"DUCK" + bytes(99), "duckdb")):
            with self.subTest(cause=cause):
                path.write_bytes(content)
                self.assertRefused(cause)
        path.write_bytes(whole)
        with closing(sqlite3.connect(path)) as writer:
            writer.execute("BEGIN EXCLUSIVE")
            self.assertRefused("locked")

    def test_tables_that_make_no_sense(self):
        timer = f'"event#{TIMER["encodedId"]:#x}"'
        for script, cause in (
                ("ALTER TABLE UnifiedSampleSeries RENAME TO Samples", "schema"),
                ("ALTER TABLE CallstackFrame RENAME \"offset\" TO rva", "schema"),
                (f"UPDATE UnifiedSampleSeries SET {timer} = -1 WHERE windowId = 2000", "cannot be '-1'"),
                ("UPDATE UnifiedSampleSeries SET functionId = 'x' WHERE windowId = 2000", "cannot be 'x'"),
                ("DROP TABLE Process; CREATE VIEW Process AS WITH RECURSIVE p(id) AS (SELECT 1 UNION ALL "
                 "SELECT id FROM p) SELECT id, '' AS name, 0 AS mpiRank FROM p WHERE id = 2", "no end")):
            with self.subTest(cause=cause):
                sessions.change(self.store(solver()) / "cpu.db", script)
                self.assertRefused(cause)

    def test_a_session_is_left_as_it_was(self):
        folder = self.store(solver(), REPORT)
        before = {path: path.read_bytes() for path in folder.iterdir()}
        self.reply("import", folder)
        self.assertEqual({path: path.read_bytes() for path in folder.iterdir()}, before)


harness.main()
