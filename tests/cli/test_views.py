"""The views that a declaration can name, on replies whose every number is known."""

import json

import clitest
import harness


def finding(name, baseline, candidate, classification, certain=True):
    return {"function": name, "baseline_value": baseline, "candidate_value": candidate,
            "delta_pct": 100 * (candidate / baseline - 1), "classification": classification, "certain": certain}


class Views(clitest.Case):
    def lines(self, view, **reply):
        return self.shown(f"as_{view}", json.dumps(reply)).splitlines()

    def test_a_timeline_is_a_chart_with_its_phases(self):
        slices = [{"from_sec": n / 2, "to_sec": n / 2 + 0.5, "value": value, "top_function": name}
                  for n, (value, name) in enumerate([(0.5, "load"), (1, "solve"), (0.25, "solve")])]
        phases = [{**slices[0]}, {**slices[1], "to_sec": 1.5}]
        self.assertEqual(self.lines("timeline", result_id="r", metric="cpu_time", unit="seconds",
                                    total_value=1.75, slices=slices, phases=phases), [
            "r: cpu_time 1.75 s",
            "",
            "  From  cpu_time                        Top function",
            "0.00 s    500 ms  ##########            load",
            "0.50 s       1 s  ####################  solve",
            "1.00 s    250 ms  #####                 solve",
            "",
            "Phases",
            "  From      To  Top function",
            "0.00 s  0.50 s  load",
            "0.50 s  1.50 s  solve",
            "--from-sec and --to-sec limit any report to one of them."])

    def test_a_history_marks_its_changes(self):
        points = [{"result_id": name, "tags": [f"commit={name}0"], "value": value}
                  for name, value in (("a", 1), ("b", 2))]
        reply = {"metric": "cpu_time", "unit": "seconds", "points": points}
        change = {"baseline_id": "a", "result_id": "b", "delta_pct": 100, "function": "f"}
        self.assertEqual(self.lines("history", **reply, changes=[change])[2:], [
            "Result  Tags       cpu_time                         Change  In",
            "a       commit=a0       1 s  ##########",
            "b       commit=b0       2 s  ####################  +100.0%  f",
            "",
            "A change of +100.0% from a to b, in f."])
        self.assertIn("Too few results", self.lines("history", **reply, changes=[])[-1])
        reply["points"] = [points[0]] * 10
        self.assertIn("No change", self.lines("history", **reply, changes=[])[-1])

    def test_instructions_stand_between_their_lines_with_loops_marked(self):
        place = {"file": "/src/a.c", "line": 7}
        instructions = [
            {"address": "0x10", "text": "xor eax, eax", "file": "/src/a.c", "line": 6, "source": "\tint n = 0;"},
            {"address": "0x12", "text": "inc eax", "value": 9, "percent": 90, "source": "  while (++n);",
             "loop_depth": 1, "loop_start": True, **place},
            {"address": "0x14", "text": "jne 0x12", "value": 1, "percent": 10, "loop_depth": 1, **place}]
        self.assertEqual(self.lines("annotate", function="f", metric="samples", unit="count", instructions=instructions)[2:], [
            "Share                        samples  Address      Code",
            "                                                   a.c:6  int n = 0;",
            "                                         0x10          xor eax, eax",
            "                                                   a.c:7  while (++n);",
            "90.0%  ##################          9     0x12  ,>      inc eax",
            "10.0%  ##                          1     0x14  |       jne 0x12"])

    def test_a_comparison_leads_with_the_largest_change_and_says_what_is_unclear(self):
        rows = [finding("noisy", 100, 146, "unchanged", certain=False), finding("steady", 900, 900, "unchanged"),
                finding("mended", 1000, 70, "improvement")]
        lines = self.lines("comparison", rows=rows, largest_changes=rows[2:], outputs_match=False,
                           verdict={"passed": True, "outcome": "improvement", "reason": "Faster."})
        self.assertEqual([line.split() for line in lines[:6]], [
            ["output", "differs"], [], ["Function", "Baseline", "Candidate", "Change", "Judged"],
            ["mended", "1000", "70", "-93.0%", "improvement"], ["noisy", "100", "146", "+46.0%", "unclear"],
            ["steady", "900", "900", "+0.0%", "unchanged"]])

    def test_a_roofline_says_what_limits_each_function(self):
        point = {"name": "triad", "intensity": 0.0833, "performance": 1.5, "limited_by": "memory", "level": "L2",
                 "percent_of_roof": 75, "flops": 2000, "memory_bytes": 24576}
        self.assertEqual(self.lines("stored", points=[point]), [
            "Point  FLOP/byte  GFLOP/s  Limited by   Of its roof   FLOP  Memory",
            "triad     0.0833      1.5  memory (L2)        75.0%  2,000  24 KiB"])


harness.main()
