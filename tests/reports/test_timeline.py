"""The timeline and its phases, on made-up runs. Their randomness is seeded."""

import random

import harness
import known
from known import notes

RUN_SEC = 2
SAMPLES = 2000


def sampled(choose, seed=0):
    """A run with a sample every millisecond. choose(part of the run, generator) gives a path, or None."""
    generator, result = random.Random(seed), known.Result(elapsed_sec=RUN_SEC)
    for number in range(SAMPLES):
        at = (number + 0.5) / SAMPLES
        if path := choose(at, generator):
            result.add(path, RUN_SEC / SAMPLES, count=1, from_sec=at * RUN_SEC, to_sec=at * RUN_SEC)
    return result


class Timeline(known.Case):
    def assert_phases(self, result, ends, functions=None):
        phases = self.reply("timeline", self.store(result))["phases"]
        self.assertEqual(len(phases), len(ends), phases)
        self.assertEqual([phase["from_sec"] for phase in phases], [0] + [phase["to_sec"] for phase in phases[:-1]])
        for phase, end in zip(phases, ends):
            self.assertAlmostEqual(phase["to_sec"] / RUN_SEC, end, delta=0.02)
        if functions:
            self.assertEqual([phase["top_function"] for phase in phases], functions)

    def test_slices_add_up_and_name_their_top_function(self):
        name = self.store(known.walled())
        slices = self.reply("timeline", name, "--slices", 4, "--metric", "cpu_time")["slices"]
        self.assertEqual([(each["from_sec"], each["to_sec"], each["value"]) for each in slices],
                         [(0, 1, 1), (1, 2, 2), (2, 3, 1), (3, 4, 0)])
        self.assertEqual([(each["top_function"], each.get("top_percent")) for each in (slices[0], *slices[2:])],
                         [("parse", 100), ("compress", 100), (None, None)])
        for count in 1, 7, 10000:
            reply = self.reply("timeline", name, "--slices", count, "--from-sec", 0.3, "--to-sec", 3.7)
            self.assertEqual((len(reply["slices"]), reply["slices"][0]["from_sec"], reply["slices"][-1]["to_sec"]), (count, 0.3, 3.7))
            for periods in reply["slices"], reply["phases"]:
                self.assertAlmostEqual(sum(each["value"] for each in periods), 5.4)

    def test_distinct_phases_with_a_short_one_and_a_pause(self):
        ends, names = [0.13, 0.18, 0.6, 0.8, 1], ["load", "index", "solve", None, "save"]

        def choose(at, _):
            name = next(name for name, end in zip(names, ends) if at < end)
            return name and ["main", name]
        self.assert_phases(sampled(choose), ends, names)

    def test_a_long_pause_is_a_phase_beside_few_and_noisy_samples(self):
        self.assert_phases(sampled(lambda at, dice: at < 0.8 and dice.random() < 0.1 and [f"f{dice.randrange(60)}"]),
                           [0.8, 1])

    def test_a_shift_of_shares_is_a_phase(self):
        self.assert_phases(sampled(lambda at, dice: ["a" if dice.random() < (0.8 if at < 0.37 else 0.2) else "b"]),
                           [0.37, 1], ["a", "b"])

    def test_flat_profiles_differ_by_their_callers(self):
        self.assert_phases(sampled(lambda at, dice: ["main", "front" if at < 0.7 else "back", f"f{dice.randrange(500)}"]),
                           [0.7, 1])

    def test_noise_short_gaps_and_quick_cycles_are_no_phases(self):
        for seed in range(3):
            self.assert_phases(sampled(lambda _, dice: [f"f{dice.randrange(40)}"], seed), [1])
            self.assert_phases(sampled(lambda _, dice: dice.random() < 0.02 and [f"f{dice.randrange(4)}"], seed), [1])
        self.assert_phases(sampled(lambda at, _: [f"step{int(at * 100) % 2}"]), [1])
        self.assert_phases(sampled(lambda at, _: (at < 0.5 or int(at * 100) % 2) and ["work"]), [1])
        self.assert_phases(sampled(lambda at, _: (at < 0.5 or at * 100 % 5 > 3.5) and ["work"]), [1])

    def test_what_has_no_time_is_refused_or_told(self):
        self.assertIn("when", self.error("invalid_argument", "timeline", self.store(known.simple()))["message"])
        self.assertIn("50% of the total has no time", notes(self.reply(
            "timeline", self.store(known.Result().add(["a"], 1, to_sec=1).add(["b"], 1)))))
        self.error("invalid_argument", "timeline", self.store(known.Result().add(["a"], 1, "load", mean=True)))

    def test_the_chart(self):
        text = self.profmux("timeline", self.store(known.walled()), "--thread", 10, "--slices", 4).stdout
        self.assertRegex(text, r"(?s)0\.0 s +1 s +\S+ +parse.*Phases.*2\.0 s +4\.0 s +fdatasync")

    def test_a_real_run_has_its_functions_in_order(self):
        harness.need_plugin("native")
        self.reply("collect", "--config", "wall", "--", harness.compiled("reports/phased.c"), 0, 0.3, 0.5)
        slices = self.reply("timeline", "last", "--own-code", "--slices", 100)["slices"]
        tops = [each["top_function"] for each in slices if each["top_function"] in ("solve", "rest")]
        self.assertEqual((tops[0], tops[-1]), ("solve", "rest"))


harness.main()
