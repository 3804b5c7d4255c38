"""`compare` on folded stacks, whose whole numbers are sample counts and whose fractions are not."""

import collections
import json
import re

import harness

PLAIN = ("--method", "threshold")


class Compare(harness.Case):
    def setUp(self):
        harness.need_plugin("export")
        super().setUp()

    def files(self, *profiles):
        return [self.write(f"{number}.folded", "".join(f"{k} {v}\n" for k, v in profile.items()))
                for number, profile in enumerate(profiles)]

    def compare(self, baseline, candidate, *words, status=0):
        return self.reply("compare", *self.files(baseline, candidate), *words, status=status)

    def outcome(self, *arguments):
        return self.compare(*arguments)["verdict"]["outcome"]

    @staticmethod
    def classes(reply):
        return [(row["function"], row["classification"]) for row in reply["rows"]]


class PlainRule(Compare):
    def test_fields(self):
        reply = self.compare({"m;a": 600, "m;b": 300, "m;c": 100},
                             {"m;a": 600, "m;b": 330, "m;c": 80}, *PLAIN)
        self.assertEqual((reply["total_baseline"], reply["total_candidate"]), (1000, 1010))
        self.assertAlmostEqual(reply["total_delta_pct"], 1)
        self.assertEqual(self.classes(reply),
                         [("b", "regression"), ("a", "unchanged"), ("c", "improvement")])
        row, verdict = reply["rows"][0], reply["verdict"]
        self.assertEqual((row["baseline_value"], row["candidate_value"], row["delta"]),
                         (300, 330, 30))
        self.assertAlmostEqual(row["delta_pct"], 10)
        self.assertAlmostEqual(verdict["worst_regression_pct"], 10)
        self.assertEqual((verdict["passed"], verdict["method"], verdict["threshold_pct"]),
                         (False, "threshold", 5))

    def test_exactly_the_threshold_passes(self):
        self.assertEqual(self.outcome({"m;a": 1.0 / 8}, {"m;a": 1.05 / 8}, *PLAIN), "unchanged")
        self.assertEqual(self.outcome({"m;a": 10000}, {"m;a": 10501}, *PLAIN), "regression")
        self.assertEqual(self.outcome({"m;a": 100}, {"m;a": 119}, *PLAIN, "--threshold-pct", 20),
                         "unchanged")

    def test_the_noise_floor_needs_both_runs(self):
        before = {"m;a": 995, "m;b": 5}
        self.assertEqual(self.outcome(before, {"m;a": 991, "m;b": 9}, *PLAIN), "unchanged")
        self.assertEqual(self.outcome(before, {"m;a": 990, "m;b": 10}, *PLAIN), "regression")

    def test_a_rename_is_neither_a_regression_nor_a_gain(self):
        reply = self.compare({"m;a": 500, "m;old": 500}, {"m;a": 500, "m;new": 510}, *PLAIN)
        self.assertEqual(reply["verdict"]["outcome"], "unchanged")
        self.assertEqual(self.classes(reply),
                         [("new", "added"), ("a", "unchanged"), ("old", "removed")])
        self.assertIsNone(reply["rows"][0]["delta_pct"])
        self.assertIn("50% of the candidate is in functions that", " ".join(reply["notes"]))

    def test_work_that_moved_is_no_gain(self):
        self.assertEqual(self.outcome({"m;a": 1000}, {"m;a": 500, "m;part": 499}, *PLAIN),
                         "unchanged")

    def test_an_added_function_counts_through_the_total(self):
        verdict = self.compare({"m;a": 1000}, {"m;a": 1000, "m;log": 100}, *PLAIN)["verdict"]
        self.assertEqual((verdict["outcome"], verdict["function"]), ("regression", "log"))


class Auto(Compare):
    def test_a_change_within_sampling_error_is_inconclusive(self):
        sides = {"m;a": 170, "m;b": 80}, {"m;a": 160, "m;b": 92}
        reply = self.compare(*sides, "--fail-on-regression")
        verdict = reply["verdict"]
        self.assertEqual((verdict["outcome"], verdict["passed"], verdict["method"]),
                         ("inconclusive", True, "sampling_error"))
        self.assertIn("repeat=10", verdict["reason"])
        self.assertIn("run-to-run noise", " ".join(reply["notes"]))
        self.assertLess(reply["rows"][0]["ci_low_pct"], 0)
        for flags in (["--fail-on-regression"], []):
            strict = self.compare(*sides, *flags, "--fail-on-inconclusive", status=3)
            self.assertFalse(strict["verdict"]["passed"])

    def test_the_same_change_in_more_samples_counts(self):
        reply = self.compare({"m;a": 17000, "m;b": 8000}, {"m;a": 16000, "m;b": 9200},
                             "--fail-on-regression", status=3)
        self.assertEqual(reply["error"]["message"], reply["verdict"]["reason"])
        self.assertEqual(reply["verdict"]["function"], "b")
        self.assertGreater(reply["rows"][0]["ci_low_pct"], 5)

    def test_the_total_of_single_runs_follows_the_plain_rule(self):
        self.assertEqual(self.outcome({"m;a": 100}, {"m;a": 106}), "regression")
        self.assertEqual(self.outcome({"m;a": 100}, {"m;a": 94}), "improvement")

    def test_few_samples_are_noted(self):
        notes = self.compare({"m;a": 100}, {"m;a": 99})["notes"]
        self.assertEqual([note[:27] for note in notes if "too few" in note],
                         ["candidate: Only 99 samples,"])

    def test_without_counts_or_measurement_it_is_the_plain_rule(self):
        for root, part in (("m", 0.5), ("[synthetic];m", 0)):
            verdict = self.compare({f"{root};a": 170 + part, f"{root};b": 80 + part},
                                   {f"{root};a": 160 + part, f"{root};b": 92 + part})["verdict"]
            self.assertEqual((verdict["outcome"], verdict["method"]), ("regression", "threshold"))

    def test_synthetic_against_measured_is_refused(self):
        files = self.files({"[synthetic];m;a": 10}, {"m;a": 10})
        self.assertIn("baseline is synthetic",
                      self.error("invalid_argument", "compare", *files)["message"])
        self.assertIn("candidate is synthetic",
                      self.error("invalid_argument", "compare", *files[::-1])["message"])

    def test_the_reason_has_the_path_that_grew(self):
        verdict = self.compare({"main;read;copy": 9000, "main;save;copy": 1000},
                               {"main;read;copy": 9000, "main;save.isra.0;copy": 3000})["verdict"]
        self.assertEqual(verdict["call_path"], ["main", "save", "copy"])
        self.assertIn("main > save > copy", verdict["reason"])

    def test_another_build_matches(self):
        reply = self.compare({"old`main;old`f.isra.0": 9000, "old`main;old`f.cold": 1000},
                             {"new`main;new`f": 10100})
        self.assertEqual([(row["function"], row["module"], row["delta"]) for row in reply["rows"]],
                         [("f", "new", 100)])

    def test_a_missing_metric_or_result_is_named(self):
        files = self.files({"m;a": 10}, {"m;a": 10})
        self.assertIn("absent", self.error("not_found", "compare", files[0], "absent")["message"])
        done = self.profmux("compare", *files, "--metric", "watts")
        self.assertIn("watts", done.stderr)
        self.assertIn("samples", done.stderr)


