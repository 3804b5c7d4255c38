"""The public sessions of uProf 5.0: from their databases alone, with their reports, and as DuckDB."""

import csv
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import harness
import sessions
from uprof_case import Case

STACKS, FLAT = "5.0-threading-stacks", "5.0-tbp-flat"


def tid(row):
    return int(row["thread"].rpartition("(")[2].rstrip(")"))


def convert(duckdb, path, change=""):
    """Replaces a SQLite file by a DuckDB file with the same tables."""
    with closing(sqlite3.connect(path)) as database:
        script = [line for line in database.iterdump() if line.startswith(("CREATE TABLE", "INSERT"))]
    text = "\n".join(["BEGIN;", *script, "COMMIT;", change]).replace(" ON CONFLICT REPLACE", "")
    path.unlink()
    subprocess.run([duckdb, "-bail", path], input=text.replace(" INTEGER", " BIGINT").encode(), check=True)


class Sessions(Case):
    def without_report(self, name):
        return shutil.copytree(harness.samples("uprof-sessions") / name, self.dir / name,
                               ignore=shutil.ignore_patterns("report.csv"), copy_function=shutil.copyfile)

    def assertRightValues(self, folder):
        self.assertEqual(self.reply("import", folder)["warnings"], [])
        cycles = self.hotspots()
        self.assertEqual([cycles["total_value"], *(row["value"] for row in cycles["rows"][:2])],
                         [55260255712, 14567405830, 11710535752])
        threads = self.hotspots("last", "--group-by", "thread")["rows"]
        self.assertEqual({tid(row): row["value"] for row in threads if row["value"]},
                         {402865: 28150931618, 402871: 27109324094})
        rows = self.hotspots("last", "--metric", "cpu_time", "--sort", "inclusive")["rows"]
        inclusive = {row["function"].split("(")[0]: round(row["inclusive_percent"] * 13.35) for row in rows}
        self.assertEqual([inclusive[name] for name in ("main", "clone3", "LR_I::compute", "expf64")],
                         [685, 650, 664, 351])
        callers = self.reply("callers", "last", "__ieee754_exp_fma", "--metric", "cpu_time")["callers"]
        self.assertEqual([(row["function"], round(row["value"] * 100)) for row in callers], [("expf64", 173)])
        waits = self.hotspots("last", "--metric", "wait_time", "--group-by", "thread")["rows"]
        self.assertEqual({tid(row): f"{row['value']:.6g}" for row in waits if row["value"]},
                         {402870: "7.03223", 402865: "0.0671488"})

    def test_the_right_values(self):
        self.assertRightValues(self.without_report(STACKS))
        self.assertRightValues(harness.samples("uprof-sessions") / STACKS)

    def test_every_function_of_both_reports(self):
        for name in (STACKS, FLAT):
            original = harness.samples("uprof-sessions") / name
            table = (original / "report.csv").read_text().split("HOTTEST FUNCTIONS")[1].split("\n\n")[0]
            listed = {row[0]: float(row[1]) for row in csv.reader(table.splitlines()[2:])}
            self.assertEqual(len(listed), 10)
            self.assertEqual(dict(list(self.values(original).items())[:10]), listed)
            alone = list(self.values(self.without_report(name)).items())[:10]
            # Only the report tells where a module that is not at hand begins.
            self.assertEqual([(function.split("+0x")[0], value) for function, value in alone],
                             [(function.split("!0x")[0], value) for function, value in listed.items()])

    def test_the_same_data_in_duckdb(self):
        duckdb = harness.tool("duckdb", "bin/duckdb")
        folder = self.without_report(STACKS)
        folder.chmod(0o755)
        for path in (folder / "cpu.db", folder / "os.db"):
            convert(duckdb, path)
        self.env["PATH"] = os.path.dirname(duckdb) + os.pathsep + self.env["PATH"]
        self.assertRightValues(folder)

    def test_duckdb_with_unsigned_numbers_and_odd_names(self):
        duckdb = harness.tool("duckdb", "bin/duckdb")
        name = 'parse<"a,b">(größe)'
        folder = sessions.Session().add([("/app", "main", 16), ("/app", name, 32)], 7).write(self.dir / "session")
        convert(duckdb, folder / "cpu.db", """ALTER TABLE UnifiedSampleSeries ALTER moduleRVA TYPE UBIGINT;
                                              UPDATE UnifiedSampleSeries SET moduleRVA = 18446744071562067968;""")
        self.assertIn("duckdb-cli", self.error("unavailable", "import", folder, env={"PATH": "/nowhere"})["hint"])
        self.env["PATH"] = os.path.dirname(duckdb)
        self.assertEqual(self.values(folder), {name: 0.07})
        whole = (folder / "cpu.db").read_bytes()
        (folder / "cpu.db").write_bytes(whole[:len(whole) // 2])
        self.error("bad_input", "import", folder)


harness.main()
