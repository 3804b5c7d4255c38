"""Seeded random profiles keep their numbers through every format that has them."""

import collections
import csv
import json
import random

import harness
import results

SEEDS = range(12)
PLAIN_NAMES = [f"f{number}" for number in range(12)] + ["a b<c>(int, char)", "函数"]
PERIOD = 0.001


def random_profile(seed, names):
    """A Result, and the sample count of each stack of names in it."""
    dice = random.Random(seed)
    result, counts = results.Result(cpu_model="Some CPU"), collections.Counter()
    for _ in range(dice.choice([1, 5, 80])):
        path = tuple(dice.choices(names, k=dice.choice([0, 1, 2, 3, 8, 300])))
        frames = [(name, f"/lib/{len(name)}.so", "x.c", dice.randrange(3), depth and dice.randrange(2))
                  for depth, name in enumerate(path)]
        count = dice.choice([1, 2, 1000, 2**20])
        result.add(frames, count * PERIOD, count=count, tid=dice.randrange(1, 4), thread="t")
        result.add(frames, dice.randrange(1, 2**40), "allocated", "bytes")
        counts[path or ("[unlisted]",)] += count
    return result, counts


def rounded(value):
    """The same data with 11 digits to a number, as sums depend on their order."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    return float(f"{value:.11g}") if isinstance(value, float) else value


class RoundTrips(results.Case):
    def rows(self, name, *words):
        reply = self.reply("hotspots", name, "--top-n", 100, *words)
        rows = [{key: row[key] for key in row if key not in ("line", "percent", "inclusive_percent")}
                for row in reply["rows"]]
        return rounded(reply["total_value"]), sorted(json.dumps(rounded(row)) for row in rows)

    def test_result_and_pprof(self):
        for seed in SEEDS:
            name = self.store(random_profile(seed, PLAIN_NAMES + results.AWKWARD_NAMES)[0])
            for format in ("result", "pprof"):
                with self.subTest(seed=seed, format=format):
                    back = self.reply("import", self.export(name, format))["result_id"]
                    for words in (("--sort", "inclusive"), ("--group-by", "thread")):
                        self.assertEqual(self.rows(back, *words), self.rows(name, *words))
                    self.assertCountEqual(self.text(back, "folded").splitlines(),
                                          self.text(name, "folded").splitlines())

    def test_folded_speedscope_and_csv(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                result, counts = random_profile(seed, PLAIN_NAMES)
                name = self.store(result)
                lines = [f"{';'.join(path)} {count}" for path, count in counts.items()]
                folded = self.export(name, "folded")
                self.assertCountEqual(folded.read_text("utf-8").splitlines(), lines)
                self.assertCountEqual(self.text(folded, "folded").splitlines(), lines)

                file = json.loads(self.text(name, "speedscope"))
                frames, profile = file["shared"]["frames"], file["profiles"][0]
                self.assertEqual({tuple(frames[i]["name"] for i in stack): round(weight / PERIOD)
                                  for stack, weight in zip(profile["samples"], profile["weights"])},
                                 counts)

                own = collections.Counter()
                for path, count in counts.items():
                    own[path[-1]] += count
                rows = csv.DictReader(self.text(name, "csv").splitlines())
                self.assertEqual({row["function"]: int(row["samples"]) for row in rows
                                  if row["samples"] != "0"},
                                 {key: count for key, count in own.items() if key != "[unlisted]"})

    def test_a_failed_candidate_still_fails(self):
        good = self.store(results.simple())
        for ending, reason in (({"app_signal": 11}, "signal 11"), ({"app_exit_code": 3}, "status 3"),
                               ({"timed_out": True}, "timed out"), ({"cancelled": True}, "cancelled")):
            source = self.write("failed", results.simple(0.1, **ending).json())
            for format in ("pprof", "folded"):
                reply = self.reply("compare", self.export(good, format), self.export(source, format))
                self.assertRegex(reply["verdict"]["reason"], f"^cannot pass.*{reason}")

    def test_repeated_runs_are_not_taken_for_one_long_run(self):
        runs = results.Result(runs=[{}, {}, {}])
        for repeat in range(3):
            runs.add(["main", "f"], 1, count=1000, repeat=repeat)
        slower = self.store(results.Result().add(["main", "f"], 2, count=2000))
        reply = self.reply("compare", self.export(runs, "pprof"), slower)
        self.assertEqual((reply["total_baseline"], reply["verdict"]["outcome"]), (1, "regression"))
        notes = self.reply("hotspots", self.export(runs, "folded"))["notes"]
        self.assertIn("The counts are sums over 3 runs.", notes)
        summed = self.export(runs, "folded")
        self.assertTrue(self.reply("compare", summed, summed)["verdict"]["passed"])
        self.assertIn("adds up 3 runs", self.error("invalid_argument", "compare", summed, self.write("one", "a;b 1\n"))["message"])

    def test_rounding_keeps_the_total(self):
        result = results.Result()
        for number in range(1000):
            result.add([f"f{number}"], 0.4, "events", "count")
        name = self.store(result)
        for format in ("pprof", "folded"):
            self.assertEqual(self.reply("hotspots", self.export(name, format))["total_value"], 400)


harness.main()
