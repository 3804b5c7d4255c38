"""The native timechart, on a sysfs tree that the test makes."""

import csv
import os
import unittest
from pathlib import Path

import harness

RAPL, HWMON = "class/powercap/intel-rapl", "class/hwmon/hwmon"


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        harness.need_plugin("native", "cli")
        self.env["PROFMUX_BACKEND"] = "native"
        (self.dir / "sys").mkdir()
        self.configure(f"[backend.native]\nsysfs_root = {self.dir}/sys\n")

    def device(self, folder, **files):
        for name, value in files.items():
            self.write(f"sys/{folder}/{name}", f"{value}\n")

    def cpus(self, count):
        """Two cores a socket; CPU n runs at 1000 + n MHz."""
        for n in range(count):
            self.device(f"devices/system/cpu/cpu{n}/cpufreq", scaling_cur_freq=(1000 + n) * 1000)
            self.device(f"devices/system/cpu/cpu{n}/topology", physical_package_id=n // 2,
                        core_id=n % 2 * 4)

    def chart(self, *events, script=None, interval=10):
        """Under `script`, `put FILE VALUE` changes a sensor."""
        put = 'cd sys; put() { echo "$2" >new; mv new "$1"; }; '
        ending = ["--", "sh", "-c", put + script] if script else ["--duration-sec", 0.05]
        flags = [word for event in events for word in ("--event", event)]
        return self.reply("timechart", *flags, "--interval-ms", interval, *ending)

    def lasts(self, *events):
        return {name: counter["last"] for name, counter in self.chart(*events)["counters"].items()}

    def series(self, reply):
        """The columns of the stored CSV, with None for an empty cell."""
        with open(Path(reply["result_dir"]) / "timechart.csv") as file:
            rows = list(csv.reader(file))[1:]
        return [[float(cell) if cell else None for cell in column] for column in zip(*rows)]


