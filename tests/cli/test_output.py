"""What replies look like, in a pipe and on a terminal."""

import json
import os

import clitest
import harness

STACKS = "main;app`heavy 6000\nmain;app`medium 3000\nmain;app`medium;libm.so`exp 1000\n"
HOSTILE = "a\x1b]0;title\x07b\x9bc\x7fd\u202ee"
ESCAPED = r"a\x1b]0;title\x07b\u009bc\x7fd\u202ee"


class Tables(clitest.Case):
    def test_hotspots(self):
        result = self.stacks(STACKS)
        self.assertEqual(self.shown("hotspots", "last", "--top-n", 2).splitlines()[:6], [
            f"{result}: samples 10,000",
            "",
            "Share                        samples  Incl.  Function  Module",
            "60.0%  ############            6,000  60.0%  heavy     app",
            "30.0%  ######                  3,000  40.0%  medium    app",
            "Rows 1-2 of 3; --top-n and --offset show others.",
        ])

    def test_rows_are_named_by_what_they_group(self):
        self.stacks(STACKS)
        for grouping in ("module", "MODULE"):
            self.assertRegex(self.shown("hotspots", "last", "--group-by", grouping),
                             r"Module\n90\.0% .* app\n10\.0% .* libm\.so\n")

    def test_long_names_fit_any_terminal_and_stay_whole_in_a_pipe(self):
        name = "std::vector<" * 30 + "::at()"
        self.stacks(f"a-rather-long-library-name.so`{name} 3\nb`short 1\n")
        for columns in (40, 60, 80, 132):
            lines = clitest.plain(self.on_terminal("hotspots", "last", columns=columns)).splitlines()
            self.assertLessEqual(max(map(len, lines[1:])), columns, lines)
            self.assertRegex(lines[lines.index("") + 2], r"^75\.0% .* std::.*\.\.\..*at\(\)")
        self.assertIn(name, self.shown("hotspots", "last"))

    def test_wide_and_combining_characters_align(self):
        self.stacks("mod`計算する関数 3\nmod`cafe\u0301 2\nmod`" + "関" * 60 + " 1\n")
        text = self.shown("hotspots", "last", env={"LANG": "C.UTF-8", "COLUMNS": "72"})
        rows = [line for line in text.splitlines() if line.endswith("mod")]
        self.assertEqual([clitest.width(row) for row in rows], [69] * 3, text)
        self.assertIn("█████ ", rows[0])
        self.assertIn("関…関", rows[2])

    def test_columns_that_do_not_fit_are_counted(self):
        record = {f"column_number_{i}": i for i in range(6)}
        text = self.shown("answer", json.dumps({"rows": [record]}), env={"COLUMNS": "60"})
        self.assertIn("column_number_2\n", text)
        self.assertIn("3 more columns", text)

    def test_long_text_goes_last_and_wraps_and_known_names_get_their_unit(self):
        record = {"rule": "leak", "message": "word " * 11 + "end", "api_time": 6.21e-7, "max_bytes": 2048}
        text = self.shown("answer", json.dumps({"rows": [record]}), env={"COLUMNS": "60"})
        self.assertEqual(text.splitlines()[1:], [
            "  rule  api_time  max_bytes  message",
            "  leak    621 ns      2 KiB  word word word word word word",
            "                             word word word word word end"])

    def test_text_without_room_goes_below_its_row(self):
        self.assertLessEqual(max(map(len, self.shown("plugins", env={"COLUMNS": "48"}).splitlines())), 48)
        self.assertRegex(self.shown("plugins", env={"COLUMNS": "48"}), r"\ncli .*1\.\d+\n    The command line\n")

    def test_an_unknown_reply_is_shown_whole(self):
        reply = {"name": "x", "ok": True, "ratio": 0.123456, "pid": 1234567, "none": None,
                 "tags": ["a", "b"], "deep": {"inner": {"n": 1}},
                 "rows": [{"k": "one", "v": 1}, {"k": "two", "v": 22, "more": {"a": [1, 2]}}],
                 "notes": ["Mind this."], "warnings": ["Beware."]}
        done = self.profmux("answer", json.dumps(reply))
        self.assertEqual(done.stdout.splitlines(), [
            "name   x", "ok     yes", "ratio  0.1235", "pid    1234567", "tags   a, b", "",
            "deep", "  inner", "    n  1", "",
            "rows", "  k     v  more", "  one   1", "  two  22  a=(1, 2)", "",
            "note: Mind this."])
        self.assertEqual(done.stderr, "warning: Beware.\n")


