"""`history` on imported folded stacks, whose noise comes from a seed."""

import csv
import random
import xml.etree.ElementTree as ElementTree

import harness


class History(harness.Case):
    def setUp(self):
        harness.need_plugin("import", "export")
        super().setUp()
        self.chance = random.Random(15)

    def store(self, parse=1.0, evaluate=1.0, env=None):
        noise = self.chance.gauss(1, 0.005)
        self.write("run.folded", f"main;parse<int> {30000 * noise * parse:.0f}\n"
                                 f"main;evaluate {70000 * noise * evaluate:.0f}\n")
        return self.reply("import", "run.folded", "--label", "nightly", env=env)["result_id"]

    def test_a_step_is_placed_named_and_written(self):
        ids = [self.store(parse=1.2 if number >= 5 else 1, env={"GITHUB_SHA": f"c{number}"})
               for number in range(10)]
        reply = self.reply("history", "nightly", "-o", "history.svg")
        self.assertEqual([(point["result_id"], point["tags"]) for point in reply["points"]],
                         [(each, {"commit": f"c{number}"}) for number, each in enumerate(ids)])
        [change] = reply["changes"]
        self.assertAlmostEqual(change.pop("delta_pct"), 6, delta=1)
        self.assertEqual(change, {"result_id": ids[5], "baseline_id": ids[4], "kind": "step",
                                  "function": "parse<int>"})
        chart = ElementTree.parse(reply["path"])
        self.assertEqual(len(chart.findall(".//{*}circle")), 10)
        self.assertIn("step in parse", "".join(chart.getroot().itertext()))
        self.assertIn("in parse<int>", self.profmux("history", "nightly").stdout)

        for name in "history.html", "history.md":
            self.reply("history", "nightly", "-o", name)
            self.assertIn("commit=c5", (self.dir / name).read_text())
        with open(self.reply("history", "nightly", "--format", "csv")["path"]) as table:
            self.assertEqual([row["result_id"] for row in csv.DictReader(table)], ids[::-1])
        self.assertEqual(len(self.reply("list")["results"]), 10)

        followed = self.reply("history", "nightly", "--function", "parse")
        self.assertEqual(followed["function"], "parse<int>")
        self.assertAlmostEqual(followed["changes"][0]["delta_pct"], 20, delta=1.5)
        self.assertEqual(self.reply("history", "nightly", "--function", "evaluate")["changes"], [])
        self.assertIn("absent", self.error("not_found", "history", "nightly", "--function", "absent")["message"])

        newest = self.reply("history", "nightly", "--limit", 2)
        self.assertEqual([point["result_id"] for point in newest["points"]], ids[-2:])
        self.assertIn("It takes 6 results", newest["notes"][0])

    def test_a_drift_that_no_comparison_fails(self):
        ids = [self.store(evaluate=1 + 0.01 * number) for number in range(20)]
        for pair in ids[:2], ids[-2:]:
            self.assertTrue(self.reply("compare", *pair)["verdict"]["passed"])
        [change] = self.reply("history", "nightly")["changes"]
        self.assertEqual((change["kind"], change["function"]), ("drift", "evaluate"))
        self.assertAlmostEqual(change["delta_pct"], 13, delta=2)

    def test_a_slower_machine_blames_no_function_and_one_result_is_no_change(self):
        for number in range(9):
            self.store(*[1.3 if number >= 4 else 1] * 2)
        self.store(parse=3)
        reply = self.reply("history", "nightly")
        self.assertEqual([change["function"] for change in reply["changes"]], [None])
        self.assertIn("The newest result stands out", " ".join(reply["notes"]))

    def test_what_cannot_be_followed_is_said(self):
        self.assertIn("nightly", self.error("not_found", "history", "nightly")["message"])
        self.store()
        self.assertIn("no watts", self.error("invalid_argument", "history", "nightly", "--metric", "watts")["message"])
        failed = self.reply("collect", "--label", "nightly", "--", "false", status=4)["result_id"]
        reply = self.reply("history", "nightly")
        self.assertEqual(len(reply["points"]), 1)
        self.assertIn(f"{failed} exited with status 1", " ".join(reply["notes"]))


if __name__ == "__main__":
    harness.main()