class Sensors(Case):
    def test_hwmon_units_and_names(self):
        self.device(HWMON + "0", name="k10temp", temp1_input=45250, temp1_label="Tctl", temp1_max=9)
        self.device(HWMON + "2", name="board", in0_input=1200, curr1_input=2500, temp2_input=-5000,
                    power1_input=7500000, power1_average=1, freq1_input=800000000, fan1_input=900,
                    in0_label='=V "core", 1')
        self.device(HWMON + "3/device", name="power_meter", power1_average=310000000)
        self.device(HWMON + "10", name="k10temp", temp1_input=50000, temp1_label="Tctl")
        counters = self.chart("temperature,voltage", "current", "Power", "frequency")["counters"]
        self.assertEqual({name: (c["mean"], c["unit"]) for name, c in counters.items()}, {
            "k10temp-tctl-temperature": (45.25, "C"), "k10temp.1-tctl-temperature": (50, "C"),
            "board-temp2-temperature": (-5, "C"), "board-vcore1-voltage": (1.2, "V"),
            "board-curr1-current": (2.5, "A"), "board-power1-power": (7.5, "W"),
            "board-freq1-frequency": (800, "MHz"), "power_meter-power1-power": (310, "W")})

    def test_powercap_zones_count_once(self):
        for zone, name in {":0": "package-0", ":0:0": "dram", ":1": "package-1-die-1", ":2": "psys",
                           "-mmio:0": "package-0"}.items():
            self.device(RAPL + zone, name=name, energy_uj=5, max_energy_range_uj=1000)
        self.device(RAPL, enabled=1)
        self.assertEqual(self.lasts("power"), {"socket0-package-power": 0, "socket0-dram-power": 0,
                                               "socket1-die-1-package-power": 0, "psys-power": 0})
        self.assertEqual(list(self.lasts("socket=1,energy")), ["socket1-die-1-package-energy"])

    def test_energy_survives_a_wrap_and_is_the_power_of_one_row(self):
        self.device(RAPL + ":0", name="package-0", energy_uj=262_140_000_000, max_energy_range_uj=262_143_000_000)
        reply = self.chart("power", "energy", script=f"put {RAPL}:0/energy_uj 2000000; sleep 0.1")
        self.assertEqual(reply["counters"]["socket0-package-energy"]["last"], 5)
        self.assertEqual(sum(watts > 0 for watts in self.series(reply)[1]), 1)

    def test_power_is_energy_over_time(self):
        self.device(RAPL + ":0", name="package-0", energy_uj=0, max_energy_range_uj=10**9)
        reply = self.chart("power", script=f"put {RAPL}:0/energy_uj 5000000; sleep 2", interval=600000)
        [seconds], [watts] = self.series(reply)
        self.assertAlmostEqual(watts * seconds, 5, delta=1)  # a stall can come between a row's time and its reading

    def test_energy_just_before_the_end_counts(self):
        self.device(RAPL + ":0", name="package-0", energy_uj=0, max_energy_range_uj=10**9)
        reply = self.chart("energy", script=f"put {RAPL}:0/energy_uj 3000000", interval=600000)
        self.assertEqual((reply["samples"], reply["counters"]["socket0-package-energy"]["last"]), (1, 3))

    def test_a_reset_invents_no_power(self):
        self.device(HWMON + "0", name="gpu", energy1_input=9_000_000)
        self.device(RAPL + ":0", name="package-0", energy_uj=9_000_000, max_energy_range_uj=10**13)
        script = f"put {HWMON}0/energy1_input 1000; put {RAPL}:0/energy_uj 1000"
        reply = self.chart("power", "energy", script=script)
        self.assertEqual(reply["counters"]["socket0-package-energy"]["max"], 0)
        self.assertEqual(reply["counters"]["gpu-energy1-energy"]["max"], 0)
        self.assertIn("went backwards", " ".join(reply["warnings"]))

    def test_a_sensor_that_goes_away_leaves_gaps(self):
        self.device(HWMON + "0", name="chip", temp1_input=40000, temp2_input=41000)
        reply = self.chart("temperature", script=f"rm {HWMON}0/temp1_input; sleep 0.05")
        _, gone, kept = self.series(reply)
        self.assertEqual((gone[-1], kept[-1]), (None, 41))
        self.assertIn("chip-temp1-temperature has gaps", " ".join(reply["warnings"]))

    def test_utilization_sees_a_busy_cpu(self):
        cpu = max(os.sched_getaffinity(0))
        reply = self.reply("timechart", "--event", "utilization", "--affinity", cpu, "--",
                           harness.compiled("workloads/split.c"), "30")
        self.assertEqual(len(reply["counters"]), os.cpu_count() + 1)
        self.assertGreater(reply["counters"][f"core{cpu}-utilization"]["max"], 30)
        for counter in reply["counters"].values():
            self.assertTrue(0 <= counter["min"] <= counter["mean"] <= counter["max"] <= 100, counter)