class Selection(Compare):
    def test_a_focus_leaves_other_stacks_out(self):
        sides = {"m;read;copy": 9000, "m;save;copy": 1000}, {"m;read;copy": 9000, "m;save;copy": 3000}
        self.assertEqual(self.outcome(*sides, "--focus", "read"), "unchanged")
        self.assertEqual(self.compare(*sides, "--focus", "save")["total_delta_pct"], 200)

    def test_the_side_that_lacks_the_selection_is_named(self):
        done = self.profmux("compare", *self.files({"m;read": 9}, {"m;save": 9}), "--focus", "read")
        self.assertIn("candidate: ", done.stderr)

    def test_a_gate_needs_its_figures(self):
        for gate in "wall_time", "peak_memory", "output":
            error = self.error("invalid_argument", "compare", *self.files({"m;a": 1}, {"m;a": 2}), "--gate", gate)
            self.assertIn(gate, error["message"])


class Output(Compare):
    def test_a_large_gain_leads_and_noise_is_unclear(self):
        before = {"m;slow": 93000, "m;big": 6000, **{f"m;f{number}": 13 for number in range(40)}}
        after = {"m;slow": 100, "m;big": 6000, **{f"m;f{number}": 19 for number in range(40)}}
        reply = self.compare(before, after, "-o", "report.md")
        for text in (self.dir / "report.md").read_text(), self.profmux("compare", *self.files(before, after)).stdout:
            self.assertNotIn("unclear", text)
        self.compare(before, after, "-o", "report.md", "--top-n", 5)
        self.assertEqual([row["function"] for row in reply["largest_changes"]], ["slow"])
        self.assertEqual((reply["rows"][0]["certain"], reply["rows"][-1]["function"]), (False, "slow"))
        for text in (self.dir / "report.md").read_text(), self.profmux("compare", *self.files(before, after), "--top-n", 5).stdout:
            rows = [line for line in text.splitlines() if re.match(r"(\| `)?(slow|f\d)", line)]
            self.assertRegex(rows[0], "slow.*improvement")
            self.assertRegex(rows[1], r"\+46.2%.*unclear")

    def test_the_flame_graph_colours_only_what_the_rows_support(self):
        self.compare({"m;x;a": 50000, "m;y;b": 10000}, {"m;z;a": 49900, "m;y;b": 20000}, "-o", "page.html")
        page = json.loads(re.search(r'(?s)id="profile">(.*?)</script>', (self.dir / "page.html").read_text())[1])
        changes, sure = collections.Counter(all=page["comparison"]["totalChange"]), page["metrics"][2]
        for stack, change in zip(sure["stack"], sure["value"]):
            while stack:
                function = page["frames"]["function"][page["stacks"]["frame"][stack]]
                changes[page["functions"]["name"][function]] += change
                stack = page["stacks"]["parent"][stack]
        self.assertEqual(dict(changes),
                         {"all": 9900, "m": 10000, "y": 10000, "b": 10000})

    def test_pages_of_100000_functions(self):
        before = {f"m;f{number}": 1000 for number in range(100000)}
        reply = self.compare(before, {**before, "m;f777": 2000, "m;f5": 1500},
                             "--noise-floor-pct", 0, "--top-n", 2, "--offset", 1)
        self.assertEqual(self.classes(reply), [("f5", "regression"), ("f0", "unchanged")])
        self.assertEqual((reply["row_count_total"], reply["truncated"]), (100000, True))
        self.assertEqual(reply["verdict"]["function"], "f777")

    def test_a_report_survives_a_failing_gate(self):
        for name, shown in (("report.md", "alpha"), ("report.html", "omega")):
            reply = self.compare({"m;alpha": 9000, "m;omega": 9000},
                                 {"m;alpha": 19000, "m;omega": 4000},
                                 "--top-n", 1, "--fail-on-regression", "-o", name, status=3)
            self.assertEqual((len(reply["rows"]), reply["path"]), (1, str(self.dir / name)))
            self.assertIn(shown, (self.dir / name).read_text())


if __name__ == "__main__":
    harness.main()