class Views(clitest.Case):
    def test_callers(self):
        self.stacks(STACKS)
        text = self.shown("callers", "last", "medium")
        self.assertRegex(text, r"(?s)^medium in app\n.*Called by\n.* main\n.*Calls\n.* exp ")
        self.assertIn("main > medium", text)

    def test_list_summary_export_and_delete(self):
        self.assertIn("No results yet", self.shown("list"))
        result = self.stacks(STACKS, label="nightly")
        self.assertRegex(self.shown("list"), rf"Result +Label .*\n{result} +nightly ")
        self.assertRegex(self.shown("summary", "nightly"), rf"(?s)^result +{result}\n.*60\.0% .* heavy")
        self.assertIn(f"Wrote {self.dir}/out.csv (",
                      self.shown("export", "last", "--format", "csv", "-o", "out.csv"))
        self.assertEqual(self.shown("delete", "last"), f"Deleted {result}\n")

    def test_source_shows_the_hot_line(self):
        harness.need_plugin("native")
        text = self.shown("profile", "--", harness.compiled("workloads/split.c"), 10)
        self.assertRegex(text, r"\d% +#+ +[\d.]+ m?s +heavy +split\n")
        self.assertRegex(self.shown("source", "last", "heavy"),
                         r"(?s)split\.c\n.*% +#+ +[\d.]+ m?s +\d+ +DEFINE_BURNER\(heavy")

    def test_a_group_shows_its_ranks(self):
        harness.need_plugin("native")
        for rank, rounds in enumerate((2, 12)):
            launcher = {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "SLURM_PROCID": str(rank),
                        "SLURM_NTASKS": "2"}
            self.reply("collect", "--group", "solver", "--", harness.compiled("workloads/split.c"),
                       rounds, env=launcher)
        self.assertRegex(self.shown("hotspots", "solver"),
                         r"Min +Mean +Max +Slowest.*\n.* heavy( +[\d.]+ m?s){3} +1 ")
        self.assertRegex(self.shown("hotspots", "solver", "--group-by", "rank"), r"Rank\n.* 1\n.* 0\n")

    def test_a_timechart_shows_each_counter_and_a_mock_says_so(self):
        harness.need_plugin("uprof-mock")
        words = ("--backend", "uprof-mock", "timechart", "--event", "power", "--interval", 100,
                 "--duration-sec", 0.3)
        text = self.shown(*words)
        self.assertRegex(text, r"(?s)uprof-mock \(mock\).*Counter +Min +Mean +Max +Last\n.*synthetic")
        for counter in self.reply(*words)["counters"]:
            self.assertIn(f"\n{counter} ", text)
        self.assertRegex(self.shown("summary", "last"), r"(?s)\ntimechart \(3 rows.*NAME +CATEGORY.*core0-power")

    def test_listed_items_lose_nothing_on_a_narrow_terminal(self):
        harness.need_plugin("native")
        words = ("--backend", "native", "info", "--list", "options")
        text = " ".join(self.shown(*words, env={"COLUMNS": "50"}).split())
        for item in self.reply(*words)["items"]:
            self.assertIn(f"{item['name']} {item['description']} [type: {item['type']}]", text)

    def test_the_host(self):
        broken = self.write("plugins/broken.so", "no ELF file")
        self.assertRegex(self.shown("plugins", env={"PROFMUX_PLUGIN_PATH": str(broken.parent)}),
                         rf"(?s)\ncli +frontend .*\nskipped: {broken}\n +\S")
        self.assertRegex(self.shown("config"), rf"\nresults_dir += {self.results} ; .*PROFMUX_RESULTS_DIR")
        self.assertRegex(self.shown("check"), rf"(?s)results +{self.results}\n.*Backend +Mode")


