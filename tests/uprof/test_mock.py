"""uprof-mock."""

import os
from pathlib import Path

import harness
from uprof_case import Case


class Mock(Case):
    def setUp(self):
        super().setUp()
        self.set("core", backend="uprof-mock")

    def test_it_runs_the_program_and_repeats_its_numbers(self):
        reply = self.reply("collect", "--", "sh", "-c", "touch ran; exit 5", status=4)
        self.assertEqual((reply["mode"], reply["app_exit_code"]), ("mock", 5))
        self.assertTrue((self.dir / "ran").exists())
        first = self.hotspots()
        self.assertAlmostEqual(first["total_value"], 10)
        self.assertSays(first["notes"], "synthetic")
        self.assertEqual(self.reply("profile", "--top-n", 100, "--", "sh", "-c", ":")["rows"], first["rows"])

    def test_stacks_threads_and_time(self):
        self.assertEqual(self.reply("collect", "-g", "--", "true")["warnings"], [])
        self.assertEqual([row["function"] for row in self.reply("callers", "last", "exp")["callers"]], ["main"])
        self.assertEqual([row["samples"] for row in self.hotspots("last", "--group-by", "thread")["rows"]], [6000, 4000])
        self.assertEqual(list(self.values("last", "--to-sec", 2)), ["multiply_matrices"])
        self.assertEqual(self.reply("timechart", "--event", "ipc", "--", "true")["mode"], "mock")

    def test_a_regression_can_be_rehearsed(self):
        self.reply("collect", "--label", "before", "--", "true")
        self.set("uprof-mock", profile="regressed")
        self.reply("collect", "--label", "after", "--", "true")
        row = self.reply("compare", "before", "after", "--fail-on-regression", status=3)["rows"][0]
        self.assertEqual((row["function"], round(row["delta_pct"])), ("multiply_matrices", 50))
        self.reply("collect", "--backend-options", "profile=improved", "--", "true")
        self.assertEqual(self.values()["multiply_matrices"], 2.52)

    def test_every_config_that_it_lists(self):
        for config in self.reply("check")["available_analyses"]:
            reply = self.reply("profile", "--config", config, "-g", "--event", "MY_EVENT", "--", "true")
            self.assertEqual((reply["row_count_total"], bool(reply["warnings"])), (12, config == "overview"), config)
            self.assertGreater(reply["rows"][0]["extra"]["MY_EVENT"], 0)
        self.assertIn("SHARED DATA CACHELINE SUMMARY", self.reply("summary", "last")["tables"])
        self.error("invalid_argument", "collect", "--config", "nonsense", "--allow-unknown", "--", "true")

    def test_other_targets(self):
        self.reply("collect", "--pid", os.getpid(), "--duration-sec", 0.05)
        self.assertGreaterEqual(self.reply("collect", "--system-wide", "--duration-sec", 0.05)["elapsed_sec"], 0.05)
        self.error("not_found", "collect", "--pid", 2**31 - 1, "--duration-sec", 0.05)

    def test_timechart(self):
        for item in self.reply("info", "--list", "timechart")["items"]:
            reply = self.reply("timechart", "--event", item["name"], "--", "true")
            self.assertTrue(reply["counters"] and all(name.endswith(item["name"]) for name in reply["counters"]))
        reply = self.reply("timechart", "--event", "core=0-1,3,power", "--duration-sec", 0.05, "--interval", 10)
        self.assertEqual((list(reply["counters"]), reply["samples"], reply["warnings"]),
                         (["core0-power", "core1-power", "core3-power"], 5, []))
        self.error("backend_failed", "timechart", "--event", "core=99,power", "--", "true")

    def test_roofline_info_and_raw(self):
        reply = self.reply("roofline", "--", "true")
        self.assertEqual(([roof["value"] for roof in reply["ceilings"]], reply["points"][0]["intensity"]),
                         ([384, 192, 51.2], 0.5))
        info = self.reply("info")
        self.assertEqual((info["mode"], info["topology"]["cores"]), ("mock", 4))
        self.assertIn("RETIRED_INST", [item["name"] for item in self.reply("info", "--list", "events")["items"]])
        self.reply("collect", "--", "true")
        text = self.reply("raw", "last", "--extra-args=--cutoff=2")["text"]
        self.assertTrue("Solver::relax" in text and "lookup_key" not in text)

    def test_its_files_stay_synthetic(self):
        for operation in ("collect", "timechart", "roofline"):
            result = Path(self.reply(operation, "--", "true")["result_dir"])
            path, = result.glob("uprof/*.csv")
            for imported in (path, path.parent):
                self.assertEqual(self.reply("import", imported)["mode"], "mock")
            self.set("uprof-replay", source=path)
            self.assertEqual(self.reply(operation, "--backend", "uprof-replay", "--", "true")["mode"], "mock")

    def test_faults(self):
        self.set("core", tool_timeout_sec=0.2)
        for fault, code in (("refusal", "permission_denied"), ("hang", "timeout"),
                            ("empty_report", "backend_failed"), ("bad_exit", "backend_failed")):
            for operation in ("collect", "timechart", "roofline"):
                self.error(code, operation, "--", "true", env={"PROFMUX_MOCK_FAULT": fault})
        self.assertEqual(self.reply("list")["results"], [])


harness.main()
