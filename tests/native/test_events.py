"""Further events, configs, and what the backend tells about the host."""

import os

import harness
from native_case import PerfEventsCase, has_libpfm, remarks, row_of, shapes

FAULTS = 20000


class Events(PerfEventsCase):
    def test_page_faults_are_a_column_and_a_metric(self):
        program = [shapes(), "faults", 0.1, FAULTS]
        reply = self.profile("--event", "page-faults", "--", *program)
        self.assertEqual(reply["metric"], "cpu_time")
        self.assertLess(row_of(reply, "leaf")["extra"].get("page-faults", 0), 100)
        reply = self.hotspots("--metric", "page-faults")
        self.assertEqual((reply["rows"][0]["function"], reply["unit"]), ("touch", "count"))
        self.assertAlmostEqual(reply["rows"][0]["value"], FAULTS, delta=FAULTS * 0.02)

    def test_page_faults_with_stacks(self):
        self.profile("-g", "--event", "page-faults", "--", shapes(), "faults", 0, FAULTS)
        callers = self.reply("callers", "last", "touch", "--metric", "page-faults")["callers"]
        self.assertEqual(callers[0]["function"], "faults")

    def test_every_occurrence(self):
        self.profile("--event", "minor-faults", "--backend-options", "event_period=1", "--",
                     shapes(), "faults", 0, 1000)
        row = row_of(self.hotspots("--metric", "minor-faults"), "touch")
        self.assertAlmostEqual(row["samples"], 1000, delta=2)

    def test_configs_run_with_what_the_machine_has(self):
        hardware = self.reply("info")["fields"]["hardware_counters"] == "yes"
        configs = self.reply("check")["available_analyses"]
        self.assertEqual(configs, ["tbp", "assess", "inst_access", "data_access", "wall", "threading", "hotspots"])
        for config in configs[1:4]:
            reply = self.profile("--config", config, "--", shapes(), "faults", 0.05, 2000)
            self.assertEqual(reply["analysis"], config)
            if hardware:
                self.assertGreater(row_of(reply, "leaf")["extra"]["ipc"], 0)
            else:
                self.assertIn("no hardware counters for cycles, instructions", remarks(reply))
                self.assertIn(f"--backend callgrind --config {config} -- {shapes()} faults", remarks(reply))
        self.assertEqual(self.hotspots("--metric", "page-faults")["rows"][0]["function"], "touch")

    def on_stand_in(self, *words):
        stand_in = harness.compiled("native/shared_counters.c", "-D_GNU_SOURCE", "-shared", "-fPIC")
        sanitizer = self.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        return self.profile(*words, env={"LD_PRELOAD": stand_in, "ASAN_OPTIONS": sanitizer})

    def test_an_event_of_some_cores_is_not_scaled_up(self):
        harness.need_program("taskset")
        if not {0, 1} <= os.sched_getaffinity(0):
            self.skipTest("this needs CPUs 0 and 1")
        script = f"for cpu in 0 1; do taskset -c $cpu {shapes()} calls 0.1; done"
        reply = self.on_stand_in("--event", "branches", "--", "sh", "-c", script)
        self.assertRegex(remarks(reply), r"branches covers [3-6]\d% of the time")
        nanoseconds = self.hotspots("--metric", "branches")["total_value"]
        self.assertAlmostEqual(nanoseconds / 1e9 / reply["total_value"], 0.5, delta=0.2)

    def test_an_event_that_never_got_a_counter(self):
        reply = self.on_stand_in("--event", "branch-misses", "--", "true")
        self.assertIn("branch-misses never got a hardware counter", " ".join(reply["warnings"]))

    def test_ratios_and_multiplexing_on_a_stand_in(self):
        reply = self.on_stand_in("--event", "cycles", "--event", "instructions", "--",
                                 shapes(), "calls", 0.2)
        self.assertAlmostEqual(row_of(reply, "leaf")["extra"]["ipc"], 1, delta=0.2)
        self.assertRegex(remarks(reply), r"cycles had a hardware counter (49|50|51)% of the time")
        self.assertNotIn("instructions had", remarks(reply))

    def test_names_of_libpfm(self):
        if not has_libpfm():
            self.skipTest("built without libpfm4")
        name = "perf::PERF_COUNT_SW_PAGE_FAULTS"
        self.profile("--event", name, "--", shapes(), "faults", 0, FAULTS)
        reply = self.hotspots("--metric", name)
        self.assertEqual(reply["rows"][0]["function"], "touch")
        self.assertAlmostEqual(reply["total_value"], FAULTS, delta=FAULTS * 0.05)

    def test_mistakes(self):
        error = self.error("invalid_argument", "collect", "--event", "page-fault", "--", "true")
        self.assertIn("page-faults", error["hint"])
        many = [word for code in range(20) for word in ("--event", f"r{code}")]
        self.error("invalid_argument", "collect", *many, "--", "true")
        self.error("invalid_argument", "collect", "--config", "ibs", "--", "true")

    def test_lists(self):
        for kind, name in [("events", "page-faults"), ("configs", "assess"), ("options", "jit")]:
            items = self.reply("info", "--list", kind)["items"]
            self.assertIn(name, [item["name"] for item in items])
        self.assertGreater(self.reply("info")["topology"]["threads"], 0)


harness.main()