class Spelling(clitest.Case):
    def note(self, text):
        return self.shown("answer", json.dumps({"notes": [text]})).rpartition("note: ")[2].rstrip("\n")

    def test_marked_parameters_become_flags_and_operations_commands(self):
        for text, expected in [
            ("Raise `frequency_hz` (or `timeout_sec`).", "Raise --frequency-hz (or --timeout-sec)."),
            ("Use `repeat`=10, `config=wall` or `call_graph=true`.", "Use --repeat=10, --config=wall or --call-graph."),
            ("Try `filter=f(int)`", "Try --filter='f(int)'"),
            ("It lacks `json_text`: see `report_source`", "It lacks JSON_TEXT: see `source`"),
        ]:
            self.assertEqual(self.note(text), expected)

    def test_other_text_stays(self):
        for text in ["The function top_n is hot, as are 'call_graph' and call_graph.c.",
                     "Run `profmux hotspots top_n`, set `results_dir`, or mind the ` mark."]:
            self.assertEqual(self.note(text), text)
        self.assertEqual(self.note("`top_n` ends:\nbad `top_n`"), "--top-n ends:\n      bad `top_n`")

    def test_errors_and_verdicts_are_respelled_but_not_under_json(self):
        self.assertIn("error: --count must be at most 9", self.profmux("echo", "x", "--count", 10).stderr)
        self.assertIn("give --older-than-days.", self.profmux("delete").stderr)
        self.assertIn("give `older_than_days`.", self.error("invalid_argument", "delete")["hint"])
        ids = [self.stacks(f"app`call_graph {work}\napp`rest 5000\n") for work in (50, 5000)]
        done = self.profmux("compare", *ids, "--fail-on-regression")
        self.assertRegex(done.stderr, r"(?s)error: .*call_graph in app.*hint: `source` ")
        self.assertNotIn("--call-graph", done.stdout + done.stderr)
        verdict = {"verdict": {"outcome": "inconclusive", "reason": "Use `repeat=5`"}}
        self.assertIn("(inconclusive): Use --repeat=5", self.shown("as_comparison", json.dumps(verdict)))


class UnderAPolicy(clitest.Case):
    def setUp(self):
        super().setUp()
        self.configure("[policy]\nattach = false\nallowed_programs = /opt/*\n")

    def test_a_note_loses_what_is_forbidden_and_keeps_its_fact(self):
        for text, expected in [
            ("It is too low: set `backend_options=a=b`. Run it again.", "It is too low. Run it again."),
            ("It is gone. `source_map` can name a copy.", "It is gone."),
            ("Raise `top_n`, or use `pid`.\nit said: `pid`. So", "Raise `top_n`.\nit said: `pid`. So"),
            ("`system_wide` sees no threads.", "`system_wide` sees no threads."),
            ("A pid is gone: raise `top_n`.", "A pid is gone: raise `top_n`."),
        ]:
            reply = self.reply("answer", json.dumps({"notes": [text], "warnings": [text]}))
            self.assertEqual((reply["notes"], reply["warnings"]), ([expected], [expected]))

    def test_a_hint_advises_only_what_is_allowed(self):
        self.assertEqual(self.error("invalid_argument", "collect")["hint"], "Give a command (`-- PROGRAM ARGS`).")
        failed = {"error": {"code": "unavailable", "message": "no", "hint": "Use `pid`."}}
        self.assertIn("policy forbids", self.reply("answer", json.dumps(failed), status=1)["error"]["hint"])

    def test_help_sets_forbidden_options_aside(self):
        others = self.shown("collect", "--help", env={"COLUMNS": "200"}).split("More options:")[1]
        self.assertRegex(others, r"--pid N .*The policy forbids it")


