"""The reports, on profiles whose every number is known."""

import os
import sys
import time

import harness

sys.path.append(str(harness.SOURCE / "tests" / "core"))
from probing import ProbeCase

STACKS = """\
app`main;app`walk;app`walk;app`walk 30
app`main;app`walk;app`walk;libc.so.6`memcpy 20
app`main;app`ns::solve(int);app`walk 25
app`main;app`ns::solve(int) 10
app`main;app`ns::solve_more(int) 5
[unlisted] 10
"""


def shares(rows, field="percent"):
    return [(row["function"], row[field]) for row in rows]


class Reports(harness.Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("cli", "export")
        self.reply("import", self.write("known.folded", STACKS))

    def rows(self, *words):
        return self.reply("hotspots", "last", *words)["rows"]

    def test_shares_are_of_the_whole_total(self):
        reply = self.reply("hotspots", "last")
        self.assertEqual(shares(reply["rows"]),
                         [("walk", 55), ("memcpy", 20), ("ns::solve(int)", 10), ("ns::solve_more(int)", 5)])
        self.assertEqual((reply["total_value"], reply["row_count_total"], reply["truncated"]), (100, 4, False))

    def test_recursion_counts_once(self):
        self.assertEqual(shares(self.rows("--sort", "inclusive", "--top-n", 3), "inclusive_percent"),
                         [("main", 90), ("walk", 75), ("ns::solve(int)", 35)])

    def test_paging_and_clamping(self):
        reply = self.reply("hotspots", "last", "--top-n", 0, "--offset", 1)
        self.assertEqual((shares(reply["rows"]), reply["truncated"]), ([("memcpy", 20)], True))
        self.assertEqual(self.rows("--offset", 9), [])
        self.reply("import", self.write("many.folded", "".join(f"f{n} {n}\n" for n in range(1, 200))))
        self.assertEqual(len(self.rows("--top-n", 1000)), 199)

    def test_filters_and_modules(self):
        self.assertNotIn("memcpy", dict(shares(self.rows("--ignore-system-modules"))))
        self.assertEqual(shares(self.rows("--filter", "SOLVE_")), [("ns::solve_more(int)", 5)])
        self.assertEqual([(row["module"], row["percent"]) for row in self.rows("--group-by", "module")],
                         [("app", 70), ("libc.so.6", 20)])

    def test_callers_callees_and_paths(self):
        reply = self.reply("callers", "last", "walk")
        self.assertEqual(shares(reply["callers"]), [("main", 50), ("walk", 50), ("ns::solve(int)", 25)])
        self.assertEqual(shares(reply["callees"]), [("walk", 50), ("memcpy", 20)])
        self.assertEqual([(path["functions"], path["value"]) for path in reply["paths"]],
                         [(["main", "walk"], 50), (["main", "ns::solve(int)", "walk"], 25)])

    def test_naming_a_function(self):
        self.assertEqual(self.reply("callers", "last", "solve")["function"], "ns::solve(int)")
        self.assertIn("solve_more", self.error("invalid_argument", "callers", "last", "sol")["hint"])
        self.assertIn("'walk'", self.error("not_found", "callers", "last", "wlak")["hint"])

    def test_a_name_is_not_taken_for_its_scope(self):
        self.reply("import", self.write("two.folded", "m;solver::solve(int) 90\nm;other::solve(int) 1\n"))
        self.assertIn("fits 2", self.error("invalid_argument", "callers", "last", "solve")["message"])

    def test_a_report_keeps_its_files_permissions_and_waits_for_a_slow_reader(self):
        private = self.write("private.csv", "", 0o600)
        self.reply("export", "last", "-o", private)
        self.assertEqual(private.stat().st_mode & 0o777, 0o600)
        self.configure("[core]\nhang_timeout_sec = 2\n")
        os.mkfifo(self.dir / "pipe")
        with self.popen("export", "last", "--format", "csv", "-o", "pipe") as export:
            time.sleep(3)
            self.assertIsNone(export.poll())
            self.assertEqual((self.dir / "pipe").read_text(), private.read_text())

    def test_what_a_result_lacks_is_explained(self):
        self.assertIn("samples", self.error("invalid_argument", "hotspots", "last", "--metric", "x")["hint"])
        self.assertIn("-g", self.reply("source", "last", "walk")["notes"][-1])
        self.reply("import", self.write("flat.folded", "a 1\nb 2\n"))
        self.assertIn("call_graph", self.error("invalid_argument", "callers", "last", "a")["hint"])
        self.assertIn("call_graph", self.reply("hotspots", "last", "--sort", "inclusive")["notes"][-1])

    def test_an_imported_profile_cannot_make_us_read_a_file(self):
        secret = self.write("secret.py", "password\n")
        self.reply("import", self.write("lines.folded", f"f ({secret}:1) 5\n"))
        self.assertEqual([(line["line"], line["text"]) for line in self.reply("source", "last", "f")["lines"]], [(1, None)])

    def test_raw_is_whole(self):
        self.assertEqual(self.reply("raw", "last")["text"], STACKS)
        text = "".join(f"function_{n} 1\n" for n in range(9000))
        self.reply("import", self.write("long.folded", text))
        reply = self.reply("raw", "last")
        self.assertEqual((reply["truncated"], reply["total_bytes"], reply["text"]), (False, len(text), text))
        self.error("invalid_argument", "raw", "last", "--extra-args", "word")
        self.error("unavailable", "raw", "last", "--extra-args=-x")

    def test_what_cannot_be_imported(self):
        self.assertIn("is empty", self.error("bad_input", "import", self.write("empty", ""))["message"])
        self.error("bad_input", "import", self.write("noise", bytes(range(256))))
        self.error("not_found", "import", "absent")
        self.error("invalid_argument", "import", "/dev/zero")
        self.assertEqual(len(self.reply("list")["results"]), 1)


class Groups(ProbeCase):
    def rank(self, rank, hot, step=0, size=6, program="true", status=0, group=("--group", "run")):
        env = {"SLURM_JOB_ID": "5", "SLURM_STEP_ID": str(step), "SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": str(size)}
        return self.reply("collect", *group, "--backend-options", f"hot={hot}", program, env=env, status=status)

    def test_ranks_merge_and_the_missing_and_failed_are_named(self):
        self.rank(1, 50, step=0)
        self.rank(3, 9, step=1)
        self.rank(0, 1, step=1, program="false", status=4)
        self.rank(4, 2, step=1)
        reply = self.reply("hotspots", "run")
        self.assertEqual(reply["rows"][0]["value"], 12)
        self.assertEqual(reply["rows"][0]["ranks"], {"min": 1, "mean": 4, "max": 9, "slowest": 3})
        self.assertIn("Missing ranks: 1-2, 5.", reply["notes"][0])
        self.assertIn("Rank 0: The program failed", reply["notes"][1])
        self.assertEqual(self.reply("summary", "run")["metrics"]["lost_samples"], 6)
        by_rank = self.reply("hotspots", "run", "--group-by", "rank")
        self.assertEqual([(row["rank"], row["value"]) for row in by_rank["rows"]], [(3, 10), (4, 3), (0, 2)])
        self.assertIn("rank 3: 2.00 times the mean", by_rank["notes"][-1])
        self.assertIn("rank 4 alone", self.reply("hotspots", "last")["notes"][-1])
        self.assertEqual(len(self.reply("delete", "run")["deleted"]), 3)

    def test_a_group_that_lacks_ranks_fails_a_comparison_in_every_format(self):
        harness.need_plugin("export")
        for rank in range(2):
            self.rank(rank, 3, size=2, group=("--group", "whole"))
        self.rank(0, 3, step=1, size=2, group=("--group", "part"))
        for format in "result", "pprof", "folded":
            files = [self.reply("export", name, "--format", format)["path"] for name in ("whole", "part")]
            verdict = self.reply("compare", *files)["verdict"]
            self.assertEqual((verdict["passed"], "lacks 1 of its ranks" in verdict["reason"]), (False, True), format)

    def test_the_group_defaults_to_the_job_step_and_can_be_compared_and_exported(self):
        harness.need_plugin("export")
        for step, hot in (0, 3), (1, 6):
            for rank in range(2):
                self.rank(rank, hot, step=step, size=2, group=())
        path = self.reply("export", "slurm-5.0", "--format", "result")["path"]
        self.assertEqual(self.reply("hotspots", path)["rows"][0]["ranks"]["mean"], 3)
        self.assertIn("hot", self.reply("compare", path, "slurm-5.1", "--fail-on-regression", status=3)["verdict"]["reason"])

    def test_without_a_job_id_ranks_of_two_launches_are_pointed_out(self):
        self.collect(env={"PMI_RANK": "1", "PMI_SIZE": "2"})
        time.sleep(2)
        self.collect(env={"PMI_RANK": "0", "PMI_SIZE": "2"})
        self.assertIn("did not run at the same time", self.reply("hotspots", "mpi")["notes"][0])

    def test_ranks_are_warned_of_sharing_a_file(self):
        words = "profile", "--backend", "uprof-mock", "--report", "all.csv", "--stdout", "out", "--group", "g", "--", "true"
        warnings = " ".join(self.reply(*words, env={"PMI_RANK": "0", "PMI_SIZE": "2"})["warnings"])
        self.assertIn("write over one another", warnings)
        self.assertIn("`export` the group 'g'", warnings)
        self.assertNotIn("rank", " ".join(self.reply(*words)["warnings"]))

    def test_a_batch_script_is_no_rank(self):
        self.collect(env={"SLURM_JOB_ID": "5", "SLURM_PROCID": "0", "SLURM_NTASKS": "4"})
        self.assertNotIn("group", self.reply("list")["results"][0])


harness.main()