class Events(Case):
    def test_selectors(self):
        self.cpus(12)
        for event, cpus in {"core=0-2,frequency": [0, 1, 2], "core=1,3,10-11,frequency": [1, 3, 10, 11],
                            "thread=5,frequency": [5], "socket=1,frequency": [2, 3],
                            "core7-frequency": [7], "core,frequency": range(12)}.items():
            self.assertEqual(list(self.lasts(event).items()),
                             [(f"core{n}-frequency", 1000 + n) for n in cpus], event)

    def test_labels_place_a_sensor_on_its_core(self):
        self.cpus(4)
        self.device(HWMON + "0", name="amd_energy", energy1_input=1, energy1_label="Ecore000",
                    energy2_input=1, energy2_label="Ecore003", energy3_input=1, energy3_label="Esocket0")
        self.device(HWMON + "1", name="coretemp", temp1_input=60000, temp1_label="Package id 1",
                    temp2_input=61000, temp2_label="Core 0", temp6_input=62000, temp6_label="Core 4")
        self.assertEqual(self.lasts("core=3,power,temperature"),
                         {"amd_energy-ecore003-power": 0, "coretemp-core4-temperature": 62})
        self.assertEqual(list(self.lasts("socket=0,power")),
                         ["amd_energy-ecore000-power", "amd_energy-esocket0-power"])

    def test_what_is_missing_is_named(self):
        self.cpus(2)
        self.device(HWMON + "0", name="chip", temp1_input="N/A")
        reply = self.chart("core=1-4,7,frequency", "power", "temperature", "dvfs")
        self.assertEqual(list(reply["counters"]), ["core1-frequency"])
        for named in ("No frequency sensor for core 2-4,7", "No power: ", "No dvfs: ",
                      "No chip-temp1-temperature: "):
            self.assertIn(named, " ".join(reply["notes"]))

    def test_nothing_to_read_is_an_error_and_launches_nothing(self):
        self.device(RAPL + ":0", name="package-0", energy_uj=5)
        for event, named in (("voltage", "hwmon"), ("core=0-3,power", "core 0-3")):
            error = self.error("unavailable", "timechart", "--event", event, "--", "touch", "ran")
            self.assertIn(named, error["message"])
        self.assertFalse((self.dir / "ran").exists())

    def test_a_sensor_for_root_only_says_so(self):
        self.device(RAPL + ":0", name="package-0", energy_uj=5)
        (self.dir / f"sys/{RAPL}:0/energy_uj").chmod(0)
        wrapper = []
        if not os.geteuid():
            harness.need_program("setpriv")
            wrapper = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
            if self.profmux("--version", wrapper=wrapper).returncode:
                raise unittest.SkipTest("root cannot give up its right to read every file")
        error = self.error("unavailable", "timechart", "--event", "power", "--duration-sec", 1,
                           wrapper=wrapper)
        self.assertRegex(error["message"], "energy_uj: Permission denied. Run as root")

    def test_malformed_events(self):
        for event in ("pwoer", ",", "core=0-3", "core=3-1,power", "core=99999,power", "ccx=1,power",
                      "power,core=1", "core=-1,power", "core=,power"):
            self.error("invalid_argument", "timechart", "--event", event, "--duration-sec", 1)

    def test_the_default_takes_what_there_is(self):
        self.cpus(1)
        reply = self.chart()
        self.assertLessEqual({"total-utilization", "core0-frequency"}, set(reply["counters"]))
        self.assertIn("No temperature", " ".join(reply["notes"]))

    def test_info_and_check_tell_what_there_is(self):
        self.cpus(1)
        items = {i["name"]: i["description"] for i in self.reply("info", "--list", "timechart")["items"]}
        self.assertIn("MHz", items["core0-frequency"])
        self.assertIn("Not available", items["power"])
        self.assertIn("timechart can read: utilization, frequency.", self.reply("check")["notes"])


class Timing(Case):
    def test_rows_keep_to_the_interval(self):
        self.cpus(1)
        reply = self.reply("timechart", "--event", "frequency", "--duration-sec", 0.3)
        times = self.series(reply)[0]
        self.assertTrue(1 <= reply["samples"] == len(times) <= 4, times)
        self.assertEqual((reply["interval_ms"], times), (100, sorted(set(times))))
        self.assertTrue(times[0] >= 0.1 and times[-1] >= 0.3, times)

    def test_the_program_decides_the_end_and_keeps_its_exit_code(self):
        self.assertEqual(self.reply("timechart", "--", "sh", "-c", "exit 7", status=4)["app_exit_code"], 7)
        self.assertTrue(self.reply("timechart", "--timeout-sec", 0.1, "--", "sleep", 600, status=4)["samples"])
        self.assertTrue(self.reply("timechart", "--duration-sec", 0.1, "--", "sleep", 600)["samples"])


harness.main()