class PipedReports(clitest.Case):
    def test_the_output_is_the_report_and_nothing_else(self):
        self.stacks(STACKS)
        self.shown("export", "last", "-o", "file.pmx")
        for name in ("-", "/dev/stdout"):
            done = self.profmux("export", "last", "-o", name, encoding=None, errors=None)
            self.assertEqual(done.stdout, (self.dir / "file.pmx").read_bytes())

    def test_a_gate_appends_its_report_and_keeps_its_status(self):
        ids = [self.stacks(f"app`work {work}\napp`rest 5000\n") for work in (5000, 10000)]
        words = ("compare", *ids, "--fail-on-regression", "--format", "markdown", "-o")
        self.shown(*words, "file.md", status=3)
        with self.write("summary.md", "earlier\n").open("a") as summary:
            self.assertEqual(self.profmux(*words, "-", stdout=summary).returncode, 3)
        self.assertEqual((self.dir / "summary.md").read_text(),
                         "earlier\n" + (self.dir / "file.md").read_text())

    def test_what_cannot_work_is_refused(self):
        self.stacks(STACKS)
        self.error("invalid_argument", "export", "last", "-o", "-")
        self.shown("collect", "-o", "-", "--", "true", status=2)
        terminal = self.terminal("export", "last", "--format", "pprof", "-o", "-")
        self.assertEqual(terminal.finish(), 2)
        self.assertIn("not text", terminal.text)
        self.assertIn("heavy", self.on_terminal("export", "last", "--format", "csv", "-o", "-"))


class Safety(clitest.Case):
    def test_control_characters_are_escaped_in_every_kind_of_text(self):
        self.stacks(f"main;{HOSTILE.replace(';', ',')} 1\n", label="plain")
        reply = {HOSTILE: HOSTILE, "rows": [{HOSTILE: HOSTILE}], "deep": {HOSTILE: {"a": 1}},
                 "notes": [HOSTILE], "warnings": [HOSTILE], "output_tail": HOSTILE}
        for words in (["answer", json.dumps(reply)], ["hotspots", "last"], ["raw", "last"],
                      ["callers", "last", "main"], [HOSTILE], ["hotspots", HOSTILE]):
            with self.subTest(words[0]):
                done = self.profmux(*words)
                text = done.stdout + done.stderr
                self.assertIn(ESCAPED[:7], text)
                self.assertTrue(text.replace("\n", "").isprintable(), text)

    def test_json_escapes_them_too_and_loses_nothing(self):
        text = self.shown("--json", "echo", HOSTILE)
        self.assertTrue(text[:-1].isprintable(), text)
        self.assertEqual(json.loads(text), {"first": HOSTILE})

    def test_invalid_bytes_are_escaped(self):
        self.assertIn(r"unknown command `caf\xe9`", self.profmux("caf\udce9").stderr)

    def test_colour_is_for_terminals_that_want_it(self):
        self.stacks(STACKS)
        self.assertIn("\x1b[1mheavy\x1b[0m", self.on_terminal("hotspots", "last"))
        self.assertNotIn("\x1b", self.shown("hotspots", "last"))
        self.assertNotIn("\x1b", self.on_terminal("--json", "hotspots", "last"))
        for env in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
            self.assertNotIn("\x1b", self.on_terminal("hotspots", "last", env=env))

    def test_numbers_keep_their_point_in_any_locale(self):
        self.assertIn("0.5", self.shown("echo", "é", "--weights", "0.5", env={"LC_ALL": "de_DE.UTF-8"}))

    def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(self):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer) as closed, open("/dev/full", "w") as full:
            done = self.profmux("plugins", stdout=closed)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            done = self.profmux("plugins", stdout=full)
            self.assertEqual(done.returncode, 1)
            self.assertIn("cannot write the output: No space left", done.stderr)


harness.main()
